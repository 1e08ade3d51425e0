/** Waits for Claude's reply to one message. */
import { signIn } from "../../adapters/claude/receipts.ts";
import { entryOfConversation } from "../../adapters/claude/registry.ts";
import { followTranscript, isMessage, textOf, type TranscriptEntry } from "../../adapters/claude/transcript.ts";
import { endsTurn, errorIn, followsTurn, isClosingText, isInterruption } from "../../adapters/claude/turn.ts";
import { messageOf } from "../../basics/cli/errors.ts";
import { isRunning } from "../../basics/processes.ts";
import { waitFor } from "../../basics/wait.ts";
import type { Receipt } from "../../rules/delivery.ts";
import type { Claude } from "../../rules/model.ts";
import { hasGoneToSleep } from "../sleep/between-runs.ts";

/** The last words of the turn that took the message, or why there are none. */
export type Reply = { kind: "reply"; text: string } | { kind: "no-reply"; reason: string };

export interface ReplyWait {
  via: Receipt["via"];
  messageId?: string;
  timeoutMs: number;
  /** Is called once if Claude stops at a dialog, which only its user can answer. */
  onDialog(waitingFor: string | undefined): void;
}

/** How far the turn that took our message has got. */
interface Progress {
  isTaken: boolean;
  /** Claude's text since its last tool call. */
  words: string[];
  mayBeOver: boolean;
}

const LOOK_EVERY_MS = 100;

/** Call this before sending, so that no line is missed. It returns the function that waits for the reply. */
export function expectReply(claude: Claude, text: string): (wait: ReplyWait) => Promise<Reply> {
  const { id, account } = claude;
  if (!id) throw new Error("Cannot wait for a reply: its conversation is not known; nothing was sent");
  const newLines = followTranscript({ ...claude, id });

  return async ({ via, messageId, timeoutMs, onDialog }) => {
    const progress: Progress = { isTaken: false, words: [], mayBeOver: false };
    let hasToldOfDialog = false;
    const check = (): Reply | undefined => {
      // The registry is read first, so that the transcript is not behind it.
      const entry = entryOfConversation(account, id);
      const isAlive = claude.source === "registry" ? !!entry : isRunning(claude.process);
      const lines = newLines();
      for (const line of lines) {
        const reply = progress.isTaken ? advance(progress, line) : undefined;
        if (reply) return reply;
        const sign = progress.isTaken ? undefined : signIn(line, { text, via, id: messageId });
        if (sign === "blocked") return noReply("a UserPromptSubmit hook has blocked the message");
        progress.isTaken ||= sign === "delivered";
      }
      if (progress.mayBeOver && !lines.length && entry?.status !== "busy") return replyFrom(progress);
      if (entry?.parkedJobId) return noReply("the turn was moved to the background");
      if (!isAlive && !hasGoneToSleep(claude)) return noReply("the conversation has ended");
      if (entry?.status === "waiting" && !hasToldOfDialog) {
        hasToldOfDialog = true;
        onDialog(entry.waitingFor);
      }
    };
    const reply = await waitFor(check, timeoutMs, LOOK_EVERY_MS).catch((error) => noReply(messageOf(error)));
    return reply ?? noReply(`none came in ${timeoutMs / 1000} s`);
  };
}

/** Adds one line of the turn to the progress, and returns the result if that line ends the wait. */
function advance(progress: Progress, line: TranscriptEntry): Reply | undefined {
  if (progress.mayBeOver && followsTurn(line)) return replyFrom(progress);
  if (!isMessage(line)) return undefined;
  const error = errorIn(line);
  if (error) return noReply(`the turn failed (${error})`);
  if (isInterruption(line)) return noReply("the turn was interrupted");
  progress.words = isClosingText(line) ? [...progress.words, textOf(line)] : [];
  progress.mayBeOver = endsTurn(line);
}

function replyFrom({ words }: Progress): Reply {
  return { kind: "reply", text: words.filter((text) => text.trim()).join("\n") };
}

function noReply(reason: string): Reply {
  return { kind: "no-reply", reason };
}
