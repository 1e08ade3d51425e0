/** `claude-tmux hook …`, for settings that run it by itself. */
import process from "node:process";
import { isTrackerWired } from "../../lib/adapters/claude/settings.ts";
import { parseTurnEvent, type TurnEvent, type TurnEventKind } from "../../lib/adapters/claude/turn-events.ts";
import { redirectWarnings } from "../../lib/basics/cli/errors.ts";
import { readHookInput } from "../../lib/basics/cli/input.ts";
import { logHook } from "../../lib/basics/hook-log.ts";
import { track } from "../../lib/workflows/observe/track.ts";
import { runsAsGuest } from "./guest.ts";
import { reportEvent } from "./report-event.ts";

/** Each hook's name, and the event that it assumes if its input names none. */
const DEFAULT_EVENTS = new Map<string, TurnEventKind>([
  ["on-start", "start"],
  ["on-prompt", "prompt"],
  ["on-stop", "stop"],
  ["on-notification", "notice"],
  ["on-session-end", "end"],
]);

/** Runs a hook. It prints nothing and never throws. */
export async function runWatchHook(name: string): Promise<void> {
  const log = (what: unknown): void => logHook(`claude-tmux ${name}`, what);
  redirectWarnings(log);
  try {
    const event = readEvent(name);
    if (!event.interactive) return;
    const isGuest = runsAsGuest();
    if (!isGuest && !isTrackerWired()) await track(event, log);
    // An entry that was written by hand may hold up the turn.
    await reportEvent(event, { isGuest, patienceMs: 0 });
    log(`${event.name} ${event.id}`);
  } catch (error) {
    log(error);
  }
}

function readEvent(hookName: string): TurnEvent {
  const defaultKind = DEFAULT_EVENTS.get(hookName);
  if (!defaultKind) throw new Error("There is no such hook");
  return parseTurnEvent(readHookInput(), process.env, defaultKind);
}
