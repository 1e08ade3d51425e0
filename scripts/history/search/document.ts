/** A Markdown file as the index sees it: whose it is, and its text in passages. */
import { readFileSync, statSync } from "node:fs";
import { basename, dirname } from "node:path";
import { isWithin } from "../../../lib/basics/paths.ts";
import { oneLine } from "../../../lib/rules/quote.ts";
import { historyPath, idInPartName } from "../export-files.ts";
import { inTodaysEdition } from "../editions.ts";
import { type ExportHead, type ExportPart, exportTitle, hasExportHead, parsePart } from "../part.ts";
import { TURN_MARK } from "../render.ts";
import { splitText } from "../split-text.ts";

const MAX_PASSAGE_CHARS = 6000;
const MAX_TITLE_CHARS = 80;
/** A note's title, and SpecStory's comment, are looked for in this much of the file. */
const FRONT_CHARS = 2000;
/** SpecStory, when it is run by itself, names the conversation in a comment. */
const SPECSTORY_ID = /<!-- Claude Code Session ([\w-]{36})/;

/** One exchange, or a piece of a long exchange or note. `at` is in epoch milliseconds. */
interface Passage {
  text: string;
  at: number;
}

/** An export or a note, ready to be indexed or shown. */
export interface SearchDocument {
  /** The conversation's id; null for a note. */
  id: string | null;
  project: string;
  dir: string | null;
  title: string;
  passages: Passage[];
  /** The position of the passage that begins the last exchange. A note and a subagent's export have none. */
  lastExchange?: number;
  /** The head of one of our exports. */
  head?: ExportHead;
  /** Why an export had to be read as plain text: its head is damaged, or is from a newer release. */
  problem?: string;
}

/** Reads an export or a note. */
export function readDocument(path: string): SearchDocument {
  const text = new TextDecoder().decode(readFileSync(path));
  const changedAt = Math.round(statSync(path).mtimeMs);
  if (!hasExportHead(text)) return fromPlainText(path, text, changedAt);
  const stored = parsePart(path, text);
  if (stored.kind === "valid") return fromExport(inTodaysEdition(stored.value), changedAt);
  return {
    ...fromPlainText(path, text, changedAt),
    id: idInPartName(basename(path)) ?? null,
    problem: "problem" in stored ? stored.problem : undefined,
  };
}

function fromExport({ head, body }: ExportPart, changedAt: number): SearchDocument {
  const [beforeTurns, ...turns] = body.split(`\n${TURN_MARK}`);
  const turnPassages = turns.map((turn) => {
    const timestamp = turn.slice(0, turn.indexOf(" "));
    const text = turn.slice(turn.indexOf("\n") + 1);
    return toPassages(text, Date.parse(timestamp) || changedAt);
  });
  const { id, project, dir } = head;
  const exchanges = [toPassages(beforeTurns, changedAt), ...turnPassages].filter(({ length }) => length);
  const passages = exchanges.flat();
  const last = head.agent ? undefined : exchanges.at(-1);
  const lastExchange = last && passages.length - last.length;
  return { id, project, dir, title: exportTitle(head), passages, lastExchange, head };
}

function fromPlainText(path: string, text: string, changedAt: number): SearchDocument {
  const name = basename(path);
  const front = text.slice(0, FRONT_CHARS);
  const id = isWithin(path, historyPath()) ? front.match(SPECSTORY_ID)?.[1] : undefined;
  const title = front.match(/^(?:# |title: *)(.+)/m)?.[1] ?? name.replace(/\.\w+$/, "");
  const dateInName = name.match(/^\d{4}-\d\d-\d\d/)?.[0] ?? "";
  const passages = toPassages(text, Date.parse(dateInName) || changedAt);
  return {
    id: id ?? null,
    project: basename(dirname(path)),
    dir: null,
    title: oneLine(title, MAX_TITLE_CHARS),
    passages,
    lastExchange: id && passages.length ? passages.length - 1 : undefined,
  };
}

function toPassages(text: string, at: number): Passage[] {
  return text.trim() ? splitText(text, MAX_PASSAGE_CHARS).map((piece) => ({ text: piece, at })) : [];
}
