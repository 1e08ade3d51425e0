/** Checks of the programs, the config, tmux, the timers and the running Claudes. */
import { lstatSync } from "node:fs";
import process from "node:process";
import { isOlder, OLDEST, versionOf } from "../../../lib/adapters/claude/versions.ts";
import { readOptions } from "../../../lib/adapters/tmux/tmux.ts";
import { messageOf, redirectWarnings } from "../../../lib/basics/cli/errors.ts";
import { readConfig } from "../../../lib/basics/config.ts";
import { ifPresent, readText } from "../../../lib/basics/files.ts";
import { binDir } from "../../../lib/basics/manifest.ts";
import { configFile, tilde } from "../../../lib/basics/paths.ts";
import { findProgram, installCommand, joinPaths } from "../../../lib/basics/programs.ts";
import { counted } from "../../../lib/rules/text.ts";
import { VERSION } from "../../../lib/version.ts";
import { observe } from "../../../lib/workflows/observe/observe.ts";
import { installedJobs, stateOf } from "../../jobs/install.ts";
import { isInstalled } from "../../jobs/services.ts";
import { isLingering } from "../../jobs/systemd.ts";
import { readKeptRows } from "../../keep/list-file.ts";
import { fault, type Findings, ok, warning } from "./finding.ts";

export function versions(): Findings {
  const { bun, deno } = process.versions;
  const needed = Object.entries(OLDEST).map(([name, oldest]) => {
    const version = versionOf(name);
    const get = name === "claude" ? "npm install -g @anthropic-ai/claude-code" : installCommand(name);
    if (!version) return fault(`${name} ${version === "" ? "does not run" : "is missing"}`, get);
    return isOlder(version, oldest)
      ? fault(`${name} ${version} is older than ${oldest}`, get)
      : ok(`${name} ${version}`);
  });
  const uses = { git: "worktrees and the backlog", fzf: "searching in the switcher and the pickers" };
  return [
    ok(`claude-tmux-kit ${VERSION}, on ${bun ? `Bun ${bun}` : `Deno ${deno}`}`),
    ...needed,
    ...Object.entries(uses).map(([name, use]) =>
      !findProgram(name) && warning(`${name} is missing, which is for ${use}`, installCommand(name))
    ),
    !findProgram("claude-launch", joinPaths(process.env.PATH)) && !!findProgram("claude-launch", binDir()) &&
    warning(
      `${tilde(binDir())} is not on your PATH`,
      `add to your shell's profile: export PATH="$HOME/.local/bin:$PATH"`,
    ),
  ];
}

export async function config(): Promise<Findings> {
  const found: Findings = [];
  const cure = 'correct that line; "claude-kit config" lists the keys';
  redirectWarnings((message) => found.push(warning(message, cure)));
  await readConfig().catch((error) => found.push(fault(messageOf(error), cure)));
  redirectWarnings(() => {});
  return found.length ? found : [ok(readText(configFile()) === undefined ? "the defaults" : tilde(configFile()))];
}

export function tmuxOptions(): Findings {
  const [destroy, exit, focus, plugin] = readOptions(
    "destroy-unattached",
    "exit-unattached",
    "focus-events",
    "@claude-plugin",
  );
  if (!exit) return [ok("no server is running, so its options were not read")];
  const set = (option: string): string => `in your tmux.conf: set -g ${option}`;
  return [
    destroy !== "off" &&
    fault("destroy-unattached ends every session that nobody looks at", set("destroy-unattached off")),
    exit !== "off" && fault("exit-unattached ends the server when you detach", set("exit-unattached off")),
    focus === "off" &&
    warning("without focus-events, a pane in a hidden terminal gets no alert", set("focus-events on")),
    ok(plugin ? "claude.tmux is loaded" : "claude.tmux, which has the keys, is not loaded"),
  ];
}

export function timers(): Findings {
  const jobs = installedJobs();
  return [
    ...jobs.map((job) => {
      const { active, detail } = stateOf(job);
      if (active) return detail ? warning(`${job.name}: ${detail}`, "read that log") : ok(job.name);
      return fault(
        `${job.name} will not run${detail && `: ${detail}`}`,
        'install it again, as with "claude-kit service install"',
      );
    }),
    !jobs.length && ok('none, so after a reboot you run "claude-restore"'),
    readKeptRows().rows.some(({ paused }) => !paused) && !isInstalled("keep") &&
    warning("conversations are kept, but the keeper has no timer", 'run "claude-keep install-timer"'),
    jobs.some(({ manager, everyMinutes, timetable }) => manager === "systemd" && (everyMinutes || timetable)) &&
    !isLingering() &&
    warning("timers run only while you are logged in", 'run "loginctl enable-linger"'),
  ];
}

export function inbox(): Findings {
  const claudes = observe().claudes.filter(({ source, background }) => source === "registry" && !background);
  const found = claudes.flatMap(({ inbox, dir }) => {
    if (!inbox) {
      return warning(
        `the Claude in ${tilde(dir)} has no inbox, so messages to it are pasted`,
        "upgrade Claude Code, and start it again",
      );
    }
    return ifPresent(() => lstatSync(inbox).isSocket())
      ? []
      : fault(`the inbox of the Claude in ${tilde(dir)} has been deleted: ${inbox}`, "/exit it, and launch it again");
  });
  return found.length
    ? found
    : [ok(claudes.length ? `open for ${counted(claudes.length, "Claude")}` : "no Claude is running")];
}
