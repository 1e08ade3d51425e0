/** What the kit consists of. A new script or hook is added here, and the build and the installer follow. */
import { join } from "node:path";
import { home } from "./paths.ts";

/** The commands. Their sources are in `scripts/`, and they are installed in `~/.local/bin`. */
export const COMMANDS = [
  "claude-launch",
  "ensure-session",
  "notify-session",
  "claude-restore",
  "claude-snapshot",
  "resurrect-patch",
  "claude-keep",
  "claude-tmux",
  "worktree-create",
  "worktree-remove",
  "worktree-merge",
  "specstory-sync",
  "claude-recall",
  "claude-backlog",
  "claude-kit",
];

/** Where the commands are installed. */
export function binDir(): string {
  return join(home(), ".local/bin");
}

/** The programs that only Claude Code calls. Their sources are in `hooks/`, and they are installed in `~/.claude/hooks`. */
export const HOOKS = ["session-track", "session-events", "status-line"];

/** A program's source file, from the top of the checkout. */
export function sourceOf(name: string): string {
  return `${HOOKS.includes(name) ? "hooks" : "scripts"}/${name}.ts`;
}

/** One of our entries in `settings.json`. */
export interface Wiring {
  /** The program to run: a name from `HOOKS` or `COMMANDS`. */
  hook: string;
  args?: string;
  /** An event that Claude Code 1.0.85 did not have must also be listed in `versions.ts`. */
  event: string;
  matcher?: string;
  /** The turn does not wait for the hook. */
  async?: boolean;
  /** The hook must be the only one for its event, since another would work against it. */
  alone?: boolean;
}

/** The entries of the programs that follow a conversation, each installed by itself. */
export const WIRINGS: Wiring[] = [
  // These two are not async: they must keep their order at /clear, and SessionEnd must see the pane before Claude exits.
  { hook: "session-track", event: "SessionStart" },
  { hook: "session-track", event: "SessionEnd" },
  { hook: "session-track", event: "UserPromptSubmit", async: true },
  { hook: "session-track", event: "Stop", async: true },
  { hook: "session-track", event: "PostToolUse", matcher: "EnterPlanMode|ExitPlanMode", async: true },
  { hook: "claude-tmux", args: "hook on-start", event: "SessionStart", async: true },
  { hook: "claude-tmux", args: "hook on-prompt", event: "UserPromptSubmit", async: true },
  { hook: "claude-tmux", args: "hook on-stop", event: "Stop", async: true },
  { hook: "claude-tmux", args: "hook on-stop", event: "StopFailure", async: true },
  { hook: "claude-tmux", args: "hook on-notification", event: "PermissionRequest", async: true },
  { hook: "claude-tmux", args: "hook on-notification", event: "Notification", async: true },
  { hook: "claude-tmux", args: "hook on-session-end", event: "SessionEnd", async: true },
  { hook: "specstory-sync", event: "SessionStart", async: true },
  { hook: "specstory-sync", event: "PreCompact", async: true },
  { hook: "specstory-sync", event: "Stop", async: true },
];

/** The hook that does the work of all `WIRINGS` for an event in one process. */
export const JOINT_HOOK = "session-events";

/** The programs whose work the joint hook does. */
export const JOINED_PROGRAMS: string[] = [...new Set(WIRINGS.map(({ hook }) => hook))];

/** The entries that stand for `WIRINGS` when the kit is installed whole: one for each event. */
export const JOINT_WIRINGS: Wiring[] = [...Map.groupBy(WIRINGS, ({ event }) => event)].map(([event, parts]) => ({
  hook: JOINT_HOOK,
  event,
  matcher: parts[0].matcher,
  async: parts.every(({ async }) => async) || undefined,
}));

/** The entries that `--worktrees` adds. */
export const WORKTREE_WIRINGS: Wiring[] = [
  { hook: "worktree-create", event: "WorktreeCreate", alone: true },
  { hook: "worktree-remove", event: "WorktreeRemove", alone: true },
];

/** The line that marks a built file as ours. */
export function signature(name: string): string {
  return `// claude-tmux-kit: ${name}`;
}
