/** Waits, for a sender, until it is known how far its message has got. */
import { endMail, findMail, readMail, readMailEnd } from "../../adapters/store/mailbox.ts";
import { isRunning } from "../../basics/processes.ts";
import { pause } from "../../basics/wait.ts";
import { DEQUEUE_MS, pendingStatus, type Receipt } from "../../rules/delivery.ts";
import { type Channel, EARLIER_FIRST, type Mail, RECEIPT_TIMEOUT_MS } from "../../rules/mail.ts";
import type { Claude } from "../../rules/model.ts";
import { hasGoneToSleep } from "../sleep/between-runs.ts";
import { envelopesFor } from "./addresses.ts";
import { asOnlyCarrier, makePass } from "./carry.ts";
import { channelFor } from "./hand-over.ts";
import { startRound } from "./rounds.ts";
import { settleMail } from "./settle.ts";

/** A round must first start, and other senders' messages may come before this one. */
const HANDOVER_TIMEOUT_MS = 5000;
/** How long a paste and its Enter can take with a Claude that stalls. */
const TYPING_TIMEOUT_MS = 40_000;
const POLL_MS = 25;

/** "failed" means that the message will never arrive. */
export type Notified = Receipt | { status: "failed"; reason: string };

/** Gets a message on its way, and says what became of it. */
export async function followMail(id: string, claude: Claude): Promise<Notified> {
  const socket = claude.pane?.place.socket;
  const [first, ...others] = readMail(envelopesFor(claude));
  const via = first?.id === id ? channelFor(first, claude) : channelFor(findMail(id) ?? {}, claude);
  // Starting a round takes longer than writing one line. But a sender that is killed in mid-paste would leave a draft.
  const isSimple = first?.id === id && !others.length && via === "inbox";
  const quick = isSimple ? await asOnlyCarrier(claude, () => carryOwn(id, claude)) : undefined;
  if (envelopesFor(claude).length) startRound(socket);
  return quick ?? await waitForResult(id, claude, via);
}

async function carryOwn(id: string, first: Claude): Promise<Notified | undefined> {
  await makePass(first);
  if (!findMail(id)?.handed) return undefined;
  const settle = (): Promise<boolean> => settleMail([findMail(id) ?? []].flat(), first);
  return await waitForResult(id, first, "inbox", settle);
}

async function waitForResult(
  id: string,
  claude: Claude,
  via: Channel,
  refresh?: () => Promise<unknown>,
): Promise<Notified> {
  const startedAt = Date.now();
  for (;; await pause(POLL_MS)) {
    await refresh?.();
    const mail = findMail(id);
    if (!mail) return resultOf(id, via);
    if (mail.typeBy !== undefined && !mail.handed) await withdrawIfLate(mail, mail.typeBy, claude);
    else if (isKnown(mail, { wasIdle: claude.status === "idle", waitedMs: Date.now() - startedAt })) {
      return pendingReceipt(mail, via);
    }
  }
}

/** Even a very short timeout gets one look at the input box. */
async function withdrawIfLate(mail: Mail, typeBy: number, claude: Claude): Promise<void> {
  if (!isRunning(claude.process) && !hasGoneToSleep(claude)) await endMail(mail, "failed", "Claude has exited");
  else if (Date.now() > typeBy + (mail.obstacle ? 0 : HANDOVER_TIMEOUT_MS)) {
    await endMail(mail, "failed", `${mail.obstacle ?? "its turn did not come"}; nothing was typed`);
  }
}

/** Whether a further short wait would tell nothing more. */
function isKnown({ handed, obstacle }: Mail, { wasIdle, waitedMs }: { wasIdle: boolean; waitedMs: number }): boolean {
  if (!handed) return (!!obstacle && obstacle !== EARLIER_FIRST) || waitedMs > HANDOVER_TIMEOUT_MS;
  const stageMs = Math.abs(Date.now() - handed.stageAt);
  if (handed.stage === "writing") return stageMs > (handed.via === "paste" ? TYPING_TIMEOUT_MS : RECEIPT_TIMEOUT_MS);
  if (handed.stage === "sent") return stageMs > RECEIPT_TIMEOUT_MS;
  return handed.stage !== "queued" || !wasIdle || stageMs > DEQUEUE_MS;
}

function pendingReceipt(mail: Mail, via: Channel): Receipt {
  return { status: pendingStatus(mail), via: mail.handed?.via ?? via, messageId: mail.id, obstacle: mail.obstacle };
}

/** What has become of a message so far. `via` is the way that it will take. */
export function resultOf(id: string, via: Channel): Notified {
  const mail = findMail(id);
  if (mail) return pendingReceipt(mail, via);
  const end = readMailEnd(id);
  if (!end) return { status: "unconfirmed", via, messageId: id };
  if (end.fate === "delivered") return { status: "delivered", via: end.via ?? via, messageId: id };
  return { status: "failed", reason: end.reason ?? `the message was ${end.fate}` };
}
