/** Where an item is worked on. Its commits never mix with the user's work, or with another item's. */
import { existsSync } from "node:fs";
import { commitOf, git, gitLines, openRepo, type Repo, requireFullGit } from "../../lib/adapters/git/git.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { withLock } from "../../lib/basics/lock.ts";
import { shortHash } from "../../lib/rules/text.ts";
import { pausedOperation } from "../worktree/admin.ts";
import { branchAt, containsCommit, defaultBranch, tipOf } from "../worktree/branches.ts";
import { createWorktree } from "../worktree/create.ts";
import { fastForwardCheckout } from "../worktree/landing/local-branch.ts";
import { fetchTip, NETWORK_TIMEOUT_MS } from "../worktree/remotes.ts";
import { describeUnknownTag } from "./item-project.ts";
import { type Backlog, type Claim, hasLanded, isFileBacklog, type ReleaseTarget, workspaceOf } from "./model.ts";
import { remoteFor } from "./open.ts";
import { uncommittedFiles } from "./progress.ts";
import { repoRequiresPullRequest } from "./project-rules.ts";
import { BACKLOG_LOCK_WAIT_MS, readAllClaims, saveClaim } from "./state.ts";
import { requireApprovedDeploy } from "./yml-commands.ts";

const MAX_SLUG_WORDS = 5;
const MAX_SLUG_CHARS = 40;

/** The branch that an item's work is for, and the commit that the work begins at. */
interface Mainline {
  /** Absent if the repository does not show which branch that is. */
  branch?: string;
  start: string;
  target?: ReleaseTarget;
}

/** Chooses the item's workspace, and makes it or finishes making it. */
export async function prepareWorkspace(backlog: Backlog, claim: Claim): Promise<void> {
  const { name, dir, config } = backlog;
  const { awaits } = claim.item;
  if (awaits && !hasLanded(claim)) {
    throw new Error(`It waits for ${awaits.repo}#${awaits.number} ("next" follows that)`);
  }
  requireApprovedDeploy(backlog);
  if (!claim.workspace) await chooseWorkspace(backlog, claim);
  const workspace = workspaceOf(claim);
  if (!workspace.worktree || !workspace.branch || existsSync(workspace.dir)) return;
  const from = tipOf(dir, workspace.branch) ? undefined : workspace.start;
  const { path, problem } = await createWorktree({ name: workspace.branch, cwd: dir, from }, config);
  saveClaim(name, claim, { workspace: { ...workspace, dir: path }, note: problem ?? claim.note });
}

async function chooseWorkspace(backlog: Backlog, claim: Claim): Promise<void> {
  const { name, dir } = backlog;
  const head = commitOf(dir, "HEAD");
  const unknownTag = describeUnknownTag(backlog, claim.item);
  if (unknownTag) warn(unknownTag);
  const chosen = { project: dir, note: claim.note ?? unknownTag };
  if (!head) return saveClaim(name, claim, { ...chosen, workspace: { dir } });
  const mainline = await findMainline(backlog, head);
  const { start, target } = mainline;
  const otherTips = target &&
    gitLines(dir, ["for-each-ref", "--format=%(objectname)", `--no-merged=${start}`, "refs/heads"]);
  await withLock(`checkout-${shortHash(dir)}`, async () => {
    const worktree = whyWorktree(backlog, mainline) ?? await catchUp(dir, mainline);
    const branch = worktree ? branchFor(claim) : mainline.branch;
    const workspace = { dir: worktree ? "" : dir, branch, start, otherTips, worktree, target };
    // An item that came with a merged pull request has nothing left to land.
    saveClaim(name, claim, { ...chosen, workspace, landed: hasLanded(claim) ? start : undefined });
  }, BACKLOG_LOCK_WAIT_MS);
}

function branchFor({ id, item }: Claim): string {
  const words = item.title.toLowerCase().match(/[a-z\d]+/g) ?? ["item"];
  return `backlog-${words.slice(0, MAX_SLUG_WORDS).join("-").slice(0, MAX_SLUG_CHARS)}-${id}`;
}

async function findMainline(backlog: Backlog, head: string): Promise<Mainline> {
  const { dir, settings } = backlog;
  // Refuse before the work on an item begins, and not at its release.
  requireFullGit("the backlog");
  const repo = openRepo(dir);
  const target = findTarget(backlog, repo);
  const branch = target?.branch ?? (settings.branch || defaultBranch(repo) || onlyBranch(repo));
  const onRemote = target && fetchTip(dir, target);
  if (target) target.byPullRequest ||= await repoRequiresPullRequest(repo, onRemote);
  return { branch, target, start: onRemote ?? (branch && tipOf(dir, branch) || head) };
}

/** In a repository with one branch of the user's, that branch is the main line, whatever its name. */
function onlyBranch(repo: Repo): string | undefined {
  const all = gitLines(repo, ["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"]);
  const users = all.filter((branch) => !branch.startsWith("backlog-"));
  return users.length === 1 ? users[0] : undefined;
}

function findTarget({ name, dir, settings }: Backlog, repo: Repo): ReleaseTarget | undefined {
  const remote = (isFileBacklog(name) ? undefined : remoteFor(dir, name)) ?? repo.remotes.at(0);
  if (settings.release === "pull-request" && !remote) throw new Error("Cannot open pull requests: there is no remote");
  if (!remote || settings.release === "none") return undefined;
  const branch = settings.branch || remoteDefault(dir, remote) || defaultBranch(repo) || branchAt(dir);
  return { remote, branch, byPullRequest: settings.release === "pull-request" };
}

function remoteDefault(dir: string, remote: string): string | undefined {
  const listed = git(dir, ["ls-remote", "--symref", "--", remote, "HEAD"], { timeoutMs: NETWORK_TIMEOUT_MS });
  return listed.match(/^ref: refs\/heads\/(\S+)/)?.[1];
}

/** Why the item cannot have the checkout. It may only if the checkout is at rest on the main line, with nothing of its own. */
function whyWorktree(backlog: Backlog, { branch, start, target }: Mainline): string | undefined {
  const { dir, settings } = backlog;
  if (settings.worktree || target?.byPullRequest) return "the settings ask for one";
  const { values: claims, problems } = readAllClaims();
  for (const problem of problems) warn(problem);
  if (claims.some(({ workspace }) => workspace?.dir === dir)) return "another item has the checkout";
  if (problems.length) return "a claim that cannot be read may have the checkout";
  const operation = pausedOperation(git(dir, ["rev-parse", "--absolute-git-dir"]));
  if (operation) return `a ${operation} is under way in the checkout`;
  if (uncommittedFiles(backlog, dir).length) return "the checkout has uncommitted changes";
  if (!branch) return 'it is not known which branch items are for (set "backlog.branch")';
  if (branchAt(dir) !== branch) return `the checkout is not on ${branch}`;
  if (!containsCommit(dir, start, "HEAD")) return "the checkout has unpushed commits";
  return undefined;
}

/** Brings the checkout to the item's first commit. The result says why that failed. */
async function catchUp(dir: string, { branch, start }: Mainline): Promise<string | undefined> {
  if (commitOf(dir, "HEAD") === start) return undefined;
  const isUpToDate = !!branch && (await fastForwardCheckout(dir, branch, start)).ok;
  return isUpToDate ? undefined : "the checkout cannot be brought up to date";
}

/** Takes up the commits that others have added to the item's pull request. */
export async function followBranch({ name }: Backlog, claim: Claim): Promise<void> {
  const { dir, branch, target } = workspaceOf(claim);
  const tip = target && branch && fetchTip(dir, { remote: target.remote, branch });
  if (!branch || !tip || tip === claim.pushed) return;
  if (branchAt(dir) === branch) await fastForwardCheckout(dir, branch, tip);
  saveClaim(name, claim, { pushed: tip });
}
