/** Looks at tmux, the processes and our records. `observe` changes nothing; the other functions store what it found. */
import { findTranscript, summarise } from "../../adapters/claude/transcript.ts";
import { readRecords, updateRecord } from "../../adapters/store/conversations.ts";
import { listPanes } from "../../adapters/tmux/panes.ts";
import { messageOf, warn } from "../../basics/cli/errors.ts";
import { fileSize } from "../../basics/files.ts";
import { bootTime, isFromEarlierBoot, type Processes, readProcesses, startTime } from "../../basics/processes.ts";
import { waitFor } from "../../basics/wait.ts";
import {
  type Claude,
  type Conversation,
  type Ending,
  isSameProcess,
  recordOf,
  serverPid,
  type World,
} from "../../rules/model.ts";
import { needsWriting, planUpdate, type RecordUpdate } from "../../rules/reconcile.ts";
import {
  applySighting,
  decideEnding,
  expiredRecords,
  replacedEnding,
  withoutConsent,
} from "../../rules/record-changes.ts";
import { findClaudes } from "./find-claudes.ts";
import { readLatest } from "./latest-settings.ts";

/** How long a Claude that is on its way out gets to go. */
const EXIT_WAIT_MS = 10_000;

/** The state of everything, as seen from one tmux server. It runs tmux once, and changes nothing. */
export function observe(socket?: string): World {
  // Records are read first: one written after the look at the processes could name a Claude that the look missed.
  const { records, problems } = readRecords();
  const panes = listPanes(socket);
  const processes = readProcesses();
  const claudes = findClaudes(panes, records, processes);
  const world: World = { now: Date.now(), panes, claudes, conversations: [], changes: [], problems };
  const add = (before: Conversation | undefined, after: Conversation): void => {
    world.conversations.push(after);
    if (needsWriting(before, after)) world.changes.push({ before, after });
  };

  const inForeground = claudes.filter(({ background }) => !background);
  const runningById = Map.groupBy(inForeground, (claude) => claude.formerId ?? claude.id);
  for (const record of records) {
    const update = planUpdate(record, runningById.get(record.id) ?? [], world);
    const updated = applyUpdate(record, update, world, processes);
    const endedAtDialog = updated.atDialog && updated.ended;
    add(record, endedAtDialog ? withoutConsent(updated, { hasTranscript: !!findTranscript(updated) }) : updated);
    runningById.delete(record.id);
  }
  for (const [id, [claude]] of runningById) {
    if (id !== undefined) add(undefined, runningRecord(id, undefined, claude, world.now));
  }
  return world;
}

function applyUpdate(record: Conversation, update: RecordUpdate, world: World, processes: Processes): Conversation {
  switch (update.kind) {
    case "unchanged":
      return record;
    case "running":
      return runningRecord(record.id, record, update.claude, world.now);
    case "confirm-ending": {
      const serverLives = hasLiveServer(record, processes);
      return { ...record, ended: decideEnding(update.ending, { serverLives, now: world.now }) };
    }
    case "vanished":
      return vanishedRecord(record, world);
    case "replaced":
      return { ...record, ended: replacedEnding(update.by, world.now) };
  }
}

function runningRecord(id: string, before: Conversation | undefined, claude: Claude, at: number): Conversation {
  const { dir, account, envPath, process, args, pane } = claude;
  const offset = isSameProcess(before?.process, process) ? 0 : bytesFromEarlierProcesses(id, claude);
  const record = applySighting(before, { id, at, dir, account, envPath, process, args, place: pane?.place, offset });
  // A Claude joins the registry only after its start-up dialogs.
  if (claude.source === "registry") record.atDialog = undefined;
  // The hook keeps the time of a tracked conversation.
  return record.tracked ? record : { ...record, activeAt: claude.activeAt ?? record.activeAt };
}

/**
 * The offset past which a transcript's settings are newer than this Claude's command line.
 * The offset is 0 once this Claude has added to the transcript, because the last settings there are then its own.
 */
function bytesFromEarlierProcesses(id: string, { dir, account, process }: Claude): number {
  const transcript = findTranscript({ id, dir, account });
  if (!transcript) return 0;
  const hasAdded = (summarise(transcript).activeAt ?? 0) > startTime(process);
  return hasAdded ? 0 : fileSize(transcript);
}

function hasLiveServer({ place, process }: Conversation, processes: Processes): boolean {
  if (!place || !process || isFromEarlierBoot(process)) return false;
  return !!processes.get(serverPid(place));
}

function vanishedRecord(record: Conversation, world: World): Conversation {
  const lost = { ...record, ended: unannouncedEnding(record) };
  // Its last screen may show a change of mode that nothing else knows of, and will not be there for long.
  const hasScreen = world.panes.length > 0 && world.panes[0].place.server === record.place?.server;
  return hasScreen ? readLatest(lost).conversation : lost;
}

/** A loss to a reboot is dated at the boot, so that time with the machine off does not count towards its age. */
function unannouncedEnding({ process, seenAt }: Conversation): Ending {
  if (process && isFromEarlierBoot(process)) return { how: "lost", reason: "reboot", at: bootTime() };
  return { how: "lost", reason: "killed", at: seenAt };
}

/** Stores what was observed, except where a record has changed since, and deletes expired records. */
export async function recordChanges(world: World): Promise<void> {
  for (const { before, after } of world.changes) await replaceUnchanged(after.id, before, after);
  const expired = expiredRecords(world.conversations, world.now, (record) => !!findTranscript(record));
  for (const record of expired) await replaceUnchanged(record.id, record, null);
}

async function replaceUnchanged(
  id: string,
  before: Conversation | undefined,
  after: Conversation | null,
): Promise<void> {
  try {
    await updateRecord(id, (current) => JSON.stringify(current) === JSON.stringify(before) ? after : undefined);
  } catch (error) {
    warn(`Cannot record ${id}: ${messageOf(error)}`);
  }
}

/** Observes, reports damaged files and, unless this is a dry run, stores the changes. */
export async function observeAndRecord(options: { dryRun?: boolean; world?: World } = {}): Promise<World> {
  const { dryRun, world = observe() } = options;
  for (const problem of world.problems) warn(problem);
  if (!dryRun) await recordChanges(world);
  return world;
}

/** `observeAndRecord` for a start. It first waits for any Claude that is still exiting after `kill-server` or `/exit`. */
export async function observeForStart({ dryRun }: { dryRun?: boolean } = {}): Promise<World> {
  const withNoneLeaving = (): World | undefined => {
    const world = observe();
    const processes = readProcesses();
    return world.claudes.some((claude) => isLeaving(claude, world, processes)) ? undefined : world;
  };
  return await observeAndRecord({ dryRun, world: await waitFor(withNoneLeaving, EXIT_WAIT_MS, 50) });
}

function isLeaving(claude: Claude, world: World, processes: Processes): boolean {
  const record = recordOf(claude, world);
  if (claude.background || !record?.place) return false;
  const hasTerminal = (processes.get(claude.process.pid)?.foregroundGroup ?? 0) > 0;
  const hasAnnouncedEnd = !!record.ended && isSameProcess(record.process, claude.process);
  return !hasTerminal || hasAnnouncedEnd;
}
