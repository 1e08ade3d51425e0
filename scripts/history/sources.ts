/** The account's transcripts, and their records from a given place on. */
import { Buffer } from "node:buffer";
import { basename, dirname } from "node:path";
import type { TranscriptEntry } from "../../lib/adapters/claude/transcript.ts";
import { listDir, readBytes, tryJson } from "../../lib/basics/files.ts";
import { isConversationId } from "../../lib/rules/model.ts";
import { accountPath } from "./export-files.ts";

/** A longer record is a picture or a tool's output, and is passed over. */
const CHUNK_BYTES = 8_000_000;
const BOOKKEEPING = /^\{"type":"(api-request|file-history)|"attachment":\{"type":"(?!queued_command)/;

/** A conversation's transcript, or one of its subagents'. */
export interface TranscriptSource {
  id: string;
  agent?: string;
  path: string;
}

/** The transcript at that path, and its subagents'. */
export function sourcesAt(path: string, hasFolder = true): TranscriptSource[] {
  const id = basename(path, ".jsonl");
  if (!path.endsWith(".jsonl") || !isConversationId(id)) return [];
  const dir = `${dirname(path)}/${id}/subagents`;
  const agents = (hasFolder ? listDir(dir) : []).flatMap((name) => name.match(/^(agent-[\w-]+)\.jsonl$/)?.[1] ?? []);
  return [{ id, path }, ...agents.map((agent) => ({ id, agent, path: `${dir}/${agent}.jsonl` }))];
}

export function allSources(): TranscriptSource[] {
  return listDir(accountPath("projects")).flatMap((folder) => {
    const dir = accountPath("projects", folder);
    const names = new Set(listDir(dir));
    return [...names].flatMap((name) => sourcesAt(`${dir}/${name}`, names.has(name.slice(0, -".jsonl".length))));
  });
}

let chunk: Buffer | undefined;

/** Each whole line from `offset` on, with where it ends. `entry` is absent if the line is of no interest. */
export function* recordsFrom(path: string, offset: number): Generator<{ entry?: TranscriptEntry; end: number }> {
  chunk ??= Buffer.allocUnsafe(CHUNK_BYTES);
  for (let isMidLine = false;;) {
    const bytes = chunk.subarray(0, readBytes(path, offset, CHUNK_BYTES, chunk).length);
    let from = 0;
    for (let stop; (stop = bytes.indexOf(10, from)) >= 0; from = stop + 1, isMidLine = false) {
      const isDull = isMidLine || BOOKKEEPING.test(bytes.toString("latin1", from, Math.min(stop, from + 200)));
      yield {
        entry: isDull ? undefined : tryJson<TranscriptEntry>(bytes.toString("utf8", from, stop)),
        end: offset + stop + 1,
      };
    }
    if (bytes.length < CHUNK_BYTES) return;
    isMidLine = from === 0;
    offset += from || bytes.length;
  }
}
