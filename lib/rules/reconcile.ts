/** Decides how a conversation's record must change to agree with the Claudes that are running. */
import { type Claude, type Conversation, type Ending, isAsleep, isSameProcess, type World } from "./model.ts";

/** For this long after an event, the hook's word counts for more than the registry's, which may lag. */
export const HOOK_GRACE_MS = 5000;

export type RecordUpdate =
  /** That Claude is running the conversation. */
  | { kind: "running"; claude: Claude }
  | { kind: "unchanged" }
  /** The conversation's pane closed, and whether the tmux server lived on is still to be decided. */
  | { kind: "confirm-ending"; ending: Ending }
  /** The conversation's process ended, and no hook reported that. */
  | { kind: "vanished" }
  /** The recorded process now runs another conversation. */
  | { kind: "replaced"; by: string | undefined };

/**
 * The update for one record. `running` holds those of the world's Claudes that have the record's conversation.
 * `isBlind`: tmux answers, but its process cannot be seen, as from inside a sandbox. Other processes are hidden too.
 */
export function planUpdate(
  record: Conversation,
  running: Claude[],
  { claudes, now, isBlind }: Pick<World, "claudes" | "now"> & { isBlind?: boolean },
): RecordUpdate {
  const isRecorded = (claude: Claude): boolean => isSameProcess(claude.process, record.process);
  const hookIsRecent = !!record.tracked && now - record.seenAt < HOOK_GRACE_MS;
  const recorded = running.find(isRecorded);
  const other = running.find((claude) => !isRecorded(claude));

  if (isBlind && !running.length) return { kind: "unchanged" };
  if (record.ended) {
    if (other) return { kind: "running", claude: other };
    // Nothing announced this end. It was inferred by a look that missed the process.
    if (recorded && record.ended.reason === "killed") return { kind: "running", claude: recorded };
    // A Claude that has announced its end still runs for a moment. Only the registry can say that it has come back.
    if (recorded?.source === "registry" && !hookIsRecent) return { kind: "running", claude: recorded };
    return record.ended.unconfirmed ? { kind: "confirm-ending", ending: record.ended } : { kind: "unchanged" };
  }

  const claude = recorded ?? other;
  if (claude) return { kind: "running", claude };
  const sameProcess = claudes.find(isRecorded);
  if (!sameProcess) return { kind: "vanished" };
  return hookIsRecent ? { kind: "unchanged" } : { kind: "replaced", by: sameProcess.id };
}

/**
 * Whether the registry gives a sandboxed Claude another conversation than its hook reported. The hook is right: a Claude
 * in another sandbox, with the same pid, may have written to the registry's file.
 */
export function contradictsHook({ id, process }: Pick<Claude, "id" | "process">, records: Conversation[]): boolean {
  if (!process.inner) return false;
  const reported = records.filter((record) =>
    record.tracked && !record.ended && isSameProcess(record.process, process)
  );
  return reported.length > 0 && !reported.some((record) => record.id === id);
}

/** A record is not rewritten more often than this only to say that its Claude still runs. */
const SEEN_EVERY_MS = 600_000;

/** Whether an updated record is worth writing. */
export function needsWriting(before: Conversation | undefined, after: Conversation): boolean {
  if (!before) return true;
  if (after === before) return false;
  const differs = JSON.stringify({ ...after, seenAt: 0 }) !== JSON.stringify({ ...before, seenAt: 0 });
  return differs || after.seenAt - before.seenAt > SEEN_EVERY_MS;
}

/** The lost conversations whose pane had another conversation afterwards, which was lost too. */
export function displacedRecords(records: Conversation[]): Set<Conversation> {
  const lost = records.filter(({ place, process, ended }) => place?.server && process && ended?.how === "lost");
  const byPane = Map.groupBy(lost, ({ place }) => `${place?.server} ${place?.paneId}`);
  const isDisplaced = (record: Conversation, neighbours: Conversation[]): boolean =>
    neighbours.some((other) => startedAfter(other, record) ?? other.seenAt > record.seenAt);
  return new Set([...byPane.values()].flatMap((group) => group.filter((record) => isDisplaced(record, group))));
}

/** Whether the first conversation's process started after the second's, by a clock that cannot be set, if that is known. */
export function startedAfter({ process: a }: Conversation, { process: b }: Conversation): boolean | undefined {
  if (!a?.boot || a.boot !== b?.boot || a.start === b.start) return undefined;
  return Number(a.start) > Number(b.start);
}

/** A lost conversation, marked as one that the user has moved on from. */
export function asDisplaced(record: Conversation): Conversation {
  const { ended } = record;
  if (isAsleep(record)) return record;
  return ended?.how === "lost" && !ended.displaced ? { ...record, ended: { ...ended, displaced: true } } : record;
}
