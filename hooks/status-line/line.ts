/** The built-in status line. */
import { basename } from "node:path";
import process from "node:process";
import type { StatusInput } from "../../lib/adapters/claude/status-input.ts";
import { readBranch } from "../../lib/adapters/git/branch.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { formatCost, formatRateLimit } from "./figures.ts";
import type { Others } from "./others.ts";

const [RED, GREEN, YELLOW, MAGENTA, CYAN] = [31, 32, 33, 35, 36];
const SEPARATOR = " · ";
const MAX_NAME_CHARS = 30;
/** Claude Code keeps this many columns of the terminal for itself. */
const MARGIN_COLUMNS = 4;

/** When the line is too wide, the parts with the lowest `priority` are dropped first. */
interface Part {
  text?: string;
  colour?: number;
  priority: number;
}

/** The line for that input, cut to the terminal's width. */
export function formatStatusLine(input: StatusInput, others: Others): string {
  const known = partsOf(input, others).filter(({ text }) => text);
  const columns = (Number(process.env.COLUMNS) || Infinity) - MARGIN_COLUMNS;
  return partsThatFit(known, columns).map(paint).join(SEPARATOR);
}

function partsOf(input: StatusInput, { waiting, stopped }: Others): Part[] {
  const { dir, model, fiveHourLimit } = input;
  const percent = input.usedPercent ?? input.sentPercent;
  const context = percent === undefined ? "-" : `${Math.round(percent)}%`;
  const branch = dir && readBranch(dir);
  const limit = formatRateLimit(fiveHourLimit, Date.now());
  return [
    { text: `ctx ${context}`, colour: colourOf(percent), priority: 7 },
    { text: model, priority: 2 },
    { text: dir && oneLine(basename(tilde(dir)) || "/", MAX_NAME_CHARS), colour: CYAN, priority: 3 },
    { text: branch && oneLine(branch, MAX_NAME_CHARS), colour: MAGENTA, priority: 4 },
    { text: formatCost(input.costDollars), priority: 1 },
    { text: limit && `5h ${limit}`, colour: colourOf(fiveHourLimit?.usedPercent), priority: 5 },
    { text: waiting ? `⏸${waiting} waiting` : undefined, colour: YELLOW, priority: 6 },
    { text: stopped ? `!${stopped} stopped` : undefined, colour: RED, priority: 6 },
  ];
}

function colourOf(percent = 0): number {
  if (percent >= 80) return RED;
  if (percent >= 60) return YELLOW;
  return GREEN;
}

function partsThatFit(parts: Part[], columns: number): Part[] {
  const width = parts.map(({ text }) => text).join(SEPARATOR).length;
  if (width <= columns || parts.length <= 1) return parts;
  const lowest = Math.min(...parts.map(({ priority }) => priority));
  return partsThatFit(parts.filter(({ priority }) => priority > lowest), columns);
}

function paint({ text = "", colour }: Part): string {
  return colour && !process.env.NO_COLOR ? `\x1b[${colour}m${text}\x1b[0m` : text;
}
