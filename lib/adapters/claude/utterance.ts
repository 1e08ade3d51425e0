/** What a line of a transcript adds to its conversation, without Claude Code's tags and wrappers. */
import { isConversationId } from "../../rules/model.ts";
import { isText } from "../../rules/shapes.ts";
import type { HookEvent } from "./hook-event.ts";
import { type Block, isMessage, linesBackwards, textOf, type TranscriptEntry } from "./transcript.ts";
import { blocksOf, isInterruption } from "./turn.ts";

/** A tool that Claude called, and the arguments that it gave. */
export type ToolCall = Pick<Block, "name" | "input">;

/** Who wrote a prompt: the user, another session, or the Claude that started this subagent. */
export type PromptAuthor = "user" | "peer" | "parent";

/** Something that was said or that happened in a conversation. */
export type Utterance =
  | { kind: "prompt"; author: PromptAuthor; text: string; hasImage: boolean }
  | { kind: "reply"; text: string; calls: ToolCall[] }
  | { kind: "tool-results"; outputs: string[] }
  /** What a background task reported, or what a command that the user ran with "!" printed. */
  | { kind: "task-ended" | "shell-output"; output: string }
  | { kind: "compaction" | "interruption" };

/** What a line says about its conversation as a whole. */
export interface EntryDetails {
  dir?: string;
  /** The line's time, in ISO 8601 and UTC. */
  timestamp?: string;
  /** The name that the user gave the conversation. */
  name?: string;
  generatedTitle?: string;
  /** The conversation that this line was copied from by a fork. */
  forkOf?: string;
  /** The line's own id. */
  lineId?: string;
  /** A title of the kind that older versions wrote. It is for the conversation that has the line `leafId`. */
  summary?: { title: string; leafId: string };
}

/** A line, with the fields that only older versions wrote. */
type AnyEntry = TranscriptEntry & { summary?: unknown; leafUuid?: unknown };

const ISO_TIME = /^\d{4}-\d\d-\d\dT[\d:.]+Z$/;
const ADDED_MARKUP = /<system-reminder>[^]*?<\/system-reminder>|<\/?pasted_content[^>]*>/g;
/** What an editor puts before a prompt, such as the open file or the selection, and what an older version's hook added. */
const ADDED_CONTEXT = /^[ \t]*(?:<(ide_\w+|user-prompt-submit-hook|session-start-hook)(?: [^>\n]*)?>[^]*?<\/\1>\s*)+/gm;
const PEER_WRAPPER = /^Another Claude session sent a message:\n([^]*)\n\nThis came from another Claude session[^]*/;

/** The details that a line has. A field of an unexpected type or form is left out. */
export function detailsOf(entry: AnyEntry): EntryDetails {
  const { cwd, timestamp, customTitle, aiTitle, forkedFrom, uuid, summary, leafUuid } = entry;
  return {
    dir: isText(cwd) ? cwd : undefined,
    timestamp: isText(timestamp) && ISO_TIME.test(timestamp) ? timestamp : undefined,
    name: isText(customTitle) ? customTitle : undefined,
    generatedTitle: isText(aiTitle) ? aiTitle : undefined,
    forkOf: isConversationId(forkedFrom?.sessionId) ? forkedFrom.sessionId : undefined,
    lineId: isText(uuid) ? uuid : undefined,
    summary: isText(summary) && isText(leafUuid) ? { title: summary, leafId: leafUuid } : undefined,
  };
}

/** What a line adds to the conversation; `undefined` for Claude Code's own bookkeeping. */
export function utteranceOf(entry: TranscriptEntry): Utterance | undefined {
  if (entry.subtype === "compact_boundary") return { kind: "compaction" };
  if (entry.type === "assistant") {
    return { kind: "reply", text: textOf(entry).replace(ADDED_MARKUP, ""), calls: blocksOf(entry, "tool_use") };
  }
  // A prompt that arrives while Claude works is stored as an attachment.
  const isInput = entry.type === "user" || entry.attachment?.type === "queued_command";
  return isInput ? inputOf(entry) : undefined;
}

/** Claude Code stores all that the model is given as the user's, whoever or whatever it came from. */
function inputOf(entry: TranscriptEntry): Utterance | undefined {
  const results = blocksOf(entry, "tool_result");
  if (results.length) {
    return {
      kind: "tool-results",
      outputs: results.map((block) => outputOf(block).replace(ADDED_MARKUP, "")),
    };
  }

  const author = authorOf(entry);
  const text = withoutAddedContext(textOf(entry));
  const isNote = entry.isMeta && author !== "peer";
  if (isNote || entry.isCompactSummary || text.startsWith("<local-command")) return undefined;
  if (isInterruption(entry)) return { kind: "interruption" };
  if (text.startsWith("<task-notification>")) {
    return { kind: "task-ended", output: inTag(text, "result") || inTag(text, "summary") };
  }
  if (text.startsWith("<bash-stdout>")) {
    return { kind: "shell-output", output: inTag(text, "bash-stdout") + inTag(text, "bash-stderr") };
  }
  const hasImage = blocksOf(entry, "image").length > 0;
  return { kind: "prompt", author, text: asTyped(text).replace(ADDED_MARKUP, ""), hasImage };
}

/** The text without the blocks that an editor or a hook added to a prompt. */
export function withoutAddedContext(text: string): string {
  return text.includes("</") ? text.replace(ADDED_CONTEXT, "") : text;
}

function authorOf({ origin, attachment, isSidechain }: TranscriptEntry): PromptAuthor {
  if ((origin ?? attachment?.origin)?.kind === "peer") return "peer";
  return isSidechain ? "parent" : "user";
}

function outputOf({ content }: Block): string {
  return Array.isArray(content) ? content.map((block) => block?.text ?? "").join("\n") : String(content ?? "");
}

/** A prompt as its author wrote it. One of Claude Code's own commands with no arguments, such as /clear, says nothing. */
function asTyped(text: string): string {
  if (text.startsWith("<bash-input>")) return `!${inTag(text, "bash-input")}`;
  if (text.startsWith("<user-memory-input>")) return `#${inTag(text, "user-memory-input")}`;
  if (!text.startsWith("<command-")) return text.replace(PEER_WRAPPER, "$1");
  const args = inTag(text, "command-args");
  const isForModel = text.startsWith("<command-message>");
  return args.trim() || isForModel ? `${inTag(text, "command-name")} ${args}`.trimEnd() : "";
}

function inTag(text: string, tag: string): string {
  return text.match(new RegExp(`<${tag}>([^]*?)</${tag}>`))?.[1] ?? "";
}

/** Whether this is the first line of a subagent that Claude Code 2.0 ran at each start, only to warm its cache. */
export function isWarmUp(entry: TranscriptEntry): boolean {
  return !!entry.isSidechain && entry.type === "user" && textOf(entry) === "Warmup";
}

/** Whether a transcript ends with the reply that a Stop event reports. Claude Code writes it just after the event. */
export function endsWithReply(path: string, { reply = "", promptId }: HookEvent): boolean {
  const last = linesBackwards(path).find(({ entry }) => isMessage(entry))?.entry;
  if (last?.type !== "assistant" || !reply.trim().endsWith(textOf(last).trim())) return false;
  // The turn before may have ended with the same words.
  return hasReachedPrompt(path, promptId);
}

/** Whether a transcript's last turn is that of a hook event's prompt, as far as both give an id. */
export function hasReachedPrompt(path: string, promptId: string | undefined): boolean {
  const lastPromptId = linesBackwards(path).find(({ entry }) => entry.type === "user")?.entry.promptId;
  return !lastPromptId || !promptId || lastPromptId === promptId;
}
