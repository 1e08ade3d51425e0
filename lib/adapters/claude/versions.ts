/** What differs between versions of Claude Code. */
import { isOlder } from "../../basics/versions.ts";

/** The newest version that the kit has been tested with. */
export const NEWEST_CLAUDE = "2.1.358";

/** The events of that version. A later one may have more. */
const EVENTS =
  `PreToolUse PostToolUse PostToolUseFailure PostToolBatch Notification UserPromptSubmit UserPromptExpansion
  SessionStart SessionEnd Stop StopFailure Interrupt SubagentStart SubagentStop PreCompact PostCompact PreModelSwitch
  PostModelSwitch PermissionRequest PermissionDenied Setup TeammateIdle TaskCreated TaskCompleted Elicitation
  ElicitationResult ConfigChange WorktreeCreate WorktreeRemove InstructionsLoaded CwdChanged FileChanged DirectoryAdded
  MessageDisplay PreSkillShellCommand`.split(/\s+/);

/** The first Claude Code that knows each of our later events. An unknown event stops its start-up. */
const EVENTS_SINCE: Record<string, string> = {
  SessionEnd: "1.0.85",
  PermissionRequest: "2.0.45",
  WorktreeCreate: "2.1.50",
  WorktreeRemove: "2.1.50",
  StopFailure: "2.1.78",
};

export function knowsEvent(claudeVersion: string | undefined, event: string): boolean {
  if (!EVENTS.includes(event)) return !claudeVersion || isOlder(NEWEST_CLAUDE, claudeVersion);
  return !isOlder(claudeVersion, EVENTS_SINCE[event] ?? "0");
}
