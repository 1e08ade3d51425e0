/**
 * Reads Claude's arguments from `ps`, which has joined them with spaces. Options are taken from the left for as long as
 * their bounds are certain. Any word after that may belong to a prompt, so none of those is taken.
 */
import {
  type Flag,
  isFlag,
  isSubcommand,
  isUuid,
  parseCommandLine,
  readFlag,
  setOf,
  wordsByOption,
} from "./claude-args.ts";
import { parseJson } from "./shapes.ts";

/** A valid value of these has no space. */
const TAKES_WORD = setOf(`
  --agent --agent-id --autocompact --effort --fallback-model --input-format --model --output-format --parent-session-id
  --permission-mode --plugin-url --session-id --setting-sources --system-prompt-snapshot --teammate-mode`);
const TAKES_PATH_OR_JSON = setOf(`
  --add-dir --agents --append-system-prompt-file --debug-file --mcp-config --plugin-dir --settings --system-prompt-file`);
const TAKES_PROSE = setOf("--append-system-prompt --system-prompt --prefill");
/** A resumed Claude, its hooks or its transcript give these again. */
const KNOWN_OTHERWISE = setOf("--model --name --effort --dangerously-skip-permissions");
/** Without these Claude can do no more than with them. Any other option may be a restriction. */
const NO_RESTRICTION = setOf(`
  --add-dir --allow-dangerously-skip-permissions --allowedTools --allowed-tools --autocompact --ax-screen-reader --betas
  --brief --channels --chrome --dangerously-load-development-channels --debug --debug-file --fallback-model --ide
  --exclude-dynamic-system-prompt-sections --mcp-config --mcp-debug --prompt-suggestions --rc --remote-control
  --remote-control-session-name-prefix --teammate-mode --verbose`);
const MAX_WORDS_IN_PATH = 12;

/** What a process shows of its arguments. */
export interface SeenArguments {
  /** The arguments that are certain. */
  args: string[];
  /** The names of the options that it may have too, and that a later start would need. */
  unread: string[];
  /** The uncertain words may make it `claude -p` or a subcommand. Its registry entry, or a hook, knows. */
  mayBeBatch: boolean;
}

/** What settles the bounds that the words alone leave open. */
export interface Clues {
  /** Options that the conversation has had, with their true bounds. */
  known: string[];
  exists(path: string): boolean;
}

/** An option's arguments, or its values, and the number of words that they were split into. */
interface Reading {
  args: string[];
  wordCount: number;
}

/** Reads the words that follow `claude`. */
export function readJoinedArguments(words: string[], clues: Clues): SeenArguments {
  if (isCertainSubcommand(words)) return { args: [words[0]], unread: [], mayBeBatch: true };
  const args: string[] = [];
  const rest = [...words];
  for (let option = readOption(rest, clues); option; option = readOption(rest, clues)) {
    args.push(...option.args);
    rest.splice(0, option.wordCount);
  }
  const doubtful = doubtfulFlags(rest);
  // Such an option is certain, and only its value is not.
  if (isFlag(rest[0] ?? "") && readFlag(rest[0]).takes === "one or none") args.push(readFlag(rest[0]).name);
  return {
    args,
    unread: doubtful.filter(isWorthReplaying),
    mayBeBatch: isSubcommand(words[0] ?? "") || !parseCommandLine(doubtful.map((name) => `${name}=`)).interactive,
  };
}

/** "update" is a subcommand, and so is "agents --json". "update the readme" is more likely a prompt. */
function isCertainSubcommand([first = "", second, third]: string[]): boolean {
  if (!isSubcommand(first)) return false;
  const isAttachingJob = first === "attach" && /^[0-9a-f-]{6,}$/.test(second) && third === undefined;
  return second === undefined || isFlag(second) || first.startsWith("bg-") || isAttachingJob;
}

/** The options that the uncertain words may hold. An unknown one counts only in first place, where no prompt has begun. */
function doubtfulFlags(words: string[]): string[] {
  if (words[0] === "--") return [];
  const flags = words.flatMap((word, index) => {
    const flag = isFlag(word) ? readFlag(word) : undefined;
    return flag && (flag.takes || index === 0) ? [flag.name] : [];
  });
  return [...new Set(flags)];
}

function isWorthReplaying(name: string): boolean {
  const { once, interactive } = parseCommandLine([name]);
  return interactive && !once.length && !KNOWN_OTHERWISE.has(name);
}

/** Whether Claude might do more without this option than it could with it. */
export function mayRestrict(name: string): boolean {
  return !NO_RESTRICTION.has(name);
}

/** The option at the start of the words, if its bounds are certain. */
function readOption(words: string[], clues: Clues): Reading | undefined {
  const [word = "", ...following] = words;
  if (!isFlag(word) || word === "--") return undefined;
  const known = readKnownOption(words, clues.known);
  if (known) return known;
  const flag = readFlag(word);
  const mayBeBare = flag.attached === undefined && (!flag.takes || flag.takes === "one or none");
  if (flag.takes === "none" || (mayBeBare && isBoundary(following))) return { args: [word], wordCount: 1 };
  if (flag.attached === undefined) {
    const values = readValues(flag, following, clues);
    return values && { args: [word, ...values.args], wordCount: 1 + values.wordCount };
  }
  // An attached value is the only value, even of an option that takes many.
  const value = readValues({ ...flag, takes: "one" }, [flag.attached, ...following], clues);
  return value && { args: [words.slice(0, value.wordCount).join(" ")], wordCount: value.wordCount };
}

function readKnownOption(words: string[], known: string[]): Reading | undefined {
  for (const args of wordsByOption(known)) {
    const wanted = args.join(" ").split(" ");
    const isSame = wanted.every((word, index) => word === words[index]);
    if (isSame && isKnownBoundary(words.slice(wanted.length))) return { args, wordCount: wanted.length };
  }
}

function readValues({ name, takes }: Flag, words: string[], clues: Clues): Reading | undefined {
  // "ps" may drop the space before a last argument that is empty, as in --tools "".
  if (!words.length) return { args: [""], wordCount: 0 };
  const oneWord = { args: [words[0]], wordCount: 1 };
  if (TAKES_WORD.has(name) || isUuid(words[0])) return oneWord;
  if (TAKES_PROSE.has(name)) return words.length === 1 ? oneWord : undefined;
  if (TAKES_PATH_OR_JSON.has(name)) {
    const readings = takes === "many" ? readPathLists(words, clues) : readPaths(words, clues);
    if (readings.length) return readings.length === 1 ? readings[0] : undefined;
  } else if (takes === "many") {
    return readList(words);
  }
  const rest = words.slice(1);
  const hasEnded = takes ? isKnownBoundary(rest) : isBoundary(rest);
  return hasEnded ? oneWord : undefined;
}

/** Each way in which the first words make one value: JSON, or the path of something that exists. */
function readPaths(words: string[], { exists }: Clues): Reading[] {
  const isJson = words[0].startsWith("{");
  const candidates = isJson ? words : words.slice(0, MAX_WORDS_IN_PATH);
  return candidates.flatMap((last, index) => {
    if (!last || (isJson && !last.trimEnd().endsWith("}"))) return [];
    const value = words.slice(0, index + 1).join(" ");
    const isWhole = isJson ? parseJson(value) !== undefined : exists(value);
    return isWhole ? [{ args: [value], wordCount: index + 1 }] : [];
  });
}

/** Each way in which all the words before the next option make such values. No prompt can follow a list. */
function readPathLists(words: string[], clues: Clues): Reading[] {
  return readPaths(words, clues).flatMap((first) => {
    const rest = words.slice(first.wordCount);
    if (isBoundary(rest)) return [first];
    return readPathLists(rest, clues)
      .map(({ args, wordCount }) => ({ args: [...first.args, ...args], wordCount: first.wordCount + wordCount }));
  });
}

/** A list of names, or of permission rules. Claude splits those at each space outside brackets, as this does. */
function readList(words: string[]): Reading | undefined {
  const args: string[] = [];
  let wordCount = 0;
  let depth = 0;
  for (const word of words) {
    if (wordCount > 0 && depth <= 0 && isFlag(word)) break;
    args.push(depth > 0 ? `${args.pop()} ${word}` : word);
    depth += word.split("(").length - word.split(")").length;
    wordCount++;
  }
  return depth === 0 ? { args, wordCount } : undefined;
}

function isBoundary(rest: string[]): boolean {
  return !rest.length || isFlag(rest[0]);
}

/** After free text, such as a name, only an option that we know shows that the text has ended. */
function isKnownBoundary(rest: string[]): boolean {
  return !rest.length || rest[0] === "--" || (isFlag(rest[0]) && !!readFlag(rest[0]).takes);
}
