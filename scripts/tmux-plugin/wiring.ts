/** Sets the plugin's keys, and its part of tmux-resurrect's options. Doing so again changes nothing. */
import { join } from "node:path";
import { readOptions, tmux } from "../../lib/adapters/tmux/tmux.ts";
import { quoteShell } from "../../lib/rules/quote.ts";
import { withClaude } from "../resurrect/lines.ts";

const SAVE_HOOK = "@resurrect-hook-post-save-layout";
const RESTORE_HOOK = "@resurrect-hook-pre-restore-pane-processes";
const PROCESSES = "@resurrect-processes";
/** tmux-resurrect sets the path of its script as it loads. */
const WATCHED = [
  SAVE_HOOK,
  RESTORE_HOOK,
  PROCESSES,
  "@claude-save-key",
  "@claude-restore-key",
  "@claude-resurrect-picker-key",
  "@claude-switch-key",
  "@claude-waiting-key",
  "@resurrect-save-script-path",
  "@claude-install",
];
/**
 * A hook that is set by index leaves the user's own in place. No option's hook fires until there is a session,
 * and unlike `session-created`, `after-new-session` ends before the command that made the first one returns.
 */
const TMUX_HOOKS = ["after-set-option[2587]", "after-new-session[2587]"];
/** It stands for the user's hook where there is none, and takes the arguments that tmux-resurrect appends. */
const NO_HOOK = ": no other hook ";
const MARK = "claude_tmux_kit";

/** One of tmux-resurrect's hooks, with ours before the user's: only the last command gets the appended arguments. */
export function withOurHook(hook: string, ours: string): string {
  const theirs = hook.replace(new RegExp(`${MARK}=1; .*?; unset ${MARK}; (${NO_HOOK}\\s*(;|&&)?)?`, "gs"), "").trim();
  return `${MARK}=1; ${ours}; unset ${MARK}; ${theirs.replace(/;$/, "; :") || NO_HOOK}`;
}

/** Wires the plugin whose checkout is `root`, and has tmux do so again whenever an option that it rests on changes. */
export function wirePlugin(root: string): void {
  const [save, restore, processes, saveKeys, restoreKeys, pickerKeys, switchKeys, waitingKeys, resurrect] = readOptions(
    ...WATCHED,
  );
  const plugin = `/bin/sh ${quoteShell(join(root, "claude.tmux"))}`;
  const state = WATCHED.map((name) => `#{${name}}`).join("|");
  const rewire = `if-shell -F "#{!=:${state},#{@claude-wired}}" { run-shell "#{@claude-plugin} load" }`;
  const bind = (keys: string, action: string): string[][] =>
    keys.trim().split(/\s+/).map((
      key,
    ) => ["bind-key", key, "run-shell", "-b", `#{@claude-plugin} ${action} #{q:client_name}`]);
  const keys = [
    ["pick", pickerKeys, "R"],
    ["switch", switchKeys, "C"],
    ["goto-waiting", waitingKeys, "W"],
    ...resurrect ? [] : [["save", saveKeys, "C-s"], ["restore", restoreKeys, "C-r"]],
  ];
  tmux(undefined, [
    ...TMUX_HOOKS.map((hook) => ["set-hook", "-gu", hook]),
    ["set-option", "-g", "@claude-plugin", plugin],
    ["set-option", "-g", "@claude-tmux", `/bin/sh ${quoteShell(join(root, "scripts/claude-tmux.ts"))}`],
    ["set-option", "-g", "@claude-status", "#(#{@claude-tmux} count)"],
    ["set-option", "-g", SAVE_HOOK, withOurHook(save, `${plugin} resurrect-saved "$1"`)],
    ["set-option", "-g", RESTORE_HOOK, withOurHook(restore, `eval "$(${plugin} resurrect-restoring $$)"`)],
    ["set-option", "-g", PROCESSES, withClaude(processes)],
    ["set-option", "-gF", "@claude-wired", state],
    ...TMUX_HOOKS.map((hook) => ["set-hook", "-g", hook, rewire]),
    ...ownKeys().map((key) => ["unbind-key", key]),
    // The default keys go first, so that a user's choice of one of them for another job wins.
    ...keys.flatMap(([action, given, usual]) => given ? [] : bind(usual, action)),
    ...keys.flatMap(([action, given]) => given && !/^(off|none)$/i.test(given) ? bind(given, action) : []),
  ]);
}

function ownKeys(): string[] {
  const bindings = tmux(undefined, [["list-keys", "-T", "prefix"]]);
  return [...bindings.matchAll(/-T prefix +\\?(\S+) +run-shell -b "#\{@claude-plugin\}/g)].map((match) => match[1]);
}
