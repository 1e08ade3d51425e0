/** Which keys submit a prompt, given the user's `keybindings.json`. Claude Code applies a change to that file at once. */
import { join } from "node:path";
import { readText } from "../../basics/files.ts";
import { arrayOf, isObject, isText, objectWith, parseJsonAs } from "../../rules/shapes.ts";
import { accountDir } from "./claude.ts";

/** A key, or a chord of keys. `bytes` is what a terminal sends for it. */
export interface SubmitKey {
  name: string;
  bytes: string;
}

interface Block {
  context: string;
  bindings: Record<string, unknown>;
}

/** Claude Code ignores the whole file if any block has another shape. */
const isBindingsFile = objectWith<{ bindings: Block[] }>({
  bindings: arrayOf(objectWith<Block>({ context: isText, bindings: isObject })),
});

/** The contexts whose bindings apply in the input box. Among them, the last binding in the file wins. */
const CONTEXTS = ["Chat", "Global", "Scroll", "Task"];
/** "chat:sendNow" submits too, but it would cut a running turn short. */
const SUBMIT_ACTIONS: unknown[] = ["chat:submit", "chat:queueSubmit"];
const DEFAULT_BINDINGS = { "enter": "chat:submit", "ctrl+x enter": "chat:queueSubmit" };
/** Claude Code keeps these keys for itself, whatever the file says. */
const RESERVED = /^ctrl\+[cdmz]\b/;
const ALIASES: Record<string, string> = {
  control: "ctrl",
  meta: "alt",
  opt: "alt",
  option: "alt",
  command: "cmd",
  super: "cmd",
  win: "cmd",
  return: "enter",
};
const MODIFIER_BITS: Record<string, number> = { shift: 1, alt: 2, ctrl: 4, cmd: 8 };
const NAMED_KEYS: Record<string, string> = { enter: "\r", tab: "\t", space: " " };

/** An account's key bindings. */
export function keyBindingsFile(account: string | undefined): string {
  return join(accountDir(account), "keybindings.json");
}

/** The keys that submit a prompt in that account, best first. */
export function readSubmitKeys(account: string | undefined): SubmitKey[] {
  return submitKeysIn(readText(keyBindingsFile(account)));
}

/** The keys that submit a prompt under that file. Default keys come first, since they work if the file is not loaded. */
export function submitKeysIn(fileText: string | undefined): SubmitKey[] {
  const blocks = parseJsonAs(isBindingsFile, fileText)?.bindings ?? [];
  const usersOwn = blocks.filter(({ context }) => CONTEXTS.includes(context)).map(({ bindings }) => bindings);
  const pairs = [DEFAULT_BINDINGS, ...usersOwn].flatMap((bindings) => Object.entries(bindings));
  const actions = new Map(pairs.map(([name, action]) => [plainName(name), action]));
  const beginsChord = (name: string): boolean =>
    [...actions].some(([other, action]) => action !== null && other.startsWith(`${name} `));
  const names = [...actions.keys()].filter((name) => SUBMIT_ACTIONS.includes(actions.get(name)) && !beginsChord(name));
  const usable = names.includes("enter") ? ["enter"] : names.filter(isSafeToPress);
  return usable.flatMap((name) => {
    const strokes = name.split(" ").map(bytesOf);
    return strokes.includes(undefined) ? [] : [{ name, bytes: strokes.join("") }];
  });
}

/** One spelling for each key, such as "alt+enter" for "Meta+Return". */
function plainName(name: string): string {
  const plainStroke = (stroke: string): string => {
    const words = stroke.split("+").map((word) => ALIASES[word] ?? word);
    return [...words.slice(0, -1).sort(), words.at(-1)].join("+");
  };
  return name.trim().toLowerCase().split(/\s+/).map(plainStroke).join(" ");
}

/** A plain key could answer a dialog that opens at that moment. */
function isSafeToPress(name: string): boolean {
  return name.split(" ")[0].includes("+") && !RESERVED.test(name);
}

/** Claude Code reads the "CSI u" form of a key in any terminal. The older form cannot tell Ctrl-J from a new line. */
function bytesOf(stroke: string): string | undefined {
  const modifiers = stroke.split("+");
  const key = modifiers.pop() ?? "";
  const character = key.length === 1 ? key : NAMED_KEYS[key];
  if (!character || !modifiers.every((modifier) => modifier in MODIFIER_BITS)) return undefined;
  if (!modifiers.length) return character;
  const bits = modifiers.reduce((sum, modifier) => sum | MODIFIER_BITS[modifier], 0);
  return `\x1b[${character.charCodeAt(0)};${bits + 1}u`;
}
