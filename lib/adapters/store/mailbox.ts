/**
 * The mailbox: `mail/<position>.<conversation>.<id>.json` for each pending message, and `mail/ended/<id>.json` for what
 * became of the recent ones. Every change is made under one lock, to the file as it is then.
 */
import { renameSync, statSync } from "node:fs";
import process from "node:process";
import { warn } from "../../basics/cli/errors.ts";
import { fileSize, ifPresent, listDir, removeFile, writeAtomic } from "../../basics/files.ts";
import { withLock } from "../../basics/lock.ts";
import { statePath } from "../../basics/paths.ts";
import { type Format, readStored, readStoredOrThrow } from "../../basics/stored.ts";
import {
  type Channel,
  type Fate,
  type Handover,
  type Mail,
  MAIL_LIFETIME_MS,
  type NoteFacts,
} from "../../rules/mail.ts";
import { isConversationId, type ProcessId } from "../../rules/model.ts";
import { isBoolean, isNumber, isText, objectWith, oneOf, optional } from "../../rules/shapes.ts";
import { shortHash } from "../../rules/text.ts";
import { type Envelope, listEnvelopes, noteCarrier } from "./envelopes.ts";
import { type LoggedMessage, logMessage, shortened } from "./message-log.ts";

const MAX_PENDING = 500;
const MAX_PENDING_BYTES = 20_000_000;
const LOCK_TIMEOUT_MS = 60_000;

type MailFile = Omit<Mail, keyof Envelope>;

/** What became of a message. `textHash` tells a retry from another message with the same key. */
export interface MailEnd {
  fate: Fate;
  via?: Channel;
  reason?: string;
  textHash: string;
}

const isProcessId = objectWith<ProcessId>({ pid: isNumber, start: isText });

/** The format of the files in `mail/`. */
export const MAIL_FORMAT: Format<MailFile> = {
  isValid: objectWith<MailFile>({
    at: isNumber,
    from: isText,
    to: isText,
    text: isText,
    note: optional(objectWith<NoteFacts>({ stop: isText, dueAt: isNumber, isUnasked: isBoolean })),
    handed: optional(objectWith<Handover>({
      receiver: isProcessId,
      writer: isProcessId,
      via: oneOf("inbox", "paste"),
      conversation: isConversationId,
      offset: isNumber,
      at: isNumber,
      stage: oneOf("writing", "sent", "queued", "held", "answered"),
      stageAt: isNumber,
    })),
  }),
};

/** The format of the files in `mail/ended/`. */
export const MAIL_END_FORMAT: Format<MailEnd> = {
  isValid: objectWith<MailEnd>({
    fate: oneOf("delivered", "denied", "dropped", "expired", "cancelled", "superseded", "failed"),
    textHash: isText,
  }),
};

function fileOf({ position, conversation, id }: Envelope): string {
  return statePath("mail", `${position}.${conversation}.${id}.json`);
}

function endFileOf(id: string): string {
  return statePath("mail", "ended", `${id}.json`);
}

function withMailbox<T>(work: () => T | Promise<T>): Promise<T> {
  return withLock("mail", work, LOCK_TIMEOUT_MS);
}

const reportedProblems = new Set<string>();

/** The messages in these envelopes. A file that cannot be read is reported, and stays. */
export function readMail(envelopes: Envelope[] = listEnvelopes()): Mail[] {
  return envelopes.flatMap((envelope) => {
    const stored = readStored(fileOf(envelope), MAIL_FORMAT);
    if ("problem" in stored && !reportedProblems.has(stored.problem)) {
      reportedProblems.add(stored.problem);
      warn(stored.problem);
    }
    return stored.kind === "valid" ? [{ ...stored.value, ...envelope }] : [];
  });
}

/** The pending message with that id. */
export function findMail(id: string): Mail | undefined {
  return readMail(listEnvelopes().filter((envelope) => envelope.id === id))[0];
}

/** What became of a message that ended within the last `MAIL_LIFETIME_MS`. */
export function readMailEnd(id: string): MailEnd | undefined {
  return readStoredOrThrow(endFileOf(id), MAIL_END_FORMAT);
}

function write({ position, conversation, id, ...body }: Mail): void {
  writeAtomic(fileOf({ position, conversation, id }), JSON.stringify({ version: 1, ...body }));
}

/** Whether a message with that id is pending, has arrived or was denied. Any other may be posted again. */
export function isTaken(id: string): boolean {
  if (listEnvelopes().some((envelope) => envelope.id === id)) return true;
  return ["delivered", "denied"].includes(readMailEnd(id)?.fate ?? "");
}

/** Stores a message. False means that its id is taken, and nothing was stored. It throws if the mailbox is full. */
export function postMail(mail: Omit<Mail, "position">): Promise<boolean> {
  return withMailbox(() => {
    if (isTaken(mail.id)) return false;
    const all = listEnvelopes();
    if (!mail.note) checkRoom(mail.text, all.filter(({ conversation }) => conversation === mail.conversation));
    removeFile(endFileOf(mail.id));
    noteCarrier();
    write({ ...mail, position: (all.at(-1)?.position ?? 0) + 1 });
    return true;
  });
}

function checkRoom(text: string, own: Envelope[]): void {
  const bytes = own.reduce((sum, envelope) => sum + fileSize(fileOf(envelope)), text.length);
  if (own.length < MAX_PENDING && bytes <= MAX_PENDING_BYTES) return;
  const limit = `${MAX_PENDING} messages or ${MAX_PENDING_BYTES / 1e6} MB`;
  throw new Error(`its mailbox is full, at the limit of ${limit} (see "notify-session --pending")`);
}

/** Whether a message's handover is still as the caller saw it. If not, another process knows better. */
function unchanged(seen: Mail): Mail | undefined {
  const current = findMail(seen.id);
  const isSame = JSON.stringify(current?.handed) === JSON.stringify(seen.handed) && current?.typeBy === seen.typeBy;
  return isSame ? current : undefined;
}

/** Changes a message, and returns it as it now is; `undefined` if it has ended, or moved on since the caller read it. */
export function updateMail(
  seen: Mail,
  changes: Partial<Pick<Mail, "handed" | "obstacle" | "typeBy" | "note">>,
): Promise<Mail | undefined> {
  return withMailbox(() => {
    const current = unchanged(seen);
    if (!current) return undefined;
    write({ ...current, ...changes });
    return { ...current, ...changes };
  });
}

/** Moves messages to the conversation that has replaced theirs. */
export function readdress(envelopes: Envelope[], conversation: string): Promise<void> {
  return withMailbox(() => {
    for (const old of envelopes) ifPresent(() => renameSync(fileOf(old), fileOf({ ...old, conversation })));
  });
}

/** Logs a message's fate and takes it out. False means that it has moved on since the caller read it. */
export function endMail(seen: Mail, fate: Fate, reason?: string): Promise<boolean> {
  return withMailbox(async () => {
    const mail = unchanged(seen);
    if (!mail) return false;
    const end: MailEnd = { fate, via: mail.handed?.via, reason, textHash: shortHash(mail.text) };
    writeAtomic(endFileOf(mail.id), JSON.stringify(end));
    await logMessage(asLogged(mail, fate));
    removeFile(fileOf(mail));
    return true;
  });
}

/** A message as the log shows it. */
export function asLogged({ id, at, from, to, conversation, text }: Mail, status: string): LoggedMessage {
  return shortened({ at: new Date(at).toISOString(), from, to, id: conversation, status, text, messageId: id });
}

/** Deletes the ends that are too old for a retry to ask about. */
export function sweepMailEnds(): void {
  const dir = statePath("mail", "ended");
  for (const name of listDir(dir)) {
    const changedAt = statSync(`${dir}/${name}`, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - changedAt > MAIL_LIFETIME_MS) removeFile(`${dir}/${name}`);
  }
}

/** An id that is the same for the same words, in the form of a UUID. */
export function mailIdFor(...words: string[]): string {
  const hex = process.getBuiltinModule("node:crypto").createHash("sha256").update(words.join("\0")).digest("hex");
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5");
}
