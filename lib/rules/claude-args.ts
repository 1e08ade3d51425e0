/** Claude Code's command line: which words are options worth replaying, and which would repeat a one-off act. */

const words = (text: string): Set<string> => new Set(text.trim().split(/\s+/));

const TAKES_NONE = words(`
  --allow-dangerously-skip-permissions --dangerously-skip-permissions --ax-screen-reader --bare --brief --chrome
  --no-chrome --continue --desktop --disable-slash-commands --exclude-dynamic-system-prompt-sections --fork-session
  --ide --print --restricted --safe-mode --strict-mcp-config --tmux --verbose --bg --background --help --version
  --mcp-debug --init`);
const TAKES_ONE = words(`
  --agent --agents --append-system-prompt --append-system-prompt-file --autocompact --debug-file --effort
  --fallback-model --model --name --permission-mode --plugin-dir --plugin-url --remote-control-session-name-prefix
  --session-id --setting-sources --settings --system-prompt --system-prompt-file --system-prompt-snapshot
  --teammate-mode --output-format --input-format`);
const TAKES_ONE_OR_NONE = words(`
  --cloud --debug --from-pr --prompt-suggestions --remote-control --rc --resume --teleport --worktree`);
const TAKES_MANY = words(`
  --add-dir --allowedTools --allowed-tools --betas --disallowedTools --disallowed-tools --file --mcp-config --tools
  --channels --dangerously-load-development-channels`);
const LONG_NAMES: Record<string, string> = {
  "-c": "--continue",
  "-d": "--debug",
  "-h": "--help",
  "-n": "--name",
  "-p": "--print",
  "-r": "--resume",
  "-v": "--version",
  "-w": "--worktree",
};
const CHOOSES_CONVERSATION = words("--resume --continue --session-id --from-pr --teleport --cloud");
const FORBIDS = words("--disallowedTools --disallowed-tools");
const ONE_OFF = words("--fork-session --worktree --tmux --file --init");
const NOT_A_CONVERSATION = words("--print --help --version --bg --background --desktop");
const SUBCOMMANDS = words(`
  accept-program agents attach auth auto-mode bg-pty-host bg-spare config daemon doctor gateway import install kill
  logs mcp plugin plugins purge remote-control respawn rm setup-token stop ultrareview update upgrade`);

interface Option {
  name: string;
  values: string[];
  /** How to write it again. */
  words: string[];
}

/** What a Claude command line says. */
export interface CommandLine {
  /** Safe to pass at every later start. */
  options: string[];
  /** For this start only: a choice of conversation, `--worktree`, a prompt. */
  once: string[];
  permissionMode?: string;
  effort?: string;
  /** The conversation that it names by id. */
  id?: string;
  choosesConversation: boolean;
  /** False for `claude -p`, `claude mcp serve` and the like. */
  interactive: boolean;
}

/** Sorts the words that follow `claude`. */
export function parseCommandLine(args: string[]): CommandLine {
  const { options, positionals } = split(args);
  const line: CommandLine = {
    options: [],
    once: [],
    choosesConversation: options.some((option) => CHOOSES_CONVERSATION.has(option.name)),
    interactive: !SUBCOMMANDS.has(args[0]) && !options.some((option) => NOT_A_CONVERSATION.has(option.name)),
  };
  for (const { name, values, words } of options) {
    if (name === "--permission-mode") line.permissionMode = values[0] === "manual" ? "default" : values[0];
    else if (name === "--effort") line.effort = values[0];
    else if (CHOOSES_CONVERSATION.has(name) || ONE_OFF.has(name)) line.once.push(...words);
    else if (name !== "--dangerously-skip-permissions") line.options.push(...words);
  }
  const find = (name: string): Option | undefined => options.findLast((option) => option.name === name);
  if (find("--dangerously-skip-permissions")) line.permissionMode = "bypassPermissions";
  const id = (find("--session-id") ?? (find("--fork-session") ? undefined : find("--resume")))?.values[0];
  if (id && /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/.test(id)) line.id = id;
  if (positionals.length) line.once.push("--", ...positionals);
  return line;
}

/** The efforts that Claude takes. */
export const EFFORTS = ["low", "medium", "high", "xhigh", "max"];

/** Whether a word from an outside file is an effort. */
export function isEffort(word: string | undefined): boolean {
  return EFFORTS.includes(word ?? "");
}

/** Whether a word from an outside file is a permission mode. */
export function isPermissionMode(word: string | undefined): boolean {
  return ["default", "manual", "auto", "plan", "acceptEdits", "dontAsk", "bypassPermissions"].includes(word ?? "");
}

/** The flags that set a permission mode and an effort. */
export function settingFlags(permissionMode?: string, effort?: string): string[] {
  const flags = effort ? ["--effort", effort] : [];
  if (permissionMode === "bypassPermissions") return ["--dangerously-skip-permissions", ...flags];
  return permissionMode ? ["--permission-mode", permissionMode, ...flags] : flags;
}

/** Whether an option is given, with or without a value. */
export function hasOption(args: string[], name: string): boolean {
  return split(args).options.some((option) => option.name === name);
}

/** The last value given for an option. */
export function optionValue(args: string[], name: string): string | undefined {
  return split(args).options.findLast((option) => option.name === name)?.values[0];
}

/** The options, less those with these long names. */
export function withoutOptions(args: string[], ...names: string[]): string[] {
  return split(args).options.filter((option) => !names.includes(option.name)).flatMap((option) => option.words);
}

/** Both lists of options. One that is in both comes from `later` alone, but what either forbids stays forbidden. */
export function mergeOptions(earlier: string[], later: string[]): string[] {
  const newer = split(later).options;
  const isReplaced = ({ name, values }: Option): boolean =>
    newer.some((other) => other.name === name && (!FORBIDS.has(name) || values.every((v) => other.values.includes(v))));
  return [...split(earlier).options.filter((option) => !isReplaced(option)).flatMap(({ words }) => words), ...later];
}

/** The words without those that ask for a worktree. */
export function withoutWorktree(args: string[]): string[] {
  const { positionals } = split(args);
  return [...withoutOptions(args, "--worktree", "--tmux"), ...positionals.length ? ["--", ...positionals] : []];
}

function split(args: string[]): { options: Option[]; positionals: string[] } {
  const options: Option[] = [];
  const positionals: string[] = [];
  const rest = [...args];
  const valueFollows = (): boolean => rest.length > 0 && !/^-./.test(rest[0]);
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === "--") positionals.push(...rest.splice(0));
    else if (!/^-./.test(word)) positionals.push(word);
    else {
      const [, flag, attached] = word.match(/^(--[^=]+)(?:=(.*))?$/s) ?? word.match(/^(-.)(.+)?$/s)!;
      const name = LONG_NAMES[flag] ?? flag;
      const values: string[] = [];
      if (attached !== undefined) options.push({ name, values: [attached], words: [word] });
      else if (TAKES_NONE.has(name)) options.push({ name, values, words: [word] });
      else if (TAKES_ONE.has(name) || TAKES_ONE_OR_NONE.has(name) || TAKES_MANY.has(name)) {
        if (TAKES_ONE_OR_NONE.has(name) ? valueFollows() : rest.length) values.push(rest.shift()!);
        while (TAKES_MANY.has(name) && valueFollows()) values.push(rest.shift()!);
        options.push({ name, values, words: [word, ...values] });
      } else {
        // After an option that we do not know, a word may be its value or the prompt. A last word with spaces is
        // taken for the prompt. Any other is joined on with "=", so that it can never reach the model.
        if (valueFollows() && !(rest.length === 1 && /\s/.test(rest[0]))) values.push(rest.shift()!);
        options.push({ name, values, words: [[word, ...values].join("=")] });
      }
    }
  }
  return { options, positionals };
}

/** The words after `claude` if this argv is Claude Code, whether native, named by its version, or a script. */
export function claudeArguments(argv: string[]): string[] | undefined {
  const isClaude = (path = ""): boolean =>
    /(^|\/)(claude(\.exe)?|claude\/versions\/[^/]+|claude-code\/cli\.m?js)$|^\d+\.\d+\.\d+$/.test(path);
  if (isClaude(argv[0])) return argv.slice(1);
  if (/(^|\/)(node|bun|(ba|da|z)?sh)$/.test(argv[0] ?? "") && isClaude(argv[1])) return argv.slice(2);
}
