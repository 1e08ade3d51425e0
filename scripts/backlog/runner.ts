/** Who is asking, and whether another who holds an item is still there. */
import process from "node:process";
import { accountOf } from "../../lib/adapters/claude/claude.ts";
import { readRegistry } from "../../lib/adapters/claude/registry.ts";
import { isRunning, readProcesses } from "../../lib/basics/processes.ts";
import { isSameProcess } from "../../lib/rules/model.ts";
import type { Claim, Runner } from "./model.ts";

/** Nothing tells whether a runner that is only a name has died. */
const SILENCE_MS = 6 * 3_600_000;

export function currentRunner(name?: string): Runner {
  const { CLAUDE_CODE_SESSION_ID: id, CLAUDE_PID: pid } = process.env;
  if (name || !id) return { name: name || "shell" };
  return { name: id, claude: { account: accountOf(), process: readProcesses().get(Number(pid))?.id } };
}

/** A restart changes a conversation's process, and /clear a process's conversation. */
export function holds({ name, claude }: Runner, { runner }: Claim): boolean {
  return name === runner.name || isSameProcess(claude?.process, runner.claude?.process);
}

export function isAbandoned({ runner: { name, claude }, seenAt }: Claim): boolean {
  if (!claude) return Date.now() - seenAt > SILENCE_MS;
  return !isRunning(claude.process) && !readRegistry(claude.account, readProcesses()).some(({ id }) => id === name);
}
