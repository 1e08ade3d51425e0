#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Claude Code's status line. It always prints a line and exits 0. */
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import process from "node:process";
import { accountDir, accountOf } from "../lib/adapters/claude/claude.ts";
import { parseStatusInput } from "../lib/adapters/claude/status-input.ts";
import { readHookInput } from "../lib/basics/cli/input.ts";
import { printText } from "../lib/basics/cli/output.ts";
import { logHook } from "../lib/basics/hook-log.ts";
import { expandHome } from "../lib/basics/paths.ts";
import { VERSION } from "../lib/version.ts";
import { formatStatusLine } from "./status-line/line.ts";
import { countOthers } from "./status-line/others.ts";
import { drawWithStarship } from "./status-line/starship.ts";

const HELP = `Usage: status-line [--config FILE] < status.json

Prints a status line for Claude Code: context, model, directory, branch, cost, the five-hour limit, and how many
other sessions wait or have stopped.
"claude-kit install --status-line" sets it up. With ~/.claude/starship.toml, or that FILE, Starship draws the line.
Failures go to ~/.claude-tmux/hook.log.`;

function main(args: string[]): void {
  if (args.includes("--help") || args.includes("-h")) return printText(HELP);
  if (args.includes("--version")) return printText(`status-line ${VERSION}`);
  const input = parseStatusInput(orLogFailure(readHookInput) ?? "");
  const others = orLogFailure(() => countOthers(input.id)) ?? { waiting: 0, stopped: 0 };
  const starshipConfig = findStarshipConfig(args);
  const drawn = starshipConfig && orLogFailure(() => drawWithStarship(starshipConfig, input, others));
  printText(drawn ?? formatStatusLine(input, others));
}

/** The file that `--config` names, or else the account's `starship.toml` if that exists. */
function findStarshipConfig(args: string[]): string | undefined {
  const given = args.includes("--config") ? args[args.indexOf("--config") + 1] : undefined;
  if (given) return resolve(expandHome(given));
  const usual = join(accountDir(accountOf()), "starship.toml");
  return existsSync(usual) ? usual : undefined;
}

/** The result of `work`, or `undefined` once its failure has been logged. */
function orLogFailure<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    logHook("status-line", error);
  }
}

if (import.meta.main) orLogFailure(() => main(process.argv.slice(2)));
