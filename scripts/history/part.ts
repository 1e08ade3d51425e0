/**
 * The format of an export's files, which are called parts. A part's first line, its head, says how far the transcript
 * has been read, so the text and its position in the transcript always change together.
 */
import { type Format, parseStored, type Stored } from "../../lib/basics/stored.ts";
import { isConversationId } from "../../lib/rules/model.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { isBoolean, isNumber, isText, objectWith, oneOf, optional, recordOfShape } from "../../lib/rules/shapes.ts";

const MAX_PART_BYTES = 256_000;
/** The room for the head and the heading, whose title may grow after the body is written. */
export const MAX_HEADING_BYTES = 16_000;
/** The room for what was said, in one part. */
export const MAX_BODY_BYTES = MAX_PART_BYTES - MAX_HEADING_BYTES;

const HEAD_START = "<!-- claude-tmux-kit ";
const HEAD_END = " -->";
/** The rule between the heading and the body. An editor may have changed the line endings. */
const HEADING_END = /\n---\r?\n/;

/** What a part knows of its conversation. */
export interface ExportHead {
  version: 1;
  id: string;
  /** The subagent, if the export is of a subagent's transcript. */
  agent?: string;
  project: string;
  dir: string;
  /** The other directories that the conversation has been in, and whether the lines from each are in the export. */
  visited?: Record<string, boolean>;
  /** The `EDITION` of the rules that cleaned the text. The first release wrote none. */
  edition?: number;
  branch?: string;
  /** When the conversation began, in ISO 8601. */
  began: string;
  /** The user's name for the conversation, Claude's title, and the first prompt. */
  titles: { name?: string; generated?: string; prompt?: string };
  forkOf?: string;
  /** The part's number, from 1. */
  part: number;
  by: "built-in" | "specstory";
  /** Who spoke last. */
  speaker?: string;
  /** The transcript has been read up to this byte. */
  offset: number;
  /** A hash of the transcript's first bytes and of those before `offset`. */
  check: string;
  /** The transcript's size and time when it was read. Only the last part has a stamp. */
  stamp: string;
}

/** One file of an export. */
export interface ExportPart {
  head: ExportHead;
  body: string;
}

const HEAD_FORMAT: Format<ExportHead> = {
  isValid: objectWith<ExportHead>({
    version: oneOf(1),
    id: isConversationId,
    agent: optional(isText),
    project: isText,
    dir: isText,
    visited: optional(recordOfShape(isBoolean)),
    edition: optional(isNumber),
    branch: optional(isText),
    began: isText,
    titles: objectWith({ name: optional(isText), generated: optional(isText), prompt: optional(isText) }),
    forkOf: optional(isText),
    part: isNumber,
    by: oneOf("built-in", "specstory"),
    speaker: optional(isText),
    offset: isNumber,
    check: isText,
    stamp: isText,
  }),
  fix: "move it away, and it is exported again if its transcript still exists",
};

/** The title that an export shows. */
export function exportTitle({ titles, agent }: ExportHead): string {
  const title = titles.name ?? titles.generated ?? titles.prompt ?? "Untitled";
  return agent ? `Subagent: ${title}` : title;
}

/** The text of a part's file. */
export function formatPart({ head, body }: ExportPart): string {
  const details = {
    Date: head.began.slice(0, 10),
    Project: `${head.project} (${head.dir})`,
    Branch: head.branch,
    Conversation: head.id,
    "Forked from": head.forkOf,
  };
  // A ">" in the JSON could end the comment.
  const json = JSON.stringify(head).replaceAll(">", "\\u003e");
  return [
    HEAD_START + json + HEAD_END,
    `\n# ${exportTitle(head)}${head.part > 1 ? ` (part ${head.part})` : ""}\n`,
    ...Object.entries(details).flatMap(([name, value]) => value ? `- ${name}: ${oneLine(value)}` : []),
    `\n---\n${body}`,
  ].join("\n");
}

/** Whether the text claims to be a part of one of our exports. */
export function hasExportHead(text: string): boolean {
  return text.startsWith(HEAD_START);
}

/** Parses the text of the part at `path`. Text with no head, or with no end to its heading, is damaged. */
export function parsePart(path: string, text: string): Stored<ExportPart> {
  const json = hasExportHead(text) ? text.slice(HEAD_START.length, text.indexOf(HEAD_END)) : "";
  const head = parseStored(path, json, HEAD_FORMAT);
  if (head.kind !== "valid") return head;
  const rule = HEADING_END.exec(text);
  if (!rule) return parsePart(path, "");
  return { kind: "valid", value: { head: head.value, body: text.slice(rule.index + rule[0].length) } };
}
