/** A Claude's own loops and wake-ups. They live in its process, and a resume does not bring a wake-up back. */
import type { Schedule } from "../../rules/model.ts";
import { isNumber, isObject, isText } from "../../rules/shapes.ts";

type EndTimes = Schedule["endsAt"];

/** A conversation has one wake-up at most, and its tool gives it no id. */
const WAKE_UP = "wake-up";
const NEVER = Number.MAX_SAFE_INTEGER;

/** Reads the `session_crons` of a Stop event; `undefined` if the event has none. */
export function scheduledInEvent(crons: unknown): EndTimes | undefined {
  if (!Array.isArray(crons)) return undefined;
  const entries = crons.filter(isObject).map(({ id, loop, recurring, next_fire_at: firesAt }) => {
    const endsAt = !recurring && isNumber(firesAt) ? firesAt : NEVER;
    return [loop && !recurring ? WAKE_UP : String(id), endsAt];
  });
  return Object.fromEntries(entries);
}

/** The schedule after a tool has given this result. Only three tools' results change it. */
export function withToolResult(before: EndTimes, result: unknown): EndTimes {
  if (!isObject(result)) return before;
  const { id, scheduledFor, humanSchedule, recurring, nextFireAt } = result;
  if (isNumber(scheduledFor)) return { ...before, [WAKE_UP]: scheduledFor };
  if (!isText(id)) return before;
  if (isText(humanSchedule)) return { ...before, [id]: !recurring && isNumber(nextFireAt) ? nextFireAt : NEVER };
  const isDeletion = id in before && Object.keys(result).length === 1;
  return isDeletion ? { ...before, [id]: 0 } : before;
}
