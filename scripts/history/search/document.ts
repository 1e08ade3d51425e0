/** A Markdown file as the index sees it: what it is, and its text in passages. */
import { readFileSync, statSync } from "node:fs";
import { basename, dirname } from "node:path";
import { isWithin } from "../../../lib/basics/paths.ts";
import { oneLine } from "../../../lib/rules/quote.ts";
import { exportTitle, historyPath, parsePart } from "../export-files.ts";
import { TURN } from "../render.ts";
import { splitText } from "../specstory.ts";

const MAX_PASSAGE = 6000;

/** One exchange, or a part of a long one. `at` is in epoch milliseconds. */
export interface Passage {
  text: string;
  at: number;
}

export interface SearchDocument {
  /** The conversation; null for a note. */
  id: string | null;
  project: string;
  dir: string | null;
  title: string;
  passages: Passage[];
}

export function readDocument(path: string): SearchDocument {
  const text = new TextDecoder().decode(readFileSync(path));
  const changedAt = Math.round(statSync(path).mtimeMs);
  const split = (text: string, at: number): Passage[] =>
    text.trim() ? splitText(text, MAX_PASSAGE).map((text) => ({ text, at })) : [];
  const part = parsePart(text);
  if (part) {
    const [before, ...turns] = part.body.split(`\n${TURN}`);
    const passages = turns.flatMap((turn) =>
      split(turn.slice(turn.indexOf("\n") + 1), Date.parse(turn.slice(0, turn.indexOf(" "))) || changedAt)
    );
    const { id, project, dir } = part.head;
    return { id, project, dir, title: exportTitle(part.head), passages: [...split(before, changedAt), ...passages] };
  }
  const start = text.slice(0, 2000);
  const isHistory = isWithin(path, historyPath());
  return {
    // SpecStory, run by itself, names the conversation in a comment.
    id: isHistory && start.match(/<!-- Claude Code Session ([\w-]{36})/)?.[1] || null,
    project: basename(dirname(path)),
    dir: null,
    title: oneLine(start.match(/^(?:# |title: *)(.+)/m)?.[1] ?? basename(path).replace(/\.\w+$/, ""), 80),
    passages: split(text, Date.parse(basename(path).match(/^\d{4}-\d\d-\d\d/)?.[0] ?? "") || changedAt),
  };
}
