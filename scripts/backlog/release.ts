/**
 * Tests an item's commits, pushes them and deploys them. It reads the item's commit once and then works by commit id, in
 * a scratch worktree, so nothing that the user does in a checkout meanwhile changes what is released, or is changed by it.
 */
import { openRepo, tryGit } from "../../lib/adapters/git/git.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { branchAt, commitsOnlyIn, containsCommit, tipOf, WITH_SUBMODULES } from "../worktree/branches.ts";
import { planPush } from "../worktree/landing/for-remote.ts";
import { type Scratch, withScratch } from "../worktree/landing/scratch.ts";
import { fetchTip, pushCommit, type RemoteBranch } from "../worktree/remotes.ts";
import {
  type Backlog,
  type Claim,
  type GitWorkspace,
  hasLanded,
  isGitWorkspace,
  pullRequestOf,
  workspaceOf,
} from "./model.ts";
import { itemHead, uncommittedFiles } from "./progress.ts";
import { repoRequiresPullRequest } from "./project-rules.ts";
import { findPullRequest, openPullRequest } from "./pull-request.ts";
import { moveToStage, saveClaim } from "./state.ts";
import { runItemCommand } from "./test-and-deploy.ts";

/** How often others may push first before we give up. */
const MAX_ROUNDS = 5;
const MAX_NAMED_FILES = 20;

/** One run of `release` or `done`. */
interface Release {
  backlog: Backlog;
  claim: Claim;
  workspace: GitWorkspace;
  scratch: Scratch;
  /** The item's commit when the run began. */
  head: string;
  mayPush: boolean;
}

/**
 * Takes the item as far as "review" or "record". It can be run again at any point.
 * Without `mayPush`, commits that are not yet pushed are an error.
 */
export async function releaseItem(backlog: Backlog, claim: Claim, { mayPush }: { mayPush: boolean }): Promise<void> {
  const workspace = workspaceOf(claim);
  if (!isGitWorkspace(workspace)) return await releaseWithoutRepository(backlog, claim);
  if (claim.stage === "review") return;
  const head = itemHead(workspace);
  const mustLand = !hasLanded(claim) || hasChangedSinceLanding(backlog, claim, workspace, head);
  if (!mustLand && claim.stage === "record") return;
  if (mustLand) requireAllCommitted(backlog, workspace);
  try {
    await withScratch(openRepo(workspace.dir), workspace.dir, async (scratch) => {
      const release = { backlog, claim, workspace, scratch, head, mayPush };
      if (mustLand) await land(release);
      if (claim.stage !== "deploy") return;
      await (claim.item.awaits ? deployMainline(release) : deploy(release));
    });
  } finally {
    noteStrangers(backlog, claim, workspace, head);
  }
}

async function releaseWithoutRepository(backlog: Backlog, claim: Claim): Promise<void> {
  if (!hasLanded(claim)) {
    await runItemCommand(backlog, claim, "test");
    moveToStage(backlog.name, claim, "deploy");
  }
  if (claim.stage !== "deploy") return;
  await runItemCommand(backlog, claim, "deploy");
  moveToStage(backlog.name, claim, "record");
}

/** Whether there is work that came after the landing, such as a fix for a deploy that failed. */
function hasChangedSinceLanding(backlog: Backlog, claim: Claim, workspace: GitWorkspace, head: string): boolean {
  const { stage, landed, pushed, pullRequest, strangers = [] } = claim;
  const { dir, branch } = workspace;
  const released = [landed, pushed, pullRequest?.mergedAs].filter((commit) => commit !== undefined);
  // Once the item is deployed, what a pull has brought in is no more work on it.
  const flags = stage === "record" ? ["--no-merges", "--not", "--remotes"] : [];
  const later = released.includes(head) ? [] : commitsOnlyIn(dir, [head], released, flags);
  const hasEdits = stage === "deploy" && branchAt(dir) === branch && uncommittedFiles(backlog, dir).length > 0;
  const hasChanged = hasEdits || later.some((commit) => !strangers.includes(commit));
  if (hasChanged && pullRequest) {
    throw new Error(
      `${pullRequest.url} is merged, so what has changed in ${tilde(dir)} since needs an item of its own`,
    );
  }
  return hasChanged;
}

function requireAllCommitted(backlog: Backlog, { dir, branch }: GitWorkspace): void {
  if (branchAt(dir) !== branch) throw new Error(`${tilde(dir)} is no longer on ${branch} (switch back to it)`);
  const files = uncommittedFiles(backlog, dir).slice(0, MAX_NAMED_FILES).join(", ");
  if (files) {
    throw new Error(`Uncommitted in ${tilde(dir)}: ${files} (commit what is the item's; if any is not, block it)`);
  }
}

/** The runner waits for this step, so a commit that reaches the user's checkout meanwhile is the user's own. */
function noteStrangers(backlog: Backlog, claim: Claim, workspace: GitWorkspace, head: string): void {
  const now = workspace.worktree ? undefined : tipOf(workspace.dir, workspace.branch);
  if (!now || now === head) return;
  const arrived = commitsOnlyIn(workspace.dir, [now], [head]);
  saveClaim(backlog.name, claim, { strangers: [...claim.strangers ?? [], ...arrived] });
}

async function land(release: Release): Promise<void> {
  const { backlog, claim, workspace: { start, target, branch }, head } = release;
  const { name } = backlog;
  if (!target || head === start) {
    await runOnCommit(release, "test", head);
    return moveToStage(name, claim, "deploy", { landed: head, pushed: undefined });
  }
  if (!target.byPullRequest) {
    await push(release, target, target);
    return moveToStage(name, claim, "deploy");
  }
  const existing = findPullRequest(backlog, claim);
  if (!existing || existing.state === "OPEN") await push(release, target, { remote: target.remote, branch });
  moveToStage(name, claim, "review", { pullRequest: existing?.record ?? openPullRequest(backlog, claim) });
}

/** Gets the item's work on to the remote's branch, and stores the tested commit in `claim.pushed`. */
async function push(release: Release, base: RemoteBranch, to: RemoteBranch): Promise<void> {
  const { claim, workspace: { dir, start, otherTips }, scratch, head } = release;
  if (wasPushed(release, to)) return;
  const work = { head, start, otherTips, strangers: claim.strangers };
  for (let round = 1;; round++) {
    const plan = await planPush(scratch, { work, base, to });
    if (plan.kind === "there") return await testAndNote(release, head);
    requireConsent(release);
    if (plan.kind === "conflict") {
      const fix = `merge it by hand in ${tilde(dir)}, then release again`;
      throw new Error(`${to.remote}/${to.branch} has moved on; ${fix}\n${plan.output}`);
    }
    if (to.branch === base.branch) await refuseIfPullRequestIsRequired(release, plan.tip);
    await testAndNote(release, plan.commit);
    const { ok, stderr } = pushCommit(dir, to, plan);
    if (ok) return;
    const hasMoved = fetchTip(scratch.repo, to) !== plan.tip;
    if (!hasMoved || round === MAX_ROUNDS) throw new Error(`Cannot push: ${stderr.trim()}`);
    if (wasPushed(release, to)) return;
  }
}

/** Whether an earlier run has pushed this very work, and was killed before it could note that. */
function wasPushed({ claim: { pushed, landed }, scratch, head }: Release, to: RemoteBranch): boolean {
  if (!pushed || (landed !== head && pushed !== head)) return false;
  const tip = fetchTip(scratch.repo, to);
  return !!tip && containsCommit(scratch.repo, tip, pushed);
}

function requireConsent({ backlog, claim, mayPush }: Release): void {
  if (!mayPush) throw new Error('Its commits are not released yet ("claude-backlog release" does that)');
  if (!claim.pushed && !backlog.source.reread(claim)) throw new Error("Not releasing it: it is no longer on the list");
}

/** The rule may have come after the item began, in the settings, in the checkout or on the remote. */
async function refuseIfPullRequestIsRequired({ backlog, scratch }: Release, remoteTip?: string): Promise<void> {
  const isRequiredHere = backlog.settings.release === "pull-request" || backlog.yml.requiresPullRequest;
  const isRequired = isRequiredHere || await repoRequiresPullRequest(scratch.repo, remoteTip);
  if (!isRequired) return;
  throw new Error("Not pushing: the project has come to require pull requests (block the item, and open it again)");
}

async function testAndNote(release: Release, commit: string): Promise<void> {
  await runOnCommit(release, "test", commit);
  saveClaim(release.backlog.name, release.claim, { pushed: commit, landed: release.head });
}

async function deploy(release: Release): Promise<void> {
  const { backlog, claim, workspace: { start, target }, scratch, head } = release;
  const tested = claim.pushed ?? claim.landed ?? head;
  const commit = claim.pullRequest?.mergedAs ?? tested;
  if (commit !== tested && target && backlog.settings.deploy) {
    fetchTip(scratch.repo, target);
    // GitHub's merge can hold other work than the commit that was tested.
    const isSame = tryGit(scratch.repo, ["diff-tree", WITH_SUBMODULES, "--quiet", tested, commit]).ok;
    if (!isSame) await runOnCommit(release, "test", commit);
  }
  if (commit !== start) await runOnCommit(release, "deploy", commit);
  moveToStage(backlog.name, claim, "record");
}

/** The pull request that an item came with may have been merged long ago, so its own commit could undo later deploys. */
async function deployMainline(release: Release): Promise<void> {
  const { backlog, claim, workspace: { start }, scratch } = release;
  if (backlog.settings.deploy) {
    const { url, mergedAs } = pullRequestOf(claim);
    if (!mergedAs || !containsCommit(scratch.repo, start, mergedAs)) {
      throw new Error(`Not deploying: the main branch of ${tilde(backlog.dir)} does not have the merge of ${url}`);
    }
    await runOnCommit(release, "test", start);
    await runOnCommit(release, "deploy", start);
  }
  moveToStage(backlog.name, claim, "record");
}

async function runOnCommit(
  { backlog, claim, scratch }: Release,
  which: "test" | "deploy",
  commit: string,
): Promise<void> {
  if (backlog.settings[which]) await runItemCommand(backlog, claim, which, await scratch.prepareForCommands(commit));
}
