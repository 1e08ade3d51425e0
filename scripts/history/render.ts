/** Turns a transcript's records into Markdown. */
import { type Block, textOf, type TranscriptEntry } from "../../lib/adapters/claude/transcript.ts";
import { blocksOf, isInterruption } from "../../lib/adapters/claude/turn.ts";
import { mask } from "../../lib/rules/mask.ts";
import { oneLine, pastable } from "../../lib/rules/quote.ts";

const MAX_SAID = 200_000;
const MAX_OF_TOOL = 1000;
/** It begins each exchange, with the time. */
export const TURN = "<!-- turn ";

/** A piece of the conversation. With a `prompt`, it begins an exchange. */
export interface Piece {
  speaker: string;
  text: string;
  prompt?: boolean;
}

/** The text, masked and at most about that long. It is masked first, so that a cut cannot leave half a key. */
function shorten(text: string, most: number): string {
  // deno-lint-ignore no-control-regex
  const clean = mask(pastable(text.slice(0, most + 2000).replace(/\x1b\[[\d;]*m/g, ""))).trim();
  const isCut = clean.length > most || text.length > most + 2000;
  const kept = isCut ? `${clean.slice(0, most)}\n[cut short: ${text.length} characters in all]` : clean;
  return kept.toWellFormed().replaceAll(TURN, "<!--  turn ");
}

/** A title from any text. */
export function asTitle(text: string): string {
  return oneLine(mask(text.slice(0, 2000)), 80);
}

function said(text: string): string {
  const isAscii = !/[^\0-~]/.test(text.slice(0, MAX_SAID));
  const kept = shorten(
    text.replace(/<system-reminder>[^]*?<\/system-reminder>|<\/?pasted_content[^>]*>/g, ""),
    isAscii ? MAX_SAID : MAX_SAID / 3,
  );
  // A fence left open would swallow the rest of the file.
  return (kept.match(/^```/gm)?.length ?? 0) % 2 ? `${kept}\n\`\`\`` : kept;
}

function folded(summary: string, text: string): string {
  const inner = shorten(text, MAX_OF_TOOL);
  const fence = "`".repeat(Math.max(2, ...inner.match(/`+/g)?.map((run) => run.length) ?? []) + 1);
  const label = asTitle(summary).replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  return inner && `<details><summary>${label}</summary>\n\n${fence}\n${inner}\n${fence}\n\n</details>`;
}

function call({ name, input }: Block): string {
  const fields = Object.entries(input ?? {}).map((
    [key, value],
  ) => [key, typeof value === "string" ? value : JSON.stringify(value)]);
  return folded(
    `${name} ${fields[0]?.[1] ?? ""}`,
    fields.map(([key, value]) => `${key}: ${value.slice(0, 2 * MAX_OF_TOOL)}`).join("\n") || "-",
  );
}

function result({ content }: Block): string {
  return folded(
    "Result",
    Array.isArray(content) ? content.map((block) => block?.text ?? "").join("\n") : String(content ?? ""),
  );
}

const inTag = (text: string, tag: string): string => text.match(new RegExp(`<${tag}>([^]*?)</${tag}>`))?.[1] ?? "";

/** What a record adds to the conversation; nothing if it is Claude Code's bookkeeping. */
export function render(entry: TranscriptEntry): Piece | undefined {
  const fromClaude = (...texts: string[]): Piece => ({ speaker: "Claude", text: texts.filter(Boolean).join("\n\n") });
  if (entry.subtype === "compact_boundary") return fromClaude("_The conversation was compacted here._");
  if (entry.type === "assistant") {
    return fromClaude(said(textOf(entry)), ...blocksOf(entry, "tool_use").slice(0, 10).map(call));
  }
  if (entry.type !== "user" && entry.attachment?.type !== "queued_command") return undefined;
  const results = blocksOf(entry, "tool_result");
  if (results.length) return fromClaude(...results.slice(0, 10).map(result));
  const kind = (entry.origin ?? entry.attachment?.origin)?.kind;
  const text = textOf(entry);
  if (entry.isCompactSummary || (entry.isMeta && kind !== "peer") || text.startsWith("<local-command")) {
    return undefined;
  }
  if (isInterruption(entry)) return fromClaude("_Interrupted._");
  if (text.startsWith("<task-notification>")) {
    return fromClaude(folded("A background task ended", inTag(text, "result") || inTag(text, "summary")));
  }
  if (text.startsWith("<bash-stdout>")) {
    return { speaker: "You", text: folded("Output", inTag(text, "bash-stdout") + inTag(text, "bash-stderr")) };
  }
  const typed = text.startsWith("<bash-input>") ? `!${inTag(text, "bash-input")}` : text.startsWith("<command-")
    // A command with no arguments, such as /clear, says nothing.
    ? inTag(text, "command-args").trim() && `${inTag(text, "command-name")} ${inTag(text, "command-args")}`
    : text.replace(
      /^Another Claude session sent a message:\n([^]*)\n\nThis came from another Claude session[^]*/,
      "$1",
    );
  const speaker = kind === "peer" ? "Another session" : entry.isSidechain ? "Task" : "You";
  return { speaker, text: said(typed) || (blocksOf(entry, "image").length ? "_An image._" : ""), prompt: true };
}

/** The piece as it is added after `speaker` has spoken. */
export function withHeading({ speaker, text, prompt }: Piece, last: string | undefined, timestamp: string): string {
  if (!prompt && last === speaker) return `\n${text}\n`;
  const marker = prompt || !last ? `\n${TURN}${timestamp} -->\n` : "";
  return `${marker}\n## ${speaker}${marker && ` · ${timestamp.slice(0, 16).replace("T", " ")} UTC`}\n\n${text}\n`;
}
