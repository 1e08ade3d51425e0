/** The half of the selftest that runs inside the throwaway home. It prints each outcome as a line of JSON. */
import { join } from "node:path";
import process from "node:process";
import { pathInAccount } from "../../../lib/adapters/claude/account-layout.ts";
import { parseHookEvent } from "../../../lib/adapters/claude/hook-event.ts";
import { commandHook, hookGroup } from "../../../lib/adapters/claude/settings-entries.ts";
import { settingsFile } from "../../../lib/adapters/claude/settings.ts";
import { knowsEvent } from "../../../lib/adapters/claude/versions.ts";
import { findProject } from "../../../lib/adapters/store/projects.ts";
import { messageOf, warn } from "../../../lib/basics/cli/errors.ts";
import { readHookInput } from "../../../lib/basics/cli/input.ts";
import { printText } from "../../../lib/basics/cli/output.ts";
import { readConfig } from "../../../lib/basics/config.ts";
import { makeDir, writeAtomic } from "../../../lib/basics/files.ts";
import { WIRINGS } from "../../../lib/basics/manifest.ts";
import { home } from "../../../lib/basics/paths.ts";
import { rerunCommand } from "../../../lib/basics/rerun.ts";
import { versionOf } from "../../../lib/basics/versions.ts";
import { quoteShell } from "../../../lib/rules/quote.ts";
import { track } from "../../../lib/workflows/observe/track.ts";
import { ASSUMPTION_NAMES, type AssumptionName, type Outcome, unmetNeed } from "./assumptions.ts";
import { mockVariables, onboardedState, startMockApi } from "./mock-api.ts";
import { removeScratch, requireScratch } from "./scratch.ts";
import { type Bench, TRIALS } from "./trials.ts";

const PROJECT = "selftest";

/** Tries every assumption. The process then stays, until the selftest kills it or is itself killed. */
export async function runTrials(timeoutMs: number): Promise<void> {
  const root = requireScratch();
  cleanUpIfOrphaned(root);
  const api = await startMockApi();
  // The mock refuses to be a proxy, so a request for any other host ends there.
  const proxy = { HTTP_PROXY: api.url, HTTPS_PROXY: api.url, NO_PROXY: "127.0.0.1" };
  Object.assign(process.env, mockVariables(api.url), proxy);
  furnishHome();
  const config = await readConfig();
  const bench = { root, api, config, timeoutMs, project: findProject(PROJECT, config) };
  const outcomes: Outcome[] = [];
  for (const name of ASSUMPTION_NAMES) {
    const outcome = await tryAssumption(name, outcomes, bench);
    outcomes.push(outcome);
    printText(JSON.stringify(outcome));
  }
}

/** The selftest holds the other end of standard input, so even a `kill -9` of it shows here. */
function cleanUpIfOrphaned(root: string): void {
  process.stdin.on("end", () => process.exit(1)).resume();
  // This also covers an exit that a write to the closed output causes.
  process.on("exit", () => removeScratch(root));
  process.stdout.on("error", () => process.exit(1));
}

function furnishHome(): void {
  makeDir(join(home(), PROJECT));
  writeAtomic(pathInAccount(".claude.json"), JSON.stringify(onboardedState(home())));
  const version = versionOf("claude");
  const events = WIRINGS.map(({ event }) => event).filter((event) => knowsEvent(version, event));
  const hooks = Object.fromEntries(events.map((event) => [event, [hookGroup(commandHook(hookCommandFor(event)))]]));
  writeAtomic(settingsFile(), JSON.stringify({ hooks, permissions: { ask: ["Bash"] } }));
}

/** The other events are in the settings to show that Claude accepts their names. */
function hookCommandFor(event: string): string {
  if (event !== "SessionStart") return "true";
  return rerunCommand("claude-kit", "selftest-hook").map(quoteShell).join(" ");
}

/** What `session-track` does. The selftest has its own copy, so that it needs no other part of the kit installed. */
export async function runSelftestHook(): Promise<void> {
  requireScratch();
  await track(parseHookEvent(readHookInput(), process.env), (error) => warn(messageOf(error)));
}

async function tryAssumption(name: AssumptionName, earlier: Outcome[], bench: Bench): Promise<Outcome> {
  const need = unmetNeed(name, earlier);
  if (need) return { name, result: "not tried", detail: `it needs "${need}"` };
  try {
    await TRIALS[name](bench);
    return { name, result: "held", detail: "" };
  } catch (error) {
    return { name, result: "broke", detail: messageOf(error) };
  }
}
