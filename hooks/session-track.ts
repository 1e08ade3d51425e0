#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** The hook that keeps each conversation's record up to date. It prints nothing and always exits 0. */
import { readFileSync } from "node:fs";
import process from "node:process";
import { parseHookEvent } from "../lib/adapters/claude/claude.ts";
import { logHook } from "../lib/basics/hook-log.ts";
import { again, runDetached } from "../lib/basics/programs.ts";
import { pause } from "../lib/basics/wait.ts";
import { isConversationId } from "../lib/rules/model.ts";
import { CONFIRM_AFTER_MS } from "../lib/rules/record-changes.ts";
import { VERSION } from "../lib/version.ts";
import { confirmEnding, track } from "../lib/workflows/observe/track.ts";

const HELP = `Usage: session-track < event.json

A Claude Code hook that records where each conversation runs and how it ends, for claude-restore.
"claude-kit install" adds it to settings.json. Failures go to ~/.claude-tmux/hook.log.`;

async function main([flag, id]: string[]): Promise<void> {
  if (flag === "--help" || flag === "-h") return console.log(HELP);
  if (flag === "--version") return console.log(`session-track ${VERSION}`);
  if (flag === "--confirm" && isConversationId(id)) {
    await pause(CONFIRM_AFTER_MS);
    return await confirmEnding(id);
  }
  const event = parseHookEvent(readFileSync(0, "utf8"), process.env);
  if (await track(event, log)) {
    // Claude gives a SessionEnd hook too little time for the wait, so a copy of this one does it.
    runDetached(again("--confirm", event.id), { cwd: "/" });
  }
}

function log(error: unknown): void {
  logHook("session-track", error);
}

if (import.meta.main) await main(process.argv.slice(2)).catch(log);
