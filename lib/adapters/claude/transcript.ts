/** Claude Code's transcripts. They can be huge, so only a bounded part of one is ever in memory. */
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { fileSize, ifPresent, listDir, readBytes } from "../../basics/files.ts";
import { type Conversation, isConversationId, type SettingAtOffset } from "../../rules/model.ts";
import { isObject, parseJson, parseJsonAs } from "../../rules/shapes.ts";
import { accountDir } from "./claude.ts";

/** Copies of requests, and attachments, which make up most of a transcript and tell us nothing. */
const BULK = /^\{"type":"api-request|"(type":"attachment"|attachment":\{)/;
const { Buffer } = process.getBuiltinModule("node:buffer");
const CHUNK_BYTES = 256 * 1024;
const MAX_TAIL_BYTES = 8 * 1024 * 1024;
/** Passing over a long line costs no memory, and little time. */
const MAX_PASSED_BYTES = 100e6;
/** `BULK` shows within this much of a line. */
const BULK_MARK_BYTES = 140;
const MAX_FOLDER_CHARS = 200;
const NEWLINE = 10;

/** A part of a message. */
export interface Block {
  type?: string;
  text?: string;
  id?: string;
  tool_use_id?: string;
  name?: string;
  input?: unknown;
  content?: unknown;
}

/** The fields that we read from a line of a transcript. */
export interface TranscriptEntry {
  type?: string;
  uuid?: string;
  timestamp?: string;
  promptId?: string;
  cwd?: string;
  content?: string;
  subtype?: string;
  gitBranch?: string;
  isMeta?: boolean;
  isSidechain?: boolean;
  isCompactSummary?: boolean;
  forkedFrom?: { sessionId?: string };
  isApiErrorMessage?: boolean;
  error?: string;
  apiError?: string;
  apiErrorStatus?: number;
  /** `resetsAt` is in seconds. */
  quotaLimits?: { resetsAt?: number };
  toolCallEnded?: string;
  toolUseResult?: unknown;
  message?: { content?: string | Block[]; stop_reason?: string; model?: string };
  origin?: { kind?: string; verifiedPeerPid?: number; msg_id?: string };
  operation?: string;
  attachment?: { type?: string; prompt?: unknown; origin?: TranscriptEntry["origin"] };
  permissionMode?: string;
  customTitle?: string;
  aiTitle?: string;
  lastPrompt?: string;
  continuedInSessionId?: string;
}

/** A line, and the byte at which it starts. */
export interface TranscriptLine {
  entry: TranscriptEntry;
  offset: number;
}

/** What the end of a transcript says. A setting's offset is where its line starts. */
export interface TranscriptSummary {
  /** The name that the user gave it. */
  name?: string;
  title?: string;
  permissionMode?: SettingAtOffset;
  effort?: SettingAtOffset;
  /** The time of its last message. */
  activeAt?: number;
  /** The last thing that anyone said in it. */
  last?: TranscriptEntry;
  /** The id under which it went on in the background. */
  continuedIn?: string;
}

type Located = Pick<Conversation, "account" | "dir" | "transcript" | "id">;

/** Where the transcripts of conversations that began in a directory are. */
export function projectFolder(account: string | undefined, dir: string): string {
  let key = dir.replace(/[^a-zA-Z0-9]/g, "-");
  // Claude Code cuts a long name short, and adds this hash of the path.
  if (key.length > MAX_FOLDER_CHARS) {
    const hash = dir.split("").reduce((sum, unit) => (Math.imul(sum, 31) + unit.charCodeAt(0)) | 0, 0);
    key = `${key.slice(0, MAX_FOLDER_CHARS)}-${Math.abs(hash).toString(36)}`;
  }
  return join(accountDir(account), "projects", key);
}

/** A conversation's transcript. It stays where the conversation began, which may not be where the conversation runs. */
export function findTranscript({ id, account, dir, transcript }: Located): string | undefined {
  const file = `${id}.jsonl`;
  if (transcript?.endsWith(file) && existsSync(transcript)) return transcript;
  const usual = join(projectFolder(account, dir), file);
  if (existsSync(usual)) return usual;
  const projects = join(accountDir(account), "projects");
  return listDir(projects).map((folder) => join(projects, folder, file)).find((path) => existsSync(path));
}

/** The conversations that a person had in a directory, newest first; not those of `claude -p`, subagents or teammates. */
export function* transcriptsIn(account: string | undefined, dir: string): Generator<{ id: string; changedAt: number }> {
  const folder = projectFolder(account, dir);
  const files = listDir(folder).filter((name) => name.endsWith(".jsonl")).map((name) => ({
    id: name.slice(0, -".jsonl".length),
    changedAt: ifPresent(() => statSync(join(folder, name)).mtimeMs) ?? 0,
  }));
  for (const file of files.sort((a, b) => b.changedAt - a.changedAt)) {
    const head = readHead(join(folder, `${file.id}.jsonl`));
    const field = (name: string): unknown => firstField(head, name);
    const isFromPerson = head.includes('"type":"user"') && (field("entrypoint") ?? "cli") === "cli" &&
      !field("isSidechain") && !isFromTeammate(head);
    // "my.site" and "my-site" share a folder.
    const began = String(field("cwd") ?? dir);
    const isOurs = began === dir || projectFolder(account, began) !== folder;
    if (isConversationId(file.id) && isFromPerson && isOurs) yield file;
  }
}

/** A teammate's first prompt has its name in the team, which a lead's has not. */
function isFromTeammate(head: string): boolean {
  const firstPrompt = head.split("\n").find((line) => line.includes('"type":"user"')) ?? "";
  return !!firstField(firstPrompt, "teamName") && !!firstField(firstPrompt, "agentName");
}

function readHead(path: string): string {
  return decode(readBytes(path, 0, CHUNK_BYTES));
}

function firstField(head: string, name: string): unknown {
  return parseJson(head.match(`"${name}":("(?:[^"\\\\]|\\\\.)*"|true|false)`)?.[1]);
}

/** The directory that a transcript began in. */
export function firstDirectory(path: string): string | undefined {
  const dir = firstField(readHead(path), "cwd");
  return typeof dir === "string" ? dir : undefined;
}

/** The directory that a transcript last names. */
export function lastDirectory(path: string): string | undefined {
  for (const { entry } of linesBackwards(path)) if (typeof entry.cwd === "string") return entry.cwd;
}

/** One line of a transcript. Every field is optional, so any object will do; a line that is cut short will not. */
export function parseEntry(line: string): TranscriptEntry | undefined {
  return parseJsonAs(isObject, line);
}

function decode(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes);
}

type Chunk = ReturnType<typeof Buffer.allocUnsafe>;
/** A list reads many transcripts, and fresh memory for each would be a good part of its time. */
const spareChunks: Chunk[] = [];

/** A transcript's lines, last first. A line too long for a chunk holds only tool output or the like, and is skipped. */
export function* linesBackwards(path: string, maxBytes = MAX_TAIL_BYTES): Generator<TranscriptLine> {
  const chunk = spareChunks.pop() ?? Buffer.allocUnsafe(CHUNK_BYTES);
  try {
    yield* linesThrough(chunk, path, maxBytes);
  } finally {
    spareChunks.push(chunk);
  }
}

function* linesThrough(chunk: Chunk, path: string, maxBytes: number): Generator<TranscriptLine> {
  const size = fileSize(path);
  let parsed = 0;
  for (let end = size; end > Math.max(0, size - MAX_PASSED_BYTES) && parsed < maxBytes;) {
    const start = Math.max(0, end - CHUNK_BYTES);
    const bytes = chunk.subarray(0, readBytes(path, start, end - start, chunk).length);
    let stop = bytes.length;
    while (stop > 0) {
      const from = stop > 1 ? bytes.lastIndexOf(NEWLINE, stop - 2) + 1 : 0;
      // The line begins in an earlier chunk.
      if (from === 0 && start > 0) break;
      const isBulk = BULK.test(bytes.toString("latin1", from, Math.min(stop, from + BULK_MARK_BYTES)));
      const entry = isBulk ? undefined : parseEntry(bytes.toString("utf8", from, stop));
      if (entry) yield { entry, offset: start + from };
      parsed += stop - from;
      stop = from;
    }
    const heldNoWholeLine = stop === bytes.length;
    end = heldNoWholeLine ? start : start + stop;
  }
}

/** The text of a message or notice. */
export function textOf(entry: TranscriptEntry): string {
  const content = entry.message?.content ?? entry.attachment?.prompt ?? entry.content ?? "";
  return Array.isArray(content) ? content.map((block) => block?.text ?? "").join("\n") : String(content);
}

/** Whether a line is a message of the conversation itself: not a subagent's, a note of Claude Code's, or a local command. */
export function isMessage(entry: TranscriptEntry): boolean {
  if (entry.isSidechain) return false;
  if (entry.type !== "user") return entry.type === "assistant";
  // A message from another session is marked as a note too, but has an origin.
  const isNote = entry.isMeta && !entry.origin;
  return !isNote && !/^<(local-command|command-name|bash-)/.test(textOf(entry));
}

/** Reads a transcript backwards, as far as its last reply and the titles and mode that go with it. */
export function summarise(path: string | undefined): TranscriptSummary {
  return summariseLines(path ? linesBackwards(path) : []);
}

/** The same as `summarise`, for lines that are at hand, last first. */
export function summariseLines(lines: Iterable<TranscriptLine>): TranscriptSummary {
  const summary: TranscriptSummary = {};
  let generated: string | undefined;
  let lastPrompt: string | undefined;
  let replied = false;
  for (const { entry, offset } of lines) {
    if (!summary.last && isMessage(entry)) summary.last = entry;
    summary.name ??= entry.customTitle;
    generated ??= entry.aiTitle;
    lastPrompt ??= entry.lastPrompt;
    if (entry.type === "permission-mode") summary.permissionMode ??= { value: entry.permissionMode, offset };
    if (entry.type === "user" || entry.type === "assistant") summary.activeAt ??= Date.parse(entry.timestamp ?? "");
    if (!replied && isConversationId(entry.continuedInSessionId)) summary.continuedIn ??= entry.continuedInSessionId;
    const effort = !replied && textOf(entry).match(/^<local-command-stdout>Set effort level to (\w+)/)?.[1];
    if (effort) summary.effort ??= { value: effort === "auto" ? undefined : effort, offset };
    replied ||= entry.type === "assistant";
    if (replied && summary.permissionMode && (summary.name ?? generated)) break;
  }
  return { ...summary, title: summary.name ?? generated ?? lastPrompt };
}

/** Starts following a transcript, which need not exist yet. Each call of the result gives the lines added since. */
export function followTranscript(conversation: Located, { fromStart = false } = {}): () => TranscriptEntry[] {
  let path = findTranscript(conversation);
  let offset = path && !fromStart ? fileSize(path) : 0;
  return () => {
    path ??= findTranscript(conversation);
    const bytes = path ? readBytes(path, offset, MAX_TAIL_BYTES) : new Uint8Array();
    const whole = bytes.lastIndexOf(NEWLINE) + 1;
    // A line that is longer than one read is skipped. A shorter line without its end is still being written.
    const isOverlong = whole === 0 && bytes.length === MAX_TAIL_BYTES;
    offset += isOverlong ? bytes.length : whole;
    return decode(bytes.subarray(0, whole)).split("\n").flatMap((line) => parseEntry(line) ?? []);
  };
}
