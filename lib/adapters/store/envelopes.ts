/** What a hook needs of the mailbox. A hook must start quickly, so it has another script move the mail. */
import { existsSync } from "node:fs";
import process from "node:process";
import { listDir, readText, writeAtomic } from "../../basics/files.ts";
import { statePath } from "../../basics/paths.ts";
import { findProgram, runDetached } from "../../basics/programs.ts";
import { taskCommand } from "../../basics/rerun.ts";
import type { Mail } from "../../rules/mail.ts";

/** The name of the background task that every script which posts mail has. */
export const MAIL_TASK = "mail";

/** What a message's file name says. */
export type Envelope = Pick<Mail, "position" | "conversation" | "id">;

/** The pending messages, oldest first, without a look inside them. */
export function listEnvelopes(): Envelope[] {
  return listDir(statePath("mail")).flatMap((name) => {
    const [, position, conversation, id] = name.match(/^(\d+)\.([\w-]+)\.([\w-]+)\.json$/) ?? [];
    return id ? [{ position: Number(position), conversation, id }] : [];
  }).sort((a, b) => a.position - b.position);
}

/** Notes the running script as one that can move mail. */
export function noteCarrier(): void {
  const [, script] = process.argv;
  if (readText(statePath("mail", "carrier")) !== script) writeAtomic(statePath("mail", "carrier"), script);
}

/** Has the script that last posted mail, or else `notify-session`, begin a round in the background. */
export function callCarrier(socket: string): void {
  const noted = readText(statePath("mail", "carrier"));
  const script = noted && existsSync(noted) ? noted : findProgram("notify-session");
  if (!script) throw new Error('Cannot deliver the pending messages: "notify-session" is not installed');
  runDetached(taskCommand([MAIL_TASK, socket], script), { cwd: "/" });
}
