/** What a hook needs to know of the `sleepAfter` setting, without the code that puts a Claude to sleep. */
import { timerLeftMs } from "../../adapters/store/timers.ts";
import type { Config } from "../../basics/config.ts";
import { parseDurationMs } from "../../rules/duration.ts";
import type { Place } from "../../rules/model.ts";

/** The task that looks for idle Claudes. */
export const IDLE_TASK = "sleep-idle";

/** Whether any project has the setting. */
export function usesSleepAfter(config: Config): boolean {
  return [config, ...config.projects.values()].some(({ sleepAfter }) => parseDurationMs(sleepAfter ?? ""));
}

/** Whether that place's server has a look still to come. */
export function hasIdleTimer(place: Place): boolean {
  return timerLeftMs(IDLE_TASK, place) !== undefined;
}
