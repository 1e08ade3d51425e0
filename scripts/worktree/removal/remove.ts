/** Removes one worktree, unless it holds work or a Claude. */
import { existsSync } from "node:fs";
import { basename } from "node:path";
import process from "node:process";
import type { Repo, Worktree } from "../../../lib/adapters/git/git.ts";
import { readRecords } from "../../../lib/adapters/store/conversations.ts";
import { readWorktree } from "../../../lib/adapters/store/worktrees.ts";
import { messageOf, warn } from "../../../lib/basics/cli/errors.ts";
import { printText } from "../../../lib/basics/cli/output.ts";
import { ifPresent } from "../../../lib/basics/files.ts";
import { isWithin, tilde } from "../../../lib/basics/paths.ts";
import type { Claude } from "../../../lib/rules/model.ts";
import { quoteShell } from "../../../lib/rules/quote.ts";
import { unsentDraft } from "../../../lib/workflows/observe/unsent-draft.ts";
import { closeClaude, closeEnded } from "../../../lib/workflows/revive/close.ts";
import { adminDirs, type CheckedLink, checkLink, registeredPath } from "../admin.ts";
import { isMerged, isReached, mainlines } from "../branches.ts";
import { stopDevServer } from "../dev-server.ts";
import { currentState, type FoundWorktree } from "../find.ts";
import { withRepo, withWorktree } from "../locks.ts";
import { removeIfEmpty } from "../names.ts";
import { describeStaying, otherClaudesIn, reasonsNotToClose, whereItRuns } from "../occupants.ts";
import { commandsFor } from "../settings.ts";
import { runWorktreeCommands } from "../setup-commands.ts";
import { listReasons, listUnsavedWork, listWorkInAdminDir } from "../unsaved-work.ts";
import { stampOf } from "./history.ts";
import { isLockedByUser } from "./prune.ts";
import { beginRemoval, finishRemoval, type Removal, type Say, unregister } from "./take-away.ts";

export interface RemoveOptions {
  /** Save the worktree's work and close its idle Claude, where those would be a refusal. */
  force?: boolean;
  dryRun?: boolean;
  /** Close an idle Claude, but refuse for work as usual. */
  closesClaude?: boolean;
  /** The branch has landed at this commit, so it is deleted if it is still there. */
  landedAt?: string;
  /** The default is standard output. */
  say?: Say;
  /** Also gets the lines about what is kept in `.removed/`. */
  sayKept?: Say;
}

/** What a look at the worktree found. */
interface Inspection {
  link: CheckedLink;
  /** The admin directory's stamp from before the look. */
  stamp: string;
  /** The reasons to refuse that `--force` overrides, by saving everything. */
  work: string[];
  claudes: Claude[];
}

/** Removes one worktree, and says what it did. It throws if it refuses. */
export function removeWorktree(found: FoundWorktree, options: RemoveOptions): Promise<void> {
  const { repo, settings, tree: { path } } = found;
  const { force, dryRun, say = printText, sayKept } = options;
  return withWorktree(path, async () => {
    let inspection = inspect(found);
    refuseIfNeeded(path, inspection, options);
    if (dryRun) return say(`Would ${inspection.work.length ? "save and " : ""}remove ${path}`);

    await closeAll(path, inspection.claudes, say);
    const hasRunSomething = !inspection.link.isMissing && await tearDown(found, { force });
    // Both can take a while, and write files.
    if (hasRunSomething || inspection.claudes.length) {
      inspection = inspect(found);
      refuseIfNeeded(path, inspection, options);
      await closeAll(path, inspection.claudes, say);
    }

    const hadFolder = existsSync(settings.folder);
    const wasInside = !!ifPresent(() => isWithin(process.cwd(), path));
    const removal = await withRepo(repo, () => moveAway(found, inspection, { ...options, say }));
    if (!removal) return;
    if (!inspection.work.length) await closeConversations(path);
    for (const line of finishRemoval(removal)) {
      say(line);
      sayKept?.(line);
    }
    if (!hadFolder) removeIfEmpty(settings.folder);
    if (wasInside) warn(`The current directory has gone with it ("cd ${quoteShell(repo.dir)}" leaves it)`);
  });
}

function inspect({ repo, settings, tree }: FoundWorktree): Inspection {
  const { path, locked } = tree;
  const link = checkLink(repo, tree, settings.folder);
  const inner = adminDirs(repo).map(registeredPath).find((other) => other && other !== path && isWithin(other, path));
  if (inner) throw new Error(`Not removing ${tilde(path)}: the worktree ${tilde(inner)} is inside it`);
  const stamp = stampOf(link.admin);
  const work = link.isMissing ? listWorkInAdminDir(link.admin) : listUnsavedWork(path, settings.source);
  if (isLockedByUser(tree)) work.push(`it is locked${locked && `: ${locked}`}`);
  return { link, stamp, work, claudes: otherClaudesIn(path) };
}

function refuseIfNeeded(path: string, { work, claudes }: Inspection, { force, closesClaude }: RemoveOptions): void {
  const mayClose = force || closesClaude;
  const inTheWay = mayClose ? [] : claudes.map((claude) => `Claude is running there, ${whereItRuns(claude)}`);
  if (!force && (work.length || inTheWay.length)) {
    const fix = `"worktree-remove --force ${quoteShell(path)}" saves it all first`;
    throw new Error(`Not removing ${tilde(path)}:\n${listReasons([...work, ...inTheWay])}\n${fix}`);
  }
  const staying = reasonsNotToClose(path, claudes);
  if (staying.length) throw claudeStays(path, staying.join("; "));
}

function claudeStays(path: string, reason: string): Error {
  return new Error(`Not removing ${tilde(path)}: ${reason}`);
}

async function closeAll(path: string, claudes: Claude[], say: Say): Promise<void> {
  for (const claude of claudes) {
    const closed = await closeClaude(claude);
    if (closed.kind === "stays") throw claudeStays(path, describeStaying(claude, closed.reason));
    say(`Closed its Claude, which ran ${whereItRuns(claude)}`);
  }
}

/** Runs the teardown and stops the dev server. False means that there was neither. */
async function tearDown({ repo, settings, tree }: FoundWorktree, { force }: RemoveOptions): Promise<boolean> {
  const { path, branch } = tree;
  const record = readWorktree(path);
  const { commands } = commandsFor("teardown", settings);
  try {
    await runWorktreeCommands(commands, record ?? { path, repo: repo.dir, name: branch ?? basename(path) });
  } catch (error) {
    if (!force) throw new Error(`Not removing ${tilde(path)}: ${messageOf(error)}; --force goes on regardless`);
    warn(messageOf(error));
  }
  const hadServer = !!record && await stopDevServer(record.port, path);
  return hadServer || commands.length > 0;
}

/** Moves the worktree to `.removed/` and out of git. The result is `undefined` if someone else has removed it. */
function moveAway(
  found: FoundWorktree,
  { link, stamp, work }: Inspection,
  { force, landedAt, say }: RemoveOptions & { say: Say },
): Removal | undefined {
  const tree = currentState(found);
  if (!tree) return undefined;
  const isThrowaway = !work.length && !!tree.branch?.startsWith("worktree-");
  const hasLanded = !work.length && tree.branch === found.tree.branch && tree.head === landedAt;
  const deletesBranch = !!tree.branch && (hasLanded || (isThrowaway && isMergedOrPushed(found.repo, tree)));
  // A missing folder may only have been moved, so nothing that git has of it is proved safe.
  const maySift = !work.length && !link.isMissing;
  const pending = { stamp: maySift ? stamp : undefined, deletesBranch, expires: !force };
  const removal = beginRemoval({ ...found, tree }, link, pending, say);
  unregister(removal);
  if (isThrowaway && !deletesBranch) say(`Kept the branch ${tree.branch}: it is neither merged nor pushed`);
  return removal;
}

function isMergedOrPushed(repo: Repo, { head, branch }: Worktree): boolean {
  const others = (): string[] => mainlines(repo).filter((ref) => ref !== `refs/heads/${branch}`);
  return isReached(repo, head, "--remotes") || isMerged(repo, head, others());
}

/** No restore should offer a conversation whose worktree is gone. */
async function closeConversations(path: string): Promise<void> {
  for (const record of readRecords().records.filter(({ dir, ended }) => ended && isWithin(dir, path))) {
    const draft = unsentDraft(record);
    if (draft) warn(`A conversation in it had this draft: ${draft}`);
    await closeEnded(record, "worktree removed");
  }
}
