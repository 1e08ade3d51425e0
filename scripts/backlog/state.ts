/**
 * What is stored of each backlog: its run, a file for each claim, and a log of outcomes.
 * A run or a claim that cannot be read stops the work on its backlog, because to skip it could do an item twice.
 */
import { basename, join } from "node:path";
import { warn } from "../../lib/basics/cli/errors.ts";
import { appendLog, listDir, removeFile, writeAtomic } from "../../lib/basics/files.ts";
import { LockBusy, withLock } from "../../lib/basics/lock.ts";
import { statePath, tilde } from "../../lib/basics/paths.ts";
import { readAllStored, readStoredLines, readStoredOrThrow } from "../../lib/basics/stored.ts";
import { MINUTE_MS } from "../../lib/rules/duration.ts";
import { shortHash } from "../../lib/rules/text.ts";
import { BACKLOG_FORMAT, CLAIM_FORMAT, OUTCOME_FORMAT } from "./formats.ts";
import type { BacklogState, Claim, LoggedOutcome, Run, Stage } from "./model.ts";

/** How long to wait for a lock whose holder may be waiting for the network. */
export const BACKLOG_LOCK_WAIT_MS = 5 * MINUTE_MS;

/** A claim's files: the claim, the checklist as it was then, and the output of its commands. */
const CLAIM_EXTENSIONS = ["json", "md", "log", "log.1"] as const;

function folderOf(name: string): string {
  const readable = basename(name).replace(/[^\w-]/g, "_").slice(0, 40);
  return statePath("backlogs", `${readable}-${shortHash(name)}`);
}

function allFolders(): string[] {
  return listDir(statePath("backlogs")).sort().map((folder) => statePath("backlogs", folder));
}

function stateFileIn(folder: string): string {
  return join(folder, "backlog.json");
}

function claimFilesIn(folder: string): string[] {
  const dir = join(folder, "claims");
  return listDir(dir).filter((file) => /^\w+\.json$/.test(file)).map((file) => join(dir, file));
}

function outcomesFileOf(name: string): string {
  return join(folderOf(name), "outcomes.jsonl");
}

/** Where the output of a backlog's `notify` command goes. */
export function notifyLogPath(name: string): string {
  return join(folderOf(name), "notify.log");
}

/** The path of one of a claim's files. */
export function claimPath(name: string, id: string, extension: typeof CLAIM_EXTENSIONS[number]): string {
  return join(folderOf(name), "claims", `${id}.${extension}`);
}

/** A backlog's state, or `undefined` if it has never been worked on. It throws for a damaged or newer file. */
export function readBacklogState(name: string): BacklogState | undefined {
  return readStoredOrThrow(stateFileIn(folderOf(name)), BACKLOG_FORMAT);
}

/** Every backlog that has been worked on, and a sentence for each whose state cannot be read. */
export function readAllBacklogs(): { values: BacklogState[]; problems: string[] } {
  return readAllStored(allFolders().map(stateFileIn), BACKLOG_FORMAT);
}

/** The run of a backlog on which a run has begun. */
export function requireRun(name: string): Run {
  const run = readBacklogState(name)?.run;
  if (!run) throw new Error(`The run of ${tilde(name)} was deleted meanwhile (try again)`);
  return run;
}

/** Stores a backlog's run. The caller holds the backlog's lock, and has read the state. */
export function writeRun({ name, dir }: Pick<BacklogState, "name" | "dir">, run: Run): void {
  const state: BacklogState = { version: 1, name, dir, run };
  writeAtomic(stateFileIn(folderOf(name)), `${JSON.stringify(state)}\n`);
}

/** Under the backlog's lock, stores the changes that `change` returns for its run. True means that it returned some. */
export function changeRun(name: string, change: (run: Run) => Partial<Run> | undefined): Promise<boolean> {
  return withBacklog(name, () => {
    const stored = readBacklogState(name);
    if (!stored?.run) return false;
    const changes = change(stored.run);
    if (changes) writeRun(stored, { ...stored.run, ...changes });
    return changes !== undefined;
  });
}

/** Stores that a backlog's run is over, and why. False means that no run was going. */
export function markRunEnded(name: string, reason: string): Promise<boolean> {
  return changeRun(name, (run) => run.ended ? undefined : { ended: reason, kept: undefined });
}

/** One claim, or `undefined` if its item has ended. It throws for a damaged or newer file. */
export function readClaim(name: string, id: string): Claim | undefined {
  return readStoredOrThrow(claimPath(name, id, "json"), CLAIM_FORMAT);
}

/** A backlog's claims, longest at their stage first, and a sentence for each that cannot be read. */
export function readUsableClaims(name: string): { values: Claim[]; problems: string[] } {
  const { values, problems } = readAllStored(claimFilesIn(folderOf(name)), CLAIM_FORMAT);
  return { values: values.sort((a, b) => a.since - b.since), problems };
}

/** The same as `readUsableClaims`, but it throws if any claim cannot be read. */
export function readClaims(name: string): Claim[] {
  const { values, problems } = readUsableClaims(name);
  if (problems.length) throw new Error(problems[0]);
  return values;
}

/** The claims of every backlog, and a sentence for each that cannot be read. */
export function readAllClaims(): { values: Claim[]; problems: string[] } {
  return readAllStored(allFolders().flatMap(claimFilesIn), CLAIM_FORMAT);
}

/** A sentence for each run and each claim that cannot be read. */
export function backlogProblems(): string[] {
  return [...readAllBacklogs().problems, ...readAllClaims().problems];
}

/** Applies the changes to `claim`, and stores it. */
export function saveClaim(name: string, claim: Claim, changes: Partial<Claim> = {}): void {
  Object.assign(claim, changes);
  writeAtomic(claimPath(name, claim.id, "json"), `${JSON.stringify(claim)}\n`);
}

/** Stores that the claim has reached a stage. */
export function moveToStage(name: string, claim: Claim, stage: Stage, changes: Partial<Claim> = {}): void {
  saveClaim(name, claim, { ...changes, stage, since: Date.now(), ticks: 0 });
}

/** Deletes all of a claim's files. */
export function removeClaim(name: string, { id }: Claim): void {
  for (const extension of CLAIM_EXTENSIONS) removeFile(claimPath(name, id, extension));
}

/** A backlog's outcomes, oldest first. Lines that cannot be read are reported, and stay in the log. */
export function readOutcomes(name: string): LoggedOutcome[] {
  const { values, problems } = readStoredLines(outcomesFileOf(name), OUTCOME_FORMAT);
  for (const problem of problems) warn(problem);
  return values;
}

/** Appends to a backlog's log of outcomes. */
export function logOutcome(name: string, logged: LoggedOutcome): void {
  appendLog(outcomesFileOf(name), JSON.stringify(logged));
}

/** Holds the backlog's lock, which is for choosing an item and for changing the list or the run. */
export function withBacklog<T>(name: string, work: () => T | Promise<T>): Promise<T> {
  return withLock(`backlog-${shortHash(name)}`, work, BACKLOG_LOCK_WAIT_MS);
}

/**
 * Holds a claim's lock, which is for one step of its item. If another step has it, the result is that of `whenBusy`.
 * A step can be long and may take the backlog's lock, so a caller inside `withBacklog` must not set `waitMs`.
 */
export async function withClaim<T>(
  { id }: Claim,
  work: () => T | Promise<T>,
  { waitMs = 0, whenBusy }: { waitMs?: number; whenBusy: () => T },
): Promise<T> {
  try {
    return await withLock(`claim-${id}`, work, waitMs);
  } catch (error) {
    if (error instanceof LockBusy) return whenBusy();
    throw error;
  }
}
