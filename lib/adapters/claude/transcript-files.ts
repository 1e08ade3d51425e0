/** Finds all of an account's transcripts, and reads a transcript forwards from a given byte. */
import type { Buffer } from "node:buffer";
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import process from "node:process";
import { listDir, readBytes } from "../../basics/files.ts";
import { isConversationId } from "../../rules/model.ts";
import { accountDir } from "./claude.ts";
import { parseEntry, type TranscriptEntry } from "./transcript.ts";

/** A longer line holds a picture or a tool's output, and is skipped. */
const CHUNK_BYTES = 8_000_000;
/** Lines that nobody said, which make up most of a transcript and are not worth parsing. */
const BOOKKEEPING = /^\{"type":"(api-request|file-history)|"attachment":\{"type":"(?!queued_command)/;
/** `BOOKKEEPING` shows within this much of a line. */
const BOOKKEEPING_MARK_BYTES = 200;
const SUBAGENT_FILE = /^(agent-[\w-]+)\.jsonl$/;
const NEWLINE = 10;

/** The transcript of a conversation or, with `agent`, of one of its subagents. */
export interface TranscriptSource {
  id: string;
  agent?: string;
  path: string;
}

/** The transcript at that path, and its subagents' transcripts. */
export function sourcesAt(path: string): TranscriptSource[] {
  const source = conversationSourceAt(path);
  return source ? [source, ...subagentSources(source)] : [];
}

/** Every transcript of the account, including those of subagents. */
export function allSources(account: string | undefined): TranscriptSource[] {
  const projects = join(accountDir(account), "projects");
  return listDir(projects).flatMap((folder) => sourcesIn(join(projects, folder)));
}

function sourcesIn(dir: string): TranscriptSource[] {
  const names = new Set(listDir(dir));
  return [...names].flatMap((name) => {
    const source = conversationSourceAt(`${dir}/${name}`);
    if (!source) return [];
    // Every search lists the transcripts, so a subagents' folder is opened only if it can exist.
    return names.has(source.id) ? [source, ...subagentSources(source)] : [source];
  });
}

function conversationSourceAt(path: string): TranscriptSource | undefined {
  const id = basename(path, ".jsonl");
  return path.endsWith(".jsonl") && isConversationId(id) ? { id, path } : undefined;
}

function subagentSources({ id, path }: TranscriptSource): TranscriptSource[] {
  const dir = `${dirname(path)}/${id}/subagents`;
  return listDir(dir).flatMap((name) => {
    const agent = name.match(SUBAGENT_FILE)?.[1];
    return agent ? [{ id, agent, path: `${dir}/${name}` }] : [];
  });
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
