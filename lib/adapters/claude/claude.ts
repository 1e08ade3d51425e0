/** Claude Code's program, accounts, variables and processes. Little of what is assumed here is promised. */
import { join, resolve } from "node:path";
import process from "node:process";
import { home } from "../../basics/paths.ts";
import { lineage, type Processes } from "../../basics/processes.ts";
import { type Environment, findProgram } from "../../basics/programs.ts";
import { claudeArguments, parseCommandLine } from "../../rules/claude-args.ts";

/** What Claude sets for its own children. A Claude or a tmux server that inherits these takes on the wrong identity. */
export const SESSION_VARIABLES = [
  "CLAUDECODE",
  "AI_AGENT",
  "CLAUDE_PID",
  "CLAUDE_EFFORT",
  "CLAUDE_ENV_FILE",
  "CLAUDE_PROJECT_DIR",
  "CLAUDE_CODE_ENTRYPOINT",
  "CLAUDE_CODE_SESSION_ID",
  "CLAUDE_CODE_SESSION_ATTENDED",
  "CLAUDE_CODE_CHILD_SESSION",
  "CLAUDE_CODE_CHILD_NOTES_DIR",
  "CLAUDE_CODE_MESSAGING_SOCKET",
  "CLAUDE_CODE_MESSAGING_TOKEN",
  "CLAUDE_CODE_PERSONS_COREDUMP_FILTER",
  "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
];

/** A copy of the environment without `SESSION_VARIABLES`. */
export function withoutSessionVariables(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !SESSION_VARIABLES.includes(name)));
}

/** The caller's variables that configure Claude, which a Claude that we start must get too. */
export function variablesForClaude(env: Environment): Environment {
  const configuring = /^(ANTHROPIC|CLAUDE_CODE|XDG)_\w+$/;
  return Object.fromEntries(Object.entries(withoutSessionVariables(env)).filter(([name]) => configuring.test(name)));
}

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

/** The words after `claude`, if the process is a Claude that a person talks to. */
export function interactiveArguments(pid: number, processes: Processes): string[] | undefined {
  const args = claudeArguments(processes.argv(pid));
  return args && parseCommandLine(args).interactive ? args : undefined;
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
