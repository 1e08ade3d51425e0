/** Formats hits and passages. */
import process from "node:process";
import { tilde } from "../../../lib/basics/paths.ts";
import { MINUTE_MS } from "../../../lib/rules/duration.ts";
import { oneLine, pastable } from "../../../lib/rules/quote.ts";
import { shortId } from "../../../lib/rules/targets.ts";
import { readDocument } from "./document.ts";
import { type Hit, MATCH_END, MATCH_START } from "./query.ts";

const MAX_PICKER_TITLE_CHARS = 40;
/** An excerpt may be cut before the end of its last match. */
const MATCH = new RegExp(`${MATCH_START}([^${MATCH_END}]*)${MATCH_END}?`, "g");

/** A hit in two lines: what it is, and its excerpt. */
export function formatHit({ id, project, at, title, path, excerpt }: Hit, style: { colour: boolean }): string {
  const name = id ? shortId(id) : tilde(path);
  const heading = oneLine(`${name}  ${localDate(at)}  ${project}  ${title}`);
  return `${heading}\n  ${highlightMatches(excerpt, style)}`;
}

/** A hit as a line for fzf. The line's key is the conversation's id or the note's path. */
export function formatHitForFzf({ id, path, at, project, title, excerpt }: Hit): string {
  const heading = oneLine(`${localDate(at)}  ${project}  ${oneLine(title, MAX_PICKER_TITLE_CHARS)}`);
  return `${oneLine(id ?? path)}\t${heading}  ${highlightMatches(excerpt, { colour: true })}`;
}

/** A hit as an item of `--json`. */
export function hitAsJson({ id, project, at, title, path, excerpt }: Hit): object {
  const date = new Date(at).toISOString();
  return { id, project, date, title, excerpt: highlightMatches(excerpt, { colour: false }), path };
}

/** A passage of a file, with `around` passages on each side. */
export function formatPassages({ path, passage }: Pick<Hit, "path" | "passage">, around: number): string {
  const { title, project, passages } = readDocument(path);
  const shown = passages.slice(Math.max(0, passage - around), passage + around + 1);
  return pastable(`# ${title} (${project})\n${tilde(path)}\n${shown.map(({ text }) => text).join("")}`).trimEnd();
}

/** The date in the user's time zone, as 2026-03-14. */
function localDate(at: number): string {
  const offsetMs = new Date(at).getTimezoneOffset() * MINUTE_MS;
  return new Date(at - offsetMs).toISOString().slice(0, 10);
}

/** The excerpt with its matches in colour or, without colour, between `**`. */
function highlightMatches(excerpt: string, { colour }: { colour: boolean }): string {
  const usesColour = colour && !process.env.NO_COLOR;
  return excerpt.replace(MATCH, usesColour ? "\x1b[1;33m$1\x1b[0m" : "**$1**");
}
