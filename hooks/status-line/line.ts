/** The built-in status line. */
import { basename } from "node:path";
import process from "node:process";
import { readBranch } from "../../lib/adapters/git/branch.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { contextUse, costOf, directoryOf, limitOf, type Payload } from "./payload.ts";

const [RED, GREEN, YELLOW, MAGENTA, CYAN] = [31, 32, 33, 35, 36];

/** When the line is too wide, the parts with the least `worth` go first. */
interface Part {
  text?: string;
  colour?: number;
  worth: number;
}

function colourOf(percent: number): number {
  return percent >= 80 ? RED : percent >= 60 ? YELLOW : GREEN;
}

export function formatLine(payload: Payload, waiting: number): string {
  // Claude Code's own figure allows for the room that compaction needs.
  const used = payload.number("context_window.used_percentage") ?? contextUse(payload).percent;
  const dir = directoryOf(payload);
  const branch = dir && readBranch(dir);
  const limit = limitOf(payload, "five_hour", Date.now());
  const all: Part[] = [
    { text: `ctx ${used === undefined ? "-" : `${Math.round(used)}%`}`, colour: colourOf(used ?? 0), worth: 7 },
    { text: payload.text("model.display_name") ?? payload.text("model.id"), worth: 2 },
    { text: dir && oneLine(basename(tilde(dir)) || "/", 30), colour: CYAN, worth: 3 },
    { text: branch && oneLine(branch, 30), colour: MAGENTA, worth: 4 },
    { text: costOf(payload), worth: 1 },
    { text: limit && `5h ${limit}`, colour: limit ? colourOf(parseInt(limit)) : undefined, worth: 5 },
    { text: waiting ? `⏸${waiting} waiting` : undefined, colour: YELLOW, worth: 6 },
  ];
  let parts = all.filter(({ text }) => text);
  const room = (Number(process.env.COLUMNS) || Infinity) - 4;
  while (parts.length > 1 && parts.map(({ text }) => text).join(" · ").length > room) {
    const least = Math.min(...parts.map(({ worth }) => worth));
    parts = parts.filter(({ worth }) => worth > least);
  }
  return parts.map(({ text, colour }) => colour && !process.env.NO_COLOR ? `\x1b[${colour}m${text}\x1b[0m` : text).join(
    " · ",
  );
}
