/** Brings one transcript's export up to date. */
import { Buffer } from "node:buffer";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { summarise, type TranscriptEntry } from "../../lib/adapters/claude/transcript.ts";
import { branchIn } from "../../lib/adapters/claude/turn.ts";
import { projectName } from "../../lib/adapters/store/projects.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import type { Config } from "../../lib/basics/config.ts";
import { readBytes, readText, removeFile, sweepTemporaryFiles, writeAtomic } from "../../lib/basics/files.ts";
import { withLock } from "../../lib/basics/lock.ts";
import { expandHome, isWithin } from "../../lib/basics/paths.ts";
import { isConversationId } from "../../lib/rules/model.ts";
import { shortHash } from "../../lib/rules/text.ts";
import {
  exportKey,
  exportTitle,
  fileName,
  folderFor,
  formatPart,
  type Head,
  isForgotten,
  isShelved,
  listExports,
  MAX_PART_BYTES,
  parsePart,
  type Part,
  stampOf,
} from "./export-files.ts";
import { asTitle, render, withHeading } from "./render.ts";
import { recordsFrom, type TranscriptSource } from "./sources.ts";
import { throughSpecStory } from "./specstory.ts";

/** The rest is for the heading, whose title may grow. */
const MAX_BODY_BYTES = MAX_PART_BYTES - 16_000;
/** An export is not written again only to pass over less bookkeeping than this. */
const MAX_REREAD_BYTES = 500_000;

export function withExport<T>(id: string, work: () => T | Promise<T>): Promise<T> {
  return withLock(`export-${id}`, work, 300_000);
}

/** Whether a source's export, as `listExports` gave it, was made from the transcript as it is now. */
export function isCurrent(source: TranscriptSource, parts: string[] = []): boolean {
  const start = parts.length ? new TextDecoder().decode(readBytes(parts.at(-1)!, 0, 16_000)) : undefined;
  return parsePart(start)?.head.stamp === stampOf(source.path);
}

/** True means that something was written. `wasNew` says that a recent listing had no export of it. */
export function exportSource(source: TranscriptSource, config: Config, wasNew = false): Promise<boolean> {
  return withExport(source.id, async () => {
    const stamp = stampOf(source.path);
    if (!stamp || isForgotten(source.id)) return false;
    // Listing every export again for each new one would make a first run quadratic.
    const first = wasNew ? firstHead(source, config) : undefined;
    const isNew = wasNew && !(first && isShelved(first));
    const parts = !isNew && listExports(source.id).get(exportKey(source.id, source.agent)) || [];
    const last = parts.length ? parsePart(readText(parts.at(-1)!)) : undefined;
    if (last?.head.stamp === stamp) return false;
    const start = last?.head ?? first ?? firstHead(source, config);
    if (!start || isExcluded(start, config)) return false;
    const folder = parts.length ? dirname(parts[0]) : undefined;
    const blank = (by: Head["by"]): Part => ({
      head: { ...start, by, titles: {}, part: 1, speaker: undefined, offset: 0 },
      body: "",
    });
    const pieces = config.history.exporter === "specstory" && !source.agent &&
      await throughSpecStory(start, MAX_BODY_BYTES)
        .catch((error) => warn(`${messageOf(error)}; using the built-in exporter`));
    if (pieces) return replaceWith(pieces, { ...blank("specstory").head, stamp }, source, parts);

    const isSameSize = last && parseInt(last.head.stamp) === parseInt(stamp);
    const goesOn = last?.head.by === "built-in" && !isSameSize && last.head.part === parts.length &&
      last.head.check === checkAt(source.path, last.head.offset);
    // Last first, so that after a kill the export still ends where its last part says.
    if (!goesOn) { for (const path of parts.slice(1).reverse()) removeFile(path); }
    const changed = append(goesOn ? last : blank("built-in"), source, stamp, folder);
    if (changed && !goesOn && parts[0] && parts[0] !== join(folder!, fileName({ ...changed, part: 1 }))) {
      removeFile(parts[0]);
    }
    if (changed && changed.part > 1 && (!goesOn || exportTitle(changed) !== exportTitle(last.head))) {
      retitle(source, changed);
    }
    return !!changed;
  });
}

function isExcluded({ project, dir }: Head, { history }: Config): boolean {
  return history.exclude.some((word) =>
    /^[~/]/.test(word)
      ? isWithin(dir, expandHome(word).replace(/\/+$/, ""))
      : [project, project.split("@")[0]].some((name) => name.toLowerCase() === word.toLowerCase())
  );
}

/** What the start of a transcript says; `undefined` if it has no message yet. */
function firstHead({ id, agent, path }: TranscriptSource, config: Config): Head | undefined {
  for (const { entry } of recordsFrom(path, 0)) {
    if (typeof entry?.cwd !== "string") continue;
    const { cwd: dir } = entry;
    const began = timeOf(entry) ?? new Date().toISOString();
    return {
      version: 1,
      id,
      agent,
      project: projectName({ dir }, config),
      dir,
      began,
      titles: {},
      part: 1,
      by: "built-in",
      offset: 0,
      check: "",
      stamp: "",
    };
  }
}

function timeOf({ timestamp }: TranscriptEntry): string | undefined {
  return /^\d{4}-\d\d-\d\dT[\d:.]+Z$/.test(timestamp ?? "") ? timestamp : undefined;
}

/** Stands for the transcript's first bytes, and its last ones before the offset. */
function checkAt(path: string, offset: number): string {
  const length = Math.min(offset, 2048);
  return [0, offset - length].map((from) => shortHash(Buffer.from(readBytes(path, from, length)).toString("latin1")))
    .join("");
}

function write(part: Part, folder = folderFor(part.head)): void {
  writeAtomic(join(folder, fileName(part.head)), formatPart(part));
}

/** Adds the new records to the last part, and begins another whenever one is full. It returns the head, if it wrote. */
function append({ head, body }: Part, source: TranscriptSource, stamp: string, folder?: string): Head | undefined {
  const before = JSON.stringify([head.titles, head.part, body.length]);
  const from = head.offset;
  let bytes = Buffer.byteLength(body);
  head = { ...head, titles: { ...head.titles } };
  const flush = (stamp: string): void =>
    write({ head: { ...head, check: checkAt(source.path, head.offset), stamp }, body }, folder);
  let parentIsKept: boolean | undefined;
  for (const { entry, end } of recordsFrom(source.path, from)) {
    if (typeof entry?.customTitle === "string") head.titles.name = asTitle(entry.customTitle);
    if (typeof entry?.aiTitle === "string") head.titles.generated = asTitle(entry.aiTitle);
    const parent = entry?.forkedFrom?.sessionId;
    if (isConversationId(parent)) {
      head.forkOf = parent;
      parentIsKept ??= existsSync(join(dirname(source.path), `${parent}.jsonl`)) || isForgotten(parent) ||
        listExports(parent).size > 0;
    }
    // A fork begins with a copy of its parent, which has an export of its own.
    const piece = entry && !(parent && parentIsKept) ? render(entry) : undefined;
    if (piece?.text) {
      const time = timeOf(entry!) ?? head.began;
      if (bytes && bytes + Buffer.byteLength(piece.text) + 200 > MAX_BODY_BYTES) {
        flush("");
        [head.part, head.speaker, body, bytes] = [head.part + 1, undefined, "", 0];
      }
      const text = withHeading(piece, head.speaker, time);
      [head.speaker, body, bytes] = [piece.speaker, body + text, bytes + Buffer.byteLength(text)];
      head.branch = branchIn(entry)?.slice(0, 200) ?? head.branch;
      if (piece.prompt) head.titles.prompt ??= asTitle(piece.text);
    }
    head.offset = end;
  }
  const isSame = from > 0 && before === JSON.stringify([head.titles, head.part, body.length]);
  if (!body || (isSame && head.offset - from < MAX_REREAD_BYTES)) return undefined;
  flush(stamp);
  if (!from) sweepTemporaryFiles(folder ?? folderFor(head));
  return head;
}

function retitle({ id, agent }: TranscriptSource, latest: Head): void {
  for (const path of listExports(id).get(exportKey(id, agent)) ?? []) {
    const part = parsePart(readText(path));
    if (part && exportTitle(part.head) !== exportTitle(latest)) {
      writeAtomic(path, formatPart({ ...part, head: { ...part.head, titles: latest.titles } }));
    }
  }
}

function replaceWith(pieces: string[], head: Head, source: TranscriptSource, parts: string[]): boolean {
  const { title = "", last } = summarise(source.path);
  const whole = { ...head, titles: { generated: asTitle(title) || undefined }, branch: branchIn(last) };
  for (const path of parts.slice(pieces.length).reverse()) removeFile(path);
  for (const [index, body] of pieces.entries()) {
    write(
      { head: { ...whole, part: index + 1, stamp: index === pieces.length - 1 ? head.stamp : "" }, body },
      parts[0] && dirname(parts[0]),
    );
  }
  return true;
}
