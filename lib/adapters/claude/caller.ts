/** Which Claude, if any, has called this script. */
import process from "node:process";
import { lineage, readProcesses } from "../../basics/processes.ts";
import type { Environment } from "../../basics/programs.ts";
import { claudeArguments, optionValue } from "../../rules/claude-args.ts";
import type { Claude } from "../../rules/model.ts";

/** What Claude Code tells its tools and hooks about itself, in their environment. */
export interface CallingClaude {
  /** This script runs under some Claude. */
  isPresent: boolean;
  id?: string;
  pid?: number;
  effort?: string;
  /** The directory that Claude was started in. Only hooks get it. */
  projectDir?: string;
}

export function callingClaude(env: Environment = process.env): CallingClaude {
  return {
    isPresent: !!env.CLAUDECODE,
    id: env.CLAUDE_CODE_SESSION_ID || undefined,
    pid: /^\d+$/.test(env.CLAUDE_PID ?? "") ? Number(env.CLAUDE_PID) : undefined,
    effort: env.CLAUDE_EFFORT || undefined,
    projectDir: env.CLAUDE_PROJECT_DIR || undefined,
  };
}

/** The ways to recognise a running Claude. */
export interface Identity {
  pid?: number | null;
  id?: string | null;
  paneId?: string | null;
}

/** The Claude that this script runs under; else the one that the environment names; else the one in this pane. */
export function findCaller<T>(running: T[], identify: (claude: T) => Identity): T | undefined {
  const withSame = (key: keyof Identity, value: string | number | undefined): T | undefined =>
    value ? running.find((claude) => identify(claude)[key] === value) : undefined;
  const processes = readProcesses();
  for (const pid of lineage(process.pid, processes)) {
    // A teammate speaks for its lead.
    const lead = optionValue(claudeArguments(processes.argv(pid)) ?? [], "--parent-session-id");
    const ancestor = withSame("pid", pid) ?? withSame("id", lead);
    if (ancestor) return ancestor;
  }
  return withSame("id", callingClaude().id) ?? withSame("paneId", process.env.TMUX_PANE);
}

/** Whether this is the Claude that runs our script, as a tool or as a hook. */
export function isCallingClaude({ process: { pid } }: Claude): boolean {
  return pid === callingClaude().pid || lineage(process.pid, readProcesses()).includes(pid);
}
