/** The tmux plugin's keys: which the options ask for, and which of those a server has really bound. */

/** One of the plugin's commands that has a key. */
export interface PluginKey {
  command: string;
  /** What the user calls it. */
  label: string;
  option: string;
  defaultKey: string;
  /** tmux-resurrect's own keys save and restore whenever it is loaded. */
  yieldsToResurrect?: boolean;
}

/** A line of `list-keys -T prefix`. */
export interface Binding {
  key: string;
  /** The tmux command that the key runs. */
  action: string;
  /** The plugin's command, if the binding is ours. */
  ours?: string;
  line: string;
}

/** A command that the user cannot reach by the key that they expect. */
export interface KeyProblem {
  message: string;
  cure: string;
}

/** The values of tmux's options, by name. An unset option is empty. */
export type OptionValues = Record<string, string>;

/** The plugin's commands that have a key. */
export const PLUGIN_KEYS: PluginKey[] = [
  { command: "pick", label: "the snapshot picker", option: "@claude-resurrect-picker-key", defaultKey: "R" },
  { command: "switch", label: "the switcher", option: "@claude-switch-key", defaultKey: "C" },
  { command: "goto-waiting", label: "go-to-waiting", option: "@claude-waiting-key", defaultKey: "W" },
  { command: "save", label: "save", option: "@claude-save-key", defaultKey: "C-s", yieldsToResurrect: true },
  { command: "restore", label: "restore", option: "@claude-restore-key", defaultKey: "C-r", yieldsToResurrect: true },
];

/** tmux-resurrect sets this option as it loads. */
export const RESURRECT_SCRIPT = "@resurrect-save-script-path";

/** The options that decide the keys. */
export const KEY_OPTIONS = [...PLUGIN_KEYS.map(({ option }) => option), RESURRECT_SCRIPT];

/** Reads the output of `list-keys -T prefix`. */
export function parseBindings(listed: string): Binding[] {
  return [...listed.matchAll(/^bind-key .*?-T prefix +(\S+) +(.*)/gm)].map(([line, written, action]) => ({
    key: written.replace(/^\\(?=.)|^"(.+)"$|^'(.+)'$/, "$1$2"),
    action,
    ours: action.match(/^run-shell -b "#\{@claude-plugin\} (\S+)/)?.[1],
    line,
  }));
}

/** The keys that the options give a command. */
export function wantedKeys({ option, defaultKey, yieldsToResurrect }: PluginKey, options: OptionValues): string[] {
  const chosen = options[option].trim();
  if (yieldsToResurrect && options[RESURRECT_SCRIPT]) return [];
  if (/^(off|none)$/i.test(chosen)) return [];
  return chosen ? chosen.split(/\s+/) : [defaultKey];
}

/** Whether tmux takes two spellings for one key, as with `^R` and `C-r`. */
export function isSameKey(first: string, second: string): boolean {
  const usual = (key: string): string => {
    const spelt = key.replace(/^\^(?=.)/, "C-");
    const isOneCharacter = /^(M-)?.$/iu.test(spelt);
    return isOneCharacter ? spelt.replace(/^m-/, "M-") : spelt.toLowerCase();
  };
  return usual(first) === usual(second);
}

/** The commands that have lost a key to another binding, and the options for keys that have no effect. */
export function findKeyProblems(options: OptionValues, bindings: Binding[]): KeyProblem[] {
  return PLUGIN_KEYS.flatMap((pluginKey) => {
    const { command, label, option, yieldsToResurrect } = pluginKey;
    const isOverruled = yieldsToResurrect && options[RESURRECT_SCRIPT] &&
      !/^(off|none|)$/i.test(options[option].trim());
    if (isOverruled) {
      const cure = `set @resurrect-${command} in its place`;
      return [{ message: `${option} does nothing while tmux-resurrect is loaded`, cure }];
    }
    return wantedKeys(pluginKey, options).flatMap((key) => {
      const holder = bindings.find((binding) => isSameKey(binding.key, key));
      if (!holder || holder.ours === command) return [];
      const taker = PLUGIN_KEYS.find((other) => other.command === holder.ours)?.option ?? "another binding";
      return [{ message: `${label} loses ${key} to ${taker}`, cure: `set ${option} to a free key, or to off` }];
    });
  });
}

/** Whether a binding is neither ours nor the one that tmux itself gives a default key of ours. */
export function isUsersBinding({ key, action, ours }: Binding): boolean {
  return !ours && !(key === "C" && action.startsWith("customize-mode"));
}

/** The keys that the lines of a tmux.conf bind after the prefix. */
export function keysBoundIn(tmuxConfig: string): string[] {
  const binding =
    /^[ \t]*bind(?:-key)?(?:[ \t]+(?:-r|-T[ \t]*prefix|-N[ \t]*(?:"[^"]*"|'[^']*'|\S+)))*[ \t]+([^-\s]\S*)/gm;
  return [...tmuxConfig.matchAll(binding)].map(([, key]) => key.replace(/^(["'])(.+)\1$/, "$2"));
}
