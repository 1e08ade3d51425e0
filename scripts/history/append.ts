/** The built-in exporter: it appends a transcript's new lines to the export's last part. */
import { Buffer } from "node:buffer";
import {
  hasTranscriptBeside,
  linesForwards,
  type TranscriptSource,
} from "../../lib/adapters/claude/transcript-files.ts";
import type { TranscriptEntry } from "../../lib/adapters/claude/transcript.ts";
import { branchIn } from "../../lib/adapters/claude/turn.ts";
import { detailsOf, type EntryDetails, utteranceOf } from "../../lib/adapters/claude/utterance.ts";
import { isForgotten } from "../../lib/adapters/store/exclusions.ts";
import type { Config } from "../../lib/basics/config.ts";
import { readBytes, sweepTemporaryFiles } from "../../lib/basics/files.ts";
import { shortHash } from "../../lib/rules/text.ts";
import { claimProjectFolder, listExports, writePart } from "./export-files.ts";
import { type ExportHead, type ExportPart, MAX_BODY_BYTES } from "./part.ts";
import { asTitle, renderUtterance, type Speech, withHeading } from "./render.ts";
import { noteVisit } from "./visits.ts";

/** A part is not written again just to record that less than this much bookkeeping has been read. */
const MAX_REREAD_BYTES = 500_000;
const MAX_SPEAKER_HEADING_BYTES = 200;
const MAX_BRANCH_CHARS = 200;
const CHECKED_BYTES = 2048;

/** One run of an exporter over one transcript. */
export interface ExportRun {
  source: TranscriptSource;
  /** The transcript's stamp before it was read. */
  stamp: string;
  /** The folder of the export's parts, if it has any yet. */
  folder?: string;
  config: Config;
}

/** The part that is being filled. */
interface Draft extends ExportPart {
  bodyBytes: number;
}

/** Appends the lines after `start`, and begins a new part whenever one is full. It returns the last head if it wrote. */
export function appendNewLines(start: ExportPart, run: ExportRun): ExportHead | undefined {
  const head = { ...start.head, titles: { ...start.head.titles } };
  const draft: Draft = { head, body: start.body, bodyBytes: Buffer.byteLength(start.body) };
  let isParentKept: boolean | undefined;
  let isAllowed = true;
  const summaries = summaryFinder();
  for (const { entry, end } of linesForwards(run.source.path, start.head.offset)) {
    const details = entry ? detailsOf(entry) : {};
    if (details.dir) isAllowed = noteVisit(head, details.dir, run.config);
    if (entry && isAllowed) {
      noteDetails(head, details);
      summaries.note(details);
      if (details.forkOf) isParentKept ??= isKeptElsewhere(details.forkOf, run.source);
      const isCopyOfParent = details.forkOf && isParentKept;
      if (!isCopyOfParent) addEntry(draft, entry, details.timestamp ?? head.began, run);
    }
    head.offset = end;
  }
  head.titles.generated ??= summaries.title();
  if (!isWorthWriting(start, draft)) return undefined;
  saveDraft(draft, run);
  if (start.head.offset === 0) sweepTemporaryFiles(run.folder ?? claimProjectFolder(head));
  return head;
}

/** A hash of the transcript's first bytes and of its last bytes before `offset`. It shows a rewritten transcript. */
export function transcriptCheck(path: string, offset: number): string {
  const length = Math.min(offset, CHECKED_BYTES);
  const hashFrom = (from: number): string => shortHash(Buffer.from(readBytes(path, from, length)).toString("latin1"));
  return hashFrom(0) + hashFrom(offset - length);
}

function noteDetails(head: ExportHead, { name, generatedTitle, forkOf }: EntryDetails): void {
  if (name !== undefined) head.titles.name = asTitle(name);
  if (generatedTitle !== undefined) head.titles.generated = asTitle(generatedTitle);
  if (forkOf) head.forkOf = forkOf;
}

/** Finds an older version's title. Such a version often wrote the titles of other conversations into a transcript. */
function summaryFinder(): { note(details: EntryDetails): void; title(): string | undefined } {
  const lineIds = new Set<string>();
  const summaries: { title: string; leafId: string }[] = [];
  return {
    note({ lineId, summary }) {
      if (lineId) lineIds.add(lineId);
      if (summary) summaries.push(summary);
    },
    title() {
      const own = summaries.findLast(({ leafId }) => lineIds.has(leafId));
      return own && asTitle(own.title);
    },
  };
}

/** A fork begins with a copy of its parent. The copy is left out if the parent has, will have or must have no export. */
function isKeptElsewhere(parent: string, fork: TranscriptSource): boolean {
  return hasTranscriptBeside(fork, parent) || isForgotten(parent) || listExports(parent).size > 0;
}

function addEntry(draft: Draft, entry: TranscriptEntry, timestamp: string, run: ExportRun): void {
  const utterance = utteranceOf(entry);
  const speech = utterance && renderUtterance(utterance);
  if (!speech?.text) return;
  // Claude Code 1.0 wrote a subagent's lines into its parent's transcript, in the middle of an exchange.
  if (entry.isSidechain && !draft.head.agent) speech.isPrompt = false;
  if (!hasRoomFor(speech, draft)) beginNextPart(draft, run);

  const { head } = draft;
  const text = withHeading(speech, head.speaker, timestamp);
  draft.body += text;
  draft.bodyBytes += Buffer.byteLength(text);
  head.speaker = speech.speaker;
  head.branch = branchIn(entry)?.slice(0, MAX_BRANCH_CHARS) ?? head.branch;
  if (speech.isPrompt) head.titles.prompt ??= asTitle(speech.text);
}

function hasRoomFor({ text }: Speech, { bodyBytes }: Draft): boolean {
  return bodyBytes === 0 || bodyBytes + Buffer.byteLength(text) + MAX_SPEAKER_HEADING_BYTES <= MAX_BODY_BYTES;
}

function beginNextPart(draft: Draft, run: ExportRun): void {
  // The full part gets no stamp, so that a run that is killed here does not look finished.
  saveDraft(draft, { ...run, stamp: "" });
  draft.head.part++;
  draft.head.speaker = undefined;
  draft.body = "";
  draft.bodyBytes = 0;
}

function isWorthWriting(start: ExportPart, draft: Draft): boolean {
  if (!draft.body) return false;
  if (start.head.offset === 0 || draft.head.offset - start.head.offset >= MAX_REREAD_BYTES) return true;
  const contentOf = ({ head, body }: ExportPart): string =>
    JSON.stringify([head.titles, head.visited, head.part, body.length]);
  return contentOf(draft) !== contentOf(start);
}

function saveDraft({ head, body }: Draft, { source, stamp, folder }: ExportRun): void {
  writePart({ head: { ...head, check: transcriptCheck(source.path, head.offset), stamp }, body }, folder);
}
