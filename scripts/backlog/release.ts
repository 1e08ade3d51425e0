/** Tests an item's commits, pushes them and deploys them. It never forces a push, and can be run again at any point. */
import { commitOf, git, tryGit } from "../../lib/adapters/git/git.ts";
import { withLock } from "../../lib/basics/lock.ts";
import { isWithin, tilde } from "../../lib/basics/paths.ts";
import { shortHash } from "../../lib/rules/text.ts";
import type { Backlog, Claim } from "./model.ts";
import { findPullRequest, openPullRequest } from "./pull-request.ts";
import { moveToStage, saveClaim } from "./state.ts";
import { runItemCommand } from "./test-and-deploy.ts";
import { branchAt, contains, fetchTip, uncommitted } from "./workspace.ts";

/** How often others may push first before we give up. */
const MAX_ROUNDS = 5;

/** Takes the item as far as "review" or "record". Without `mayPush`, commits that are not yet pushed are an error. */
export async function releaseItem(backlog: Backlog, claim: Claim, { mayPush }: { mayPush: boolean }): Promise<void> {
  if (!["review", "deploy", "record"].includes(claim.stage) || hasChangedSince(backlog, claim)) {
    // Runners on one machine take turns, or each would have to test again after every other's push.
    await withLock(`land-${shortHash(backlog.dir)}`, () => land(backlog, claim, mayPush), 3_600_000);
  }
  if (claim.stage !== "deploy") return;
  const { dir, start, target } = claim.workspace!;
  const merged = claim.pullRequest?.mergedAs;
  if (merged && backlog.settings.deploy) {
    fetchTip(dir, target!.remote, target!.branch);
    git(dir, ["switch", "--quiet", "--detach", merged]);
  }
  if (!start || commitOf(dir, "HEAD") !== start) await runItemCommand(backlog, claim, "deploy");
  moveToStage(backlog.name, claim, "record");
}

/** Whether there is work that came after the landing, such as a fix for a deploy that failed. */
function hasChangedSince(backlog: Backlog, { stage, workspace, landed, pushed, pullRequest }: Claim): boolean {
  const { dir, start } = workspace!;
  if (!start || stage === "review") return false;
  const isSame = [landed, pushed, pullRequest?.mergedAs].includes(commitOf(dir, "HEAD"));
  const hasChanged = !isSame || (stage === "deploy" && uncommitted(backlog, dir).length > 0);
  if (hasChanged && pullRequest) {
    throw new Error(
      `${pullRequest.url} is merged, so what has changed in ${tilde(dir)} since needs an item of its own`,
    );
  }
  return hasChanged;
}

async function land(backlog: Backlog, claim: Claim, mayPush: boolean): Promise<void> {
  const { name } = backlog;
  const { dir, branch, start, target } = claim.workspace!;
  if (start && branchAt(dir) !== branch) throw new Error(`${tilde(dir)} is no longer on ${branch} (switch back to it)`);
  const changed = start ? uncommitted(backlog, dir) : [];
  if (changed.length) {
    throw new Error(
      `Uncommitted in ${tilde(dir)}: ${
        changed.slice(0, 20).join(", ")
      } (commit what is the item's; if any is not, block it)`,
    );
  }
  const head = (): string => commitOf(dir, "HEAD")!;
  if (!target || head() === start) {
    await runItemCommand(backlog, claim, "test");
    return moveToStage(name, claim, "deploy", { landed: start && head() });
  }
  const to = target.byPullRequest ? branch! : target.branch;
  const existing = target.byPullRequest ? findPullRequest(backlog, claim) : undefined;
  if (existing && existing.state !== "OPEN") {
    return moveToStage(name, claim, "review", { pullRequest: existing.record });
  }
  for (let round = 1;; round++) {
    const tip = fetchTip(dir, target.remote, to);
    if (tip && contains(dir, tip, head())) {
      if (claim.pushed !== head()) await runItemCommand(backlog, claim, "test");
      break;
    }
    if (!mayPush) throw new Error('Its commits are not released yet ("claude-backlog release" does that)');
    if (!claim.pushed && !backlog.source.reread(claim)) {
      throw new Error("Not releasing it: it is no longer on the list");
    }
    if (tip && !contains(dir, head(), tip)) merge(backlog, dir, `${target.remote}/${to}`);
    const tested = head();
    await runItemCommand(backlog, claim, "test");
    saveClaim(name, claim, { pushed: tested });
    const { ok, stderr } = tryGit(dir, ["push", "--quiet", "--", target.remote, `${tested}:refs/heads/${to}`]);
    if (ok) break;
    if (round === MAX_ROUNDS || fetchTip(dir, target.remote, to) === tip) {
      throw new Error(`Cannot push: ${stderr.trim()}`);
    }
  }
  if (!target.byPullRequest) return moveToStage(name, claim, "deploy", { pushed: head() });
  moveToStage(name, claim, "review", {
    pushed: head(),
    pullRequest: existing?.record ?? openPullRequest(backlog, claim),
  });
}

/** A rebase would need a forced push later, and a clean list file now. */
function merge({ name }: Backlog, dir: string, ref: string): void {
  const differs = (...range: string[]): boolean => !tryGit(dir, ["diff", "--quiet", ...range, "--", name]).ok;
  // git merges nothing into a file that has uncommitted changes, as the list has in its marks.
  if (isWithin(name, dir) && differs("HEAD") && differs(`HEAD...${ref}`)) {
    git(dir, ["commit", "-qm", "Update the backlog", "--", name]);
  }
  const { ok, stdout, stderr } = tryGit(dir, ["merge", "--quiet", "--no-edit", "--ff", ref]);
  if (ok) return;
  tryGit(dir, ["merge", "--abort"]);
  throw new Error(
    `${ref} has moved on; merge it by hand in ${tilde(dir)}, then release again\n${(stdout + stderr).trim()}`,
  );
}
