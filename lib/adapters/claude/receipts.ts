/** What a line of a transcript says about a message that the kit has sent. */
import type { Sign } from "../../rules/handover.ts";
import type { Channel } from "../../rules/mail.ts";
import { slashCommandIn } from "./input-box.ts";
import { textOf, type TranscriptEntry } from "./transcript.ts";

/** A message as it was sent. Through the inbox it also has an id, and Claude learns the writer's pid. */
export interface Sent {
  text: string;
  via: Channel;
  id?: string;
  writerPid?: number;
}

/** The input box may shorten a long paste, so only this much of the text is compared. */
const COMPARED_CHARS = 500;

/** The sign that a line gives of a message, if any. It throws if Claude has refused the text as an unknown command. */
export function signIn(entry: TranscriptEntry, sent: Sent): Sign | undefined {
  if (isBlockOf(entry, sent.text)) return "blocked";
  return sent.via === "inbox" ? signOfInboxMessage(entry, sent) : signOfPaste(entry, sent.text);
}

/** A hook's refusal ends with the whole prompt, and has no id. */
function isBlockOf(entry: TranscriptEntry, text: string): boolean {
  if (entry.type !== "system") return false;
  const prompt = textOf(entry).match(/^UserPromptSubmit operation blocked by hook:.*?\nOriginal prompt: (.*)/s)?.[1];
  return prompt !== undefined && lettersOf(prompt) === lettersOf(text);
}

function signOfInboxMessage(entry: TranscriptEntry, { text, id, writerPid }: Sent): Sign | undefined {
  const said = textOf(entry);
  if (entry.type === "system" && said.startsWith("Dropped a peer message")) return "overflow";
  if (entry.type === "system" && said.startsWith("Held peer message")) {
    const heldFrom = said.match(/\[verified pid (\d+)\]/)?.[1];
    return !heldFrom || !writerPid || Number(heldFrom) === writerPid ? "held" : undefined;
  }
  const origin = entry.origin ?? entry.attachment?.origin;
  if (origin?.msg_id) return origin.msg_id === id ? stageOf(entry) : undefined;
  // A line of the queue has only the text, and older versions give no id or no pid.
  const isFromWriter = !writerPid || (origin?.verifiedPeerPid ?? writerPid) === writerPid;
  const isToolResult = entry.type === "user" && !origin && typeof entry.message?.content !== "string";
  return isFromWriter && !isToolResult && said.includes(text.trim()) ? stageOf(entry) : undefined;
}

function signOfPaste(entry: TranscriptEntry, text: string): Sign | undefined {
  const said = textOf(entry);
  const command = slashCommandIn(text);
  if (command && entry.type === "system" && /^Unknown (command|skill): /.test(said)) throw new Error(said);
  if (command && said.includes(`<command-name>${command}<`)) return "delivered";
  return lettersOf(said).includes(lettersOf(text.slice(0, COMPARED_CHARS))) ? stageOf(entry) : undefined;
}

/** The input box changes tabs, drops what cannot be seen and tags a long paste, so only letters and digits count. */
function lettersOf(text: string): string {
  return text.replace(/<\/?pasted_content[^>]*>|[^\p{L}\p{N}]/gu, "");
}

/** How far the message in a line has got. */
function stageOf(entry: TranscriptEntry): Sign | undefined {
  if (entry.type === "user" || entry.attachment?.type === "queued_command") return "delivered";
  return entry.operation === "enqueue" ? "queued" : undefined;
}
