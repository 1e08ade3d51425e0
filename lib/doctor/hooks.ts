/** Checks of Claude Code's settings, and of the hooks in them. */
import process from "node:process";
import { messageOf } from "../cli.ts";
import { readText } from "../files.ts";
import { COMMANDS, HOOKS, WIRINGS } from "../kit/contents.ts";
import { findLeftovers } from "../kit/predecessors.ts";
import { rootOf } from "../kit/programs.ts";
import { isPluginOn, runs, settingsFile } from "../kit/settings.ts";
import { hooksIn, readJson, valueAt } from "../kit/user-files.ts";
import { knowsEvent, versionOf } from "../kit/versions.ts";
import { DAY_MS } from "../model.ts";
import { counted } from "../names.ts";
import { statusPath, tilde } from "../paths.ts";
import { runAsync } from "../programs.ts";
import { VERSION } from "../version.ts";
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
        `upgrade it, or take ${event} out of ${file}`,
      )
    ),
  ];
  return found.some(Boolean) ? found : [ok(file)];
}

export async function hooks(): Promise<Findings> {
  const value = await readJson(settingsFile());
  const line = { event: "statusLine", matcher: undefined, command: String(valueAt(value, ["statusLine", "command"])) };
  const ours = [...hooksIn(value), line].flatMap((hook) => {
    const name = [...COMMANDS, ...HOOKS].find((name) => runs(hook.command, name));
    return name ? { ...hook, name } : [];
  });
  const missing = WIRINGS.filter(({ hook, event }) =>
    hook === "session-track" && !ours.some((one) => one.name === hook && one.event === event)
  );
  const doubled = Map.groupBy(
    ours,
    ({ name, event, matcher }) => `${name} runs twice at ${event}${matcher ? ` (${matcher})` : ""}`,
  );
  const programs = new Map(ours.map((hook) => [hook.command.replace(/ hook on-.*/, ""), hook]));
  return [
    isPluginOn() ? ok("from the plugin") : missing.length > 0 &&
      fault(
        `session-track is not wired to ${
          missing.map(({ event }) => event).join(", ")
        }, so a crash can lose conversations`,
        INSTALL,
      ),
    ...[...doubled].map(([text, all]) => all.length > 1 && fault(text, `take one out of ${tilde(settingsFile())}`)),
    ...await Promise.all([...programs.values()].map(({ name, command }) => tryHook(name, command))),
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
  const lines = (readText(statusPath("hook.log")) ?? "").split("\n")
    .filter((line) => /^\S+ [^:]*: \w*Error\b/.test(line) && Date.parse(line.split(" ")[0]) > Date.now() - DAY_MS);
  return lines.length > 0 &&
    warning(
      `${counted(lines.length, "error")} in the last day; the latest: ${lines.at(-1)!.slice(25, 225)}`,
      `see ${tilde(statusPath("hook.log"))}`,
    );
}

export async function predecessors(): Promise<Findings> {
  const found = await findLeftovers(rootOf(process.argv[1]));
  return found.length
    ? found.map(({ what, byHand }) => warning(`you still have ${what}`, byHand ?? `${INSTALL}, which replaces it`))
    : [ok("none")];
}
