/**
 * The background work of the mailbox. There is no daemon: a sender, a hook or a start begins a round, and a round that
 * leaves mail behind has tmux begin the next.
 */
import { readRecord } from "../../adapters/store/conversations.ts";
import { listEnvelopes, MAIL_TASK } from "../../adapters/store/envelopes.ts";
import { readMail, sweepMailEnds } from "../../adapters/store/mailbox.ts";
import { arrangeTask } from "../../adapters/store/timers.ts";
import { currentSocket } from "../../adapters/tmux/tmux.ts";
import { messageOf, redirectWarnings, runningScript, warn } from "../../basics/cli/errors.ts";
import { readConfigOrDefaults } from "../../basics/config.ts";
import { logHook } from "../../basics/hook-log.ts";
import { defineTask } from "../../basics/rerun.ts";
import { SECOND_MS } from "../../rules/duration.ts";
import type { Mail } from "../../rules/mail.ts";
import { type Claude, type Conversation, isAsleep, type Place } from "../../rules/model.ts";
import { observe } from "../observe/observe.ts";
import "../sleep/wake-task.ts";
import { envelopesByConversation, envelopesFor } from "./addresses.ts";
import { asItIsNow, asOnlyCarrier, carryMail } from "./carry.ts";
import { expireMail } from "./give-up.ts";
import { settleMail } from "./settle.ts";

const MIN_DELAY_MS = 2 * SECOND_MS;
/** tmux's timers stand still while the machine sleeps, so a far time is reached in steps. */
const MAX_DELAY_MS = 30 * SECOND_MS;

const startTask = defineTask(MAIL_TASK, async (socket) => {
  redirectWarnings((text) => logHook(`${runningScript()} ${MAIL_TASK}`, text));
  await makeRound(socket);
});

/** Begins a round in the background, if any mail is pending. */
export function startRound(socket: string = currentSocket()): void {
  if (listEnvelopes().length) startTask(socket);
}

/** Ends what has arrived or expired. It needs no Claude, and hands nothing over. */
export async function tidyMail(): Promise<void> {
  await settleMail(readMail());
  await expireMail(readMail());
  sweepMailEnds();
}

async function makeRound(socket: string): Promise<void> {
  await tidyMail();
  const all = envelopesByConversation();
  const world = observe(socket, { recent: true });
  const recipients = world.claudes.filter((claude) => envelopesFor(claude, all).length);
  const sleepers = world.conversations.filter((record) => isAsleep(record) && envelopesFor(record, all).length);
  await Promise.all([...recipients.map((claude) => serve(claude, socket)), wakeForMail(sleepers)]);
}

/** A wake begins a round of its own, which delivers the mail. A note that is not yet due lets its conversation sleep. */
async function wakeForMail(sleepers: Conversation[]): Promise<void> {
  for (const { id, place } of sleepers) {
    const mailbox = readMail(envelopesFor({ id }));
    if (mailbox.some(({ note }) => (note?.dueAt ?? 0) <= Date.now())) {
      const { wakeIfAsleep } = await import("../sleep/wake.ts");
      const woken = await wakeIfAsleep(id, await readConfigOrDefaults());
      if (woken && "reason" in woken.result) warn(`Cannot wake ${id} for its messages: ${woken.words}`);
    } else if (place && mailbox.length) await arrangeTask(MAIL_TASK, place, delayFor(mailbox, Date.now()));
  }
}

async function serve(claude: Claude, socket: string): Promise<void> {
  const pass = await asOnlyCarrier(claude, () => carryMail(claude)).catch((error) => {
    warn(messageOf(error));
    return "still";
  });
  if (pass === "needs-new-process") return startRound(socket);
  const current = asItIsNow(claude);
  const left = current ? readMail(envelopesFor(current)) : [];
  // A message that was posted as we let go has found the lock taken.
  const hasUntried = pass === "empty" && left.length > 0;
  if (hasUntried) return startRound(socket);
  // The timer is set even if another process carries the mail, since that one may be a sender that is then killed.
  const place = left.length ? placeOf(claude) : undefined;
  if (place) await arrangeTask(MAIL_TASK, place, delayFor(left, Date.now()));
}

/** From inside a sandbox with pids of its own, only the record says which pane Claude is in. */
function placeOf({ id, pane }: Claude): Place | undefined {
  if (pane || !id) return pane?.place;
  const record = readRecord(id);
  return record?.process?.inner ? record.place : undefined;
}

/** The longer nothing has happened, the longer the wait, but never past the time at which a note is due. */
function delayFor(mailbox: Mail[], now: number): number {
  const changedAt = Math.max(...mailbox.map(({ at, handed }) => handed?.stageAt ?? at));
  const untilDue = mailbox.flatMap(({ note }) => note && note.dueAt > now ? [note.dueAt - now] : []);
  return Math.max(MIN_DELAY_MS, Math.min((now - changedAt) / 10, ...untilDue, MAX_DELAY_MS));
}
