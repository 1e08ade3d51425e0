/** Brings one transcript's export up to date. */
import { basename, dirname } from "node:path";
import { linesForwards, type TranscriptSource } from "../../lib/adapters/claude/transcript-files.ts";
import type { TranscriptEntry } from "../../lib/adapters/claude/transcript.ts";
import { detailsOf, isWarmUp } from "../../lib/adapters/claude/utterance.ts";
import { isExcluded, isForgotten } from "../../lib/adapters/store/exclusions.ts";
import { projectName } from "../../lib/adapters/store/projects.ts";
import { noteWorktreesAbove } from "../../lib/adapters/store/worktree-owners.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import type { Config } from "../../lib/basics/config.ts";
import { removeFile, writeAtomic } from "../../lib/basics/files.ts";
import { withLock } from "../../lib/basics/lock.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { setAside } from "../../lib/basics/stored.ts";
import { MINUTE_MS } from "../../lib/rules/duration.ts";
import { appendNewLines, type ExportRun, transcriptCheck } from "./append.ts";
import { EDITION, inTodaysEdition, isOlderEdition } from "./editions.ts";
import { hasPartFile, isFirstPart, partFileName, partPathsOf, readPart, sizeInStamp, stampOf } from "./export-files.ts";
import { type ExportHead, type ExportPart, exportTitle, formatPart, MAX_HEADING_BYTES } from "./part.ts";
import { exportWithSpecStory } from "./specstory.ts";
import { lacksAllowedLines, visitsHeldBy } from "./visits.ts";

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
export function isExportCurrent(source: TranscriptSource, paths: string[], config: Config): boolean {
  const lastPath = paths.at(-1);
  const last = lastPath ? readPart(lastPath, MAX_HEADING_BYTES) : undefined;
  if (last?.kind !== "valid" || isOlderEdition(last.value.head)) return false;
  return coversTranscript(last.value.head, paths, { stamp: stampOf(source.path) ?? "", config });
}

/** Whether the last part was written from the transcript with that stamp, and no earlier part or line is missing. */
function coversTranscript(last: ExportHead, paths: string[], run: Pick<ExportRun, "stamp" | "config">): boolean {
  return last.stamp === run.stamp && paths.length >= last.part && !lacksAllowedLines(last, run.config);
}

/** Exports what is new in a transcript, and says whether anything was written. */
export function exportSource(source: TranscriptSource, config: Config, options: ExportOptions = {}): Promise<boolean> {
  return withExportLock(source.id, async () => {
    const stamp = stampOf(source.path);
    if (!stamp || isUnwanted(source)) return false;
    return await updateExport({ source, stamp, config }, options);
  });
}

/** The first release took a loose subagent for a conversation, which the user could forget by that name. */
function isUnwanted({ id, agent }: TranscriptSource): boolean {
  return isForgotten(id) || (!!agent && isForgotten(agent));
}

async function updateExport(given: ExportRun, options: ExportOptions): Promise<boolean> {
  const { source, config } = given;
  const { paths, last, head } = readExportSoFar(source, config, options);
  if (!head) return false;
  noteWorktreesAbove(head.dir);
  if (isExcluded(head, config)) return false;
  if (last && isOlderEdition(head)) {
    renewEdition(paths, visitsHeldBy(head, source.path, config));
    await updateExport(given, {});
    return true;
  }
  if (coversTranscript(head, paths, given)) return false;

  const run: ExportRun = { ...given, folder: paths.length ? dirname(paths[0]) : undefined };
  const usesSpecStory = config.history.exporter === "specstory" && !source.agent;
  const canAppend = last && canAppendTo(last.head, paths, run);
  if (usesSpecStory || !canAppend) protectUnusableParts(paths);
  if (usesSpecStory && await exportWithSpecStory(head, paths, run)) return true;
  return canAppend ? continueExport(last, run) : restartExport(head, paths, run);
}

/** Rewrites the parts under today's rules. The last part goes last, since it says that the work is done. */
function renewEdition(paths: string[], visited: ExportHead["visited"]): void {
  let firstPrompt: string | undefined;
  for (const path of paths) {
    const stored = readPart(path);
    if (stored.kind !== "valid") continue;
    const { head, body } = inTodaysEdition(stored.value);
    firstPrompt ??= head.titles.prompt;
    const titles = { ...head.titles, prompt: firstPrompt };
    writeAtomic(path, formatPart({ head: { ...head, titles, visited: head.visited ?? visited }, body }));
  }
}

/** Deletes the parts that the first release made of a loose subagent, as if it were a conversation, once they are spare. */
export function removeExportAsConversation(source: TranscriptSource, paths: string[]): boolean {
  if (!paths.length) return false;
  const first = firstPlacedLine(source.path);
  const isSpare = isUnwanted(source) || (!!first && isWarmUp(first.entry)) || partPathsOf(source).length > 0;
  if (isSpare) paths.forEach(removeFile);
  return isSpare;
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

/** The head of an empty export. A subagent belongs to its parent's project, wherever it ran. */
function firstHead({ id, agent, path, parentPath }: TranscriptSource, config: Config): ExportHead | undefined {
  const own = firstPlacedLine(path);
  if (!own || (agent && isWarmUp(own.entry))) return undefined;
  const { dir } = (parentPath && firstPlacedLine(parentPath)) || own;
  return {
    version: 1,
    id,
    agent,
    project: projectName({ dir }, config),
    dir,
    edition: EDITION,
    began: detailsOf(own.entry).timestamp ?? new Date().toISOString(),
    titles: {},
    part: 1,
    by: "built-in",
    offset: 0,
    check: "",
    stamp: "",
  };
}

/** The first line that names a directory. */
function firstPlacedLine(path: string): { entry: TranscriptEntry; dir: string } | undefined {
  for (const { entry } of linesForwards(path, 0)) {
    const dir = entry && detailsOf(entry).dir;
    if (entry && dir !== undefined) return { entry, dir };
  }
}

/** Whether the export is whole, and the transcript has only grown since the last part was written. */
function canAppendTo(last: ExportHead, paths: string[], { source, stamp, config }: ExportRun): boolean {
  if (last.by !== "built-in" || last.part !== paths.length || lacksAllowedLines(last, config)) return false;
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
  const head: ExportHead = {
    ...old,
    by: "built-in",
    titles: {},
    visited: undefined,
    part: 1,
    speaker: undefined,
    offset: 0,
  };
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
