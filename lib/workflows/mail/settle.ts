/** Brings handed messages up to date with the transcripts, and ends those whose fate is known. */
import { closeSync, fsyncSync, openSync } from "node:fs";
import { signIn } from "../../adapters/claude/receipts.ts";
import { linesForwards } from "../../adapters/claude/transcript-files.ts";
import { findTranscript, type TranscriptEntry } from "../../adapters/claude/transcript.ts";
import { readRecord } from "../../adapters/store/conversations.ts";
import { endMail, updateMail } from "../../adapters/store/mailbox.ts";
import { isRunning, type Processes, readProcesses, readProcLink } from "../../basics/processes.ts";
import { withSender } from "../../rules/delivery.ts";
import { type HandoverFacts, isReceiver, judgeHandover, type Progress, type Sign } from "../../rules/handover.ts";
import type { Handover, Mail } from "../../rules/mail.ts";
import type { Claude } from "../../rules/model.ts";
import { isStopped } from "../../rules/outcome.ts";
import { lastTurnOf } from "../observe/last-turn.ts";
import { successorsOf } from "./addresses.ts";
import { giveUp } from "./give-up.ts";

/** The transcript's clock and ours can differ by this much. */
const CLOCK_SLACK_MS = 2000;
/** By then a writer has finished, or has given up. */
const MAX_WRITING_MS = 120_000;

type Handed = Mail & { handed: Handover };

type Line = { entry: TranscriptEntry; end: number };

/** A conversation's transcript, if it has one. */
type FindTranscript = (id: string) => string | undefined;

/** Settles these messages, and returns whether any changed. `claude` has their conversation, if the caller knows of one. */
export async function settleMail(mailbox: Mail[], claude?: Claude): Promise<boolean> {
  const handed = mailbox.filter((mail): mail is Handed => !!mail.handed);
  if (!handed.length) return false;
  const processes = readProcesses();
  const hasStopped = !!claude && isStopped(lastTurnOf(claude)?.outcome);
  const receivers = handed.map((mail) => receiverOf(mail.handed, claude, { processes, hasStopped }));
  const transcripts = makeReader(handed, (id) => transcriptOf(id, claude));
  let hasChanged = false;
  for (const [index, mail] of handed.entries()) {
    const receiver = receivers[index];
    // A message in Claude's queue outlives a /clear, even one that no record tells of.
    const clearedTo = typeof receiver === "object" ? claude?.id : undefined;
    const ids = new Set([...successorsOf(mail.handed.conversation), mail.conversation, clearedTo ?? mail.conversation]);
    const signs = signsOf(mail, [...ids].flatMap((id) => transcripts.linesSince(mail.handed, id)));
    const isWriterAlive = mayStillWrite(mail.handed, processes);
    const jobId = claude?.formerId === mail.handed.conversation ? claude.id : undefined;
    const isLeftBehind = !!jobId && !signsOf(mail, transcripts.linesSince(mail.handed, jobId)).length;
    const progress = judgeHandover(mail.handed, { signs, receiver, isWriterAlive, isLeftBehind, now: Date.now() });
    if (progress.kind === "ended") transcripts.flush();
    await applyProgress(mail, progress);
    hasChanged ||= progress.kind !== "same";
  }
  return hasChanged;
}

/** Only a caller that sees the conversation's present Claude may call an earlier one dead: a sandbox hides processes. */
function receiverOf(
  { receiver }: Handover,
  claude: Claude | undefined,
  { processes, hasStopped }: { processes: Processes; hasStopped: boolean },
): HandoverFacts["receiver"] {
  if (!claude) return "unknown";
  if (isReceiver(receiver, claude.process)) return { status: claude.status, activeAt: claude.activeAt, hasStopped };
  // A background job keeps the queue of the pane that it has outlived.
  return isRunning(receiver, processes) || claude.background ? "unknown" : "ended";
}

/** A writer in another pid namespace cannot be looked up. */
function mayStillWrite({ writer, writerSpace, at }: Handover, processes: Processes): boolean {
  const isHidden = !!writerSpace && writerSpace !== readProcLink("self", "ns/pid");
  return isHidden ? Date.now() - at < MAX_WRITING_MS : isRunning(writer, processes);
}

function transcriptOf(id: string, claude: Claude | undefined): string | undefined {
  const known = claude?.id === id ? claude : readRecord(id) ?? claude;
  return known && findTranscript({ ...known, id });
}

/** Reads each transcript once, from the earliest byte that any of the messages needs. */
function makeReader(
  mailbox: Handed[],
  find: FindTranscript,
): { linesSince(handed: Handover, id: string): TranscriptEntry[]; flush(): void } {
  const read = new Map<string, Line[]>();
  const unflushed = new Set<string>();
  const load = (id: string): Line[] => {
    const path = find(id);
    if (!path) return [];
    unflushed.add(path);
    const from = Math.min(...mailbox.map(({ handed }) => handed.conversation === id ? handed.offset : 0));
    return [...linesForwards(path, from)].flatMap(({ entry, end }) => entry ? [{ entry, end }] : []);
  };
  return {
    linesSince({ conversation, offset, at }, id) {
      const lines = read.get(id) ?? load(id);
      read.set(id, lines);
      const isNew = (line: Line): boolean =>
        id === conversation ? line.end > offset : Date.parse(line.entry.timestamp ?? "") > at - CLOCK_SLACK_MS;
      return lines.filter(isNew).map(({ entry }) => entry);
    },
    flush() {
      for (const path of unflushed) flushToDisk(path);
      unflushed.clear();
    },
  };
}

/** The mailbox is about to give up its copy, so the transcript's must survive a power cut. */
function flushToDisk(path: string): void {
  const fd = openSync(path, "r");
  try {
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}

function signsOf({ id, from, text, handed }: Handed, entries: TranscriptEntry[]): Sign[] {
  const sent = { id, text: withSender(from, text), via: handed.via, writerPid: handed.writer.pid };
  return entries.flatMap((entry) => signIn(entry, sent) ?? []);
}

async function applyProgress(mail: Handed, progress: Progress): Promise<void> {
  if (progress.kind === "stage") {
    await updateMail(mail, { handed: { ...mail.handed, stage: progress.stage, stageAt: Date.now() } });
  } else if (progress.kind === "unsent") {
    await updateMail(mail, { handed: undefined, typeBy: undefined });
  } else if (progress.kind === "ended" && progress.fate === "dropped") {
    await giveUp(mail, "dropped", "Claude did not keep it: its user took it out of the queue, or a hook blocked it");
  } else if (progress.kind === "ended") {
    await endMail(mail, progress.fate);
  }
}
