/** What a line of a transcript says about a message that this process has sent. */
import process from "node:process";
import type { DeliveryStatus, Receipt } from "../../rules/delivery.ts";
import { slashCommandIn } from "./input-box.ts";
import { textOf, type TranscriptEntry } from "./transcript.ts";

/** What one line shows of our message, or `undefined` if the line is about something else. */
export type Sign = Exclude<DeliveryStatus, "unconfirmed"> | undefined;

/** The input box may shorten a long paste, so only this much of the text is compared. */
const COMPARED_CHARS = 500;

/** The sign that a line gives of our text. It throws if Claude has refused the text as an unknown command. */
export function signIn(entry: TranscriptEntry, text: string, via: Receipt["via"]): Sign {
  return via === "inbox" ? signOfInboxMessage(entry, text) : signOfPaste(entry, text);
}

function signOfInboxMessage(entry: TranscriptEntry, text: string): Sign {
  const said = textOf(entry);
  // The pid tells our message from another sender's with the same text. Older versions give no pid.
  if (entry.type === "system" && said.startsWith("Held peer message")) {
    const heldFrom = Number(said.match(/\[verified pid (\d+)\]/)?.[1] ?? process.pid);
    return heldFrom === process.pid ? "held" : undefined;
  }
  const sender = (entry.origin ?? entry.attachment?.origin)?.verifiedPeerPid ?? process.pid;
  return sender === process.pid && said.includes(text.trim()) ? stageOf(entry) : undefined;
}

function signOfPaste(entry: TranscriptEntry, text: string): Sign {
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
function stageOf(entry: TranscriptEntry): Sign {
  if (entry.type === "user" || entry.attachment?.type === "queued_command") return "delivered";
  return entry.operation === "enqueue" ? "queued" : undefined;
}
