#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Exports conversations as Markdown: all of them when a person runs it, and one after each turn as a hook. */
import process from "node:process";
import { parseHookEvent } from "../lib/adapters/claude/hook-event.ts";
import type { CommandArguments } from "../lib/basics/cli/arguments.ts";
import { hasTerminal } from "../lib/basics/cli/ask.ts";
import { redirectWarnings, UsageError } from "../lib/basics/cli/errors.ts";
import { readHookInput } from "../lib/basics/cli/input.ts";
import { printText } from "../lib/basics/cli/output.ts";
import { runScript } from "../lib/basics/cli/script.ts";
import type { ExitStatus } from "../lib/basics/cli/subcommands.ts";
import { type Config, readConfig } from "../lib/basics/config.ts";
import { logHook } from "../lib/basics/hook-log.ts";
import { tilde } from "../lib/basics/paths.ts";
import { counted } from "../lib/rules/text.ts";
import { readHistories } from "./history/accounts.ts";
import { exportForEvent } from "./history/after-turn.ts";
import { applyExclusions } from "./history/excluded-exports.ts";
import { offerToMoveOutliers } from "./history/outliers.ts";
import { requestQmdUpdate, setUpQmd } from "./history/qmd.ts";
import { exportEachAccount } from "./history/sync.ts";

const HELP = `
Usage: specstory-sync [--all]
       specstory-sync --outliers [--yes]
       specstory-sync --setup-qmd [--exclude-history]

Writes what is new in each conversation to ~/.claude/History, as Markdown, and has qmd index it if that is set
up. With a hook's event on standard input, it does so for that conversation only, and prints nothing.

  --all               every conversation of every account, whatever is on standard input
  --outliers          list files there that are too large for qmd, and offer to move them aside
  --setup-qmd         add qmd's "specstory" and "clippings" collections
  --exclude-history   and leave "specstory" out of qmd's default queries

Examples:
  specstory-sync --all
  specstory-sync --setup-qmd`;

const FLAGS = {
  all: "boolean",
  outliers: "boolean",
  yes: "boolean",
  "setup-qmd": "boolean",
  "exclude-history": "boolean",
} as const;

type Args = CommandArguments<typeof FLAGS>;

async function main({ flags, words }: Args): Promise<ExitStatus> {
  checkUsage(flags, words);
  const mayBeHook = Object.keys(flags).length === 0 && !hasTerminal();
  if (mayBeHook && await handleHookInput() === "handled") return;

  const config = await readConfig();
  if (flags.outliers) return await offerToMoveOutliers(config, flags);
  if (flags["setup-qmd"]) return await setUpAndUpdateQmd(config, flags);
  return await exportEverything(config);
}

function checkUsage(flags: Args["flags"], words: string[]): void {
  if (words.length) throw new UsageError("It takes no arguments");
  if (flags.yes && !flags.outliers) throw new UsageError("--yes goes with --outliers");
  if (flags["exclude-history"] && !flags["setup-qmd"]) throw new UsageError("--exclude-history goes with --setup-qmd");
}

/** Exports the conversation of the event on stdin. As a hook, the script prints nothing and logs its failures. */
async function handleHookInput(): Promise<"handled" | "no-input"> {
  const log = (problem: unknown): void => logHook("specstory-sync", problem);
  try {
    const input = readHookInput();
    if (!input.trim()) return "no-input";
    redirectWarnings(log);
    await exportForEvent(parseHookEvent(input, process.env));
  } catch (error) {
    log(error);
  }
  return "handled";
}

async function setUpAndUpdateQmd(config: Config, flags: Args["flags"]): Promise<void> {
  await setUpQmd({ excludeHistory: flags["exclude-history"] });
  requestQmdUpdate(config);
}

async function exportEverything(config: Config): Promise<ExitStatus> {
  await applyExclusions(config, { always: true });
  const { accounts, isComplete } = await readHistories(config);
  const { written, failed } = await exportEachAccount(accounts, config, { alwaysShowEnd: true });
  requestQmdUpdate(config);
  const folders = accounts.map(({ history }) => tilde(history));
  printText(`${counted(written, "export")} written in ${folders.join(", ")}`);
  return failed.length || !isComplete ? 1 : 0;
}

if (import.meta.main) await runScript({ name: "specstory-sync", help: HELP, flags: FLAGS, main });
