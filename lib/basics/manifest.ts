/** What the kit consists of. A new script or hook is added here, and the build and the installer follow. */
import { join } from "node:path";
import { home } from "./paths.ts";

/** In `scripts/`; installed in `~/.local/bin`. */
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
  "specstory-sync",
  "claude-recall",
  "claude-backlog",
  "claude-kit",
];

/** Where the commands are installed. */
export function binDir(): string {
  return join(home(), ".local/bin");
}

/** In `hooks/`; installed in `~/.claude/hooks`. */
export const HOOKS = ["session-track", "status-line"];

/** A program's source file, from the top of the checkout. */
export function sourceOf(name: string): string {
  return `${HOOKS.includes(name) ? "hooks" : "scripts"}/${name}.ts`;
}

/** One step of an installation. */
export interface Change {
  /** For the user to read. */
  what: string;
  make(): void | Promise<void>;
}

/** One of our entries in `settings.json`. */
export interface Wiring {
  /** A hook or a command. */
  hook: string;
  args?: string;
  /** One that is younger than Claude Code 1.0.85 also goes in `versions.ts`. */
  event: string;
  matcher?: string;
  /** The turn does not wait for it. */
  async?: boolean;
  /** Another hook for the same event would work against it. */
  alone?: boolean;
}

export const WIRINGS: Wiring[] = [
  // These two must not overtake each other at /clear, and the second must see the pane before Claude has gone.
  { hook: "session-track", event: "SessionStart" },
  { hook: "session-track", event: "SessionEnd" },
  { hook: "session-track", event: "UserPromptSubmit", async: true },
  { hook: "session-track", event: "Stop", async: true },
  { hook: "session-track", event: "PostToolUse", matcher: "EnterPlanMode|ExitPlanMode", async: true },
  ...Object.entries({
    SessionStart: "on-start",
    UserPromptSubmit: "on-prompt",
    Stop: "on-stop",
    StopFailure: "on-stop",
    PermissionRequest: "on-notification",
    Notification: "on-notification",
    SessionEnd: "on-session-end",
  }).map(([event, name]) => ({ hook: "claude-tmux", args: `hook ${name}`, event, async: true })),
  ...["SessionStart", "PreCompact", "Stop"].map((event) => ({ hook: "specstory-sync", event, async: true })),
];

/** Added by `--worktrees`. */
export const WORKTREE_WIRINGS: Wiring[] = [
  { hook: "worktree-create", event: "WorktreeCreate", alone: true },
  { hook: "worktree-remove", event: "WorktreeRemove", alone: true },
];

/** The line by which a built file is known as ours. */
export function signature(name: string): string {
  return `// claude-tmux-kit: ${name}`;
}
