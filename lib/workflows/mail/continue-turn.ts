/** Continues a stopped turn. The note goes through the mailbox, which makes it arrive once, and keeps its due time. */
import { basename } from "node:path";
import { readOwnContinue } from "../../adapters/claude/own-continue.ts";
import { findTranscript, linesBackwards, textOf } from "../../adapters/claude/transcript.ts";
import { endIn, isPartOfTurn, isPrompt, isRealReply } from "../../adapters/claude/turn-end.ts";
import { launchSettings } from "../../adapters/store/launch-settings.ts";
import { findMail, mailIdFor, postMail, readMailEnd, updateMail } from "../../adapters/store/mailbox.ts";
import type { NamedClaude } from "../../adapters/store/projects.ts";
import { copyOf, hasCopy } from "../../adapters/store/transcript-copies.ts";
import type { Config } from "../../basics/config.ts";
import {
  type Asked,
  type Continuation,
  CRASH_NOTE,
  type EarlierNotes,
  FAILURE_NOTE,
  noteText,
  planContinuation,
} from "../../rules/continuation.ts";
import { withSender } from "../../rules/delivery.ts";
import type { NoteFacts } from "../../rules/mail.ts";
import type { Conversation } from "../../rules/model.ts";
import { isStopped, type LastTurn } from "../../rules/outcome.ts";
import { readLastTurn } from "../observe/last-turn.ts";
import { KIT_SENDER } from "./give-up.ts";
import { startRound } from "./rounds.ts";

/** How far back the start of a long turn is looked for. */
const MAX_TURN_BYTES = 100e6;

/** A conversation whose last turn may have stopped. */
export interface Stop {
  /** The id that its mail goes under. */
  id: string;
  project: string;
  transcript: string;
  turn: LastTurn;
}

/** The plan for a stop, and with a note, the note's id in the mailbox. */
export type Continued = Continuation & { mailId: string };

/** The last turn of a running Claude; `undefined` during a turn, and before the first. */
export function stopOfRunning({ claude, project }: Pick<NamedClaude, "claude" | "project">): Stop | undefined {
  const { id, formerId } = claude;
  const transcript = id && findTranscript({ ...claude, id });
  if (!id || !transcript) return undefined;
  const turn = readLastTurn({ id, transcript, claude });
  return turn && { id: formerId ?? id, project, transcript, turn };
}

/** The last turn of a conversation that is about to be resumed as `id`. */
export function stopOfResumed(conversation: Conversation, id: string): Stop | undefined {
  const transcript = findTranscript({ ...conversation, id }) ?? (hasCopy(id) ? copyOf(id) : undefined);
  if (!transcript) return undefined;
  const turn = readLastTurn({ id, transcript });
  return turn && { id, project: conversation.project ?? basename(conversation.dir), transcript, turn };
}

/** Posts the note for a stop, if it is to have one. A second call for the same stop posts nothing. */
export async function continueTurn(
  stop: Stop,
  asked: Asked,
  { dryRun }: { dryRun?: boolean } = {},
): Promise<Continued> {
  const { id, project, transcript, turn } = stop;
  const notes = isStopped(turn.outcome) ? notesBefore(transcript) : { crashes: 0, failures: 0, latest: "" };
  // The same limit can stop the turn that its note began, and then needs another note.
  const mailId = mailIdFor("continue", id, turn.key, notes.latest);
  const earlier = { ...notes, fate: readMailEnd(mailId)?.fate, isWaitCancelled: isWaitCancelled(stop) };
  const plan = planContinuation(turn, asked, earlier, Date.now());
  if (plan.kind !== "note" || dryRun) return { ...plan, mailId };
  const note = { stop: turn.key, dueAt: plan.dueAt, isUnasked: asked === "setting" };
  const mail = {
    id: mailId,
    conversation: id,
    at: Date.now(),
    from: KIT_SENDER,
    to: project,
    text: noteText(turn),
    note,
  };
  if (!await postMail(mail) && !note.isUnasked) await hasten(mailId, note);
  return { ...plan, mailId };
}

function isWaitCancelled({ transcript, turn }: Stop): boolean {
  if (turn.outcome !== "limited") return false;
  return readOwnContinue(linesBackwards(transcript), { startedAt: 0, stoppedAt: turn.at }) === "cancelled";
}

/** A command does not wait for the back-off of a note that the setting has posted. */
async function hasten(mailId: string, note: NoteFacts): Promise<void> {
  const pending = findMail(mailId);
  if (pending?.note?.isUnasked && !pending.handed) await updateMail(pending, { note });
}

/** Counts our notes since the user's last prompt or the last finished turn. `latest` names the last of them. */
function notesBefore(transcript: string): EarlierNotes & { latest: string } {
  const notes = { crashes: 0, failures: 0, latest: "" };
  let hasReplied = false;
  for (const { entry } of linesBackwards(transcript, MAX_TURN_BYTES)) {
    if (!isPartOfTurn(entry)) continue;
    if (endIn(entry)?.kind === "done") break;
    hasReplied ||= isRealReply(entry);
    if (!isPrompt(entry)) continue;
    const isNote = (start: string): boolean => textOf(entry).includes(withSender(KIT_SENDER, start));
    if (isNote(CRASH_NOTE) || isNote(FAILURE_NOTE)) notes.latest ||= entry.uuid ?? entry.timestamp ?? "";
    else if (!entry.isMeta) break;
    if (isNote(CRASH_NOTE)) notes.crashes++;
    if (isNote(FAILURE_NOTE) && !hasReplied) notes.failures++;
  }
  return notes;
}

/** Continues, by the `continue` setting, the running Claudes that an error or a limit has stopped. */
export async function continueUnasked(running: NamedClaude[], config: Config): Promise<void> {
  for (const named of running) {
    const dir = named.projectDir ?? named.dir;
    const stop = launchSettings({ name: named.project, dir }, config).continue ? stopOfRunning(named) : undefined;
    // Only a restore knows whether a cut turn was lost, or closed by its user.
    if (stop && stop.turn.outcome !== "interrupted") await continueTurn(stop, "setting");
  }
  startRound();
}
