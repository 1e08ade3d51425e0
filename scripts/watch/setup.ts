/** What `setup-hooks` and `install` print. */
import { settingsFile } from "../../lib/adapters/claude/settings.ts";
import { WIRINGS } from "../../lib/basics/manifest.ts";
import { tilde } from "../../lib/basics/paths.ts";

/** Prints the hooks as JSON, and on stderr what to do with them. */
export function printSetup(): void {
  const hooks = WIRINGS.filter(({ hook }) => hook === "claude-tmux").map(({ event, args }) => {
    // Without session-track these keep the record, and then a start and an end must not overtake each other.
    const async = !event.startsWith("Session") || undefined;
    return [event, [{ hooks: [{ type: "command", command: `claude-tmux ${args}`, async }] }]];
  });
  console.error(
    "%s",
    `"claude-kit install" adds the hooks for you. By hand, merge this into ${tilde(settingsFile())}:\n`,
  );
  console.log("%s", JSON.stringify({ hooks: Object.fromEntries(hooks) }, null, 2));
  console.error(`
For keys, load the claude.tmux plugin, or add to ~/.tmux.conf:

bind C display-popup -E -w 90% -h 80% "claude-tmux switch"
bind W run-shell "claude-tmux goto-waiting"`);
}
