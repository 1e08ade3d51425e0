#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../../lib/run.sh"
/** What `claude.tmux` runs: it loads the plugin, or runs the command that a key or a tmux-resurrect hook gives it. */
import { basename, join, resolve } from "node:path";
import process from "node:process";
import { runInPopup } from "../../lib/adapters/tmux/tmux.ts";
import { messageOf, redirectWarnings, setScriptName } from "../../lib/basics/cli/errors.ts";
import { printText } from "../../lib/basics/cli/output.ts";
import { runSubcommand, type Subcommands } from "../../lib/basics/cli/subcommands.ts";
import { readConfigOrDefaults } from "../../lib/basics/config.ts";
import { openLog } from "../../lib/basics/files.ts";
import { NoAnswer, runDetached } from "../../lib/basics/programs.ts";
import { isTaskCall, runTask } from "../../lib/basics/rerun.ts";
import { quoteShell } from "../../lib/rules/quote.ts";
import { patchSave } from "../resurrect/patch.ts";
import { holdBackScript, panesSince, takeOverPanes } from "../resurrect/take-over-panes.ts";
import { lastGoodSnapshot } from "../snapshot/folder.ts";
import { restoreSnapshot } from "../snapshot/restore.ts";
import { describeSave, saveSnapshot } from "../snapshot/save.ts";
import { gotoWaiting } from "../watch/go.ts";
import { logPlugin, logRestoreLine, pluginLogFile, showAndLog, showRestoreSummary } from "./log.ts";
import { pluginOptions } from "./options.ts";
import { wirePlugin } from "./wiring.ts";

/** The checkout. The plugin always runs from source, where both runtimes set `dirname`. */
const ROOT = resolve(import.meta.dirname ?? "", "../..");

/** Every key passes the name of the client that pressed it. */
const SUBCOMMANDS: Subcommands<Record<never, never>> = {
  load: { run: load },
  save: { maxWords: 1, run: save },
  restore: { maxWords: 1, run: restore },
  pick: { minWords: 1, needs: "a client", run: ({ words: [client] }) => openPicker(client) },
  switch: { minWords: 1, needs: "a client", run: ({ words: [client] }) => openSwitcher(client) },
  "goto-waiting": { maxWords: 1, run: ({ words: [client] }) => showNextWaiting(client) },
  "resurrect-saved": { hidden: true, minWords: 1, run: ({ words: [file] }) => afterResurrectSave(file) },
  "resurrect-restoring": { hidden: true, minWords: 1, run: ({ words: [pid] }) => beforeResurrectStarts(Number(pid)) },
  resume: { hidden: true, maxWords: Infinity, run: ({ words }) => resumeInPanes(words) },
};

async function main(argv: string[]): Promise<void> {
  setScriptName("claude.tmux");
  if (isTaskCall(argv)) return await runTask(argv);
  const words = argv.length ? argv : ["load"];
  redirectWarnings((text) => logPlugin("warn", text));
  try {
    logPlugin("debug", words.join(" "));
    await runSubcommand(SUBCOMMANDS, { flags: {}, words, passedOn: [] });
  } catch (error) {
    reportFailure(words[0], error);
  }
}

function reportFailure(command: string, error: unknown): void {
  // A plugin that did not load must say so where it was run from.
  if (command === "load") {
    console.error("%s", `claude.tmux: ${messageOf(error)}`);
    process.exitCode = 1;
  }
  const text = `${command} failed: ${messageOf(error)}`;
  const isTmuxSilent = error instanceof NoAnswer && error.program === "tmux";
  if (isTmuxSilent) logPlugin("error", text);
  else showAndLog("error", text);
}

function load(): void {
  wirePlugin(ROOT);
  if (!pluginOptions().installs) return;
  const install = scriptCommand("claude-kit", "install", "--yes", "--keep-old");
  runDetached(install, { cwd: "/", output: openLog(pluginLogFile()) });
}

async function save(): Promise<void> {
  showAndLog("info", describeSave(await saveSnapshot()));
}

async function restore(): Promise<void> {
  const { shellWaitMs } = pluginOptions();
  const options = { follow: true, withLost: true, shellWaitMs, report: logRestoreLine };
  showRestoreSummary(await restoreSnapshot(lastGoodSnapshot(), options));
}

function openPicker(client: string): void {
  openPopup(client, scriptCommand("claude-snapshot", "pick"));
}

function openSwitcher(client: string): void {
  openPopup(client, scriptCommand("claude-tmux", "switch", "--client", client));
}

async function showNextWaiting(client: string | undefined): Promise<void> {
  await gotoWaiting(await readConfigOrDefaults(), client);
}

/** The snapshot is taken even if the save cannot be patched. */
async function afterResurrectSave(file: string): Promise<void> {
  try {
    for (const { address, id } of await patchSave(file)) logPlugin("debug", `${address} resumes ${id}`);
  } finally {
    logPlugin("info", describeSave(await saveSnapshot(basename(file))));
  }
}

/** tmux-resurrect waits for this command and evaluates its output, so the conversations start in another process. */
function beforeResurrectStarts(restorePid: number): void {
  printText(holdBackScript());
  if (!pluginOptions().autoRestores) return logPlugin("info", "@claude-resurrect-auto-restore is off");
  runDetached(["/bin/sh", join(ROOT, "claude.tmux"), "resume", ...panesSince(restorePid)], { cwd: "/" });
}

async function resumeInPanes(paneIds: string[]): Promise<void> {
  const { shellWaitMs } = pluginOptions();
  showRestoreSummary(await takeOverPanes(paneIds, { shellWaitMs, report: logRestoreLine }));
}

function scriptCommand(name: string, ...args: string[]): string[] {
  return ["/bin/sh", join(ROOT, "scripts", `${name}.ts`), ...args];
}

function openPopup(client: string, command: string[]): void {
  // Without "exec", the shell would stay, and would take a Ctrl-C at one of our prompts for a failure.
  runInPopup(client, `exec ${command.map(quoteShell).join(" ")}`);
}

if (import.meta.main) await main(process.argv.slice(2));
