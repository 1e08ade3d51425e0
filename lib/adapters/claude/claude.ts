/** Claude Code's program, accounts and processes. Little of what is assumed here is promised. */
import { join, resolve } from "node:path";
import process from "node:process";
import { home } from "../../basics/paths.ts";
import { lineage, type Processes } from "../../basics/processes.ts";
import { type Environment, findProgram } from "../../basics/programs.ts";
import { claudeArguments } from "../../rules/claude-args.ts";

/** The Claude Code executable. */
export function findClaude(path?: string): string {
  const program = findProgram("claude", path);
  if (!program) throw new Error('Cannot find Claude Code (install it with "npm install -g @anthropic-ai/claude-code")');
  return program;
}

/** Whether Claude printed this because it was asked to resume a transcript that has no message. */
export function saysNoSuchConversation(printed: string): boolean {
  return printed.includes("No conversation found with");
}

/** The account that an environment selects; `undefined` is the default account. */
export function accountOf(env: Environment = process.env): string | undefined {
  return env.CLAUDE_CONFIG_DIR ? resolve(env.CLAUDE_CONFIG_DIR) : undefined;
}

/** Where an account keeps its settings, registry and transcripts. */
export function accountDir(account: string | undefined): string {
  return account ?? join(home(), ".claude");
}

/** Whether a Claude runs in the pane of `panePid` itself, and not as a tool of another Claude there. */
export function runsInPane(pid: number, panePid: number, processes: Processes): boolean {
  const pids = lineage(pid, processes);
  if (!pids.includes(panePid)) return false;
  const group = processes.get(pid)?.group;
  // A wrapper script named "claude" shares its child's process group, but a Claude gives each tool a new group.
  const isOuterClaude = (ancestor: number): boolean =>
    processes.get(ancestor)?.group !== group && !!claudeArguments(processes.argv(ancestor));
  return !pids.slice(1, pids.indexOf(panePid) + 1).some(isOuterClaude);
}
