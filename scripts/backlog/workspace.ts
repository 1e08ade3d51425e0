/** Where an item is worked on. Its commits never mix with the user's work, or with another item's. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { commitOf, git, openRepo, splitAtNul, tryGit } from "../../lib/adapters/git/git.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import { withLock } from "../../lib/basics/lock.ts";
import { shortHash } from "../../lib/rules/text.ts";
import { createWorktree } from "../worktree/create.ts";
import { findTarget, removeWorktree } from "../worktree/remove.ts";
import { type Backlog, type Claim, isFileBacklog, type Workspace } from "./model.ts";
import { remoteFor } from "./open.ts";
import { readAllClaims, saveClaim } from "./state.ts";

const NETWORK = { timeoutMs: 300_000 };

/** Fetches a branch, and returns its commit; `undefined` if the remote has none of that name. */
export function fetchTip(dir: string, remote: string, branch: string): string | undefined {
  const ref = `refs/remotes/${remote}/${branch}`;
  const fetch = () =>
    tryGit(dir, ["fetch", "--quiet", "--no-tags", "--", remote, `+refs/heads/${branch}:${ref}`], NETWORK);
  let result = fetch();
  // Another runner was fetching the same ref.
  if (/cannot lock ref|unable to update local ref/.test(result.stderr)) result = fetch();
  if (result.ok) return commitOf(dir, ref);
  if (!/couldn't find remote ref/i.test(result.stderr)) {
    throw new Error(`Cannot fetch ${remote}: ${result.stderr.trim()}`);
  }
}

export function contains(dir: string, tip: string, commit: string): boolean {
  return tryGit(dir, ["merge-base", "--is-ancestor", commit, tip]).ok;
}

export function branchAt(dir: string): string {
  return tryGit(dir, ["symbolic-ref", "--quiet", "--short", "HEAD"]).stdout.trim();
}

/** The files with uncommitted changes, but for the list itself and Claude Code's own. */
export function uncommitted({ name }: Backlog, dir: string): string[] {
  const top = git(dir, ["rev-parse", "--show-toplevel"]);
  return splitAtNul(
    git(dir, ["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"]),
  )
    .map((item) => item.slice(3))
    .filter((file) =>
      join(top, file) !== name && !/(^|\/)\.claude\/(settings\.local\.json|scheduled_tasks\.\w+)$/.test(file)
    );
}

function targetOf({ name, dir, settings }: Backlog): Workspace["target"] {
  const remote = (isFileBacklog(name) ? undefined : remoteFor(dir, name)) ?? openRepo(dir).remotes[0];
  if (settings.release === "pull-request" && !remote) throw new Error("Cannot open pull requests: there is no remote");
  if (!remote || settings.release === "none") return undefined;
  const branch = settings.branch ||
    git(dir, ["ls-remote", "--symref", "--", remote, "HEAD"], NETWORK).match(/^ref: refs\/heads\/(\S+)/)?.[1] ||
    branchAt(dir);
  return { remote, branch, byPullRequest: settings.release === "pull-request" };
}

/** Why the item cannot have the checkout. If it can, the checkout is now at `tip`. */
function whyWorktree(backlog: Backlog, target: Workspace["target"], tip: string): string | undefined {
  const { dir, settings } = backlog;
  if (settings.worktree || target?.byPullRequest) return "the settings ask for one";
  const { values: claims, problems } = readAllClaims();
  for (const problem of problems) warn(problem);
  if (claims.some(({ workspace }) => workspace?.dir === dir)) return "another item has the checkout";
  if (problems.length) return "a claim that cannot be read may have the checkout";
  if (uncommitted(backlog, dir).length) return "the checkout has uncommitted changes";
  if (!target) return undefined;
  if (branchAt(dir) !== target.branch) return `the checkout is not on ${target.branch}`;
  if (!contains(dir, tip, "HEAD")) return "the checkout has unpushed commits";
  if (!tryGit(dir, ["merge", "--quiet", "--ff-only", tip]).ok) return "the checkout cannot be brought up to date";
}

/** Chooses the item's workspace, and makes it or finishes making it. */
export async function prepareWorkspace(backlog: Backlog, claim: Claim): Promise<void> {
  const { name, dir, config } = backlog;
  if (!claim.workspace && !commitOf(dir, "HEAD")) saveClaim(name, claim, { workspace: { dir } });
  if (!claim.workspace) {
    const target = targetOf(backlog);
    const start = (target && fetchTip(dir, target.remote, target.branch)) || commitOf(dir, "HEAD")!;
    const slug = claim.item.title.toLowerCase().match(/[a-z\d]+/g)?.slice(0, 5).join("-").slice(0, 40) ?? "item";
    await withLock(`checkout-${shortHash(dir)}`, () => {
      const worktree = whyWorktree(backlog, target, start);
      const branch = worktree ? `backlog-${slug}-${claim.id}` : branchAt(dir);
      saveClaim(name, claim, { workspace: { dir: worktree ? "" : dir, branch, start, worktree, target } });
    }, 300_000);
  }
  const workspace = claim.workspace!;
  if (!workspace.worktree || existsSync(workspace.dir)) return;
  const from = commitOf(dir, `refs/heads/${workspace.branch}`) ? undefined : workspace.start;
  const { path, problem } = await createWorktree({ name: workspace.branch!, cwd: dir, from }, config);
  saveClaim(name, claim, { workspace: { ...workspace, dir: path }, note: problem ?? claim.note });
}

/** Takes up the commits that others have added to the item's pull request. */
export function followBranch({ name }: Backlog, claim: Claim): void {
  const { dir, branch, target } = claim.workspace!;
  const tip = fetchTip(dir, target!.remote, branch!);
  if (!tip || tip === claim.pushed) return;
  tryGit(dir, ["merge", "--quiet", "--ff-only", tip]);
  saveClaim(name, claim, { pushed: tip });
}

/** What has been done for the item so far. */
export function progressOf(backlog: Backlog, { dir, start }: Workspace): { commits: string[]; uncommitted: string[] } {
  if (!start) return { commits: [], uncommitted: [] };
  const commits = git(dir, ["log", "--first-parent", "--format=%h %s", "-n", "20", `${start}..HEAD`]);
  return { commits: commits.split("\n").filter(Boolean), uncommitted: uncommitted(backlog, dir).slice(0, 20) };
}

/** Removes the item's worktree and branch, unless they hold work that is nowhere else. */
export async function clearWorkspace({ dir, config }: Backlog, { workspace, pushed, outcome }: Claim): Promise<void> {
  if (!workspace?.worktree) return;
  const head = commitOf(dir, `refs/heads/${workspace.branch}`);
  const isSpent = head === workspace.start || (outcome!.how === "done" && head === pushed);
  if (!isSpent && outcome!.how !== "done") return;
  try {
    if (existsSync(workspace.dir)) await removeWorktree(await findTarget(workspace.dir, config), { say: warn });
    if (isSpent) git(dir, ["branch", "-D", "--", workspace.branch!]);
  } catch (error) {
    warn(messageOf(error));
  }
}
