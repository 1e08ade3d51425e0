/** What a hook's event changes in the conversation's note. Hooks run in the background, and so can be out of order. */
import type { RegistryEntry } from "../../lib/adapters/claude/registry.ts";
import type { TurnEventKind } from "../../lib/adapters/claude/turn-events.ts";
import type { HookNote, NotedTurn } from "./hook-notes.ts";

/** The notification of a permission dialog comes at most this long after the dialog. */
const MAX_NOTICE_LAG_MS = 10_000;

/** An event, with what the registry shows while its hook runs. */
interface NewEvent {
  kind?: TurnEventKind;
  turn: NotedTurn;
  entry?: Pick<RegistryEntry, "status" | "activeAt">;
}

/** The fields to change; `undefined` if the note already has a later event. */
export function changesToNote(
  { turn: previous, seenUpTo }: HookNote,
  event: NewEvent,
  now: number,
): HookNote | undefined {
  const { kind, entry } = event;
  const { at } = event.turn;
  // A time in the future was noted before the clock was set back.
  if (previous && previous.at > at && previous.at <= now) return undefined;
  const turn = previous && isSameWait(previous, event) ? previous : event.turn;
  // The old turns of a conversation that is resumed from the archive are no news.
  if (kind === "start" && !previous) return { turn, seenUpTo: seenUpTo ?? at };
  if (kind !== "prompt") return { turn };
  // A prompt that is queued behind a turn does not start the clock again.
  const alreadyBusyAt = entry?.status === "busy" ? entry.activeAt : undefined;
  return { turn, busyAt: Math.min(at, alreadyBusyAt ?? at) };
}

/** Whether a noted wait goes on in spite of the event. A wait that was noted anew would get a second alert. */
function isSameWait(previous: NotedTurn, { kind, turn, entry }: NewEvent): boolean {
  if (previous.status !== "waiting") return false;
  // The hook of a prompt or of a tool's end can start after that of the dialog which follows.
  if (turn.status === "busy") return entry?.status === "waiting";
  // The dialog's own event says what is being asked, and its notification does not.
  return kind === "notice" && turn.at - previous.at < MAX_NOTICE_LAG_MS;
}
