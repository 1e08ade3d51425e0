/** What `setup-hooks` and `install` do for a user who does not run `claude-kit install`. */
import { settingsFile } from "../../lib/adapters/claude/settings.ts";
import { printJson } from "../../lib/basics/cli/output.ts";
import { makeDir } from "../../lib/basics/files.ts";
import { WIRINGS } from "../../lib/basics/manifest.ts";
import { tilde, untrustedStatusPath } from "../../lib/basics/paths.ts";

const KEYS_ADVICE = `
For keys, load the claude.tmux plugin, or add to ~/.tmux.conf:

bind C display-popup -E -w 90% -h 80% "claude-tmux switch"
bind W run-shell "claude-tmux goto-waiting"`;

/** Prints the hooks as JSON on stdout, and what to do with them on stderr. */
export function printSetup(): void {
  const file = tilde(settingsFile());
  console.error("%s", `"claude-kit install" adds the hooks for you. By hand, merge this into ${file}:\n`);
  printJson({ hooks: hooksByEvent() });
  console.error("%s", KEYS_ADVICE);
}

/** Creates the folders of `~/.claude-tmux`, and prints the hooks. */
export function setUpByHand(): void {
  makeDir(untrustedStatusPath("sessions"));
  makeDir(untrustedStatusPath("notifications"));
  printSetup();
}

function hooksByEvent(): object {
  const entries = WIRINGS.filter(({ hook }) => hook === "claude-tmux").map(({ event, args }) => {
    // Without session-track these hooks keep the record, and then a start and an end must not overtake each other.
    const async = event.startsWith("Session") ? undefined : true;
    return [event, [{ hooks: [{ type: "command", command: `claude-tmux ${args}`, async }] }]];
  });
  return Object.fromEntries(entries);
}
