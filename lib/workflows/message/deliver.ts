/** Gets one text to one Claude with no mailbox, and finds out from its transcript what became of the text. */
import { slashCommandIn } from "../../adapters/claude/input-box.ts";
import { signIn } from "../../adapters/claude/receipts.ts";
import { currentEntry } from "../../adapters/claude/registry.ts";
import { followTranscript, type TranscriptEntry } from "../../adapters/claude/transcript.ts";
import { isRunning } from "../../basics/processes.ts";
import { waitFor } from "../../basics/wait.ts";
import { type DeliveryStatus, DEQUEUE_MS, type Receipt } from "../../rules/delivery.ts";
import type { Sign } from "../../rules/handover.ts";
import { RECEIPT_TIMEOUT_MS } from "../../rules/mail.ts";
import type { Claude } from "../../rules/model.ts";
import { paste } from "./paste.ts";

/** A first prompt waits for the hooks of the session's start. */
const FIRST_PROMPT_TIMEOUT_MS = 15_000;

/** Submits the text as the user's own prompt. If it throws, nothing was submitted. */
export async function deliverByPaste(claude: Claude, text: string, timeoutMs: number): Promise<Receipt> {
  let newLines = (): TranscriptEntry[] => [];
  // The paste may wait for a long time, and what the transcript gains meanwhile is not about our text.
  const beforeEnter = (): void => {
    newLines = followFromNow(claude);
  };
  const { wasIdle } = await paste(claude, text, { timeoutMs, beforeEnter });
  const newSigns = (): (Sign | undefined)[] => {
    // A command such as /clear leaves no trace in this transcript, only a new id.
    if (slashCommandIn(text) && hasNewId(claude)) return ["delivered"];
    return newLines().map((entry) => signIn(entry, { text, via: "paste" }));
  };
  return { status: await waitForStatus(newSigns, { wasIdle }), via: "paste" };
}

/** What became of the prompt that a new conversation got as an argument. It throws if Claude refused the prompt. */
export async function confirmFirstPrompt(claude: Claude, text: string, timeoutMs: number): Promise<DeliveryStatus> {
  const { id } = claude;
  const newLines = id ? followTranscript({ ...claude, id }, { fromStart: true }) : () => [];
  let hasArrived = false;
  const isDelivered = (): boolean => {
    const wasRunning = isRunning(claude.process);
    hasArrived ||= newLines().some((entry) => signIn(entry, { text, via: "paste" }) === "delivered");
    if (!hasArrived && !wasRunning) throw new Error("Claude has exited");
    return hasArrived;
  };
  // Claude has no registry entry while it shows a start-up dialog, and submits the prompt once that is answered.
  const isUp = await waitFor(() => isDelivered() || !!currentEntry(claude)?.status, timeoutMs, 100);
  if (!isUp) return "queued";
  return await waitFor(isDelivered, FIRST_PROMPT_TIMEOUT_MS, 50) ? "delivered" : "unconfirmed";
}

function followFromNow(claude: Claude): () => TranscriptEntry[] {
  return claude.id ? followTranscript({ ...claude, id: claude.id }) : () => [];
}

function hasNewId(claude: Claude): boolean {
  const entry = currentEntry(claude);
  return !!entry && entry.id !== (claude.formerId ?? claude.id);
}

async function waitForStatus(
  newSigns: () => (Sign | undefined)[],
  { wasIdle }: { wasIdle: boolean },
): Promise<DeliveryStatus> {
  let queuedAt: number | undefined;
  const check = (): DeliveryStatus | undefined => {
    const signs = newSigns();
    if (signs.includes("delivered")) return "delivered";
    if (signs.includes("blocked")) throw new Error("a UserPromptSubmit hook has blocked it");
    if (signs.includes("queued")) queuedAt ??= performance.now();
    if (queuedAt === undefined) return undefined;
    const mayYetBeTaken = wasIdle && performance.now() - queuedAt <= DEQUEUE_MS;
    return mayYetBeTaken ? undefined : "queued";
  };
  const status = await waitFor(check, RECEIPT_TIMEOUT_MS);
  return status ?? (queuedAt === undefined ? "unconfirmed" : "queued");
}
