/** What the two commands do differently when Claude Code calls them. */
import { closeSync, constants, openSync, utimesSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { accountOf } from "../../lib/adapters/claude/claude.ts";
import { readRegistry } from "../../lib/adapters/claude/registry.ts";
import { settingsFile } from "../../lib/adapters/claude/settings.ts";
import { listClients } from "../../lib/adapters/tmux/clients.ts";
import { hasTerminal } from "../../lib/basics/cli/ask.ts";
import { UsageError } from "../../lib/basics/cli/errors.ts";
import { readInput } from "../../lib/basics/cli/input.ts";
import { readConfigOrDefaults } from "../../lib/basics/config.ts";
import { ifPresent, tryJson } from "../../lib/basics/files.ts";
import { logHook } from "../../lib/basics/hook-log.ts";
import { readProcesses } from "../../lib/basics/processes.ts";
import { findProgram, run, runDetached } from "../../lib/basics/programs.ts";
import { pause, waitFor } from "../../lib/basics/wait.ts";
import { pastable } from "../../lib/rules/quote.ts";
import { sendAlert } from "../../lib/workflows/message/send-alert.ts";
import { LOCAL_SETTINGS } from "./prepare.ts";

/** The JSON on stdin. `isHook` tells Claude Code's own call from a command that only looks like one. */
export async function readPayload(key: string): Promise<{ value: string; cwd?: string; isHook: boolean }> {
  const payload = hasTerminal() ? undefined : tryJson<Record<string, unknown>>(await readInput("-", 1e6));
  const value = payload?.[key];
  if (typeof value !== "string" || !value) throw new UsageError(`Give a name, or {"${key}": "…"} on standard input`);
  return {
    value,
    cwd: typeof payload!.cwd === "string" ? payload!.cwd : undefined,
    isHook: !!payload!.hook_event_name,
  };
}

/** Claude Code shows nothing that these hooks print, so the user is told in every other way. */
export async function tellUser(hook: string, title: string, text: string): Promise<void> {
  logHook(hook, text);
  printAfterExit(`${hook}: ${text}`);
  const { alerts } = await readConfigOrDefaults();
  const clients = findProgram("tmux") ? listClients() : [];
  await sendAlert({ project: hook, state: "error", title, body: text.replace(/\s+/g, " ") }, clients, alerts);
}

/** Claude clears its screen as it exits, so this prints on its terminal once it has, if that is within ten seconds. */
function printAfterExit(text: string): void {
  const pid = process.env.CLAUDE_PID?.match(/^\d+$/)?.[0];
  const tty = pid && findProgram("ps") && run([findProgram("ps")!, "-o", "tty=", "-p", pid]).stdout.trim();
  if (!tty || tty.includes("?")) return;
  const output = openSync(`/dev/${tty}`, constants.O_WRONLY | constants.O_NOCTTY);
  const script =
    'for _ in $(seq 100); do kill -0 "$0" 2>/dev/null || exec printf "\\r\\n%s\\r\\n" "$1"; sleep 0.1; done';
  runDetached(["/bin/sh", "-c", script, pid!, pastable(text).replaceAll("\n", "\r\n")], { cwd: "/", output });
  closeSync(output);
}

/**
 * Claude Code reads a worktree's rules, and after EnterWorktree its variables, only when a settings file next changes.
 * So once Claude is there, the files are touched: more than once, since it may not be watching them yet.
 */
export async function nudge(path: string): Promise<void> {
  const isThere = (): boolean =>
    readRegistry(accountOf(), readProcesses()).some(({ dir, status }) => dir === path && status);
  if (!await waitFor(isThere, 60_000, 100)) return;
  for (const delayMs of [0, 2000, 4000]) {
    await pause(delayMs);
    for (const file of [settingsFile(), join(path, LOCAL_SETTINGS)]) {
      ifPresent(() => utimesSync(file, new Date(), new Date()));
    }
  }
}
