/** The events that Claude Code hands to a hook. */
import type { Environment } from "../../basics/programs.ts";
import { isConversationId, type Schedule } from "../../rules/model.ts";
import { isObject, parseJsonAs, textOrNone } from "../../rules/shapes.ts";
import { callingClaude } from "./caller.ts";
import { scheduledInEvent } from "./schedule.ts";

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
  /** Claude's process. Older versions do not say. */
  pid?: number;
  /** What Claude said last, at Stop. */
  reply?: string;
  /** The transcript's lines for this turn carry it too. */
  promptId?: string;
  /** The kind of a Notification, and its text. */
  notice?: { kind?: string; text?: string };
  /** The tool that a PermissionRequest is for. */
  tool?: { name: string; input: unknown };
  /** When each of Claude's loops and wake-ups ends, at Stop. */
  scheduled?: Schedule["endsAt"];
  /** False for `claude -p` and SDK programs. */
  interactive: boolean;
  /** False for `claude -p`, SDK programs, background jobs and subagents. */
  attended: boolean;
}

/** Reads a hook's input. */
export function parseHookEvent(input: string, env: Environment): HookEvent {
  const payload = parseJsonAs(isObject, input);
  const caller = callingClaude(env);
  const dir = caller.projectDir ?? textOrNone(payload?.cwd);
  if (!payload || !isConversationId(payload.session_id) || !dir) {
    throw new Error("The input is not a hook event with a session_id and a cwd");
  }
  const interactive = (env.CLAUDE_CODE_ENTRYPOINT || "cli") === "cli";
  const toolName = textOrNone(payload.tool_name);
  return {
    name: String(payload.hook_event_name),
    id: payload.session_id,
    cause: textOrNone(payload.source ?? payload.reason),
    dir,
    transcript: textOrNone(payload.transcript_path),
    permissionMode: textOrNone(payload.permission_mode),
    effort: isObject(payload.effort) ? textOrNone(payload.effort.level) : undefined,
    model: textOrNone(payload.model),
    pid: caller.pid,
    reply: textOrNone(payload.last_assistant_message),
    promptId: textOrNone(payload.prompt_id),
    notice: { kind: textOrNone(payload.notification_type), text: textOrNone(payload.message) },
    tool: toolName ? { name: toolName, input: payload.tool_input } : undefined,
    scheduled: scheduledInEvent(payload.session_crons),
    interactive,
    attended: interactive && env.CLAUDE_CODE_SESSION_ATTENDED !== "0" && !payload.agent_id,
  };
}
