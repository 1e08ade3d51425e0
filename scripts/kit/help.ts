/** `claude-kit help`: the commands by task, on one screen of 80 by 24. */

/** Each task, with its commands and what they do. */
export const TASKS: Record<string, [command: string, effect: string][]> = {
  Start: [
    ["claude-launch api", "open a project, and resume it"],
    ['claude-launch api --prompt "text"', "the same, and give it a task"],
    ["claude-launch api --worktree fix", "open a worktree, named api@fix"],
  ],
  Watch: [
    ["claude-tmux switch | list", "who runs, waits or has finished"],
    ["claude-tmux goto-waiting", "go to the one that needs you"],
    ["claude-tmux digest", "what happened while you were away"],
  ],
  Talk: [
    ['notify-session api "text"', "send a message; --wait for a reply"],
    ["claude-tmux wait api", "return when its turn is over"],
  ],
  Rest: [
    ["claude-tmux sleep --idle 2h", "free memory; Enter in a pane wakes"],
    ["claude-tmux restart --outdated", "move to a new Claude Code"],
  ],
  Finish: [
    ["worktree-merge api@fix", "rebase, test, land and clean up"],
    ["worktree-remove api@fix", "drop a worktree, keeping its work"],
  ],
  Recover: [
    ["claude-restore", "bring back what a crash took"],
    ["claude-tmux continue --all", "take up the turns that stopped"],
    ["claude-snapshot save | restore", "keep a moment, with its panes"],
  ],
  Recall: [["claude-recall words", "search past conversations"]],
  Automate: [
    ["claude-keep add api", "keep it up through crashes"],
    ["claude-backlog start todo.md", "work through a checklist"],
    ["claude-kit schedule add api …", "send a prompt on a timetable"],
  ],
  "Set up": [
    ["claude-kit setup | config", "keys, status line, login; settings"],
    ["claude-kit doctor | uninstall", "find and cure faults; take it out"],
  ],
};

/** The screen. */
export function helpByTask(): string {
  const taskColumns = Math.max(...Object.keys(TASKS).map((task) => task.length));
  const commandColumns = Math.max(...Object.values(TASKS).flat().map(([command]) => command.length));
  const lines = Object.entries(TASKS).flatMap(([task, rows]) =>
    rows.map(([command, effect], index) =>
      [(index ? "" : task).padEnd(taskColumns), command.padEnd(commandColumns), effect].join("  ")
    )
  );
  return [...lines, "", 'Each command has --help. The Claude in "main" can run them for you.'].join("\n");
}
