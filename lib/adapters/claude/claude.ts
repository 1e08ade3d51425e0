/** Claude Code: its program, accounts, environment, registry, inbox and hook events. Little of it is promised. */
import { join, resolve } from "node:path";
import process from "node:process";
import { hasCode, listDir, readText, tryJson } from "../../basics/files.ts";
import { home } from "../../basics/paths.ts";
import { lineage, type Processes, type ProcessInfo } from "../../basics/processes.ts";
import { type Environment, findProgram } from "../../basics/programs.ts";
import { claudeArguments, optionValue, parseCommandLine, withoutOptions } from "../../rules/claude-args.ts";
import { type Claude, isConversationId } from "../../rules/model.ts";

/** What Claude sets for its own children. A Claude or a tmux server that inherits it takes on the wrong identity. */
export const SESSION_VARIABLES = [
  ..."CLAUDECODE AI_AGENT CLAUDE_PID CLAUDE_EFFORT CLAUDE_ENV_FILE CLAUDE_PROJECT_DIR".split(" "),
  ...("ENTRYPOINT SESSION_ID SESSION_ATTENDED CHILD_SESSION CHILD_NOTES_DIR MESSAGING_SOCKET MESSAGING_TOKEN " +
    "PERSONS_COREDUMP_FILTER STARTER_READS_FOLDER_SETTINGS").split(" ").map((name) => `CLAUDE_CODE_${name}`),
];

/** Claude drops a longer line on its inbox without a word. */
const MOST_INBOX_CHARACTERS = 1_048_000;

/** A copy of the environment without `SESSION_VARIABLES`. */
export function withoutSessionVariables(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !SESSION_VARIABLES.includes(name)));
}

/** The Claude Code executable. */
export function findClaude(path?: string): string {
  const program = findProgram("claude", path);
  if (!program) throw new Error('Cannot find Claude Code (install it with "npm install -g @anthropic-ai/claude-code")');
  return program;
}

/** The account that an environment selects. */
export function accountOf(env: Environment = process.env): string | undefined {
  return env.CLAUDE_CONFIG_DIR ? resolve(env.CLAUDE_CONFIG_DIR) : undefined;
}

/** Where an account keeps its settings, registry and transcripts. */
export function accountDir(account: string | undefined): string {
  return account ?? join(home(), ".claude");
}

/** The options, with the setting that lets a session in bypass mode take messages without asking. */
export function acceptingMessages(options: string[], dir: string): string[] {
  const given = optionValue(options, "--settings") ?? "{}";
  const settings = tryJson<object>(given.trimStart().startsWith("{") ? given : undefined);
  if (!settings) {
    if (/"crossSessionInbound"/.test(readText(resolve(dir, given)) ?? "")) return options;
    throw new Error(
      `Cannot apply "acceptMessages" beside --settings ${given} (put "crossSessionInbound": "accept" in it)`,
    );
  }
  const merged = JSON.stringify({ ...settings, crossSessionInbound: "accept" });
  return [...withoutOptions(options, "--settings"), "--settings", merged];
}

/** The words after `claude`, if the process is a Claude that a person talks to. */
export function interactiveArguments(pid: number, processes: Processes): string[] | undefined {
  const args = claudeArguments(processes.argv(pid));
  return args && parseCommandLine(args).interactive ? args : undefined;
}

/** Whether the process runs in the pane of `panePid` itself, not as a tool of another Claude there. */
export function runsInPane(claude: ProcessInfo, panePid: number, processes: Processes): boolean {
  const pids = lineage(claude.id.pid, processes);
  // A wrapper script named "claude" shares its child's process group; a Claude gives each tool a new one.
  return pids.includes(panePid) && !pids.slice(1, pids.indexOf(panePid) + 1)
    .some((pid) => processes.get(pid)?.group !== claude.group && claudeArguments(processes.argv(pid)));
}

/** A live Claude, as its registry describes it. */
export interface Registered
  extends
    Pick<Claude, "process" | "dir" | "name" | "title" | "autoTitled" | "status" | "waitingFor" | "inbox" | "activeAt"> {
  id: string;
  background: boolean;
  bridged: boolean;
  jobId?: string;
  /** The background job that its conversation was moved to. */
  parkedJobId?: string;
}

const STATUSES: Record<string, Claude["status"]> = { idle: "idle", shell: "idle", busy: "busy", waiting: "waiting" };

const text = (value: unknown): string | undefined => typeof value === "string" && value ? value : undefined;

/** The conversations in an account's registry, less dead processes, `claude -p` and the daemon's spares. */
export function readRegistry(account: string | undefined, processes: Processes): Registered[] {
  return registryFiles(account).flatMap(({ pid, path }) =>
    (processes.get(pid) && parseRegistered(readText(path), pid, processes)) ?? []
  );
}

/** The files of an account's registry, also those that killed processes left. */
export function registryFiles(account: string | undefined): { pid: number; path: string }[] {
  const dir = join(accountDir(account), "sessions");
  return listDir(dir).filter((name) => /^\d+\.json$/.test(name))
    .map((name) => ({ pid: parseInt(name), path: `${dir}/${name}` }));
}

/** One registry file, if it is of a live conversation. */
export function parseRegistered(
  source: string | undefined,
  pid: number,
  processes: Pick<Processes, "get" | "argv">,
): Registered | undefined {
  const live = processes.get(pid);
  const entry = tryJson<Record<string, unknown>>(source);
  if (!live || !entry || !isConversationId(entry.sessionId) || typeof entry.cwd !== "string") return undefined;
  if ((text(entry.procStart) ?? live.id.start) !== live.id.start) return undefined;
  if ((entry.entrypoint ?? "cli") !== "cli" || entry.spare) return undefined;
  const background = entry.kind === "bg";
  if (!background && !parseCommandLine(claudeArguments(processes.argv(live.id.pid)) ?? []).interactive) {
    return undefined;
  }
  return {
    id: entry.sessionId,
    process: live.id,
    dir: entry.cwd,
    name: text(entry.name),
    title: entry.nameSource === "derived" ? undefined : text(entry.name),
    autoTitled: entry.nameSource === "auto",
    status: STATUSES[String(entry.status)],
    waitingFor: text(entry.waitingFor),
    inbox: text(entry.messagingSocketPath),
    activeAt: Number(entry.statusUpdatedAt ?? entry.updatedAt) || undefined,
    background,
    bridged: !!entry.bridgeSessionId,
    jobId: text(entry.jobId),
    parkedJobId: text(entry.parkedJobId),
  };
}

/** Writes one message to an inbox. False means that nothing listens there, and nothing was sent. */
export function writeToInbox(inbox: string, content: string, timeoutMs: number): Promise<boolean> {
  const line = `${JSON.stringify({ type: "user", message: { role: "user", content } })}\n`;
  if (line.length > MOST_INBOX_CHARACTERS) {
    throw new Error("with its line breaks and quotes escaped, the message is over the limit of 1 MB");
  }
  return new Promise((resolve, reject) => {
    const socket = process.getBuiltinModule("node:net").connect(inbox);
    socket.setTimeout(timeoutMs, () => socket.destroy(new Error("its inbox is not reading")));
    socket.on("error", (error) => hasCode(error, "ENOENT", "ECONNREFUSED") ? resolve(false) : reject(error));
    socket.on("connect", () =>
      socket.end(line, () => {
        // Claude asks the system who is at the other end, so the socket stays open, without keeping us alive.
        socket.setTimeout(0).unref();
        resolve(true);
      }));
  });
}

/** What a hook is told, on stdin and in its environment. */
export interface HookEvent {
  name: string;
  id: string;
  /** SessionStart's source, or SessionEnd's reason. */
  cause?: string;
  dir: string;
  transcript?: string;
  permissionMode?: string;
  effort?: string;
  model?: string;
  /** Absent before Claude Code set `CLAUDE_PID`. */
  pid?: number;
  /** What Claude said last, at Stop. */
  reply?: string;
  /** The transcript's lines for this turn carry it too. */
  promptId?: string;
  /** The kind of a Notification, and its text. */
  notice?: { kind?: string; text?: string };
  /** The tool that a PermissionRequest is for. */
  tool?: { name: string; input: unknown };
  /** False for `claude -p` and SDK programs. */
  interactive: boolean;
  /** False for `claude -p`, SDK programs, background jobs and subagents. */
  attended: boolean;
}

/** Reads a hook's input. */
export function parseHookEvent(input: string, env: Environment): HookEvent {
  const payload = tryJson<Record<string, unknown>>(input);
  const dir = env.CLAUDE_PROJECT_DIR || text(payload?.cwd);
  if (!payload || !isConversationId(payload.session_id) || !dir) {
    throw new Error("The input is not a hook event with a session_id and a cwd");
  }
  const interactive = (env.CLAUDE_CODE_ENTRYPOINT || "cli") === "cli";
  return {
    name: String(payload.hook_event_name),
    id: payload.session_id,
    cause: text(payload.source ?? payload.reason),
    dir,
    transcript: text(payload.transcript_path),
    permissionMode: text(payload.permission_mode),
    effort: text((payload.effort as { level?: unknown } | undefined)?.level),
    model: text(payload.model),
    pid: Number(env.CLAUDE_PID) || undefined,
    reply: text(payload.last_assistant_message),
    promptId: text(payload.prompt_id),
    notice: { kind: text(payload.notification_type), text: text(payload.message) },
    tool: text(payload.tool_name) ? { name: String(payload.tool_name), input: payload.tool_input } : undefined,
    interactive,
    attended: interactive && env.CLAUDE_CODE_SESSION_ATTENDED !== "0" &&
      !payload.agent_id,
  };
}
