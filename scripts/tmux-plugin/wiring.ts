/** Sets the plugin's keys, and its part of tmux-resurrect's options. Wiring a second time changes nothing. */
import { join } from "node:path";
import { readOptionValues } from "../../lib/adapters/tmux/keys.ts";
import { tmux } from "../../lib/adapters/tmux/tmux.ts";
import { visitHookCommands } from "../../lib/adapters/tmux/unseen-marks.ts";
import { KEY_OPTIONS, type OptionValues } from "../../lib/rules/plugin-keys.ts";
import { quoteShell } from "../../lib/rules/quote.ts";
import { withClaudeListed } from "../resurrect/processes-option.ts";
import { countCommands } from "./count.ts";
import { bindKeys } from "./keys.ts";
import { windowListCommands } from "./window-list.ts";

const SAVE_HOOK = "@resurrect-hook-post-save-layout";
const RESTORE_HOOK = "@resurrect-hook-pre-restore-pane-processes";
const PROCESSES = "@resurrect-processes";

/** The plugin loads again whenever one of these options changes. */
const WATCHED = [
  SAVE_HOOK,
  RESTORE_HOOK,
  PROCESSES,
  ...KEY_OPTIONS,
  "@claude-install",
  "@claude-count",
  "@claude-window-mark",
];

/** Setting a hook by index leaves the user's own hooks in place. */
const HOOK_INDEX = 2587;

/**
 * `after-set-option` does not fire until there is a session. Unlike `session-created`, `after-new-session` ends before
 * the command that made the first session returns.
 */
const TMUX_HOOKS = [`after-set-option[${HOOK_INDEX}]`, `after-new-session[${HOOK_INDEX}]`];

/** This command stands in for a missing hook of the user's, and takes the arguments that tmux-resurrect appends. */
const NO_HOOK = ": no other hook ";
/** A shell variable that is set before our part of a hook and unset after it, so that our part can be found again. */
const MARK = "claude_tmux_kit";
const OUR_PART = new RegExp(`${MARK}=1; .*?; unset ${MARK}; (${NO_HOOK}\\s*(;|&&)?)?`, "gs");

/** Wires the plugin whose checkout is `root`, and makes tmux wire it again whenever a watched option changes. */
export function wirePlugin(root: string): void {
  const options = readOptionValues(WATCHED);
  tmux(undefined, [
    // The tmux hooks are off while the options are set, or each change would load the plugin again.
    ...TMUX_HOOKS.map((hook) => ["set-hook", "-gu", hook]),
    ...optionCommands(root, options),
    ...countCommands(options["@claude-count"]),
    ...windowListCommands(options["@claude-window-mark"]),
    ...visitHookCommands(HOOK_INDEX),
    ...watchCommands(),
  ]);
  bindKeys(options);
}

function optionCommands(root: string, options: OptionValues): string[][] {
  const plugin = `/bin/sh ${quoteShell(join(root, "claude.tmux"))}`;
  const wanted = {
    "@claude-plugin": plugin,
    "@claude-tmux": `/bin/sh ${quoteShell(join(root, "scripts/claude-tmux.ts"))}`,
    "@claude-status": "#(#{@claude-tmux} count)",
    [SAVE_HOOK]: withOurHook(options[SAVE_HOOK], `${plugin} resurrect-saved "$1"`),
    [RESTORE_HOOK]: withOurHook(options[RESTORE_HOOK], `eval "$(${plugin} resurrect-restoring $$)"`),
    [PROCESSES]: withClaudeListed(options[PROCESSES]),
  };
  return Object.entries(wanted).map(([name, value]) => ["set-option", "-g", name, value]);
}

/** A tmux-resurrect hook with our command before the user's, because only the last command gets the arguments. */
export function withOurHook(hook: string, ours: string): string {
  const theirs = hook.replace(OUR_PART, "").trim();
  // After a final ";", the appended arguments would run as a command.
  const last = theirs.replace(/;$/, "; :") || NO_HOOK;
  return `${MARK}=1; ${ours}; unset ${MARK}; ${last}`;
}

/** `@claude-wired` holds the watched options' values, and the hooks load the plugin when those values differ. */
function watchCommands(): string[][] {
  const values = WATCHED.map((name) => `#{${name}}`).join("|");
  const loadIfChanged = `if-shell -F "#{!=:${values},#{@claude-wired}}" { run-shell "#{@claude-plugin} load" }`;
  return [
    ["set-option", "-gF", "@claude-wired", values],
    ...TMUX_HOOKS.map((hook) => ["set-hook", "-g", hook, loadIfChanged]),
  ];
}
