/** Turns what was said in a conversation into Markdown. */
import type { PromptAuthor, ToolCall, Utterance } from "../../lib/adapters/claude/utterance.ts";
import { mask } from "../../lib/rules/mask.ts";
import { oneLine, pastable } from "../../lib/rules/quote.ts";

/** A message must fit in one part of an export, so text that is not ASCII gets a third as many characters. */
const MAX_MESSAGE_CHARS = 200_000;
const MAX_TOOL_CHARS = 1000;
const MAX_TOOLS_PER_MESSAGE = 10;
const MAX_TITLE_CHARS = 80;
/** Masking sees this much beyond a cut, so that the cut cannot leave half of a key unrecognised. */
const MASK_MARGIN_CHARS = 2000;
// deno-lint-ignore no-control-regex
const COLOUR_CODES = /\x1b\[[\d;]*m/g;
const SPEAKERS: Record<PromptAuthor, string> = { user: "You", peer: "Another session", parent: "Task" };

/** The comment that begins each exchange. The exchange's time follows it. */
export const TURN_MARK = "<!-- turn ";

/** An utterance as Markdown, without its heading. A prompt begins an exchange. */
export interface Speech {
  speaker: string;
  text: string;
  isPrompt?: boolean;
}

/** An utterance as Markdown, with secrets masked and long texts cut. The text is empty if there is nothing to show. */
export function renderUtterance(utterance: Utterance): Speech {
  switch (utterance.kind) {
    case "prompt": {
      const text = renderMessage(utterance.text) || (utterance.hasImage ? "_An image._" : "");
      return { speaker: SPEAKERS[utterance.author], text, isPrompt: true };
    }
    case "reply": {
      const calls = utterance.calls.slice(0, MAX_TOOLS_PER_MESSAGE);
      return fromClaude(renderMessage(utterance.text), ...calls.map(renderCall));
    }
    case "tool-results":
      return fromClaude(...utterance.outputs.slice(0, MAX_TOOLS_PER_MESSAGE).map((output) => fold("Result", output)));
    case "task-ended":
      return fromClaude(fold("A background task ended", utterance.output));
    case "shell-output":
      return { speaker: SPEAKERS.user, text: fold("Output", utterance.output) };
    case "compaction":
      return fromClaude("_The conversation was compacted here._");
    case "interruption":
      return fromClaude("_Interrupted._");
  }
}

/** The text to append for a speech: under a new heading, unless the same speaker is going on. */
export function withHeading(speech: Speech, lastSpeaker: string | undefined, timestamp: string): string {
  const { speaker, text, isPrompt } = speech;
  if (isPrompt || !lastSpeaker) {
    const minute = timestamp.slice(0, 16).replace("T", " ");
    return `\n${TURN_MARK}${timestamp} -->\n\n## ${speaker} · ${minute} UTC\n\n${text}\n`;
  }
  return speaker === lastSpeaker ? `\n${text}\n` : `\n## ${speaker}\n\n${text}\n`;
}

/** Any text as a title: one short line, with secrets masked. */
export function asTitle(text: string): string {
  return oneLine(mask(text.slice(0, MASK_MARGIN_CHARS)), MAX_TITLE_CHARS);
}

function fromClaude(...paragraphs: string[]): Speech {
  return { speaker: "Claude", text: paragraphs.filter(Boolean).join("\n\n") };
}

function renderMessage(text: string): string {
  const isAscii = !/[^\0-~]/.test(text.slice(0, MAX_MESSAGE_CHARS));
  const kept = maskAndCut(text, isAscii ? MAX_MESSAGE_CHARS : MAX_MESSAGE_CHARS / 3);
  const fences = kept.match(/^```/gm)?.length ?? 0;
  // A fence left open would swallow the rest of the file.
  return fences % 2 ? `${kept}\n\`\`\`` : kept;
}

function renderCall({ name, input }: ToolCall): string {
  const fields = Object.entries(input ?? {}).map(([key, value]) => {
    return { key, text: typeof value === "string" ? value : JSON.stringify(value) };
  });
  const lines = fields.map(({ key, text }) => `${key}: ${text.slice(0, 2 * MAX_TOOL_CHARS)}`);
  return fold(`${name} ${fields[0]?.text ?? ""}`, lines.join("\n") || "-");
}

/** The text as a code block that is folded under its summary; nothing for empty text. */
function fold(summary: string, text: string): string {
  const code = maskAndCut(text, MAX_TOOL_CHARS);
  if (!code) return "";
  const backtickRuns = code.match(/`+/g) ?? [];
  const fence = "`".repeat(Math.max(2, ...backtickRuns.map((run) => run.length)) + 1);
  const label = asTitle(summary).replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  return `<details><summary>${label}</summary>\n\n${fence}\n${code}\n${fence}\n\n</details>`;
}

function maskAndCut(text: string, maxChars: number): string {
  const start = text.slice(0, maxChars + MASK_MARGIN_CHARS);
  const clean = mask(pastable(start.replace(COLOUR_CODES, ""))).trim();
  const isCut = clean.length > maxChars || text.length > start.length;
  const kept = isCut ? `${clean.slice(0, maxChars)}\n[cut short: ${text.length} characters in all]` : clean;
  // Text that quotes an export must not begin an exchange of this export.
  return kept.toWellFormed().replaceAll(TURN_MARK, "<!--  turn ");
}
