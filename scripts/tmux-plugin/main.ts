#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../../lib/run.sh"
/** What `claude.tmux` runs. tmux would show any output over the user's pane, so it goes to a log or the status line. */
import { basename, dirname, join } from "node:path";
import process from "node:process";
import { showMessage } from "../../lib/adapters/tmux/clients.ts";
import { findTmux, readOptions } from "../../lib/adapters/tmux/tmux.ts";
import { messageOf, redirectWarnings, setScriptName } from "../../lib/basics/cli/errors.ts";
import { readConfigOrDefaults } from "../../lib/basics/config.ts";
import { appendLog, openLog } from "../../lib/basics/files.ts";
import { statePath, tilde } from "../../lib/basics/paths.ts";
import { childProcess, runDetached } from "../../lib/basics/programs.ts";
import { isTaskCall, runTask } from "../../lib/basics/rerun.ts";
import { oneLine, quoteShell } from "../../lib/rules/quote.ts";
import { isFailure, isUp, type RevivalResult } from "../../lib/rules/revival-result.ts";
import { counted } from "../../lib/rules/text.ts";
import { patchSave } from "../resurrect/patch.ts";
import { holdBackScript, panesSince, takeOverPanes } from "../resurrect/take-over-panes.ts";
import { lastGoodSnapshot } from "../snapshot/folder.ts";
import { restoreSnapshot } from "../snapshot/restore.ts";
import { saveSnapshot } from "../snapshot/save.ts";
import { gotoWaiting } from "../watch/go.ts";
import { wirePlugin } from "./wiring.ts";

const ROOT = dirname(dirname(import.meta.dirname!));
const LOG = statePath("plugin.log");
const LEVELS = ["debug", "info", "warn", "error"] as const;

const [installs, level, autoRestore, delay] = readOptions(
  "@claude-install",
  "@claude-log-level",
  "@claude-resurrect-auto-restore",
  "@claude-resurrect-restore-delay",
).map((value) => value.trim().toLowerCase());
const shellWaitMs = (parseFloat(delay) >= 0 ? parseFloat(delay) : 2) * 1000;

const ACTIONS: Record<string, (args: string[]) => void | Promise<void>> = {
  load() {
    wirePlugin(ROOT);
    if (installs !== "on") return;
    const output = openLog(LOG);
    runDetached(["/bin/sh", join(ROOT, "scripts/claude-kit.ts"), "install", "--yes", "--keep-old"], {
      cwd: "/",
      output,
    });
  },
  save: async () => tell("info", await saveSnapshot()),
  restore: () =>
    report((print) => restoreSnapshot(lastGoodSnapshot(), { follow: true, withLost: true, shellWaitMs, print })),
  pick: ([client]) => popup(client, "claude-snapshot", "pick"),
  switch: ([client]) => popup(client, "claude-tmux", "switch", "--client", client),
  "goto-waiting": async ([client]) => void await gotoWaiting(await readConfigOrDefaults(), client),
  async "resurrect-saved"([file]) {
    try {
      for (const { address, id } of await patchSave(file)) log("debug", `${address} resumes ${id}`);
    } finally {
      log("info", await saveSnapshot(basename(file)));
    }
  },
  "resurrect-restoring"([pid]) {
    console.log("%s", holdBackScript());
    if (/^(off|false|no|0)$/.test(autoRestore)) return log("info", "@claude-resurrect-auto-restore is off");
    runDetached(["/bin/sh", join(ROOT, "claude.tmux"), "resume", ...panesSince(Number(pid))], { cwd: "/" });
  },
  resume: (paneIds) => report((print) => takeOverPanes(paneIds, shellWaitMs, print)),
};

function popup(client: string, script: string, ...args: string[]): void {
  const command = ["/bin/sh", join(ROOT, "scripts", `${script}.ts`), ...args];
  // After a failure the popup stays, with the reason.
  childProcess().spawnSync(findTmux(), [
    "display-popup",
    "-c",
    client,
    "-EE",
    "-w",
    "90%",
    "-h",
    "80%",
    // A shell that stayed would take a Ctrl-C at one of our prompts for a failure.
    `exec ${command.map(quoteShell).join(" ")}`,
  ]);
}

function log(severity: typeof LEVELS[number], text: string): void {
  const least = LEVELS.find((known) => known === level) ?? "info";
  if (LEVELS.indexOf(severity) < LEVELS.indexOf(least)) return;
  appendLog(LOG, `${new Date().toISOString()} ${severity} ${oneLine(text)}`);
}

function tell(severity: typeof LEVELS[number], text: string): void {
  showMessage(`Claude: ${text}`);
  log(severity, text);
}

async function report(
  restore: (print: (line: string, result?: RevivalResult) => void) => Promise<boolean>,
): Promise<void> {
  const results: RevivalResult[] = [];
  const ok = await restore((line, result) => {
    if (result) results.push(result);
    log(result && isFailure(result) ? "error" : "info", line);
  });
  const up = results.filter(isUp).length;
  const rest = up < results.length ? `; for the rest, see ${tilde(LOG)}` : "";
  tell(ok ? "info" : "error", `${counted(up, "conversation")} up${rest}`);
}

async function main(argv: string[]): Promise<void> {
  setScriptName("claude.tmux");
  if (isTaskCall(argv)) return await runTask(argv);
  const [action = "load", ...args] = argv;
  redirectWarnings((text) => log("warn", text));
  try {
    if (!Object.hasOwn(ACTIONS, action)) throw new Error("it is not a command of the plugin");
    log("debug", [action, ...args].join(" "));
    await ACTIONS[action](args);
  } catch (error) {
    // A plugin that did not load must say so where it was run from.
    if (action === "load") {
      console.error("%s", `claude.tmux: ${messageOf(error)}`);
      process.exitCode = 1;
    }
    tell("error", `${action} failed: ${messageOf(error)}`);
  }
}

if (import.meta.main) await main(process.argv.slice(2));
