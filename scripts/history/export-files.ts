/** The History folder: where each export's parts are, and which conversations have been forgotten. */
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { accountDir, accountOf } from "../../lib/adapters/claude/claude.ts";
import { ifPresent, listDir, readBytes, readText, writeAtomic } from "../../lib/basics/files.ts";
import type { Stored } from "../../lib/basics/stored.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { shortHash } from "../../lib/rules/text.ts";
import { type ExportHead, type ExportPart, formatPart, parsePart } from "./part.ts";

/** The date, the export's key, and the part's number from the second part on. */
const PART_NAME = /^\d{4}-\d\d-\d\d_(.+?)(?:\.part(\d+))?\.md$/;
const SET_ASIDE_SUFFIX = /\.damaged(-\d+)?$/;
const MAX_FOLDER_CHARS = 60;

/** Whose export it is: a conversation's, or one of its subagents'. */
type ExportOwner = Pick<ExportHead, "id" | "agent">;

/** A path in the current account's folder. */
export function accountPath(...names: string[]): string {
  return join(accountDir(accountOf()), ...names);
}

/** A path in the current account's History folder. */
export function historyPath(...names: string[]): string {
  return accountPath("History", ...names);
}

/** The key under which `listExports` gives an export. */
export function exportKey({ id, agent }: ExportOwner): string {
  return agent ? `${id}.${agent}` : id;
}

/** The name of a part's file. */
export function partFileName(head: ExportHead): string {
  const number = head.part > 1 ? `.part${head.part}` : "";
  return `${head.began.slice(0, 10)}_${exportKey(head)}${number}.md`;
}

/** The conversation that a part's file is named for, also after the file has been set aside. */
export function idInPartName(name: string): string | undefined {
  return name.replace(SET_ASIDE_SUFFIX, "").match(PART_NAME)?.[1].split(".")[0];
}

/** Whether the file at that path is named as the first part of its export. */
export function isFirstPart(path: string): boolean {
  return !/\.part\d+\.md$/.test(path);
}

/** The paths of each export's parts, in order, by key. Only names that contain `nameContains` are looked at. */
export function listExports(nameContains = ""): Map<string, string[]> {
  const parts = historyFiles(nameContains).flatMap(({ name, path }) => {
    const [, key, number = 1] = name.match(PART_NAME) ?? [];
    return key ? [{ key, number: Number(number), path }] : [];
  });
  parts.sort((a, b) => a.number - b.number);
  const byKey = Map.groupBy(parts, ({ key }) => key);
  return new Map([...byKey].map(([key, group]) => [key, group.map(({ path }) => path)]));
}

/** The paths of one export's parts, in order. */
export function partPathsOf(owner: ExportOwner): string[] {
  return listExports(owner.id).get(exportKey(owner)) ?? [];
}

/** Every file that was exported from a conversation: its parts, its subagents' parts, and any that were set aside. */
export function exportedFilesOf(id: string): string[] {
  return historyFiles(id).filter(({ name }) => idInPartName(name) === id).map(({ path }) => path);
}

function historyFiles(nameContains: string): { name: string; path: string }[] {
  return listDir(historyPath()).flatMap((folder) => {
    const dir = historyPath(folder);
    return listDir(dir).filter((name) => name.includes(nameContains)).map((name) => ({ name, path: `${dir}/${name}` }));
  });
}

/** Whether any project's folder has the file of that part. */
export function hasPartFile(head: ExportHead): boolean {
  return listDir(historyPath()).some((folder) => existsSync(historyPath(folder, partFileName(head))));
}

/** Reads a part or, with `maxBytes`, its beginning. */
export function readPart(path: string, maxBytes = Infinity): Stored<ExportPart> {
  const bytes = readBytes(path, 0, maxBytes);
  if (!bytes.length && !existsSync(path)) return { kind: "absent" };
  // The decoder drops the byte-order mark that an editor may have added.
  return parsePart(path, new TextDecoder().decode(bytes));
}

/** Writes a part in that folder; the default is its project's folder. */
export function writePart(part: ExportPart, folder = claimProjectFolder(part.head)): void {
  writeAtomic(join(folder, partFileName(part.head)), formatPart(part));
}

/** A project's folder. The first directory to be exported gets the plain name, and its namesakes get a suffix. */
export function claimProjectFolder({ project, dir }: ExportHead): string {
  const name = oneLine(project, MAX_FOLDER_CHARS).replace(/[/\\:]|^\./g, "_");
  const ownerFile = historyPath(name, ".directory");
  const owner = readText(ownerFile);
  if (owner === undefined) writeAtomic(ownerFile, dir);
  const isOwner = owner === undefined || owner === dir;
  return historyPath(isOwner ? name : `${name}-${shortHash(dir).slice(0, 4)}`);
}

/** Makes `isForgotten` true for a conversation. */
export function markForgotten(id: string): void {
  writeAtomic(historyPath(".forgotten", id), "");
}

/** A file's size and time, which change whenever the file does; `undefined` if the file is not there. */
export function stampOf(path: string): string | undefined {
  // A search asks this of every file, and Deno's own call takes a third of the time.
  const readStat = globalThis.Deno?.statSync ?? statSync;
  const stat = ifPresent<{ size: number; mtime: Date | null; mtimeMs?: number }>(() => readStat(path));
  return stat && `${stat.size} ${Math.floor(stat.mtimeMs ?? Number(stat.mtime))}`;
}

/** The size in a file's stamp, in bytes; 0 for an empty stamp. */
export function sizeInStamp(stamp: string): number {
  return parseInt(stamp) || 0;
}
