/** Brings one transcript's export up to date. */
import { basename, dirname } from "node:path";
import { linesForwards, type TranscriptSource } from "../../lib/adapters/claude/transcript-files.ts";
import { detailsOf } from "../../lib/adapters/claude/utterance.ts";
import { isExcluded, isForgotten } from "../../lib/adapters/store/exclusions.ts";
import { projectName } from "../../lib/adapters/store/projects.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import type { Config } from "../../lib/basics/config.ts";
import { removeFile, writeAtomic } from "../../lib/basics/files.ts";
import { withLock } from "../../lib/basics/lock.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { setAside } from "../../lib/basics/stored.ts";
import { MINUTE_MS } from "../../lib/rules/duration.ts";
import { appendNewLines, type ExportRun, transcriptCheck } from "./append.ts";
import { hasPartFile, isFirstPart, partFileName, partPathsOf, readPart, sizeInStamp, stampOf } from "./export-files.ts";
import { type ExportHead, type ExportPart, exportTitle, formatPart, MAX_HEADING_BYTES } from "./part.ts";
import { exportWithSpecStory } from "./specstory.ts";

const LOCK_TIMEOUT_MS = 5 * MINUTE_MS;

/** What there is of an export before a run. */
interface ExportSoFar {
  paths: string[];
  /** The last part, if it can be used. */
  last?: ExportPart;
  /** The last part's head, or else a head made from the transcript. A transcript with no message yet gives none. */
  head?: ExportHead;
}

interface ExportOptions {
  /** A recent listing of History had no export of this transcript. */
  wasUnlisted?: boolean;
}

/** Runs `work` while no other process can write the exports of that conversation. */
export function withExportLock<T>(id: string, work: () => T | Promise<T>): Promise<T> {
  return withLock(`export-${id}`, work, LOCK_TIMEOUT_MS);
}

/** Whether the export with these parts was made from the transcript as it is now. It takes no lock. */
export function isExportCurrent(source: TranscriptSource, paths: string[]): boolean {
  const lastPath = paths.at(-1);
  const last = lastPath ? readPart(lastPath, MAX_HEADING_BYTES) : undefined;
  return last?.kind === "valid" && coversTranscript(last.value.head, paths, stampOf(source.path));
}

/** Whether the last part was written from the transcript with that stamp, and no earlier part is missing. */
function coversTranscript(last: ExportHead, paths: string[], stamp: string | undefined): boolean {
  return last.stamp === stamp && paths.length >= last.part;
}

/** Exports what is new in a transcript, and says whether anything was written. */
export function exportSource(source: TranscriptSource, config: Config, options: ExportOptions = {}): Promise<boolean> {
  return withExportLock(source.id, async () => {
    const stamp = stampOf(source.path);
    if (!stamp || isForgotten(source.id)) return false;
    const { paths, last, head } = readExportSoFar(source, config, options);
    if (!head || coversTranscript(head, paths, stamp) || isExcluded(head, config)) return false;

    const run: ExportRun = { source, stamp, folder: paths.length ? dirname(paths[0]) : undefined };
    const usesSpecStory = config.history.exporter === "specstory" && !source.agent;
    const canAppend = last && canAppendTo(last.head, paths, run);
    if (usesSpecStory || !canAppend) protectUnusableParts(paths);
    if (usesSpecStory && await exportWithSpecStory(head, paths, run)) return true;
    return canAppend ? continueExport(last, run) : restartExport(head, paths, run);
  });
}

function readExportSoFar(source: TranscriptSource, config: Config, { wasUnlisted }: ExportOptions): ExportSoFar {
  // Listing all exports again for each new one would make a first run quadratic.
  if (wasUnlisted) {
    const head = firstHead(source, config);
    if (!head || !hasPartFile(head)) return { paths: [], head };
  }
  const paths = partPathsOf(source);
  const lastPath = paths.at(-1);
  const last = lastPath ? readPart(lastPath) : undefined;
  if (last?.kind === "valid") return { paths, last: last.value, head: last.value.head };
  return { paths, head: firstHead(source, config) };
}

/** The head of an empty export, from the first line that names a directory. */
function firstHead({ id, agent, path }: TranscriptSource, config: Config): ExportHead | undefined {
  for (const { entry } of linesForwards(path, 0)) {
    const { dir, timestamp } = entry ? detailsOf(entry) : {};
    if (dir === undefined) continue;
    return {
      version: 1,
      id,
      agent,
      project: projectName({ dir }, config),
      dir,
      began: timestamp ?? new Date().toISOString(),
      titles: {},
      part: 1,
      by: "built-in",
      offset: 0,
      check: "",
      stamp: "",
    };
  }
}

/** Whether the export is whole, and the transcript has only grown since the last part was written. */
function canAppendTo(last: ExportHead, paths: string[], { source, stamp }: ExportRun): boolean {
  if (last.by !== "built-in" || last.part !== paths.length) return false;
  const wasEditedInPlace = sizeInStamp(last.stamp) === sizeInStamp(stamp);
  return !wasEditedInPlace && last.check === transcriptCheck(source.path, last.offset);
}

/** Before parts are replaced: throws if a newer release wrote any of them, and sets the damaged ones aside. */
function protectUnusableParts(paths: string[]): void {
  const parts = paths.map((path) => ({ path, stored: readPart(path, MAX_HEADING_BYTES) }));
  for (const { stored } of parts) {
    if (stored.kind === "newer") throw new Error(stored.problem);
  }
  for (const { path, stored } of parts) {
    if (stored.kind === "damaged") warn(`${tilde(path)} was damaged, and is kept as ${tilde(setAside(path))}`);
  }
}

function continueExport(last: ExportPart, run: ExportRun): boolean {
  const written = appendNewLines(last, run);
  if (!written) return false;
  if (exportTitle(written) !== exportTitle(last.head)) retitleEarlierParts(written);
  return true;
}

function restartExport(old: ExportHead, paths: string[], run: ExportRun): boolean {
  const firstPath = paths.find(isFirstPart);
  const laterPaths = paths.filter((path) => path !== firstPath);
  // The last part goes first, so that after a kill the export still ends where its last part says.
  for (const path of laterPaths.reverse()) removeFile(path);
  const head: ExportHead = { ...old, by: "built-in", titles: {}, part: 1, speaker: undefined, offset: 0 };
  const written = appendNewLines({ head, body: "" }, run);
  if (!written) return false;
  if (firstPath && basename(firstPath) !== partFileName(head)) removeFile(firstPath);
  retitleEarlierParts(written);
  return true;
}

function retitleEarlierParts(last: ExportHead): void {
  if (last.part === 1) return;
  for (const path of partPathsOf(last)) {
    const stored = readPart(path);
    if ("problem" in stored) warn(stored.problem);
    if (stored.kind !== "valid" || exportTitle(stored.value.head) === exportTitle(last)) continue;
    const { head, body } = stored.value;
    writeAtomic(path, formatPart({ head: { ...head, titles: last.titles }, body }));
  }
}
