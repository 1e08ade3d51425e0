/** Finds all of an account's transcripts, and reads a transcript forwards from a given byte. */
import type { Buffer } from "node:buffer";
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import process from "node:process";
import { listDir, readBytes } from "../../basics/files.ts";
import { isConversationId } from "../../rules/model.ts";
import { accountDir } from "./claude.ts";
import { parseEntry, type TranscriptEntry } from "./transcript.ts";
import { parentIdIn, subagentNamedBy } from "./transcript-tree.ts";

/** A longer line holds a picture or a tool's output, and is skipped. */
const CHUNK_BYTES = 8_000_000;
/** Lines that nobody said, which make up most of a transcript and are not worth parsing. */
const BOOKKEEPING = /^\{"type":"(api-request|file-history)|"attachment":\{"type":"(?!queued_command)/;
/** `BOOKKEEPING` shows within this much of a line. */
const BOOKKEEPING_MARK_BYTES = 200;
/** A workflow's subagents are in subagents/workflows/<run>/. The limit also ends a loop of links. */
const MAX_SUBAGENT_DEPTH = 4;
const EXTENSION = ".jsonl";
const NEWLINE = 10;

/** The transcript of a conversation or, with `agent`, of one of its subagents. */
export interface TranscriptSource {
  id: string;
  agent?: string;
  path: string;
  /** For a subagent, the path of the conversation's own transcript, which may be gone. */
  parentPath?: string;
}

/** The transcript at that path, and the subagents in its folder, which is where every supported version writes them. */
export function sourcesAt(path: string): TranscriptSource[] {
  const source = { id: basename(path, EXTENSION), path };
  return path.endsWith(EXTENSION) && isConversationId(source.id) ? [source, ...subagentSources(source)] : [];
}

/** Every transcript of the account, including those of subagents. */
export function allSources(account: string | undefined): TranscriptSource[] {
  const projects = join(accountDir(account), "projects");
  return listDir(projects).flatMap((folder) => sourcesIn(join(projects, folder)));
}

/** Every search lists thousands of transcripts, so this builds no array and parses no path for a plain one. */
function sourcesIn(dir: string): TranscriptSource[] {
  const sources: TranscriptSource[] = [];
  for (const name of listDir(dir)) {
    const isTranscript = name.endsWith(EXTENSION);
    const id = isTranscript ? name.slice(0, -EXTENSION.length) : name;
    if (!isConversationId(id)) continue;
    const source = { id, path: `${dir}/${id}${EXTENSION}` };
    // A conversation's folder counts by itself, since Claude Code's clean-up can leave it without its transcript.
    if (!isTranscript) sources.push(...subagentSources(source));
    else sources.push(subagentNamedBy(name) ? looseSubagentSource(source) : source);
  }
  return sources;
}

/** A subagent's transcript that lies beside its parent's. If it names no parent, it counts as a conversation. */
function looseSubagentSource({ id: agent, path }: TranscriptSource): TranscriptSource {
  const id = parentIdIn(path) ?? agent;
  return id === agent ? { id, path } : { id, agent, path, parentPath: `${dirname(path)}/${id}.jsonl` };
}

function subagentSources({ id, path: parentPath }: TranscriptSource): TranscriptSource[] {
  const sourcesBelow = (dir: string, depth: number): TranscriptSource[] =>
    listDir(dir).flatMap((name) => {
      const path = `${dir}/${name}`;
      const agent = subagentNamedBy(name);
      if (agent) return { id, agent, path, parentPath };
      return depth < MAX_SUBAGENT_DEPTH && !name.includes(".") ? sourcesBelow(path, depth + 1) : [];
    });
  return sourcesBelow(`${dirname(parentPath)}/${id}/subagents`, 0);
}

/** Whether the conversation `id` has a transcript in the same folder as this transcript. */
export function hasTranscriptBeside({ path }: TranscriptSource, id: string): boolean {
  return existsSync(join(dirname(path), `${id}.jsonl`));
}

/** One buffer serves every read, so only one `linesForwards` may be under way at a time. */
let chunk: Buffer | undefined;

/**
 * Each whole line from `offset` on, with the offset of its end. Bookkeeping and damaged lines have no `entry`, and
 * neither has a line without the text in `containing`.
 */
export function* linesForwards(
  path: string,
  offset: number,
  { containing = "" } = {},
): Generator<{ entry?: TranscriptEntry; end: number }> {
  chunk ??= process.getBuiltinModule("node:buffer").Buffer.allocUnsafe(CHUNK_BYTES);
  let isInOverlongLine = false;
  for (;;) {
    const bytes = chunk.subarray(0, readBytes(path, offset, CHUNK_BYTES, chunk).length);
    let from = 0;
    for (let stop = bytes.indexOf(NEWLINE); stop >= 0; stop = bytes.indexOf(NEWLINE, from)) {
      const isWanted = !isInOverlongLine && (!containing || bytes.subarray(from, stop).includes(containing));
      yield { entry: isWanted ? entryBetween(bytes, from, stop) : undefined, end: offset + stop + 1 };
      from = stop + 1;
      isInOverlongLine = false;
    }
    if (bytes.length < CHUNK_BYTES) return;
    isInOverlongLine = from === 0;
    offset += isInOverlongLine ? bytes.length : from;
  }
}

function entryBetween(bytes: Buffer, from: number, stop: number): TranscriptEntry | undefined {
  const start = bytes.toString("latin1", from, Math.min(stop, from + BOOKKEEPING_MARK_BYTES));
  return BOOKKEEPING.test(start) ? undefined : parseEntry(bytes.toString("utf8", from, stop));
}
