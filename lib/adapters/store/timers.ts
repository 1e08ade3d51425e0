/** Has a tmux server run one of the kit's tasks later. One timer for each task serves all of a server's Claudes. */
import { readText, writeAtomic } from "../../basics/files.ts";
import { withLock } from "../../basics/lock.ts";
import { statePath } from "../../basics/paths.ts";
import { taskCommandForLater } from "../../basics/rerun.ts";
import { SECOND_MS } from "../../rules/duration.ts";
import type { Place } from "../../rules/model.ts";
import { shortHash } from "../../rules/text.ts";
import { runLater } from "../tmux/timer.ts";

function fileOf(task: string, { socket }: Place): string {
  return statePath("timers", `${task}-${shortHash(socket)}`);
}

/** How long it is until the task's timer on that place's server; `undefined` if none is set. */
export function timerLeftMs(task: string, place: Place): number | undefined {
  const [server, dueAt] = readText(fileOf(task, place))?.split("\n") ?? [];
  const leftMs = Number(dueAt) - Date.now();
  return server === place.server && leftMs > 0 ? leftMs : undefined;
}

/** Has the server run the task, with its socket as the argument, unless an earlier timer is still to come. */
export function arrangeTask(task: string, place: Place, delayMs: number): Promise<void> {
  return withLock(`${task}-timer`, () => {
    if ((timerLeftMs(task, place) ?? Infinity) <= delayMs) return;
    const seconds = Math.ceil(delayMs / SECOND_MS);
    runLater(place, seconds, taskCommandForLater([task, place.socket]));
    writeAtomic(fileOf(task, place), `${place.server}\n${Date.now() + (seconds - 1) * SECOND_MS}`);
  });
}
