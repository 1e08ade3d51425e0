#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Keeps chosen conversations running, through crashes and reboots. */
import { isHookWired } from "../lib/adapters/claude/settings.ts";
import type { CommandArguments } from "../lib/basics/cli/arguments.ts";
import { UsageError, warn } from "../lib/basics/cli/errors.ts";
import { printJson, printLine, printText } from "../lib/basics/cli/output.ts";
import { runScript } from "../lib/basics/cli/script.ts";
import type { ExitStatus, Subcommands } from "../lib/basics/cli/subcommands.ts";
import { printTable } from "../lib/basics/cli/table.ts";
import { tilde } from "../lib/basics/paths.ts";
import { EFFORTS, isEffort } from "../lib/rules/claude-args.ts";
import { isFailure } from "../lib/rules/revival-result.ts";
import { shortId } from "../lib/rules/targets.ts";
import { counted } from "../lib/rules/text.ts";
import { observe } from "../lib/workflows/observe/observe.ts";
import { checkKeeperTimer, installServices, uninstallServices } from "./jobs/services.ts";
import { keepConversation } from "./keep/add.ts";
import { answerIfResumeDialog, findOpenDialog } from "./keep/dialogs.ts";
import { findKeeperFaults } from "./keep/faults.ts";
import { readKept } from "./keep/kept.ts";
import { readKeptRows } from "./keep/list-file.ts";
import type { KeptRow } from "./keep/list-format.ts";
import { migrateRow, pauseRows, removeRows, resumeRows } from "./keep/manage.ts";
import { restoreKept } from "./keep/restore.ts";
import { selectRows } from "./keep/select.ts";
import { sleepRows, wakeRows } from "./keep/sleep.ts";
import { keptStatus, keptTable } from "./keep/status.ts";

const HELP = `
Usage: claude-keep <command>

  add [name]           keep this conversation, or the named one
    --no-rc            do not switch Remote Control on when it comes back
    --effort E         bring it back with this effort, not its present one
    --bypass           start it in bypass mode next time
  rm [name…]           stop keeping it; Claude runs on
  ls                   what is kept, and whether it is live
  status               the same in detail, as JSON
  restore [--dry-run]  start every kept conversation that is down
  pause [name…]        keep it on the list, but do not start it
    --sleep            also put its Claude to sleep, which frees its memory
  resume [name…]       undo a pause, and wake it, or end a back-off
  migrate NAME DIR     start it in another directory from now on
  doctor               look for what would stop one from coming back
  tidy                 answer the resume dialog where one waits at it
  install-timer        run "restore" every 5 minutes, or every --interval N; --dry-run shows how
  uninstall-timer

Also: remove, list, state, archive, unpause, audit. The list is ~/.claude-keep/sessions.tsv, or in CLAUDE_KEEP_HOME.

Examples:
  claude-keep install-timer --interval 2
  claude-keep add myapp --no-rc`;

const FLAGS = {
  "no-rc": "boolean",
  effort: "string",
  bypass: "boolean",
  json: "boolean",
  "dry-run": "boolean",
  interval: "string",
  sleep: "boolean",
} as const;

type Args = CommandArguments<typeof FLAGS>;

const TAKES_NAMES = { maxWords: Infinity, complete: completeNames };

const SUBCOMMANDS: Subcommands<typeof FLAGS> = {
  add: { flags: ["no-rc", "effort", "bypass"], maxWords: 1, run: add },
  rm: { aliases: ["remove"], ...TAKES_NAMES, run: remove },
  ls: { aliases: ["list"], flags: ["json"], run: list },
  status: { aliases: ["state"], flags: ["json"], run: status },
  restore: { flags: ["dry-run"], run: restore },
  pause: { aliases: ["archive"], flags: ["sleep"], ...TAKES_NAMES, run: pause },
  resume: { aliases: ["unpause"], ...TAKES_NAMES, run: resume },
  migrate: { minWords: 2, needs: "a name and a directory", complete: completeNames, run: migrate },
  doctor: { aliases: ["audit"], run: doctor },
  tidy: { run: tidy },
  "install-timer": { flags: ["interval", "dry-run"], run: installTimer },
  "uninstall-timer": { run: uninstallTimer },
  help: { hidden: true, run: () => printText(HELP.trim()) },
};

async function add({ flags, words }: Args): Promise<void> {
  const [name] = rejectEmpty(words);
  const effort = parseEffort(flags.effort);
  const row = await keepConversation(name, { noRemoteControl: flags["no-rc"], effort, bypass: flags.bypass });
  if (!isHookWired()) warn('Without the hook, a /clear just before a crash is missed ("claude-kit install" adds it)');
  printLine(describeAdded(row, { bypass: flags.bypass }));
  checkKeeperTimer();
}

function parseEffort(text: string | undefined): string | undefined {
  const effort = text?.toLowerCase();
  if (effort !== undefined && !isEffort(effort)) throw new UsageError(`--effort takes ${EFFORTS.join(", ")}`);
  return effort;
}

function describeAdded(row: KeptRow, { bypass }: { bypass?: boolean }): string {
  const settings = [`Remote Control ${row.remoteControl ? "on" : "off"}`];
  if (row.effort) settings.push(`effort ${row.effort}`);
  if (bypass) settings.push("bypass mode from its next start");
  return `Keeping ${row.name} (${shortId(row.id)}) in ${tilde(row.dir)}: ${settings.join(", ")}`;
}

async function remove({ words }: Args): Promise<void> {
  const rows = await selectRows(rejectEmpty(words));
  await removeRows(rows);
  for (const { name, id } of rows) printLine(`No longer keeping ${name} (${id})`);
}

async function list({ flags }: Args): Promise<ExitStatus> {
  if (flags.json) return status();
  const { kept, hasProblems } = readKept(observe());
  if (kept.length) await printTable(keptTable(kept));
  else if (!hasProblems) printText('Nothing is kept ("claude-keep add", run inside Claude, keeps its conversation)');
  return hasProblems ? 1 : 0;
}

function status(): ExitStatus {
  const { kept, hasProblems } = readKept(observe());
  printJson(kept.map(keptStatus));
  return hasProblems ? 1 : 0;
}

async function restore({ flags }: Args): Promise<ExitStatus> {
  const { results, hasProblems } = await restoreKept({ dryRun: flags["dry-run"] });
  return hasProblems || results.some(isFailure) ? 1 : 0;
}

async function pause({ flags, words }: Args): Promise<ExitStatus> {
  const rows = await selectRows(rejectEmpty(words));
  await pauseRows(rows);
  for (const { name } of rows) printLine(`Paused ${name}: once it has ended, it stays down`);
  if (flags.sleep) return await sleepRows(rows) ? 0 : 1;
}

async function resume({ words }: Args): Promise<ExitStatus> {
  const rows = await selectRows(rejectEmpty(words));
  await resumeRows(rows);
  for (const { name } of rows) printLine(`Resumed ${name}: the next restore starts it if it is down`);
  return await wakeRows(rows.filter(({ paused }) => paused)) ? 0 : 1;
}

async function migrate({ words }: Args): Promise<void> {
  const [name, typedDir] = rejectEmpty(words);
  const [row] = await selectRows([name]);
  const dir = await migrateRow(row, typedDir);
  printLine(`${row.name} starts in ${tilde(dir)} from now on`);
}

async function doctor(): Promise<ExitStatus> {
  const { kept, hasProblems } = readKept(observe());
  const faults = await findKeeperFaults(kept);
  checkKeeperTimer();
  for (const fault of faults) printLine(fault);
  printLine(`${counted(kept.length, "conversation")} kept, ${counted(faults.length, "fault")}`);
  return hasProblems || faults.length ? 1 : 0;
}

async function tidy(): Promise<ExitStatus> {
  const { kept, hasProblems } = readKept(observe());
  for (const one of kept) {
    const dialog = findOpenDialog(one);
    if (!dialog) continue;
    const isAnswered = await answerIfResumeDialog(dialog);
    const outcome = isAnswered ? "resumed in full" : `left at the ${dialog.name}, for you to answer`;
    printLine(`${one.row.name}: ${outcome}`);
  }
  return hasProblems ? 1 : 0;
}

function installTimer({ flags }: Args): Promise<ExitStatus> {
  return installServices(["keep"], { interval: flags.interval, dryRun: flags["dry-run"] });
}

function uninstallTimer(): Promise<ExitStatus> {
  return uninstallServices(["keep"], {});
}

/** An empty name usually comes from an unset shell variable, and must not stand for the calling conversation. */
function rejectEmpty(words: string[]): string[] {
  if (words.includes("")) throw new UsageError("A name is empty");
  return words;
}

function completeNames(_words: string[], flag?: string): string[] {
  return flag ? [] : readKeptRows().rows.map(({ name }) => name);
}

if (import.meta.main) await runScript({ name: "claude-keep", help: HELP, flags: FLAGS, subcommands: SUBCOMMANDS });
