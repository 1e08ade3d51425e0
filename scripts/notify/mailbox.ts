/** `--log`, `--pending` and `--cancel`: what was sent, and what is still on its way. */
import { asLogged, endMail, readMail } from "../../lib/adapters/store/mailbox.ts";
import { readMessages } from "../../lib/adapters/store/message-log.ts";
import { namesMeaning } from "../../lib/adapters/store/projects.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { clockTime } from "../../lib/basics/cli/outcome-words.ts";
import { printJson, printLine } from "../../lib/basics/cli/output.ts";
import { printTable } from "../../lib/basics/cli/table.ts";
import { readConfigOrDefaults } from "../../lib/basics/config.ts";
import { isRunning } from "../../lib/basics/processes.ts";
import { pendingStatus } from "../../lib/rules/delivery.ts";
import { isReceiver } from "../../lib/rules/handover.ts";
import { expiryOf, type Mail } from "../../lib/rules/mail.ts";
import { claudeOf, type World } from "../../lib/rules/model.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { shortId } from "../../lib/rules/targets.ts";
import { addresseeOf } from "../../lib/workflows/mail/addresses.ts";
import { startRound, tidyMail } from "../../lib/workflows/mail/rounds.ts";
import { observe } from "../../lib/workflows/observe/observe.ts";

interface Filter {
  project?: string;
  json?: boolean;
}

/** Prints each message with its fate or, while it is pending, with how far it has got. */
export async function printLog({ project, json }: Filter): Promise<void> {
  await tidyMail();
  // The mailbox is read first: a message that ends meanwhile is then in both, and not in neither.
  const pending = readMail().map((mail) => asLogged(mail, pendingStatus(mail)));
  const { messages, problems } = readMessages();
  for (const problem of problems) warn(problem);
  const once = new Map(
    [...pending, ...messages].map((line) => [line.messageId ? line.messageId + line.at : line, line]),
  );
  const shown = (await concerning(project, [...once.values()])).sort((a, b) => a.at.localeCompare(b.at));
  if (json) return printJson(shown);
  await printTable(
    shown.map(({ at, from, to, status, text }) => [localTime(at), `${from} → ${to}`, status, oneLine(text, 200)]),
  );
}

/** Prints the messages that have not arrived yet, and why. */
export async function printPending({ project, json }: Filter): Promise<void> {
  await tidyMail();
  startRound();
  const world = observe(undefined, { recent: true });
  const items = (await concerning(project, readMail())).map((mail) => ({
    ...asLogged(mail, pendingStatus(mail)),
    asUser: !!mail.asUser,
    afterTurn: !!mail.afterTurn,
    dueAt: mail.note ? new Date(mail.note.dueAt).toISOString() : null,
    expiresAt: new Date(expiryOf(mail)).toISOString(),
    why: whyPending(mail, world),
  }));
  if (json) return printJson(items);
  if (!items.length) return console.error("No message is pending");
  await printTable(items.map(({ messageId, at, from, to, why, text }) => [
    shortId(messageId),
    localTime(at),
    `${from} → ${to}`,
    oneLine(text, 60),
    `(${why})`,
  ]));
}

function whyPending(mail: Mail, world: World): string {
  if (!claudeOf(addresseeOf(mail.conversation), world)) return "its Claude is not running";
  if (mail.note && mail.note.dueAt > world.now) return `due at ${clockTime(mail.note.dueAt)}`;
  if (!mail.handed) return mail.obstacle ?? "it is about to be sent";
  const status = pendingStatus(mail);
  if (status === "held") return "it awaits approval";
  return status === "queued" ? "it is in Claude's own queue" : "it was sent, and the transcript does not show it";
}

/** Withdraws the pending message whose id begins like this. It throws if the message may still arrive. */
export async function cancelMail(start: string): Promise<void> {
  await tidyMail();
  const found = readMail().filter(({ id }) => start && id.startsWith(start.toLowerCase()));
  const cannot = (reason: string): Error => new Error(`Cannot cancel "${start}": ${reason}`);
  if (found.length > 1) throw cannot("more than one id begins like that");
  const [mail] = found;
  if (!mail) throw cannot('no such message is pending (see "notify-session --pending" and "--log")');
  if (isWithClaude(mail) || !await endMail(mail, "cancelled")) throw cannot("Claude has it already, in its own queue");
  printLine(`cancelled ${shortId(mail.id)}, for ${mail.to}`);
  startRound();
}

function isWithClaude({ handed }: Mail): boolean {
  if (!handed) return false;
  const { claudes } = observe(undefined, { recent: true });
  return isRunning(handed.receiver) || claudes.some(({ process }) => isReceiver(handed.receiver, process));
}

/** The messages from or to the project, under any of its names; all of them if no project is given. */
async function concerning<T extends { from: string; to: string }>(word: string | undefined, all: T[]): Promise<T[]> {
  if (word === undefined) return all;
  const used = new Set(all.flatMap(({ from, to }) => [from, to]));
  const names = word ? namesMeaning(word, [...used], await readConfigOrDefaults()) : [];
  return all.filter(({ from, to }) => names.includes(from) || names.includes(to));
}

/** The Swedish form of a local time is 2026-03-14 09:15:00. */
function localTime(at: string): string {
  return new Date(at).toLocaleString("sv");
}
