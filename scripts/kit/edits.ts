/** The kinds of edit that we make to other people's files. One table has each kind's shape, `apply` and `undo`. */
import { existsSync, lstatSync, renameSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { accountDir, accountOf } from "../../lib/adapters/claude/claude.ts";
import { hasExpiredTranscripts } from "../../lib/adapters/claude/retention.ts";
import { hookGroup, hookListPath } from "../../lib/adapters/claude/settings-entries.ts";
import { type HookEntry, hooksIn } from "../../lib/adapters/claude/settings.ts";
import { knownAccounts } from "../../lib/adapters/store/accounts.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import { ifPresent, readText, realPath, removeFile, resolveExistingPart, writeAtomic } from "../../lib/basics/files.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { childProcess, findProgram, searchPath } from "../../lib/basics/programs.ts";
import { MINUTE_MS } from "../../lib/rules/duration.ts";
import { type JsonPath, valueAt } from "../../lib/rules/json-path.ts";
import {
  arrayOf,
  either,
  isBoolean,
  isNumber,
  isObject,
  isText,
  objectWith,
  optional,
} from "../../lib/rules/shapes.ts";
import { addProxy, removeProxy } from "./sqz-proxy.ts";
import {
  appendValue,
  isSameJson,
  readUserJson,
  removeHooks,
  removeValue,
  rewriteUserFile,
  setValue,
} from "./user-files.ts";

/** The fields of each kind of edit. The ledger stores them, so a released kind must keep its name and fields. */
interface EditFields {
  /** Sets a value in a JSON file. `before` is the value that it replaced, if there was one. */
  value: { file: string; path: JsonPath; value: unknown; before?: unknown };
  /** Sets `cleanupPeriodDays` where there was none. It is not undone if Claude Code would then delete a transcript. */
  retention: { file: string; path: JsonPath; value: number };
  /** Appends a value to a list in a JSON file. */
  item: { file: string; path: JsonPath; value: unknown };
  /** Takes a hook out of Claude Code's settings. */
  unhook: { file: string; event: string; matcher?: unknown; hook: object };
  /**
   * Replaces `from` with `to`, or appends `to` if `from` is empty. With `whole`, undo needs a file with no other text.
   * A file that the edit creates gets `mode`.
   */
  text: { file: string; from: string; to: string; whole?: boolean; mode?: number };
  /** Runs an MCP server through sqz. */
  proxy: { file: string; path: JsonPath };
  /** Renames a file to `<file>.replaced`. */
  aside: { file: string };
  /** Runs another program. `undo` is the command line that reverses it. */
  run: { argv: string[]; undo: string[] };
}

type Kind = keyof EditFields;

/** One change to something that is not ours. */
export type Edit<K extends Kind = Kind> = { [Each in K]: { kind: Each } & EditFields[Each] }[K];

/** "changed since" means that the user has changed what the edit made, and so it stays. */
export type UndoResult = "undone" | "changed since" | "still needed";

interface Handler<K extends Kind> {
  hasFields(stored: unknown): boolean;
  /** Adds to the edit what `undo` will need to know about the present state. */
  prepare?(edit: Edit<K>): Promise<Edit<K>>;
  apply(edit: Edit<K>): void | Promise<void>;
  undo(edit: Edit<K>): UndoResult | Promise<UndoResult>;
}

const isPath = arrayOf(either(isText, isNumber));
const hasFileAndPath = objectWith({ file: isText, path: isPath });

const HANDLERS: { [K in Kind]: Handler<K> } = {
  value: {
    hasFields: hasFileAndPath,
    prepare: async (edit) => ({ ...edit, before: valueAt(await readUserJson(edit.file), edit.path) }),
    apply: ({ file, path, value }) => setValue(file, path, value),
    undo: undoValue,
  },
  retention: {
    hasFields: hasFileAndPath,
    apply: ({ file, path, value }) => setValue(file, path, value),
    undo: undoRetention,
  },
  item: {
    hasFields: hasFileAndPath,
    apply: ({ file, path, value }) => appendValue(file, path, value),
    undo: undoItem,
  },
  unhook: {
    hasFields: objectWith({ file: isText, event: isText, hook: isObject }),
    apply: (edit) => removeHooks(edit.file, (entry) => isHookOf(edit, entry)),
    undo: undoUnhook,
  },
  text: {
    hasFields: objectWith({ file: isText, from: isText, to: isText, whole: optional(isBoolean) }),
    apply: applyText,
    undo: undoText,
  },
  proxy: {
    hasFields: hasFileAndPath,
    apply: ({ file, path }) => addProxy(file, path),
    undo: undoProxy,
  },
  aside: {
    hasFields: objectWith({ file: isText }),
    apply: ({ file }) => renameSync(file, `${file}.replaced`),
    undo: undoAside,
  },
  run: {
    hasFields: objectWith({ argv: arrayOf(isText), undo: arrayOf(isText) }),
    apply: ({ argv }) => runVisibly(argv),
    undo: undoRun,
  },
};

/** Whether stored JSON is an edit that this release can undo. */
export function isEdit(stored: unknown): stored is Edit {
  const kind = valueAt(stored, ["kind"]);
  return Object.entries(HANDLERS).some(([name, { hasFields }]) => name === kind && hasFields(stored));
}

/** The edit as the ledger must store it, which includes any value that it is about to replace. */
export async function prepareEdit<K extends Kind>(edit: Edit<K>): Promise<Edit<K>> {
  return await HANDLERS[edit.kind].prepare?.(edit) ?? edit;
}

/** Makes an edit. Only the ledger calls this, so that every edit is recorded. */
export async function applyEdit<K extends Kind>(edit: Edit<K>): Promise<void> {
  await HANDLERS[edit.kind].apply(edit);
}

/** Takes back an edit. It is safe for an edit that was recorded and then never made. */
export async function undoEdit<K extends Kind>(edit: Edit<K>): Promise<UndoResult> {
  return await HANDLERS[edit.kind].undo(edit);
}

async function undoValue({ file, path, value, before }: Edit<"value">): Promise<UndoResult> {
  const current = valueAt(await readUserJson(file), path);
  if (!isSameJson(current, value)) return isSameJson(current, before) ? "undone" : "changed since";
  if (before === undefined) await removeValue(file, path);
  else await setValue(file, path, before);
  return "undone";
}

async function undoRetention(edit: Edit<"retention">): Promise<UndoResult> {
  const { file, path, value } = edit;
  const isInForce = valueAt(await readUserJson(file), path) === value;
  if (!isInForce || !accountsUsing(file).some(hasExpiredTranscripts)) {
    return await undoValue({ ...edit, kind: "value" });
  }
  warn(`cleanupPeriodDays stays at ${value} in ${tilde(file)}: without it, Claude Code would delete old transcripts`);
  return "still needed";
}

/** Accounts can share one `settings.json` through links. */
function accountsUsing(settings: string): (string | undefined)[] {
  return [accountOf(), undefined, ...knownAccounts()]
    .filter((account) => resolveExistingPart(join(accountDir(account), "settings.json")) === realPath(settings));
}

async function undoItem({ file, path, value }: Edit<"item">): Promise<UndoResult> {
  const list = valueAt(await readUserJson(file), path);
  if (list === undefined) return "undone";
  const index = Array.isArray(list) ? list.findIndex((item) => isSameJson(item, value)) : -1;
  if (index < 0) return "changed since";
  await removeValue(file, [...path, index]);
  return "undone";
}

function isHookOf(edit: Edit<"unhook">, entry: HookEntry): boolean {
  return entry.event === edit.event && isSameJson(entry.hook, edit.hook);
}

async function undoUnhook(edit: Edit<"unhook">): Promise<UndoResult> {
  const isBack = hooksIn(await readUserJson(edit.file)).some((entry) => isHookOf(edit, entry));
  if (!isBack) await appendValue(edit.file, hookListPath(edit.event), hookGroup(edit.hook, edit.matcher));
  return "undone";
}

function applyText({ file, from, to, mode }: Edit<"text">): void {
  const text = readText(file) ?? "";
  if (mode !== undefined && !existsSync(file)) return writeAtomic(file, to, mode);
  rewriteUserFile(file, from ? text.replace(from, () => to) : text + to);
}

function undoText({ file, from, to, whole }: Edit<"text">): UndoResult {
  const text = readText(file);
  if (!text) return "undone";
  // An editor may have changed the line ends.
  const spellings = [to, to.replace(/\r?\n/g, "\r\n"), to.replaceAll("\r\n", "\n")];
  const ours = spellings.find((spelling) => text.includes(spelling));
  if (!ours || (whole && text !== ours)) return "changed since";
  const isOurFile = text === ours && !from && realPath(file) === file;
  if (isOurFile) removeFile(file);
  else rewriteUserFile(file, text.replace(ours, () => from));
  return "undone";
}

async function undoProxy({ file, path }: Edit<"proxy">): Promise<UndoResult> {
  await removeProxy(file, path);
  return "undone";
}

function undoAside({ file }: Edit<"aside">): UndoResult {
  // The original may be a link to a file that has been set aside too, and is not back yet.
  const isKept = ifPresent(() => lstatSync(`${file}.replaced`));
  if (existsSync(file) || !isKept) return "changed since";
  renameSync(`${file}.replaced`, file);
  return "undone";
}

function undoRun({ undo }: Edit<"run">): UndoResult {
  try {
    runVisibly(undo);
  } catch (error) {
    // The user may have removed the program already, and that must not block the rest of an uninstall.
    warn(messageOf(error));
  }
  return "undone";
}

/** Runs a program with all its output on our stderr. It throws unless the program succeeds. */
function runVisibly([name, ...args]: string[]): void {
  const env = { ...process.env, PATH: searchPath() };
  const { status, error } = childProcess()
    .spawnSync(findProgram(name) ?? name, args, { env, stdio: ["inherit", 2, 2], timeout: 10 * MINUTE_MS });
  if (status !== 0) throw new Error(`"${[name, ...args].join(" ")}" failed${error ? `: ${error.message}` : ""}`);
}
