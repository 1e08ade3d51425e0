/** Gets one message to one Claude, and finds out from its transcript what became of it. */
import process from "node:process";
import { readRegistry, writeToInbox } from "../../adapters/claude/claude.ts";
import { type Entry, follow, textOf } from "../../adapters/claude/transcript.ts";
import { readProcesses } from "../../basics/processes.ts";
import { waitFor } from "../../basics/wait.ts";
import { type Claude, isSameProcess } from "../../rules/model.ts";
import { paste } from "./paste.ts";

const RECEIPT_TIMEOUT_MS = 5000;
/** Every message joins the queue first. An idle Claude takes it out again within this time. */
const DEQUEUE_MS = 1500;

/** What became of a message that was sent. */
export type Status = "delivered" | "queued" | "held" | "unconfirmed";

export interface Receipt {
  status: Status;
  via: "inbox" | "paste";
}

/** Sends the text through the inbox or, with `asUser` or no inbox, by pasting. If it throws, nothing was submitted. */
export async function deliver(claude: Claude, text: string, asUser: boolean, timeoutMs: number): Promise<Receipt> {
  const watch = (): () => Entry[] => claude.id ? follow({ ...claude, id: claude.id }) : () => [];
  let added = watch();
  if (!asUser && claude.inbox && await writeToInbox(claude.inbox, text, Math.max(timeoutMs, RECEIPT_TIMEOUT_MS))) {
    const status = await receipt(() => added().map((entry) => judgeInbox(entry, text)), claude.status === "idle");
    return { status, via: "inbox" };
  }
  const { wasIdle } = await paste(claude, text, timeoutMs, () => added = watch());
  // A command such as /clear leaves no trace in this transcript, only a new id.
  const hasMovedOn = (): boolean =>
    text.startsWith("/") && readRegistry(claude.account, readProcesses())
      .some((entry) => isSameProcess(entry.process, claude.process) && entry.id !== (claude.formerId ?? claude.id));
  const signs = (): Signs => hasMovedOn() ? ["delivered"] : added().map((entry) => judgePaste(entry, text));
  return { status: await receipt(signs, wasIdle), via: "paste" };
}

/** Whether this line of a transcript is our text, joining the conversation. */
export function isDelivery(entry: Entry, text: string, via: Receipt["via"]): boolean {
  return (via === "inbox" ? judgeInbox : judgePaste)(entry, text) === "delivered";
}

type Signs = (Status | undefined)[];

async function receipt(newSigns: () => Signs, wasIdle: boolean): Promise<Status> {
  let queuedAt: number | undefined;
  const check = (): Status | undefined => {
    const signs = newSigns();
    if (signs.includes("queued")) queuedAt ??= performance.now();
    const hasWaited = queuedAt !== undefined && (!wasIdle || performance.now() - queuedAt > DEQUEUE_MS);
    return signs.find((sign) => sign && sign !== "queued") ?? (hasWaited ? "queued" : undefined);
  };
  return await waitFor(check, RECEIPT_TIMEOUT_MS) ?? (queuedAt === undefined ? "unconfirmed" : "queued");
}

function judge(entry: Entry, isOurs: boolean): Status | undefined {
  if (!isOurs) return undefined;
  if (entry.type === "user" || entry.attachment?.type === "queued_command") return "delivered";
  if (entry.operation === "enqueue") return "queued";
}

function judgeInbox(entry: Entry, text: string): Status | undefined {
  const said = textOf(entry);
  if (entry.type === "system" && said.startsWith("Held peer message")) {
    return (said.match(/\[verified pid (\d+)\]/)?.[1] ?? `${process.pid}`) === `${process.pid}` ? "held" : undefined;
  }
  // The pid tells our message from another sender's with the same text.
  const sender = (entry.origin ?? entry.attachment?.origin)?.verifiedPeerPid ?? process.pid;
  return judge(entry, sender === process.pid && said.includes(text.trim()));
}

function judgePaste(entry: Entry, text: string): Status | undefined {
  const said = textOf(entry);
  const command = text.match(/^\/\S+/)?.[0];
  if (command && entry.type === "system" && /^Unknown (command|skill): /.test(said)) throw new Error(said);
  if (command && said.includes(`<command-name>${command}<`)) return "delivered";
  // The input box changes tabs and drops what cannot be seen.
  const letters = (words: string): string => words.replace(/<\/?pasted_content[^>]*>|[^\p{L}\p{N}]/gu, "");
  return judge(entry, letters(said).includes(letters(text.slice(0, 500))));
}
