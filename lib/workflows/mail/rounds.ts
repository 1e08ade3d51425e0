/**
 * The background work of the mailbox. There is no daemon: a sender, a hook or a start begins a round, and a round that
 * leaves mail behind has tmux begin the next.
 */
import process from "node:process";
import { readRecord } from "../../adapters/store/conversations.ts";
import { listEnvelopes, MAIL_TASK } from "../../adapters/store/envelopes.ts";
import { readMail, sweepMailEnds } from "../../adapters/store/mailbox.ts";
import { runLater } from "../../adapters/tmux/timer.ts";
import { currentSocket } from "../../adapters/tmux/tmux.ts";
import { messageOf, redirectWarnings, runningScript, warn } from "../../basics/cli/errors.ts";
import { readText, writeAtomic } from "../../basics/files.ts";
import { logHook } from "../../basics/hook-log.ts";
import { withLock } from "../../basics/lock.ts";
import { statePath } from "../../basics/paths.ts";
import { defineTask, taskCommand } from "../../basics/rerun.ts";
import { SECOND_MS } from "../../rules/duration.ts";
import type { Mail } from "../../rules/mail.ts";
import type { Claude, Place } from "../../rules/model.ts";
import { shortHash } from "../../rules/text.ts";
import { variablesWhere } from "../../rules/variables.ts";
import { observe } from "../observe/observe.ts";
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
  const recipients = observe(socket, { recent: true }).claudes.filter((claude) => envelopesFor(claude, all).length);
  await Promise.all(recipients.map((claude) => serve(claude, socket)));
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
  if (place) await arrangeRound(place, delayFor(left, Date.now()));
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

/** One timer serves all the Claudes of a server, so none is set if an earlier one is still to come. */
function arrangeRound(place: Place, delayMs: number): Promise<void> {
  const file = statePath("mail", "timers", shortHash(place.socket));
  return withLock("mail-timer", () => {
    const [server, dueAt] = readText(file)?.split("\n") ?? [];
    const leftMs = Number(dueAt) - Date.now();
    if (server === place.server && leftMs > 0 && leftMs <= delayMs) return;
    const seconds = Math.ceil(delayMs / SECOND_MS);
    const directories = Object.entries(variablesWhere(process.env, (name) => /^(XDG_|HOME$)/.test(name)));
    const variables = directories.map(([name, value]) => `${name}=${value}`);
    runLater(place, seconds, ["/usr/bin/env", ...variables, ...taskCommand([MAIL_TASK, place.socket])]);
    writeAtomic(file, `${place.server}\n${Date.now() + (seconds - 1) * SECOND_MS}`);
  });
}
