/** What each of Claude Code's hook events says about the turn. */
import type { Environment } from "../../basics/programs.ts";
import type { ClaudeStatus } from "../../rules/model.ts";
import { type HookEvent, parseHookEvent } from "./hook-event.ts";

const EVENT_NAMES = {
  start: "SessionStart",
  prompt: "UserPromptSubmit",
  dialog: "PermissionRequest",
  notice: "Notification",
  stop: "Stop",
  failure: "StopFailure",
  end: "SessionEnd",
};

/** Our word for each event that we watch. */
export type TurnEventKind = keyof typeof EVENT_NAMES;

const KINDS = Object.keys(EVENT_NAMES) as TurnEventKind[];

/** The notifications that announce a dialog. An old Claude Code gives its notifications no type. */
const DIALOG_NOTICE = /permission|elicitation_(url_)?dialog|^$/;

/** A hook's event, and what it means. */
export interface TurnEvent extends HookEvent {
  /** Absent for any other event, such as a tool call. */
  kind?: TurnEventKind;
  /** Claude's status after the event. Absent if the event says nothing of it. */
  status?: ClaudeStatus;
}

/** Reads a hook's input. `defaultKind` is for an input that does not name its event. */
export function parseTurnEvent(input: string, env: Environment, defaultKind: TurnEventKind): TurnEvent {
  const event = parseHookEvent(input, env);
  const name = event.name === "undefined" ? EVENT_NAMES[defaultKind] : event.name;
  const kind = KINDS.find((known) => EVENT_NAMES[known] === name);
  return { ...event, name, kind, status: statusAfter(kind, event) };
}

function statusAfter(kind: TurnEventKind | undefined, { cause, notice }: HookEvent): ClaudeStatus | undefined {
  switch (kind) {
    case "start":
      // Compaction fires this event too, and can happen in the middle of a turn.
      return cause === "compact" ? undefined : "idle";
    case "notice":
      return DIALOG_NOTICE.test(notice?.kind ?? "") ? "waiting" : undefined;
    case "dialog":
      return "waiting";
    case "stop":
    case "failure":
      return "idle";
    case "end":
      return undefined;
    default:
      return "busy";
  }
}
