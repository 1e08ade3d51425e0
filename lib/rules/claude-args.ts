/** Claude Code's command line: which words are options worth replaying, and which would repeat a one-off act. */

/** The words of a text, as a set. */
export const setOf = (text: string): Set<string> => new Set(text.trim().split(/\s+/));

const TAKES_NONE = setOf(`
  --allow-dangerously-skip-permissions --dangerously-skip-permissions --ax-screen-reader --bare --brief --chrome
  --no-chrome --continue --desktop --disable-slash-commands --exclude-dynamic-system-prompt-sections --fork-session
  --ide --print --restricted --safe-mode --strict-mcp-config --tmux --verbose --bg --background --help --version
  --mcp-debug --init`);
const TAKES_ONE = setOf(`
  --agent --agents --append-system-prompt --append-system-prompt-file --autocompact --debug-file --effort
  --fallback-model --model --name --permission-mode --plugin-dir --plugin-url --remote-control-session-name-prefix
  --session-id --setting-sources --settings --system-prompt --system-prompt-file --system-prompt-snapshot
  --teammate-mode --output-format --input-format --agent-id --parent-session-id --prefill`);
const TAKES_ONE_OR_NONE = setOf(`
  --cloud --debug --from-pr --prompt-suggestions --remote-control --rc --resume --teleport --worktree`);
const TAKES_MANY = setOf(`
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
const CHOOSES_CONVERSATION = setOf("--resume --continue --session-id --from-pr --teleport --cloud");
const FORBIDS = setOf("--disallowedTools --disallowed-tools");
const NEEDS_FILE = setOf("--settings --mcp-config --system-prompt-file --append-system-prompt-file");
const ONE_OFF = setOf("--fork-session --worktree --tmux --file --init --prefill");
const NOT_A_CONVERSATION = setOf("--print --help --version --bg --background --desktop --agent-id");
const SUBCOMMANDS = setOf(`
  accept-program agents attach auth auto-mode bg-pty-host bg-spare config daemon doctor gateway import install kill
  logs mcp plugin plugins purge remote-control respawn rm setup-token stop ultrareview update upgrade`);
const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

interface Option {
  name: string;
  values: string[];
  /** The words that give this option again. */
  words: string[];
}

/** What a Claude command line says. */
export interface CommandLine {
  /** The options that are safe to pass at every later start. */
  options: string[];
  /** The words for this start only: a choice of conversation, `--worktree`, a prompt. */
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
  if (lastOption(options, "--dangerously-skip-permissions")) line.permissionMode = "bypassPermissions";
  const id = idIn(options);
  if (id) line.id = id;
  if (positionals.length) line.once.push("--", ...positionals);
  return line;
}

function lastOption(options: Option[], name: string): Option | undefined {
  return options.findLast((option) => option.name === name);
}

/** The id of the conversation that will run. A fork gets a new id, and --resume also takes a name. */
function idIn(options: Option[]): string | undefined {
  const resumed = lastOption(options, "--fork-session") ? undefined : lastOption(options, "--resume");
  const value = (lastOption(options, "--session-id") ?? resumed)?.values[0];
  return value && UUID.test(value) ? value : undefined;
}

/** Whether Claude takes this first argument for a subcommand. */
export function isSubcommand(word: string): boolean {
  return SUBCOMMANDS.has(word);
}

/** Whether the word has the form of the ids that Claude gives to conversations. */
export function isUuid(word: string): boolean {
  return UUID.test(word);
}

/** The option that a word begins. `takes` is absent for an option that we do not know. */
export interface Flag {
  name: string;
  /** A value within the word: "--model=opus", or "-nmyname". */
  attached?: string;
  takes?: "none" | "one" | "one or none" | "many";
}

/** Reads a word that begins with "-". */
export function readFlag(word: string): Flag {
  const [, flag = word, attached] = word.match(/^(--[^=]+)(?:=(.*))?$/s) ?? word.match(/^(-.)(.+)?$/s) ?? [];
  const name = LONG_NAMES[flag] ?? flag;
  if (TAKES_NONE.has(name)) return { name, attached, takes: "none" };
  if (TAKES_ONE.has(name)) return { name, attached, takes: "one" };
  if (TAKES_ONE_OR_NONE.has(name)) return { name, attached, takes: "one or none" };
  return { name, attached, takes: TAKES_MANY.has(name) ? "many" : undefined };
}

/** The words of each option. */
export function wordsByOption(args: string[]): string[][] {
  return split(args).options.map(({ words }) => words);
}

/** Whether these are the words of a teammate in an agent team, which its lead starts and ends. */
export function isTeammate(args: string[]): boolean {
  return args.some((word) => word.startsWith("--agent-id")) && hasOption(args, "--agent-id");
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
  return lastOption(split(args).options, name)?.values[0];
}

/** The options, less those with these long names. */
export function withoutOptions(args: string[], ...names: string[]): string[] {
  return split(args).options.filter((option) => !names.includes(option.name)).flatMap((option) => option.words);
}

/** Joins two lists of options. An option in both comes from `later` alone, but what either forbids stays forbidden. */
export function mergeOptions(earlier: string[], later: string[]): string[] {
  const newer = split(later).options;
  const isReplaced = ({ name, values }: Option): boolean =>
    newer.some((other) => other.name === name && (!FORBIDS.has(name) || values.every((v) => other.values.includes(v))));
  return [...split(earlier).options.filter((option) => !isReplaced(option)).flatMap(({ words }) => words), ...later];
}

/** The words, less each option that `added` also gives. A wrapper that adds those then leaves Claude with one of each. */
export function withoutAdded(args: string[], added: string[]): string[] {
  const { options, positionals } = split(args);
  const keyOf = ({ name, values }: Option): string => JSON.stringify([name, values]);
  const addedKeys = split(added).options.map(keyOf);
  if (!options.some((option) => addedKeys.includes(keyOf(option)))) return args;
  const kept = options.filter((option) => !addedKeys.includes(keyOf(option))).flatMap(({ words }) => words);
  return [...kept, ...positionals.length ? ["--", ...positionals] : []];
}

/** The options, after those that name a conversation and turn Remote Control on under that name. The user's own win. */
export function withRemoteControlFor(name: string, options: string[]): string[] {
  // A value that begins with "-" would be read as an option.
  const option = (flag: string): string[] => isFlag(name) ? [`${flag}=${name}`] : [flag, name];
  const naming = isFlag(name) ? option("--name") : option("-n");
  const hasOwn = hasOption(options, "--remote-control") || hasOption(options, "--rc");
  return [...hasOption(options, "--name") ? [] : naming, ...hasOwn ? [] : option("--remote-control"), ...options];
}

/** An option, and a file without which Claude does not start. */
export interface NeededFile {
  option: string;
  path: string;
}

/** The files that the options name. Some of these options also take JSON. */
export function neededFiles(args: string[]): NeededFile[] {
  return split(args).options.filter(({ name }) => NEEDS_FILE.has(name)).flatMap(({ name, values }) =>
    values.filter((value) => !value.trim().startsWith("{")).map((path) => ({ option: name, path }))
  );
}

/** The options, less those files. An option that is left with no value goes too. */
export function withoutFiles(args: string[], files: NeededFile[]): string[] {
  return split(args).options.flatMap(({ name, values, words }) => {
    const kept = values.filter((value) => !files.some(({ option, path }) => option === name && path === value));
    if (kept.length === values.length) return words;
    return kept.length ? [name, ...kept] : [];
  });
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
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === "--") {
      positionals.push(...rest.splice(0));
    } else if (isFlag(word)) {
      const { option, valueCount } = readOption(word, rest);
      options.push(option);
      rest.splice(0, valueCount);
    } else {
      positionals.push(word);
    }
  }
  return { options, positionals };
}

/** Whether Claude takes the word for an option. */
export function isFlag(word: string): boolean {
  return /^-./.test(word);
}

/** The option that a word begins, and how many of the following words are its values. */
function readOption(word: string, following: string[]): { option: Option; valueCount: number } {
  const { name, attached, takes } = readFlag(word);
  if (attached !== undefined) return { option: { name, values: [attached], words: [word] }, valueCount: 0 };

  const knownCount = knownValueCount(takes, following);
  const values = following.slice(0, knownCount ?? guessedValueCount(following));
  // A guessed value is joined on with "=", so that it can never reach the model as a prompt.
  const words = knownCount === undefined ? [[word, ...values].join("=")] : [word, ...values];
  return { option: { name, values, words }, valueCount: values.length };
}

/** The result is `undefined` for an option that we do not know. */
function knownValueCount(takes: Flag["takes"], following: string[]): number | undefined {
  if (takes === "none") return 0;
  if (takes === "one") return 1;
  if (takes === "one or none") return following.length && !isFlag(following[0]) ? 1 : 0;
  if (takes !== "many") return undefined;
  const nextFlag = following.findIndex((word, index) => index > 0 && isFlag(word));
  return nextFlag < 0 ? following.length : nextFlag;
}

/** After an unknown option, a word may be its value or the prompt. A last word with spaces is taken for the prompt. */
function guessedValueCount(following: string[]): number {
  if (!following.length || isFlag(following[0])) return 0;
  const isPrompt = following.length === 1 && /\s/.test(following[0]);
  return isPrompt ? 0 : 1;
}

/** The words after `claude` if this argv is Claude Code, whether native, named by its version, or a script. */
export function claudeArguments(argv: string[]): string[] | undefined {
  const isClaude = (path = ""): boolean =>
    /(^|\/)(claude(\.exe)?|claude\/versions\/[^/]+|claude-code\/cli\.m?js)$|^\d+\.\d+\.\d+$/.test(path);
  if (isClaude(argv[0])) return argv.slice(1);
  if (/(^|\/)(node|bun|(ba|da|z)?sh)$/.test(argv[0] ?? "") && isClaude(argv[1])) return argv.slice(2);
}
