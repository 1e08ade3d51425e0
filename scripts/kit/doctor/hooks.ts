/** Checks our hooks: that each is wired exactly once, that it runs, and that it has logged no errors. */
import { statusLineCommandIn } from "../../../lib/adapters/claude/settings-entries.ts";
import { firesFor, hooksIn, isCommandFor, isPluginOn, settingsFile } from "../../../lib/adapters/claude/settings.ts";
import { readText } from "../../../lib/basics/files.ts";
import { JOINT_HOOK, JOINT_WIRINGS, type Wiring, WIRINGS, WORKTREE_WIRINGS } from "../../../lib/basics/manifest.ts";
import { tilde, untrustedStatusPath } from "../../../lib/basics/paths.ts";
import { findProgram, runAsync } from "../../../lib/basics/programs.ts";
import { DAY_MS } from "../../../lib/rules/duration.ts";
import { quoteShell } from "../../../lib/rules/quote.ts";
import { counted } from "../../../lib/rules/text.ts";
import { VERSION } from "../../../lib/version.ts";
import { installedPath, whatIsAt } from "../installed-files.ts";
import { readUserJson } from "../user-files.ts";
import { isOurStatusLine } from "../wire-settings.ts";
import { fault, type Finding, healthy, RUN_INSTALL, warning } from "./finding.ts";

/** One of our wirings, with the command lines in the settings that fulfil it. */
interface FoundWiring extends Wiring {
  commands: string[];
}

const HOOK_TIMEOUT_MS = 30_000;
const MAX_QUOTED_CHARS = 200;

/** Checks the hooks of the current account. */
export async function checkHooks(): Promise<Finding[]> {
  const settings = await readUserJson(settingsFile());
  const wirings = findWirings(settings);
  return [
    ...isPluginOn() ? [healthy("from the plugin")] : checkNoneMissing(wirings),
    ...checkNoneDoubled(wirings),
    ...await checkEachRuns(wirings, settings),
  ];
}

function findWirings(settings: unknown): FoundWiring[] {
  const hooks = hooksIn(settings);
  return [...WIRINGS, ...JOINT_WIRINGS, ...WORKTREE_WIRINGS].map((wiring) => {
    const commands = hooks
      .filter((entry) => firesFor(entry, wiring))
      .map(({ command }) => command)
      .filter((command) => isCommandFor(command, wiring));
    return { ...wiring, commands };
  });
}

function checkNoneMissing(wirings: FoundWiring[]): Finding[] {
  const findings: Finding[] = [];
  const untracked = unwiredEvents("session-track", wirings);
  if (untracked) {
    findings.push(fault(`session-track is not wired to ${untracked}, so a crash can lose conversations`, RUN_INSTALL));
  }
  for (const name of ["claude-tmux", "specstory-sync"]) {
    const events = unwiredEvents(name, wirings);
    const isInstalled = !["nothing", "foreign"].includes(whatIsAt(name));
    if (events && isInstalled) findings.push(warning(`${name} is not wired to ${events}`, RUN_INSTALL));
  }
  if (!findProgram("claude-restore")) findings.push(warning("claude-restore is not installed", RUN_INSTALL));
  return findings;
}

/** The events that lack that program's hook, as a list for the user; "" if there are none. */
function unwiredEvents(name: string, wirings: FoundWiring[]): string {
  const eventsOf = (program: string, isWired: boolean): string[] =>
    wirings.filter(({ hook, commands }) => hook === program && commands.length > 0 === isWired).map(({ event }) =>
      event
    );
  const joined = eventsOf(JOINT_HOOK, true);
  return eventsOf(name, false).filter((event) => !joined.includes(event)).join(", ");
}

function checkNoneDoubled(wirings: FoundWiring[]): Finding[] {
  return wirings
    .filter(({ commands }) => commands.length > 1)
    .map(({ hook, event }) => fault(`${hook} runs twice at ${event}`, `take one out of ${tilde(settingsFile())}`));
}

function checkEachRuns(wirings: FoundWiring[], settings: unknown): Promise<Finding[]> {
  const nameByCommand = new Map<string, string>();
  for (const { hook, commands } of wirings) {
    for (const command of commands) nameByCommand.set(command.replace(/ hook on-.*/, ""), hook);
  }
  // The joint hook leaves its alerts to this command.
  const isJoined = [...nameByCommand.values()].includes(JOINT_HOOK);
  if (isJoined) nameByCommand.set(quoteShell(installedPath("claude-tmux")), "claude-tmux");
  if (isOurStatusLine(settings)) nameByCommand.set(statusLineCommandIn(settings), "status-line");
  // A line that does more than run our program is the user's own, and running it could do anything.
  const plain = [...nameByCommand].filter(([command]) => !/[;&|<>`(\n]/.test(command));
  return Promise.all(plain.map(([command, name]) => checkRuns(name, command)));
}

/** Runs the hook's own command line, as Claude Code would. With `--version` the hook loads fully and records nothing. */
async function checkRuns(name: string, command: string): Promise<Finding> {
  const argv = ["/bin/sh", "-c", `${command} --version`];
  const { ok, stdout, stderr, timedOut } = await runAsync(argv, { timeoutMs: HOOK_TIMEOUT_MS });
  if (timedOut) return fault(`${name} does not run: no answer`, RUN_INSTALL);
  if (!ok || !stdout.startsWith(`${name} `)) {
    const reason = stderr.slice(-MAX_QUOTED_CHARS).trim() || "it is not ours, or is cut short";
    return fault(`${name} does not run: ${reason}`, RUN_INSTALL);
  }
  if (stdout.trim() !== `${name} ${VERSION}`) return warning(`${stdout.trim()} is not ${VERSION}`, RUN_INSTALL);
  return healthy(`${name} runs`);
}

/** Reports the recent errors in the log that the hooks of all accounts share. */
export function checkHookLog(): Finding[] {
  const file = untrustedStatusPath("hook.log");
  const errors = (readText(file) ?? "").split("\n").filter(isRecentError);
  const latest = errors.at(-1);
  if (!latest) return [];
  const withoutTime = latest.slice(latest.indexOf(" ") + 1).slice(0, MAX_QUOTED_CHARS);
  return [
    warning(`${counted(errors.length, "error")} in the last day; the latest: ${withoutTime}`, `see ${tilde(file)}`),
  ];
}

/** A line of the log is `<ISO time> <hook>: <text>`. */
function isRecentError(line: string): boolean {
  const [time] = line.split(" ");
  return /^\S+ [^:]*: \w*Error\b/.test(line) && Date.parse(time) > Date.now() - DAY_MS;
}
