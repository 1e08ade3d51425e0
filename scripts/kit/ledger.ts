/** Changes to files that are not ours. Each is written down before it is made, so that it can be taken back exactly. */
import { existsSync, renameSync } from "node:fs";
import process from "node:process";
import { accountDir, accountOf } from "../../lib/adapters/claude/claude.ts";
import { hooksIn } from "../../lib/adapters/claude/settings.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import { readText, realPath, removeFile, tryJson, writeAtomic } from "../../lib/basics/files.ts";
import type { Change } from "../../lib/basics/manifest.ts";
import { statePath, tilde } from "../../lib/basics/paths.ts";
import { childProcess, findProgram, searchPath } from "../../lib/basics/programs.ts";
import { shortHash } from "../../lib/rules/text.ts";
import { setProxy } from "./mcp.ts";
import {
  isSame,
  type Path,
  readJson,
  removeHooks,
  removeValue,
  rewrite,
  setValue,
  tidy,
  valueAt,
} from "./user-files.ts";

export type Edit =
  /** Sets a value in a JSON file. `before` is absent if there was none. */
  | { kind: "value"; file: string; path: Path; value: unknown; before?: unknown }
  /** Appends to a list in one. */
  | { kind: "item"; file: string; path: Path; value: unknown }
  /** Takes a hook out of Claude Code's settings. */
  | { kind: "unhook"; file: string; event: string; matcher?: string; hook: object }
  /** Replaces some text; with no `from`, appends it. With `whole`, it is taken back only if the file has nothing else. */
  | { kind: "text"; file: string; from: string; to: string; whole?: boolean }
  /** Runs an MCP server through sqz. */
  | { kind: "proxy"; file: string; path: Path }
  /** Renames a file to `file`.replaced. */
  | { kind: "aside"; file: string }
  | { kind: "run"; argv: string[]; undo: string[] };

/** The edits that were made for each purpose, such as "rtk". */
export type Ledger = Record<string, Edit[]>;

const ledgerFile = (): string => statePath("edits", `${shortHash(accountDir(accountOf()))}.json`);

export function readLedger(): Ledger {
  return tryJson<{ edits: Ledger }>(readText(ledgerFile()))?.edits ?? {};
}

function writeLedger(purpose: string, edits: Edit[] | undefined): void {
  const all = { ...readLedger(), [purpose]: edits };
  if (Object.values(all).some(Boolean)) writeAtomic(ledgerFile(), `${JSON.stringify({ version: 1, edits: all })}\n`);
  else removeFile(ledgerFile());
}

function runShown([name, ...args]: string[]): void {
  const env = { ...process.env, PATH: searchPath() };
  const { status } = childProcess().spawnSync(findProgram(name) ?? name, args, { env, stdio: ["inherit", 2, 2] });
  if (status !== 0) throw new Error(`"${[name, ...args].join(" ")}" failed`);
}

export async function applyEdits(purpose: string, edits: Edit[]): Promise<void> {
  for (const edit of edits) {
    if (edit.kind === "run") runShown(edit.argv);
    if (edit.kind === "value") edit.before = valueAt(await readJson(edit.file), edit.path);
    writeLedger(purpose, [...readLedger()[purpose] ?? [], edit]);
    if (edit.kind === "value") await setValue(edit.file, edit.path, edit.value);
    if (edit.kind === "item") await setValue(edit.file, [...edit.path, -1], edit.value);
    if (edit.kind === "unhook") {
      await removeHooks(edit.file, (hook, event) => event === edit.event && isSame(hook, edit.hook));
    }
    if (edit.kind === "proxy") await setProxy(edit.file, edit.path, true);
    if (edit.kind === "aside") renameSync(edit.file, `${edit.file}.replaced`);
    if (edit.kind === "text") {
      const text = readText(edit.file) ?? "";
      rewrite(edit.file, edit.from ? text.replace(edit.from, () => edit.to) : text + edit.to);
    }
  }
}

/** The step that takes back the edits for a purpose. */
export function planUndo(purpose: string): Change {
  return { what: `take back what was done for ${purpose}`, make: async () => (await undoEdits(purpose)).forEach(warn) };
}

/** It returns a line for each edit that the user has changed since, and that stays. */
async function undoEdits(purpose: string): Promise<string[]> {
  const edits = readLedger()[purpose] ?? [];
  const left: string[] = [];
  for (let edit; (edit = edits.pop());) {
    if (!await undo(edit) && "file" in edit) {
      left.push(`What was done for ${purpose} in ${tilde(edit.file)} has changed since, and stays`);
    }
    if ("path" in edit) await tidy(edit.file);
    writeLedger(purpose, edits.length ? edits : undefined);
  }
  return left;
}

async function undo(edit: Edit): Promise<boolean> {
  if (edit.kind === "run") {
    // Its program may have been removed first.
    await Promise.try(runShown, edit.undo).catch((error) => warn(messageOf(error)));
    return true;
  }
  const { file } = edit;
  if (edit.kind === "proxy") await setProxy(file, edit.path, false);
  else if (edit.kind === "aside") {
    if (existsSync(file) || !existsSync(`${file}.replaced`)) return false;
    renameSync(`${file}.replaced`, file);
  } else if (edit.kind === "text") {
    const text = readText(file) ?? "";
    // An editor may have changed the line ends.
    const to = [edit.to, edit.to.replace(/\r?\n/g, "\r\n"), edit.to.replaceAll("\r\n", "\n")].find((to) =>
      text.includes(to)
    );
    if (!to || (edit.whole && text !== to)) return !text;
    if (text === to && !edit.from && realPath(file) === file) removeFile(file);
    else rewrite(file, text.replace(to, () => edit.from));
  } else if (edit.kind === "unhook") {
    const isBack = hooksIn(await readJson(file)).some(({ event, hook }) =>
      event === edit.event && isSame(hook, edit.hook)
    );
    if (!isBack) await setValue(file, ["hooks", edit.event, -1], { matcher: edit.matcher, hooks: [edit.hook] });
  } else {
    const now = valueAt(await readJson(file), edit.path);
    if (edit.kind === "item") {
      const index = Array.isArray(now) ? now.findIndex((item) => isSame(item, edit.value)) : -1;
      if (index >= 0) await removeValue(file, [...edit.path, index]);
      return index >= 0 || now === undefined;
    }
    if (!isSame(now, edit.value)) return isSame(now, edit.before);
    await (edit.before === undefined ? removeValue(file, edit.path) : setValue(file, edit.path, edit.before));
  }
  return true;
}
