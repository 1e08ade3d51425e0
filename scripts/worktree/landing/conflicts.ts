/** Predicts conflicts between commits, without touching any checkout. It needs git 2.38. */
import { dirname } from "node:path";
import { type Repo, tryGit } from "../../../lib/adapters/git/git.ts";
import { changedFiles } from "../branches.ts";

/** Whether a merge of the two would conflict; `undefined` if git cannot tell. */
export function wouldConflict(repo: Repo, one: string, other: string): boolean | undefined {
  const { ok, stdout } = tryGit(repo, ["merge-tree", "--write-tree", "--name-only", one, other]);
  if (ok) return false;
  // After a conflict, the output still begins with the id of a tree.
  return /^[0-9a-f]{40}/.test(stdout) || undefined;
}

/** A worktree, and the branch that it would land on. */
export interface Contender {
  name: string;
  head: string;
  target?: string;
}

/** For each worktree, its target and the other worktrees that it would conflict with; null if git cannot tell. */
export function findConflicts(repo: Repo, contenders: Contender[]): (string[] | null)[] {
  const all = contenders.map((contender) => ({ ...contender, ...changesOf(repo, contender), rivals: [] as string[] }));
  const unknown = new Set<Contender>();
  const compare = (one: typeof all[number], commit: string, name: string): boolean => {
    const conflicts = wouldConflict(repo, one.head, commit);
    if (conflicts === undefined) unknown.add(one);
    if (conflicts) one.rivals.push(name);
    return !!conflicts;
  };
  for (const one of all) {
    if (one.target && one.files.length) compare(one, `refs/heads/${one.target}`, one.target);
  }
  for (const [index, one] of all.entries()) {
    for (const other of all.slice(index + 1).filter((other) => touchTheSame(one.files, other.files))) {
      if (compare(one, other.head, other.name)) other.rivals.push(one.name);
    }
  }
  return all.map((one) => unknown.has(one) ? null : [...new Set(one.rivals)]);
}

function changesOf(repo: Repo, { head, target }: Contender): { files: string[] } {
  const base = target && tryGit(repo, ["merge-base", head, `refs/heads/${target}`]).stdout.trim();
  return { files: base && base !== head ? changedFiles(repo, base, head) : [] };
}

/** Only branches that change the same directory can conflict, and asking git about every pair would be slow. */
function touchTheSame(files: string[], others: string[]): boolean {
  const places = new Set(files.flatMap((file) => [file, dirname(file)]));
  return others.some((file) => places.has(file) || places.has(dirname(file)));
}
