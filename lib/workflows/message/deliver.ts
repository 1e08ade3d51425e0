/** Gets one message to one Claude, and finds out from its transcript what became of the message. */
import { writeToInbox } from "../../adapters/claude/inbox.ts";
import { slashCommandIn } from "../../adapters/claude/input-box.ts";
import { type Sign, signIn } from "../../adapters/claude/receipts.ts";
import { currentEntry } from "../../adapters/claude/registry.ts";
import { followTranscript, type TranscriptEntry } from "../../adapters/claude/transcript.ts";
import { isRunning } from "../../basics/processes.ts";
import { waitFor } from "../../basics/wait.ts";
import type { DeliveryStatus, Receipt } from "../../rules/delivery.ts";
import type { Claude } from "../../rules/model.ts";
import { paste } from "./paste.ts";

const RECEIPT_TIMEOUT_MS = 5000;
/** A first prompt waits for the hooks of the session's start. */
const FIRST_PROMPT_TIMEOUT_MS = 15_000;
/** Every message joins Claude's queue first. An idle Claude takes it out again within this time. */
const DEQUEUE_MS = 1500;

export interface DeliveryOptions {
  /** Paste the text as the user's own prompt, even if Claude has an inbox. */
  asUser?: boolean;
  timeoutMs: number;
}

/** Sends the text through the inbox, or else by pasting. If it throws, nothing was submitted. */
export async function deliver(claude: Claude, text: string, { asUser, timeoutMs }: DeliveryOptions): Promise<Receipt> {
  const receipt = asUser ? undefined : await sendToInbox(claude, text, timeoutMs);
  return receipt ?? await sendByPaste(claude, text, timeoutMs);
}

/** The result is `undefined` if Claude has no inbox that listens. */
async function sendToInbox(claude: Claude, text: string, timeoutMs: number): Promise<Receipt | undefined> {
  if (!claude.inbox) return undefined;
  const newLines = followFromNow(claude);
  if (!await writeToInbox(claude.inbox, text, Math.max(timeoutMs, RECEIPT_TIMEOUT_MS))) return undefined;
  const newSigns = (): Sign[] => newLines().map((entry) => signIn(entry, text, "inbox"));
  return { status: await waitForStatus(newSigns, { wasIdle: claude.status === "idle" }), via: "inbox" };
}

async function sendByPaste(claude: Claude, text: string, timeoutMs: number): Promise<Receipt> {
  let newLines = (): TranscriptEntry[] => [];
  // The paste may wait for a long time, and what the transcript gains meanwhile is not about our text.
  const beforeEnter = (): void => {
    newLines = followFromNow(claude);
  };
  const { wasIdle } = await paste(claude, text, { timeoutMs, beforeEnter });
  const newSigns = (): Sign[] => {
    // A command such as /clear leaves no trace in this transcript, only a new id.
    if (slashCommandIn(text) && hasNewId(claude)) return ["delivered"];
    return newLines().map((entry) => signIn(entry, text, "paste"));
  };
  return { status: await waitForStatus(newSigns, { wasIdle }), via: "paste" };
}

/** What became of the prompt that a new conversation got as an argument. It throws if Claude refused the prompt. */
export async function confirmFirstPrompt(claude: Claude, text: string, timeoutMs: number): Promise<DeliveryStatus> {
  const { id } = claude;
  const newLines = id ? followTranscript({ ...claude, id }, { fromStart: true }) : () => [];
  // Claude has no registry entry while it shows a start-up dialog, and submits the prompt once that is answered.
  const isUp = await waitFor(() => !!currentEntry(claude)?.status || !isRunning(claude.process), timeoutMs, 100);
  if (!isUp) return "queued";
  const isDelivered = (): boolean => {
    const wasRunning = isRunning(claude.process);
    if (newLines().some((entry) => signIn(entry, text, "paste") === "delivered")) return true;
    if (!wasRunning) throw new Error("Claude has exited");
    return false;
  };
  return await waitFor(isDelivered, FIRST_PROMPT_TIMEOUT_MS, 50) ? "delivered" : "unconfirmed";
}

function followFromNow(claude: Claude): () => TranscriptEntry[] {
  return claude.id ? followTranscript({ ...claude, id: claude.id }) : () => [];
}

function hasNewId(claude: Claude): boolean {
  const entry = currentEntry(claude);
  return !!entry && entry.id !== (claude.formerId ?? claude.id);
}

async function waitForStatus(newSigns: () => Sign[], { wasIdle }: { wasIdle: boolean }): Promise<DeliveryStatus> {
  let queuedAt: number | undefined;
  const check = (): DeliveryStatus | undefined => {
    const signs = newSigns();
    const final = signs.find((sign) => sign && sign !== "queued");
    if (final) return final;
    if (signs.includes("queued")) queuedAt ??= performance.now();
    if (queuedAt === undefined) return undefined;
    const mayYetBeTaken = wasIdle && performance.now() - queuedAt <= DEQUEUE_MS;
    return mayYetBeTaken ? undefined : "queued";
  };
  const status = await waitFor(check, RECEIPT_TIMEOUT_MS);
  return status ?? (queuedAt === undefined ? "unconfirmed" : "queued");
}
