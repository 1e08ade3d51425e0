/** Gives one pending message to its Claude. The attempt is on disk first, so that no kill can cause a second. */
import process from "node:process";
import { inboundPolicy, mayWriteToInbox, writeToInbox } from "../../adapters/claude/inbox.ts";
import { currentEntry } from "../../adapters/claude/registry.ts";
import { findTranscript } from "../../adapters/claude/transcript.ts";
import { readRecord } from "../../adapters/store/conversations.ts";
import { endMail, updateMail } from "../../adapters/store/mailbox.ts";
import { readScreen } from "../../adapters/tmux/screens.ts";
import { messageOf } from "../../basics/cli/errors.ts";
import { fileSize } from "../../basics/files.ts";
import { readProcesses, readProcLink } from "../../basics/processes.ts";
import { waitFor } from "../../basics/wait.ts";
import { withSender } from "../../rules/delivery.ts";
import type { Channel, Handover, Mail } from "../../rules/mail.ts";
import type { Claude } from "../../rules/model.ts";
import { BoxNotFree, paste } from "../message/paste.ts";
import { readLatest } from "../observe/latest-settings.ts";
import { hasGoneToSleep } from "../sleep/between-runs.ts";
import { giveUp } from "./give-up.ts";

/** During a turn a dialog can open at any moment, so a paste first waits this long for the turn to end. */
const PREFER_IDLE_MS = 10_000;
/** A Claude that has stalled reads the rest of a long message when it wakes, so the writer waits as long as it can. */
const WRITE_TIMEOUT_MS = 60_000;
/** How long a Claude that was told to exit takes to leave the registry. */
const EXIT_GRACE_MS = 3000;

/** `needs-new-process` means that Claude would drop one more message from this process. */
export type Attempt = { kind: "handed" | "ended" | "needs-new-process" } | { kind: "blocked"; obstacle: string };

/** Another process has withdrawn or taken the message. */
class MovedOn extends Error {}

/** The way that a message takes. A note must not raise a dialog, so it is typed where the inbox would hold it. */
export function channelFor(mail: Pick<Mail, "asUser" | "note">, claude: Claude): Channel {
  if (mail.asUser || !claude.inbox) return "paste";
  const record = mail.note && readRecord(claude.formerId ?? claude.id ?? "");
  return record && inboundPolicy(readLatest(record).conversation) !== "accept" ? "paste" : "inbox";
}

/** Makes one attempt, and does not wait for an input box. */
export async function handOver(mail: Mail, claude: Claude): Promise<Attempt> {
  try {
    const inbox = channelFor(mail, claude) === "inbox" ? claude.inbox : undefined;
    const attempt = inbox ? await sendToInbox(mail, claude, inbox) : undefined;
    return attempt ?? await sendByPaste(mail, claude);
  } catch (error) {
    if (error instanceof MovedOn) return { kind: "ended" };
    throw error;
  }
}

/** The result is `undefined` if the inbox does not listen. */
async function sendToInbox(mail: Mail, claude: Claude, inbox: string): Promise<Attempt | undefined> {
  const text = withSender(mail.from, mail.text);
  if (!mayWriteToInbox(inbox, text)) return { kind: "needs-new-process" };
  const claimed = await claim(mail, claude, "inbox");
  // If the write fails half way, the claim stays, and the transcript decides.
  if (await writeToInbox(inbox, text, { id: mail.id, timeoutMs: WRITE_TIMEOUT_MS })) return await markSent(claimed);
  await updateMail(claimed, { handed: undefined });
  return undefined;
}

async function sendByPaste(mail: Mail, claude: Claude): Promise<Attempt> {
  // A round that a sandbox's hook began cannot see the pane, and leaves the typing to one outside.
  if (!claude.pane) return { kind: "blocked", obstacle: "it is in no pane that can be typed into" };
  const preferIdleMs = Math.min(PREFER_IDLE_MS, ((mail.typeBy ?? Infinity) - mail.at) / 2);
  if (claude.status === "busy" && Date.now() - mail.at < preferIdleMs) {
    return { kind: "blocked", obstacle: "it is busy" };
  }
  let claimed = mail;
  const beforeTyping = async (): Promise<void> => {
    claimed = await claim(mail, claude, "paste");
  };
  try {
    await paste(claude, withSender(mail.from, mail.text), { timeoutMs: 0, beforeTyping });
    return await markSent(claimed);
  } catch (error) {
    if (error instanceof MovedOn) throw error;
    if (error instanceof BoxNotFree) return { kind: "blocked", obstacle: error.obstacle };
    return await afterFailedPaste(claimed, claude, messageOf(error));
  }
}

/** Text that is left in the input box may still be submitted by its user, so it is never typed a second time. */
async function afterFailedPaste(mail: Mail, claude: Claude, reason: string): Promise<Attempt> {
  if (!mail.handed && hasGoneToSleep(claude)) return { kind: "blocked", obstacle: "it is being woken" };
  if (mail.typeBy !== undefined) {
    await endMail(mail, "failed", reason);
    return { kind: "ended" };
  }
  if (!mail.handed || await isGoing(claude)) return { kind: "blocked", obstacle: reason };
  await giveUp(mail, "failed", reason);
  return { kind: "ended" };
}

/** A Claude outlives its pane, and its input box, by a moment. The text in that box ends with it. */
async function isGoing(claude: Claude): Promise<boolean> {
  const hasPane = !!claude.pane && !!readScreen(claude.pane.place);
  return !hasPane || !!await waitFor(() => !currentEntry(claude), EXIT_GRACE_MS, 100);
}

async function claim(mail: Mail, claude: Claude, via: Channel): Promise<Mail> {
  const conversation = claude.id ?? mail.conversation;
  const transcript = findTranscript({ ...claude, id: conversation });
  const at = Date.now();
  const handed: Handover = {
    receiver: claude.process,
    writer: readProcesses().get(process.pid)?.id ?? { pid: process.pid, start: "" },
    writerSpace: readProcLink("self", "ns/pid"),
    via,
    conversation,
    offset: transcript ? fileSize(transcript) : 0,
    at,
    stage: "writing",
    stageAt: at,
  };
  const claimed = await updateMail(mail, { handed, obstacle: undefined });
  if (!claimed) throw new MovedOn();
  return claimed;
}

async function markSent(mail: Mail): Promise<Attempt> {
  if (mail.handed) await updateMail(mail, { handed: { ...mail.handed, stage: "sent", stageAt: Date.now() } });
  return { kind: "handed" };
}
