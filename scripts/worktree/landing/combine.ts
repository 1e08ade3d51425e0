/** Puts a branch's commits on top of another commit, in the scratch worktree. No branch moves. */
import { git, gitLines, tryGit } from "../../../lib/adapters/git/git.ts";
import { changedFiles, commitsOnlyIn, messagesOnlyIn, shortCommit, WITH_SUBMODULES } from "../branches.ts";
import { type Scratch, SCRATCH_SETTINGS } from "./scratch.ts";

export type CombineMethod = "rebase" | "squash" | "merge";

export interface CombineRequest {
  /** The branch's commit. */
  head: string;
  onto: string;
  method: CombineMethod;
  /** Only the commits after this one are taken. They are replayed, even if the method is "merge". */
  since?: string;
  /** The message of a merge commit. */
  mergeMessage?: string;
}

/** `output` is what git said of the conflict. */
export interface Conflict {
  kind: "conflict";
  output: string;
}

/** `commit` contains `onto`. It is `onto` itself if the branch adds nothing. */
export type Combined = { kind: "combined"; commit: string } | Conflict;

const OPTIONS = { settings: SCRATCH_SETTINGS, env: { GIT_EDITOR: ":" } };

/** Makes the commit that `onto` can be fast-forwarded to. */
export async function combine(scratch: Scratch, request: CombineRequest): Promise<Combined> {
  const whole = await takeCommits(scratch, request);
  if (whole.kind === "conflict" || request.method !== "squash") return whole;
  return { kind: "combined", commit: squash(scratch, whole.commit, request) };
}

async function takeCommits(scratch: Scratch, request: CombineRequest): Promise<Combined> {
  const { head, onto, method, since } = request;
  if (since) return await rebase(scratch, request);
  const base = tryGit(scratch.repo, ["merge-base", head, onto]).stdout.trim();
  if (!base) throw new Error("The two branches have no commit in common");
  if (base === onto) return { kind: "combined", commit: head };
  if (base === head) return { kind: "combined", commit: onto };
  return await (method === "rebase" ? rebase(scratch, request) : merge(scratch, request));
}

async function merge(scratch: Scratch, { head, onto, mergeMessage = "Merge" }: CombineRequest): Promise<Combined> {
  const flags = ["--no-ff", "--no-log", "--no-autostash", "--no-verify-signatures", "--message", mergeMessage];
  return attempt(await scratch.checkOut(onto), "merge", [...flags, head]);
}

async function rebase(scratch: Scratch, request: CombineRequest): Promise<Combined> {
  const { head, onto, since = onto } = request;
  const flags = ["--merge", "--no-autosquash", "--no-autostash", "--no-fork-point", "--onto", onto];
  const rebased = attempt(await scratch.checkOut(head), "rebase", [...flags, since]);
  if (rebased.kind === "conflict") return rebased;
  for (const commit of commitsOnlyIn(scratch.repo, [head], [since, onto], ["--merges"])) {
    if (!await wasEditedByHand(scratch, commit)) continue;
    return { kind: "conflict", output: `a rebase would drop the edits in its merge commit ${shortCommit(commit)}` };
  }
  return rebased;
}

/** A rebase leaves merge commits out, and with them whatever was edited in them by hand. */
async function wasEditedByHand(scratch: Scratch, mergeCommit: string): Promise<boolean> {
  const [first, ...others] = gitLines(scratch.repo, ["rev-parse", `${mergeCommit}^@`]);
  const dir = await scratch.checkOut(first);
  const again = tryGit(dir, ["merge", "--no-ff", "--no-commit", "--no-autostash", ...others], OPTIONS);
  return !again.ok || !tryGit(dir, ["diff-index", WITH_SUBMODULES, "--cached", "--quiet", mergeCommit, "--"]).ok;
}

function attempt(dir: string, command: "merge" | "rebase", words: string[]): Combined {
  const { ok, stdout, stderr } = tryGit(dir, [command, "--strategy=ort", ...words], OPTIONS);
  if (ok) return { kind: "combined", commit: git(dir, ["rev-parse", "HEAD"]) };
  const conflicts = `${stdout}\n${stderr}`.split(/[\r\n]/).filter((line) => line.startsWith("CONFLICT"));
  if (!conflicts.length) throw new Error(`git ${command} failed: ${(stderr || stdout).trim()}`);
  tryGit(dir, [command, "--abort"], OPTIONS);
  return { kind: "conflict", output: conflicts.join("\n") };
}

/** One commit on top of `onto`, with the files of `whole` and the messages of the commits that it stands for. */
function squash({ repo }: Scratch, whole: string, { head, onto, since = onto }: CombineRequest): string {
  if (!changedFiles(repo, onto, whole).length) return onto;
  const input = `${messagesOnlyIn(repo, head, [onto, since]).join("\n\n")}\n`;
  // Unlike "git commit", commit-tree does not look at this setting by itself.
  const signs = tryGit(repo, ["config", "--type=bool", "commit.gpgSign"]).stdout.trim() === "true";
  const options = { input, settings: { "i18n.commitEncoding": "UTF-8" } };
  return git(repo, ["commit-tree", ...signs ? ["--gpg-sign"] : [], "-p", onto, `${whole}^{tree}`], options);
}
