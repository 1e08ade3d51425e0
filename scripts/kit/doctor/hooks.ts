/** Checks of Claude Code's settings, and of the hooks in them. */
import process from "node:process";
import { hooksIn, isCommandFor, isPluginOn, settingsFile } from "../../../lib/adapters/claude/settings.ts";
import { knowsEvent, versionOf } from "../../../lib/adapters/claude/versions.ts";
import { messageOf } from "../../../lib/basics/cli/errors.ts";
import { readText } from "../../../lib/basics/files.ts";
import { WIRINGS, WORKTREE_WIRINGS } from "../../../lib/basics/manifest.ts";
import { tilde, untrustedStatusPath } from "../../../lib/basics/paths.ts";
import { findProgram, runAsync } from "../../../lib/basics/programs.ts";
import { DAY_MS } from "../../../lib/rules/duration.ts";
import { counted } from "../../../lib/rules/text.ts";
import { VERSION } from "../../../lib/version.ts";
import { rootOf, whatIsAt } from "../installed-files.ts";
import { findLeftovers } from "../predecessors.ts";
import { readJson, valueAt } from "../user-files.ts";
import { isOurStatusLine } from "../wire-settings.ts";
import { fault, type Finding, type Findings, INSTALL, ok, warning } from "./finding.ts";

export async function settings(): Promise<Findings> {
  const file = tilde(settingsFile());
  let value: unknown;
  try {
    value = await readJson(settingsFile());
  } catch (error) {
    return [fault(messageOf(error), "make it plain JSON: Claude Code skips the whole file, with its hooks")];
  }
  const version = versionOf("claude");
  const found = [
    valueAt(value, ["disableAllHooks"]) === true && fault("disableAllHooks is on", `take it out of ${file}`),
    valueAt(value, ["crossSessionInbound"]) === "refuse" &&
    warning("every session refuses messages", `take crossSessionInbound out of ${file}`),
    ...Object.keys(valueAt(value, ["hooks"]) ?? {}).filter((event) => !knowsEvent(version, event)).map((event) =>
      fault(
        `Claude Code ${version} does not know ${event}, which stops its start-up`,
        `upgrade it, or correct ${event} in ${file}`,
      )
    ),
  ];
  return found.some(Boolean) ? found : [ok(file)];
}

export async function hooks(): Promise<Findings> {
  const value = await readJson(settingsFile());
  const all = hooksIn(value);
  const entries = [...WIRINGS, ...WORKTREE_WIRINGS].map((wiring) => ({
    ...wiring,
    found: all.filter(({ event, matcher, command }) =>
      event === wiring.event && isCommandFor(command, wiring) && [wiring.matcher, "", "*"].includes(matcher ?? "")
    ),
  }));
  const missing = (name: string): string =>
    entries.filter(({ hook, found }) => hook === name && !found.length).map(({ event }) => event).join(", ");
  const commands = new Map(
    entries.flatMap(({ hook, found }) => found.map(({ command }) => [command.replace(/ hook on-.*/, ""), hook])),
  );
  if (isOurStatusLine(value)) commands.set(String(valueAt(value, ["statusLine", "command"])), "status-line");
  const wiring = [
    !!missing("session-track") &&
    fault(`session-track is not wired to ${missing("session-track")}, so a crash can lose conversations`, INSTALL),
    ...["claude-tmux", "specstory-sync"].map((name) =>
      !!missing(name) && !["nothing", "foreign"].includes(whatIsAt(name)) &&
      warning(`${name} is not wired to ${missing(name)}`, INSTALL)
    ),
    !findProgram("claude-restore") && warning("claude-restore is not installed", INSTALL),
  ];
  return [
    ...isPluginOn() ? [ok("from the plugin")] : wiring,
    ...entries.map(({ hook, event, found }) =>
      found.length > 1 && fault(`${hook} runs twice at ${event}`, `take one out of ${tilde(settingsFile())}`)
    ),
    // A line that does more than run our program is the user's own, and could do anything.
    ...await Promise.all(
      [...commands].filter(([command]) => !/[;&|<>`(\n]/.test(command)).map(([command, name]) =>
        tryHook(name, command)
      ),
    ),
    loggedErrors(),
  ];
}

/** Runs the hook's own command line, as Claude Code would. With `--version` it loads whole and records nothing. */
async function tryHook(name: string, command: string): Promise<Finding> {
  const { ok: ran, stdout, stderr, timedOut } = await runAsync(["/bin/sh", "-c", `${command} --version`], {
    timeoutMs: 30_000,
  });
  if (!ran || !stdout.startsWith(`${name} `)) {
    return fault(
      `${name} does not run: ${
        timedOut ? "no answer" : stderr.slice(-200).trim() || "it is not ours, or is cut short"
      }`,
      INSTALL,
    );
  }
  return stdout.trim() === `${name} ${VERSION}`
    ? ok(`${name} runs`)
    : warning(`${stdout.trim()} is not ${VERSION}`, INSTALL);
}

function loggedErrors(): Finding | false {
  const lines = (readText(untrustedStatusPath("hook.log")) ?? "").split("\n")
    .filter((line) => /^\S+ [^:]*: \w*Error\b/.test(line) && Date.parse(line.split(" ")[0]) > Date.now() - DAY_MS);
  return lines.length > 0 &&
    warning(
      `${counted(lines.length, "error")} in the last day; the latest: ${lines.at(-1)!.slice(25, 225)}`,
      `see ${tilde(untrustedStatusPath("hook.log"))}`,
    );
}

export async function predecessors(): Promise<Findings> {
  const found = await findLeftovers(rootOf(process.argv[1]));
  return found.length
    ? found.map(({ what, byHand }) => warning(`you still have ${what}`, byHand ?? `${INSTALL}, which replaces it`))
    : [ok("none")];
}
