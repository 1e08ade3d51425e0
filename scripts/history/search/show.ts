/** Hits and passages as text. */
import process from "node:process";
import { tilde } from "../../../lib/basics/paths.ts";
import { oneLine, pastable } from "../../../lib/rules/quote.ts";
import { shortId } from "../../../lib/rules/targets.ts";
import { readDocument } from "./document.ts";
import { CLOSE, type Hit, OPEN } from "./query.ts";

/** The local date, as 2026-03-14. */
export function dateOf(at: number): string {
  return new Date(at - new Date(at).getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

/** The excerpt with its matches in colour or, without it, between `**`. */
export function highlight(excerpt: string, colour: boolean): string {
  const [on, off] = colour && !process.env.NO_COLOR ? ["\x1b[1;33m", "\x1b[0m"] : ["**", "**"];
  return excerpt.replace(new RegExp(`${OPEN}([^${CLOSE}]*)${CLOSE}?`, "g"), `${on}$1${off}`);
}

export function formatHit({ id, project, at, title, path, excerpt }: Hit, colour: boolean): string {
  return `${oneLine(`${id ? shortId(id) : tilde(path)}  ${dateOf(at)}  ${project}  ${title}`)}\n  ${
    highlight(excerpt, colour)
  }`;
}

/** An item of `--json`. */
export function hitAsJson({ id, project, at, title, path, excerpt }: Hit): object {
  return { id, project, date: new Date(at).toISOString(), title, excerpt: highlight(excerpt, false), path };
}

/** That passage of a file, with `around` others on each side. */
export function formatAround(path: string, passage: number, around: number): string {
  const { title, project, passages } = readDocument(path);
  const text = passages.slice(Math.max(0, passage - around), passage + around + 1).map(({ text }) => text).join("");
  return pastable(`# ${title} (${project})\n${tilde(path)}\n${text}`).trimEnd();
}
