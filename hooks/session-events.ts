#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** The one hook of a whole installation. It prints nothing and always exits 0. */
import process from "node:process";
import { jointWorkAt } from "../lib/adapters/claude/settings.ts";
import { parseTurnEvent, type TurnEvent } from "../lib/adapters/claude/turn-events.ts";
import { redirectWarnings, setScriptName } from "../lib/basics/cli/errors.ts";
import { readHookInput } from "../lib/basics/cli/input.ts";
import { logHook } from "../lib/basics/hook-log.ts";
import { JOINT_HOOK, type Wiring } from "../lib/basics/manifest.ts";
import { isTaskCall, runTask } from "../lib/basics/rerun.ts";
import { VERSION } from "../lib/version.ts";
import { track } from "../lib/workflows/observe/track.ts";
import { exportForEvent, startExport } from "../scripts/history/after-turn.ts";
import { runsAsGuest } from "../scripts/watch/guest.ts";
import { reportEvent } from "../scripts/watch/report-event.ts";

const HELP = `Usage: session-events < event.json

A Claude Code hook that does the work of session-track, "claude-tmux hook" and specstory-sync in one process.
"claude-kit install" adds it to settings.json. Failures go to ~/.claude-tmux/hook.log.`;

/** The registry shows the end of a turn this soon, unless another Stop hook holds the turn open. */
const PATIENCE_MS = 500;

type Log = (what: unknown) => void;

/** Each program's work for an event. */
const WORK: Record<string, (event: TurnEvent, log: Log) => Promise<void>> = {
  "session-track": track,
  "claude-tmux": report,
  "specstory-sync": exportHistory,
};

async function main(args: string[]): Promise<void> {
  setScriptName(JOINT_HOOK);
  redirectWarnings(logOwn);
  if (isTaskCall(args)) return await runTask(args);
  if (args[0] === "--help" || args[0] === "-h") return console.log(HELP);
  if (args[0] === "--version") return console.log(`${JOINT_HOOK} ${VERSION}`);
  const event = parseTurnEvent(readHookInput(), process.env, "stop");
  for (const wiring of jointWorkAt(event.name)) await doWork(wiring, event);
  if (isExportCutShort(event)) startExport(event);
}

/** `claude -p` exits right after its reply, and ends the hook that was exporting it. It waits for the hook of its end. */
function isExportCutShort({ kind, interactive }: TurnEvent): boolean {
  return kind === "end" && !interactive && jointWorkAt("Stop").some(({ hook }) => hook === "specstory-sync");
}

/** A failure is logged under the name of the program whose work it is, and does not stop the work of the others. */
async function doWork({ hook, args }: Wiring, event: TurnEvent): Promise<void> {
  const name = args ? args.replace("hook", hook) : hook;
  const log: Log = (what) => logHook(name, what);
  redirectWarnings(log);
  await WORK[hook](event, log).catch(log);
}

async function report(event: TurnEvent, log: Log): Promise<void> {
  if (!event.interactive) return;
  await reportEvent(event, { isGuest: runsAsGuest(), patienceMs: PATIENCE_MS });
  log(`${event.name} ${event.id}`);
}

/** The first prompt waits for the hook of a start, and the export of a resumed conversation can be long. */
async function exportHistory(event: TurnEvent): Promise<void> {
  if (event.kind === "start") startExport(event);
  else await exportForEvent(event);
}

function logOwn(error: unknown): void {
  logHook(JOINT_HOOK, error);
}

if (import.meta.main) await main(process.argv.slice(2)).catch(logOwn);
