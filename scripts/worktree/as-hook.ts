/** What the worktree commands do differently when Claude Code calls them as hooks. */
import { closeSync, constants, openSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { callingClaude } from "../../lib/adapters/claude/caller.ts";
import { accountOf } from "../../lib/adapters/claude/claude.ts";
import { findEntries } from "../../lib/adapters/claude/registry.ts";
import { settingsFile } from "../../lib/adapters/claude/settings.ts";
import { listClients } from "../../lib/adapters/tmux/clients.ts";
import { hasTerminal } from "../../lib/basics/cli/ask.ts";
import { runningScript, UsageError } from "../../lib/basics/cli/errors.ts";
import { readHookInput } from "../../lib/basics/cli/input.ts";
import { readConfigOrDefaults } from "../../lib/basics/config.ts";
import { ifPresent } from "../../lib/basics/files.ts";
import { logHook } from "../../lib/basics/hook-log.ts";
import { findProgram, run, runDetached } from "../../lib/basics/programs.ts";
import { defineTask } from "../../lib/basics/rerun.ts";
import { pause, waitFor } from "../../lib/basics/wait.ts";
import { pastable } from "../../lib/rules/quote.ts";
import { isObject, parseJsonAs, textOrNone } from "../../lib/rules/shapes.ts";
import { sendAlert } from "../../lib/workflows/message/send-alert.ts";
import { LOCAL_SETTINGS } from "./local-settings.ts";

const ARRIVAL_TIMEOUT_MS = 60_000;
const TOUCH_DELAYS_MS = [0, 2000, 4000];
/** Waits up to ten seconds for process $0 to end, and then prints $1. */
const PRINT_AFTER_EXIT =
  'for _ in $(seq 100); do kill -0 "$0" 2>/dev/null || exec printf "\\r\\n%s\\r\\n" "$1"; sleep 0.1; done';

/** The JSON on stdin. `isHook` tells Claude Code's own call from a command that only looks like one. */
export function readWorktreePayload(key: string): { value: string; cwd?: string; isHook: boolean } {
  const payload = hasTerminal() ? undefined : parseJsonAs(isObject, readHookInput());
  const value = textOrNone(payload?.[key]);
  if (!payload || !value) throw new UsageError(`Give a name, or {"${key}": "…"} on standard input`);
  return { value, cwd: textOrNone(payload.cwd), isHook: !!payload.hook_event_name };
}

/** Claude Code shows nothing that these hooks print, so the text goes to the log and to Claude's terminal. */
export function showToUser(text: string): void {
  logHook(runningScript(), text);
  printAfterExit(`${runningScript()}: ${text}`);
}

/** Shows a failure to the user, and sends an alert too. */
export async function alertUser(title: string, text: string): Promise<void> {
  showToUser(text);
  const { alerts } = await readConfigOrDefaults();
  const clients = findProgram("tmux") ? listClients() : [];
  await sendAlert(
    { project: runningScript(), state: "error", title, body: text.replace(/\s+/g, " ") },
    clients,
    alerts,
  );
}

/** Claude clears its screen as it exits, so this prints on its terminal afterwards. */
function printAfterExit(text: string): void {
  const { pid } = callingClaude();
  const ps = findProgram("ps");
  if (!pid || !ps) return;
  const tty = run([ps, "-o", "tty=", "-p", `${pid}`]).stdout.trim();
  if (!tty || tty.includes("?")) return;
  const output = openSync(`/dev/${tty}`, constants.O_WRONLY | constants.O_NOCTTY);
  const lines = pastable(text).replaceAll("\n", "\r\n");
  runDetached(["/bin/sh", "-c", PRINT_AFTER_EXIT, `${pid}`, lines], { cwd: "/", output });
  closeSync(output);
}

/**
 * Claude Code reads a worktree's rules, and after EnterWorktree its variables, only when a settings file next changes.
 * So once Claude is in the worktree, this touches the files: more than once, since Claude may not be watching them yet.
 */
export const startTouchingSettings = defineTask("touch-settings", async (path) => {
  const hasArrived = (): boolean =>
    findEntries(accountOf(), ({ text }) => text.normalize().includes(JSON.stringify(path).normalize()))
      .some(({ dir, status }) => dir === path && status);
  if (!await waitFor(hasArrived, ARRIVAL_TIMEOUT_MS, 100)) return;
  for (const delayMs of TOUCH_DELAYS_MS) {
    await pause(delayMs);
    for (const file of [settingsFile(), join(path, LOCAL_SETTINGS)]) {
      ifPresent(() => utimesSync(file, new Date(), new Date()));
    }
  }
});
