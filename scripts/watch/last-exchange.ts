/** A conversation's last prompt and reply, laid out for the preview. */
import { textOf, type TranscriptEntry } from "../../lib/adapters/claude/transcript.ts";
import { isPartOfTurn, isPrompt } from "../../lib/adapters/claude/turn-end.ts";
import { utteranceOf } from "../../lib/adapters/claude/utterance.ts";
import { type Measure, measureFor } from "../../lib/basics/cli/table.ts";
import { oneLine } from "../../lib/rules/quote.ts";

const MAX_TEXT_CHARS = 8000;
const MAX_PROMPT_LINES = 3;
const INDENT = "  ";

export interface Exchange {
  prompt: string;
  /** The last words of the prompt's turn, which may be an error's. */
  reply: string;
}

export interface Area {
  columns: number;
  height: number;
}

/** Reads the last exchange. `lines` go backwards. */
export function readExchange(lines: Iterable<{ entry: TranscriptEntry }>): Exchange {
  let reply = "";
  for (const { entry } of lines) {
    if (!isPartOfTurn(entry)) continue;
    if (isPrompt(entry)) return { prompt: startOf(promptIn(entry)), reply };
    if (entry.type === "assistant") reply ||= startOf(textOf(entry));
  }
  return { prompt: "", reply };
}

/** The prompt as its author wrote it, without the words that Claude Code puts round a message, a paste or a command. */
function promptIn(entry: TranscriptEntry): string {
  const utterance = utteranceOf(entry);
  if (utterance?.kind === "prompt") return utterance.text;
  return utterance && "output" in utterance ? utterance.output : textOf(entry);
}

function startOf(text: string): string {
  return text.trim().slice(0, MAX_TEXT_CHARS);
}

/** The start of the prompt, and as much of the reply as fits. */
export async function exchangeLines({ prompt, reply }: Exchange, { columns, height }: Area): Promise<string[]> {
  const measure = await measureFor(`${prompt}\n${reply}`.split("\n"));
  const block = (mark: string, text: string, maxLines: number): string[] => {
    const lines = text ? text.split("\n").flatMap((line) => wrap(line, columns - 2 * INDENT.length, measure)) : [];
    const shown = lines.slice(0, Math.max(1, maxLines)).map((line, index) => (index ? INDENT : `${mark} `) + line);
    return shown.length < lines.length ? shown.with(-1, `${shown.at(-1)} …`) : shown;
  };
  const asked = block("❯", prompt, Math.min(MAX_PROMPT_LINES, Math.floor(height / 3)));
  return [...asked, ...block("●", reply, height - asked.length)];
}

/** Breaks a line between words, and within a word that is longer than a line. Its indent stays. */
function wrap(line: string, columns: number, measure: Measure): string[] {
  const words = oneLine(line).match(/\S+ */g) ?? [];
  const pieces = words.flatMap((word) => measure(word) > columns ? [...word] : [word]);
  const lines: string[] = [];
  let current = line.match(/^ {0,16}/)?.[0] ?? "";
  for (const piece of pieces) {
    if (current.trim() && measure(current + piece.trimEnd()) > columns) {
      lines.push(current.trimEnd());
      current = "";
    }
    current += piece;
  }
  return [...lines, current.trimEnd()];
}
