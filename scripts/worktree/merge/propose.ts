/** `worktree-merge --pr`: pushes a worktree's tested branch, and opens a pull request for it. */
import { git } from "../../../lib/adapters/git/git.ts";
import { printLine } from "../../../lib/basics/cli/output.ts";
import { messagesOnlyIn, shortCommit, tipOf } from "../branches.ts";
import { planPush, type PushPlan } from "../landing/for-remote.ts";
import { replaceBranch } from "../landing/local-branch.ts";
import { createPullRequest, findPullRequestFor, repoFlagFor } from "../landing/pull-requests.ts";
import type { Scratch } from "../landing/scratch.ts";
import { fetchTip, pushCommit, trackingRef } from "../remotes.ts";
import { conflictError, type Merge, testCommit } from "./checks.ts";
import { earlierLanding, writeLandingNote } from "./note.ts";

/** Pushes the branch and opens its pull request, or finds the open one. The worktree stays, for the review. */
export async function proposeMerge(merge: Merge, scratch: Scratch): Promise<void> {
  const { repo, branch, target } = merge;
  const remote = repo.remotes.at(0);
  if (!remote) throw new Error("Cannot open a pull request: the repository has no remote");
  const repoFlag = repoFlagFor(repo, remote);
  // This also shows, before anything is pushed, that gh can reach the repository.
  const existing = findPullRequestFor(repoFlag, branch);
  const pushed = await pushBranch(merge, scratch, remote);
  if (existing?.state === "OPEN") return printLine(`Its pull request is open: ${existing.url}`);
  const { url } = createPullRequest(repoFlag, { base: target, head: branch, ...describe(merge, pushed, remote) });
  printLine(`Opened ${url}`);
}

/** Returns the commit that the remote's branch is then at. */
async function pushBranch(merge: Merge, scratch: Scratch, remote: string): Promise<string> {
  const { repo, tree: { path, head }, branch, target, method } = merge;
  const base = { remote, branch: target };
  const to = { remote, branch };
  const baseTip = fetchTip(repo, base);
  if (!baseTip) throw new Error(`Cannot open a pull request: ${remote} has no branch ${target}`);
  const remoteTip = fetchTip(repo, to);
  const wasPushed = remoteTip && earlierLanding(repo, merge.tree, remoteTip)?.head === head;
  // The commits that the local target has and the remote's lacks are not this branch's to publish.
  const start = git(repo, ["merge-base", head, tipOf(repo, target) ?? baseTip, baseTip]);
  const plan: PushPlan = wasPushed
    ? { kind: "there", tip: remoteTip }
    : await planPush(scratch, { work: { head, start }, base, to, method });
  if (plan.kind === "conflict") throw conflictError(merge, `${remote}/${remoteTip ? branch : target}`, plan);
  const commit = plan.kind === "there" ? plan.tip : plan.commit;
  if (commit === baseTip) {
    throw new Error(`Cannot open a pull request: ${remote}/${target} already has all of ${branch}`);
  }
  if (plan.kind === "ready") {
    await testCommit(merge, scratch, commit);
    writeLandingNote(path, { head, landedAs: commit });
    const { ok, stderr } = pushCommit(path, to, plan);
    if (!ok) throw new Error(`Cannot push ${branch}: ${stderr.trim()}`);
    printLine(`Pushed ${branch} to ${remote}, at ${shortCommit(commit)}`);
  }
  if (commit !== head && tipOf(repo, branch) === head) await replaceBranch(path, branch, commit);
  return commit;
}

/** The first commit's subject is the title, and the rest of the messages are the body. */
function describe({ repo, target, branch }: Merge, commit: string, remote: string): { title: string; body: string } {
  const messages = messagesOnlyIn(repo, commit, [trackingRef({ remote, branch: target })]);
  const [title, ...rest] = messages.join("\n\n").split("\n");
  return { title: title || branch, body: rest.join("\n").trim() };
}
