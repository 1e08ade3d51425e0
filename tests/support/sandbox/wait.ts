/** Waits for conditions, with one deadline for all but a build. */
import assert from "node:assert/strict";
import { readProcesses } from "../../../lib/basics/processes.ts";
import { waitFor } from "../../../lib/basics/wait.ts";

const MAX_WAIT_MS = 30_000;
const MAX_BUILD_MS = 150_000;
const POLL_MS = 50;

let describeState = () => Promise.resolve("");

/** Sets the text that a failed wait adds to its error. */
export function describeFailedWaitsWith(describe: () => Promise<string>) {
  describeState = describe;
}

/** Waits until the check gives something truthy, and returns that. */
export async function until<T>(what: string, check: () => T | Promise<T>, everyMs = POLL_MS, maxMs = MAX_WAIT_MS) {
  const result = await waitFor(check, maxMs, everyMs);
  if (!result) assert.fail(`Gave up waiting until ${what}\n${await describeState()}`);
  return result as Exclude<NonNullable<T>, false>;
}

/** The same for a condition that follows a build of the whole kit, which a busy machine can draw out. */
export function untilBuilt<T>(what: string, check: () => T | Promise<T>) {
  return until(what, check, POLL_MS, MAX_BUILD_MS);
}

/** Waits until a screen matches the pattern, and returns that screen. */
export async function untilScreenMatches(readScreen: () => Promise<string>, pattern: RegExp) {
  let screen = "";
  const matches = async () => {
    screen = await readScreen();
    return pattern.test(screen);
  };
  await waitFor(matches, MAX_WAIT_MS, POLL_MS);
  assert.match(screen, pattern);
  return screen;
}

/** Whether a process with that pid is running. */
export function isAlive(pid: number) {
  return readProcesses().get(pid) !== undefined;
}
