#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Keeps chosen conversations running, through crashes and reboots. */
import { type Arguments, checkAction, type Command, runScript } from "../lib/basics/cli/cli.ts";
import { UsageError } from "../lib/basics/cli/errors.ts";
import { printTable } from "../lib/basics/cli/table.ts";
import { EFFORTS, isEffort } from "../lib/rules/claude-args.ts";
import { oneLine } from "../lib/rules/quote.ts";
import { counted } from "../lib/rules/text.ts";
import { observe } from "../lib/workflows/observe/observe.ts";
import { checkKeeperTimer, installServices, uninstallServices } from "./jobs/services.ts";
import { readKept } from "./keep/kept.ts";
import { readKeptRows } from "./keep/list-file.ts";
import { add, migrate, remove, setPaused } from "./keep/manage.ts";
import { tick } from "./keep/restore.ts";
import { answerResumeDialogs, findFaults, listCells, statusOf } from "./keep/status.ts";

const help = `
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
  resume [name…]       undo a pause, or end a back-off
  migrate NAME DIR     start it in another directory from now on
  doctor               look for what would stop one from coming back
  tidy                 answer the resume dialog where one waits at it
  install-timer        run "restore" every 5 minutes, or every --interval N; --dry-run shows how
  uninstall-timer

Also: remove, list, state, archive, unpause, audit. The list is ~/.claude-keep/sessions.tsv, or in CLAUDE_KEEP_HOME.

Examples:
  claude-keep install-timer --interval 2
  claude-keep add myapp --no-rc`;

const flags = {
  "no-rc": "boolean",
  effort: "string",
  bypass: "boolean",
  json: "boolean",
  "dry-run": "boolean",
  interval: "string",
} as const;

const ACTIONS = {
  add: "no-rc effort bypass",
  rm: "",
  ls: "json",
  status: "json",
  restore: "dry-run",
  pause: "",
  resume: "",
  migrate: "",
  doctor: "",
  tidy: "",
  "install-timer": "interval dry-run",
  "uninstall-timer": "",
  help: "",
};
const ALIASES = new Map(
  Object.entries({ remove: "rm", list: "ls", state: "status", archive: "pause", unpause: "resume", audit: "doctor" }),
);
const MAX_WORDS: Record<string, number> = { add: 1, migrate: 2, rm: Infinity, pause: Infinity, resume: Infinity };

function print(...lines: string[]): void {
  for (const line of lines) console.log("%s", oneLine(line));
}

async function main({ flags, words: [word, ...given], rest }: Arguments<typeof command.flags>): Promise<number | void> {
  const action = checkAction(ALIASES.get(word) ?? word, ACTIONS, flags);
  const words = [...given, ...rest];
  if (words.length > (MAX_WORDS[action] ?? 0)) throw new UsageError(`Too many arguments for "${word}"`);
  if (words.includes("")) throw new UsageError("A name is empty");
  switch (action) {
    case "help":
      return console.log(help.trim());
    case "add": {
      const effort = flags.effort?.toLowerCase();
      if (effort !== undefined && !isEffort(effort)) throw new UsageError(`--effort takes ${EFFORTS.join(", ")}`);
      print(await add(words[0], { remoteControl: !flags["no-rc"], effort, bypass: flags.bypass }));
      return checkKeeperTimer();
    }
    case "rm":
      return print(...await remove(words));
    case "pause":
    case "resume":
      return print(...await setPaused(words, action === "pause"));
    case "migrate":
      if (words.length < 2) throw new UsageError('"migrate" takes a name and a directory');
      return print(await migrate(words[0], words[1]));
    case "restore":
      return Number(!await tick(!!flags["dry-run"]));
    case "install-timer":
      return installServices(["keep"], { interval: flags.interval, dryRun: flags["dry-run"] });
    case "uninstall-timer":
      return uninstallServices(["keep"], {});
    default:
      return await inspect(flags.json ? "status" : action);
  }
}

async function inspect(action: "ls" | "status" | "tidy" | "doctor"): Promise<number> {
  const { kept, ok } = readKept(observe());
  if (action === "status") console.log("%s", JSON.stringify(kept.map(statusOf), null, 2));
  else if (action === "tidy") print(...await answerResumeDialogs(kept));
  else if (action === "doctor") {
    const faults = await findFaults(kept);
    checkKeeperTimer();
    print(...faults, `${counted(kept.length, "conversation")} kept, ${counted(faults.length, "fault")}`);
    return Number(!ok || faults.length > 0);
  } else if (kept.length) {
    await printTable([["NAME", "STATE", "ID", "EFFORT", "RC", "DIRECTORY"], ...kept.map(listCells)]);
  } else if (ok) print('Nothing is kept ("claude-keep add", run inside Claude, keeps its conversation)');
  return Number(!ok);
}

const command: Command<typeof flags> = {
  name: "claude-keep",
  help,
  flags,
  actions: ACTIONS,
  complete: ([action], flag) => !flag && MAX_WORDS[action] > 1 && readKeptRows().rows.map(({ name }) => name),
};
if (import.meta.main) await runScript(command, main);
