/** Looks at tmux, the processes and our records, and writes down what has changed. */
import { findTranscript, summarise } from "../../adapters/claude/transcript.ts";
import { readRecords, updateRecord } from "../../adapters/store/conversations.ts";
import { listPanes } from "../../adapters/tmux/tmux.ts";
import { messageOf, warn } from "../../basics/cli/cli.ts";
import { fileSize } from "../../basics/files.ts";
import { bootTime, isFromEarlierBoot, type Processes, readProcesses, startTime } from "../../basics/processes.ts";
import { waitFor } from "../../basics/wait.ts";
import { type Claude, type Conversation, type Ending, isSameProcess, recordOf, type World } from "../../rules/model.ts";
import { bind, expired, refused, replaced, settle } from "../../rules/record-changes.ts";
import { findClaudes } from "./find-claudes.ts";
import { readLatest } from "./latest-settings.ts";

/** For this long after an event, the hook's word counts for more than the registry's, which may lag. */
const GRACE_MS = 5000;
/** A record is not rewritten more often than this only to say that its Claude still runs. */
const SEEN_EVERY_MS = 600_000;
/** How long a Claude that is on its way out gets to go. */
const EXIT_WAIT_MS = 10_000;

/** The state of everything, as seen from one tmux server. It runs tmux once, and changes nothing. */
export function observe(socket?: string): World {
  // Records first: one written after the look at the processes could name a Claude that the look missed.
  const { records, problems } = readRecords();
  const panes = listPanes(socket);
  const processes = readProcesses();
  const claudes = findClaudes(panes, records, processes);
  const now = Date.now();
  const stored = new Map(records.map((record) => [record.id, record]));
  const world: World = { now, panes, claudes, conversations: [], changes: [], problems };
  const byId = Map.groupBy(claudes.filter(({ background }) => !background), (claude) => claude.formerId ?? claude.id);
  for (const id of new Set([...stored.keys(), ...[...byId.keys()].filter((id) => id !== undefined)])) {
    const before = stored.get(id);
    const updated = update(id, before, byId.get(id) ?? [], world, processes);
    const after = updated.atDialog && updated.ended ? refused(updated, !!findTranscript(updated)) : updated;
    world.conversations.push(after);
    const differs = JSON.stringify({ ...after, seenAt: 0 }) !== JSON.stringify({ ...before, seenAt: 0 });
    if (differs || after.seenAt - before!.seenAt > SEEN_EVERY_MS) world.changes.push({ before, after });
  }
  return world;
}

function update(
  id: string,
  record: Conversation | undefined,
  running: Claude[],
  world: World,
  processes: Processes,
): Conversation {
  const { now, claudes } = world;
  const isOwn = (claude: Claude): boolean => isSameProcess(claude.process, record?.process);
  const claude = running.find((claude) => isOwn(claude) !== !!record?.ended) ?? running[0];
  if (!record) return sighted(id, record, claude, now);
  const isFresh = record.tracked && now - record.seenAt < GRACE_MS;
  const isEnding = claude && record.ended && isOwn(claude) && (isFresh || claude.source !== "registry");
  if (claude && !isEnding) return sighted(id, record, claude, now);
  if (record.ended?.unconfirmed) return { ...record, ended: settle(record.ended, serverLives(record, processes), now) };
  if (record.ended) return record;
  const own = claudes.find(isOwn);
  if (!own) return vanished(record, world);
  return isFresh ? record : { ...record, ended: replaced(own.id, now) };
}

function sighted(id: string, record: Conversation | undefined, claude: Claude, at: number): Conversation {
  const { dir, account, path, process, args, pane } = claude;
  const transcript = isSameProcess(record?.process, process) ? undefined : findTranscript({ id, dir, account });
  // If this process has added to the transcript, the last settings in it are newer than the command line.
  const offset = !transcript || summarise(transcript).activeAt! > startTime(process) ? 0 : fileSize(transcript);
  const bound = bind(record, { id, at, dir, account, path, process, args, place: pane?.place, offset });
  if (claude.source === "registry") bound.atDialog = undefined;
  // The hook keeps the time of a tracked conversation.
  return bound.tracked ? bound : { ...bound, activeAt: claude.activeAt ?? bound.activeAt };
}

function serverLives({ place, process }: Conversation, processes: Processes): boolean {
  return !!place && !!process && !isFromEarlierBoot(process) && !!processes.get(parseInt(place.server));
}

/** The record of a process that ended without a word. */
function vanished(record: Conversation, world: World): Conversation {
  const lost = { ...record, ended: unannouncedEnd(record) };
  // Its last screen may show a change of mode that nothing else knows of, and will not be there for long.
  const hasScreen = world.panes[0] && world.panes[0].place.server === record.place?.server;
  return hasScreen ? readLatest(lost).conversation : lost;
}

/** Time with the machine off does not count towards its age. */
function unannouncedEnd({ process, seenAt }: Conversation): Ending {
  if (process && isFromEarlierBoot(process)) return { how: "lost", reason: "reboot", at: bootTime() };
  return { how: "lost", reason: "killed", at: seenAt };
}

/** Stores what was observed, except where a record has changed since, and drops expired records. */
export async function record(world: World): Promise<void> {
  const old = expired(world.conversations, world.now, (conversation) => !!findTranscript(conversation));
  for (const { before, after } of [...world.changes, ...old.map((before) => ({ before, after: null }))]) {
    await updateRecord(
      (after ?? before).id,
      (now) => JSON.stringify(now) === JSON.stringify(before) ? after : undefined,
    )
      .catch((error) => warn(`Cannot record ${(after ?? before).id}: ${messageOf(error)}`));
  }
}

/** Observes, reports damaged files and, unless it is a dry run, records. */
export async function scan(dryRun = false, world: World = observe()): Promise<World> {
  for (const problem of world.problems) warn(problem);
  if (!dryRun) await record(world);
  return world;
}

/** A scan on which to base a start. Just after `kill-server` or `/exit`, Claudes still run, but will not for long. */
export async function scanSettled(dryRun = false): Promise<World> {
  const settled = (): World | undefined => {
    const world = observe();
    const processes = readProcesses();
    return world.claudes.some((claude) => isLeaving(claude, world, processes)) ? undefined : world;
  };
  return await scan(dryRun, await waitFor(settled, EXIT_WAIT_MS, 50));
}

function isLeaving(claude: Claude, world: World, processes: Processes): boolean {
  const record = recordOf(claude, world);
  if (claude.background || !record?.place) return false;
  const hasTerminal = (processes.get(claude.process.pid)?.foregroundGroup ?? 0) > 0;
  return !hasTerminal || (!!record.ended && isSameProcess(record.process, claude.process));
}
