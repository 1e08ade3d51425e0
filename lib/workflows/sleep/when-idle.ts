/**
 * The `sleepAfter` setting. There is no daemon: a hook, a list or the keeper sets a timer in tmux, and each look at the
 * Claudes sets the next.
 */
import { launchSettings } from "../../adapters/store/launch-settings.ts";
import { type NamedClaude, namedClaudes } from "../../adapters/store/projects.ts";
import { arrangeTask } from "../../adapters/store/timers.ts";
import { messageOf, redirectWarnings, runningScript, warn } from "../../basics/cli/errors.ts";
import { type Config, readConfigOrDefaults } from "../../basics/config.ts";
import { logHook } from "../../basics/hook-log.ts";
import { withLock } from "../../basics/lock.ts";
import { defineTask } from "../../basics/rerun.ts";
import { type IdleClock, nextLookMs } from "../../rules/closing.ts";
import { MINUTE_MS, parseDurationMs, SECOND_MS } from "../../rules/duration.ts";
import type { World } from "../../rules/model.ts";
import { noteDrafts } from "../observe/note-drafts.ts";
import { observe, observeAndRecord } from "../observe/observe.ts";
import { hasIdleTimer, IDLE_TASK, usesSleepAfter } from "./idle-timer.ts";

const LOCK_TIMEOUT_MS = 10 * MINUTE_MS;

type Timed = NamedClaude & IdleClock;

defineTask(IDLE_TASK, async () => {
  const log = (text: string): void => logHook(`${runningScript()} ${IDLE_TASK}`, text);
  redirectWarnings(log);
  for (const { project, id } of await sleepIdle(await readConfigOrDefaults())) log(`${project} ${id} is asleep`);
});

/** Puts to sleep each Claude of this server that has been idle for its project's time, and returns those. */
export async function sleepIdle(config: Config): Promise<NamedClaude[]> {
  if (!usesSleepAfter(config)) return [];
  const { putToSleep } = await import("./sleep.ts");
  return await withLock(IDLE_TASK, async () => {
    const world = await observeAndRecord({ world: observe(undefined, { recent: true }) });
    await noteDrafts(world);
    const timed = timedClaudes(world, config);
    const asleep: Timed[] = [];
    for (const one of timed.filter(isOverdue)) {
      const slept = await putToSleep(one.claude, world, config, { minIdleMs: one.afterMs })
        .catch((error) => warn(`Cannot put ${one.project} to sleep: ${messageOf(error)}`));
      if (slept?.kind === "asleep") asleep.push(one);
    }
    await arrangeLook(timed.filter((one) => !asleep.includes(one)));
    return asleep;
  }, LOCK_TIMEOUT_MS);
}

/** Sets the timer, if a Claude of this server has the setting. */
export async function setSleepTimer(world: World, config: Config): Promise<void> {
  const timed = usesSleepAfter(config) ? timedClaudes(world, config) : [];
  const overdue = timed.find(isOverdue)?.place;
  // With a timer set, an overdue Claude is one that the last look had to leave awake.
  if (overdue && !hasIdleTimer(overdue)) await arrangeTask(IDLE_TASK, overdue, 2 * SECOND_MS);
  else await arrangeLook(timed);
}

/** The same for a hook's follow-up, which looks at the Claudes only if the setting is in use. */
export async function startSleepClock(config: Config): Promise<void> {
  if (usesSleepAfter(config)) await setSleepTimer(observe(undefined, { recent: true }), config);
}

async function arrangeLook(timed: Timed[]): Promise<void> {
  const place = timed.at(0)?.place;
  if (place) await arrangeTask(IDLE_TASK, place, nextLookMs(timed));
}

function isOverdue({ idleMs, afterMs }: IdleClock): boolean {
  return idleMs >= afterMs;
}

function timedClaudes(world: World, config: Config): Timed[] {
  return namedClaudes(world, config).flatMap((named) => {
    const { project: name, projectDir, dir, claude: { pane, activeAt = world.now } } = named;
    const afterMs = parseDurationMs(launchSettings({ name, dir: projectDir ?? dir }, config).sleepAfter);
    return afterMs && pane ? [{ ...named, afterMs, idleMs: world.now - activeAt }] : [];
  });
}
