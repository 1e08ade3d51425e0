#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Claude Code's status line. It always prints one and exits 0. */
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import process from "node:process";
import { accountDir, accountOf } from "../lib/adapters/claude/claude.ts";
import { parseRegistryEntry, registryFiles } from "../lib/adapters/claude/registry.ts";
import { knownAccounts } from "../lib/adapters/store/conversations.ts";
import { readText } from "../lib/basics/files.ts";
import { logHook } from "../lib/basics/hook-log.ts";
import { expandHome } from "../lib/basics/paths.ts";
import { type Processes, readProcesses } from "../lib/basics/processes.ts";
import { VERSION } from "../lib/version.ts";
import { formatLine } from "./status-line/line.ts";
import { parsePayload } from "./status-line/payload.ts";
import { throughStarship } from "./status-line/starship.ts";

const HELP = `Usage: status-line [--config FILE] < status.json

Prints a status line for Claude Code: context, model, directory, branch, cost, the five-hour limit, and how many
other sessions wait. "claude-kit install --status-line" sets it up. With ~/.claude/starship.toml, or that FILE,
Starship draws the line. Failures go to ~/.claude-tmux/hook.log.`;

function main(args: string[]): void {
  if (args.includes("--help") || args.includes("-h")) return console.log(HELP);
  if (args.includes("--version")) return console.log(`status-line ${VERSION}`);
  const payload = parsePayload(readFileSync(0, "utf8"));
  const waiting = attempt(() => countWaiting(payload.text("session_id"))) ?? 0;
  const given = args.includes("--config") ? args[args.indexOf("--config") + 1] : undefined;
  const config = given ? resolve(expandHome(given)) : join(accountDir(accountOf()), "starship.toml");
  const drawn = given || existsSync(config) ? attempt(() => throughStarship(config, payload, waiting)) : undefined;
  console.log("%s", drawn ?? formatLine(payload, waiting));
}

/** The other conversations that wait, in every account. The process table is read only if a file says that one does. */
function countWaiting(ownId: string | undefined): number {
  let processes: Processes | undefined;
  const files = [...new Set([undefined, accountOf(), ...knownAccounts()].map(accountDir))].flatMap(registryFiles);
  const ids = files.flatMap(({ pid, path }) => {
    const text = readText(path);
    const entry = text?.includes('"waiting"')
      ? parseRegistryEntry(text, pid, processes ??= readProcesses())
      : undefined;
    return entry?.status === "waiting" && entry.id !== ownId && !entry.parkedJobId ? entry.id : [];
  });
  return new Set(ids).size;
}

function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    logHook("status-line", error);
  }
}

if (import.meta.main) attempt(() => main(process.argv.slice(2)));
