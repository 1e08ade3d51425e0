#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** The hook that keeps each conversation's record up to date. It prints nothing and always exits 0. */
import process from "node:process";
import { parseHookEvent } from "../lib/adapters/claude/hook-event.ts";
import { redirectWarnings, setScriptName } from "../lib/basics/cli/errors.ts";
import { readHookInput } from "../lib/basics/cli/input.ts";
import { logHook } from "../lib/basics/hook-log.ts";
import { isTaskCall, runTask } from "../lib/basics/rerun.ts";
import { VERSION } from "../lib/version.ts";
import { track } from "../lib/workflows/observe/track.ts";

const HELP = `Usage: session-track < event.json

A Claude Code hook that records where each conversation runs and how it ends, for claude-restore.
"claude-kit install" adds it to settings.json. Failures go to ~/.claude-tmux/hook.log.`;

async function main(args: string[]): Promise<void> {
  setScriptName("session-track");
  redirectWarnings(log);
  if (isTaskCall(args)) return await runTask(args);
  if (args[0] === "--help" || args[0] === "-h") return console.log(HELP);
  if (args[0] === "--version") return console.log(`session-track ${VERSION}`);
  await track(parseHookEvent(readHookInput(), process.env), log);
}

function log(error: unknown): void {
  logHook("session-track", error);
}

if (import.meta.main) await main(process.argv.slice(2)).catch(log);
