/** Looks at tmux, the processes and our records. `observe` changes nothing; the other functions store what it found. */
import { findTranscript, summarise } from "../../adapters/claude/transcript.ts";
import { readRecord, readRecords } from "../../adapters/store/conversations.ts";
import { sleeperIn, whenPaneWasClosed } from "../../adapters/store/placeholders.ts";
import { listPanes } from "../../adapters/tmux/panes.ts";
import { warn } from "../../basics/cli/errors.ts";
import { fileSize } from "../../basics/files.ts";
import {
  bootTime,
  isFromEarlierBoot,
  pidExists,
  type Processes,
  readProcesses,
  startTime,
} from "../../basics/processes.ts";
import { waitFor } from "../../basics/wait.ts";
import { isTeammate } from "../../rules/claude-args.ts";
import {
  type Claude,
  type Conversation,
  type Ending,
  isAsleep,
  isSameProcess,
  placeholderPane,
  type ProcessId,
  recordOf,
  serverPid,
  type World,
} from "../../rules/model.ts";
import { isStillChoosing } from "../../rules/plan.ts";
import { asDisplaced, displacedRecords, needsWriting, planUpdate, type RecordUpdate } from "../../rules/reconcile.ts";
import {
  applySighting,
  asTeammate,
  decideEnding,
  endingAsAsked,
  replacedEnding,
  withoutConsent,
} from "../../rules/record-changes.ts";
import { movedTo } from "../../rules/session-changes.ts";
import { findClaudes } from "./find-claudes.ts";
import { withFolderId } from "./follow-folder.ts";
import { withModeFromLastScreen } from "./latest-settings.ts";
import { readStart } from "./read-origin.ts";
import { recordChanges } from "./store-changes.ts";

const WHOLE_LOOK_EVERY_MS = 250;
/** How long a Claude that is on its way out gets to go. */
const EXIT_WAIT_MS = 10_000;

/**
 * The state of everything, as seen from one tmux server. It runs tmux once, and changes nothing.
 * `recent` leaves out the older closed conversations, of which there can be thousands.
 */
export function observe(socket?: string, { recent = false } = {}): World {
  // Records are read first: one written after the look at the processes could name a Claude that the look missed.
  const { records, problems } = readRecords({ recent });
  const listed = listPanes(socket);
  const processes = readProcesses({ wholeTable: true });
  const panes = listed.map((pane) => ({ ...pane, sleeper: sleeperIn(pane, processes) }));
  const claudes = findClaudes(panes, records, processes);
  const world: World = { now: Date.now(), panes, claudes, conversations: [], changes: [], problems };
  const add = (before: Conversation | undefined, after: Conversation): void => {
    world.conversations.push(after);
    if (needsWriting(before, after)) world.changes.push({ before, after });
  };

  const inForeground = claudes.filter(({ background }) => !background);
  const runningById = Map.groupBy(inForeground, (claude) => claude.formerId ?? claude.id);
  const isBlind = panes.length > 0 && !processes.get(serverPid(panes[0].place));
  const updated = records.map((record) => {
    if (isTeammate(record.options)) return asTeammate(record);
    const update = planUpdate(record, runningById.get(record.id) ?? [], { ...world, isBlind });
    const after = applyUpdate(record, update, world, processes);
    if (isAsleep(after)) return followPlaceholder(after, world);
    const endedAtDialog = after.atDialog && after.ended;
    return endedAtDialog ? withoutConsent(after, { hasTranscript: !!findTranscript(after) }) : after;
  });
  const displaced = displacedRecords(updated);
  for (const [index, after] of updated.entries()) {
    add(records[index], displaced.has(after) ? asDisplaced(after) : after);
    runningById.delete(after.id);
  }
  for (const [id, [claude]] of runningById) {
    if (id === undefined) continue;
    const archived = recent ? readRecord(id) : undefined;
    // A record that a hook has written since we read the others is newer than all that we have seen.
    const before = archived?.ended ? archived : undefined;
    add(before, runningRecord(id, before, claude, world.now, processes));
  }
  return world;
}

function applyUpdate(record: Conversation, update: RecordUpdate, world: World, processes: Processes): Conversation {
  switch (update.kind) {
    case "unchanged":
      return record;
    case "running":
      return runningRecord(record.id, record, update.claude, world.now, processes);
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

/** A sleeping conversation is wherever its placeholder has been moved to, and is closed with the placeholder's pane. */
function followPlaceholder(record: Conversation, world: World): Conversation {
  const place = placeholderPane(record.id, world)?.place;
  if (place) return { ...record, place };
  const closedAt = whenPaneWasClosed(record.id);
  const isClosed = closedAt !== undefined && closedAt > (record.ended?.at ?? 0);
  return isClosed ? { ...record, ended: { how: "closed", reason: "pane closed", at: closedAt } } : record;
}

function runningRecord(
  id: string,
  before: Conversation | undefined,
  claude: Claude,
  at: number,
  processes: Processes,
): Conversation {
  const { dir, account, process, pane } = claude;
  const offset = isSameProcess(before?.process, process) ? 0 : bytesFromEarlierProcesses(id, claude);
  // A process that is exiting has no arguments left.
  const isReadable = !!processes.argv(process.pid)[0];
  const start = isReadable ? readStart(process, before, claude, processes) : {};
  const outsideTmux = !pane && !!start.origin && isOutsideTmux(process, processes);
  const sighted = applySighting(before, {
    id,
    at,
    dir,
    account,
    process,
    place: pane?.place,
    outsideTmux,
    offset,
    ...start,
  });
  const record = withFolderId(sighted.confinedBy ? sighted : movedTo(sighted, dir));
  // A Claude joins the registry only after its start-up dialogs.
  if (claude.source === "registry") record.atDialog = undefined;
  // The hook keeps the time of a tracked conversation.
  return record.tracked ? record : { ...record, activeAt: claude.activeAt ?? record.activeAt };
}

/** A Claude with no pane here may be on another tmux server, or on one that has just died. */
function isOutsideTmux({ pid }: ProcessId, processes: Processes): boolean {
  const env = processes.environment(pid);
  return !!env && !env.TMUX;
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
  const asked = endingAsAsked(record, world.now);
  if (asked) return { ...record, ended: asked };
  const lost = { ...record, ended: unannouncedEnding(record, world.now) };
  // Its last screen may show a change of mode that nothing else knows of, and will not be there for long.
  const { server, paneId } = record.place ?? {};
  const hasScreen = world.panes.some(({ place }) => place.server === server && place.paneId === paneId);
  return hasScreen ? withModeFromLastScreen(lost) : lost;
}

/**
 * A loss is dated when it is first noticed, since an idle Claude leaves no sign of how long it lived. A loss to a
 * reboot is dated at the boot, so that time with the machine off does not count towards its age.
 */
function unannouncedEnding({ process }: Conversation, now: number): Ending {
  if (process && isFromEarlierBoot(process)) return { how: "lost", reason: "reboot", at: bootTime() };
  return { how: "lost", reason: "killed", at: now };
}

/** Observes, reports damaged files and, unless this is a dry run, stores the changes. */
export async function observeAndRecord(
  options: { dryRun?: boolean; world?: World; thorough?: boolean } = {},
): Promise<World> {
  const { dryRun, thorough, world = observe() } = options;
  for (const problem of world.problems) warn(problem);
  if (!dryRun) await recordChanges(world, { thorough });
  return world;
}

/**
 * `observeAndRecord` for a start. It first waits for any Claude that is still exiting after `kill-server` or `/exit`,
 * and for any that has only just been told to resume a conversation and does not yet say which.
 */
export async function observeForStart({ dryRun }: { dryRun?: boolean } = {}): Promise<World> {
  const whenSettled = async (): Promise<World | undefined> => {
    const world = observe();
    const processes = readProcesses();
    const isUnsettled = (claude: Claude): boolean => isLeaving(claude, world, processes) || isArriving(claude, world);
    const unsettled = world.claudes.filter(isUnsettled);
    if (!unsettled.length) return world;
    // The next look reads the whole table, so it is put off while those processes are there.
    await waitFor(() => !unsettled.some(({ process }) => pidExists(process.pid)), WHOLE_LOOK_EVERY_MS);
  };
  return await observeAndRecord({ dryRun, thorough: true, world: await waitFor(whenSettled, EXIT_WAIT_MS) });
}

function isArriving(claude: Claude, { now }: World): boolean {
  return isStillChoosing(claude) && now - startTime(claude.process) < EXIT_WAIT_MS;
}

function isLeaving(claude: Claude, world: World, processes: Processes): boolean {
  const record = recordOf(claude, world);
  if (claude.background || !record?.place) return false;
  const hasTerminal = (processes.get(claude.process.pid)?.foregroundGroup ?? 0) > 0;
  const hasAnnouncedEnd = !!record.ended && isSameProcess(record.process, claude.process);
  return !hasTerminal || hasAnnouncedEnd || !!endingAsAsked(record, world.now);
}
