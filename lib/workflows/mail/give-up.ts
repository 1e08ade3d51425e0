/** Ends a message that was accepted and will never arrive, and tells its sender. */
import { readRecord } from "../../adapters/store/conversations.ts";
import { callCarrier } from "../../adapters/store/envelopes.ts";
import { endMail, mailIdFor, postMail } from "../../adapters/store/mailbox.ts";
import { listClients } from "../../adapters/tmux/clients.ts";
import { currentSocket } from "../../adapters/tmux/tmux.ts";
import { readConfigOrDefaults } from "../../basics/config.ts";
import { isRunning } from "../../basics/processes.ts";
import { findProgram } from "../../basics/programs.ts";
import { DAY_MS } from "../../rules/duration.ts";
import { expiryOf, type Fate, isAbandoned, type Mail, MAIL_LIFETIME_MS } from "../../rules/mail.ts";
import { oneLine } from "../../rules/quote.ts";
import { sendAlert } from "../message/send-alert.ts";
import { addresseeOf } from "./addresses.ts";

/** The sender of the kit's own messages. */
export const KIT_SENDER = "claude-tmux";

/** A Claude that sent the message gets a message back. Any other sender gets an alert. */
export async function giveUp(mail: Mail, fate: Fate, reason: string): Promise<void> {
  if (!await endMail(mail, fate, reason)) return;
  const body = `"${oneLine(mail.text, 80)}" never reached ${mail.to}: ${reason}`;
  const senderId = mail.senderId && addresseeOf(mail.senderId);
  if (senderId && readRecord(senderId)?.ended?.how !== "closed") {
    const report = { conversation: senderId, from: KIT_SENDER, to: mail.from, text: `Your message ${body}.` };
    await postMail({ ...report, id: mailIdFor("report", mail.id), at: Date.now() });
    // The round that is under way serves only those who had mail when it began.
    callCarrier(currentSocket());
    return;
  }
  const alert = { project: mail.to, state: fate, title: `Claude: a message from ${mail.from} was not delivered`, body };
  await sendAlert(alert, findProgram("tmux") ? listClients() : [], (await readConfigOrDefaults()).alerts);
}

/** Gives up the messages that have waited too long, and those whose sender left before they could be typed. */
export async function expireMail(mailbox: Mail[]): Promise<void> {
  for (const mail of mailbox) {
    if (isAbandoned(mail, Date.now())) await endMail(mail, "failed", "its sender stopped waiting");
    // A Claude that still has the message in its queue may yet take it.
    const isWithClaude = !!mail.handed && isRunning(mail.handed.receiver);
    if (Date.now() < expiryOf(mail) || (isWithClaude && mail.handed?.stage !== "sent")) continue;
    await giveUp(mail, "expired", `it expired after ${MAIL_LIFETIME_MS / DAY_MS} days`);
  }
}
