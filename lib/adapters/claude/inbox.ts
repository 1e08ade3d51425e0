/** Claude Code's inbox: the socket on which a session takes messages from other programs. */
import { resolve } from "node:path";
import process from "node:process";
import { hasCode, readText } from "../../basics/files.ts";
import { optionValue, withoutOptions } from "../../rules/claude-args.ts";
import { MAX_TIMER_MS } from "../../rules/duration.ts";
import type { Conversation } from "../../rules/model.ts";
import { isObject, isText, parseJsonAs } from "../../rules/shapes.ts";
import { settingsOf } from "./session-settings.ts";

/** Claude drops a longer line without a word. */
const MAX_LINE_CHARS = 1_048_000;

/** Claude drops a process's messages past a burst of about 30, and one that repeats that process's last. */
const MAX_FROM_ONE_PROCESS = 20;

/** What this process has written, by inbox. */
const written = new Map<string, string[]>();

/** Whether that inbox would take this text from this process. If not, another process must write it. */
export function mayWriteToInbox(inbox: string, content: string): boolean {
  const earlier = written.get(inbox) ?? [];
  return earlier.length < MAX_FROM_ONE_PROCESS && earlier.at(-1) !== content;
}

/** The line that carries a message. It throws if Claude would drop the line. */
export function inboxLine(content: string, id: string): string {
  const line = `${JSON.stringify({ type: "user", msg_id: id, message: { role: "user", content } })}\n`;
  if (line.length > MAX_LINE_CHARS) {
    throw new Error("with its line breaks and quotes escaped, the message is over the limit of 1 MB");
  }
  return line;
}

/** Writes one message to an inbox. False means that nothing listens there, and nothing was sent. */
export function writeToInbox(
  inbox: string,
  content: string,
  { id, timeoutMs }: { id: string; timeoutMs: number },
): Promise<boolean> {
  const line = inboxLine(content, id);
  written.set(inbox, [...written.get(inbox) ?? [], content]);
  return new Promise((resolve, reject) => {
    const socket = process.getBuiltinModule("node:net").connect(inbox);
    socket.setTimeout(Math.min(timeoutMs, MAX_TIMER_MS), () => socket.destroy(new Error("its inbox is not reading")));
    socket.on("error", (error) => hasCode(error, "ENOENT", "ECONNREFUSED") ? resolve(false) : reject(error));
    socket.on("connect", () =>
      socket.end(line, () => {
        // Claude asks the system who is at the other end, so the socket stays open, without keeping us alive.
        socket.setTimeout(0).unref();
        resolve(true);
      }));
  });
}

/** Claude's options, with the setting that lets a session in bypass mode take messages without asking. */
export function acceptingMessages(options: string[], dir: string): string[] {
  // The value of --settings is either JSON or the path of a file.
  const given = optionValue(options, "--settings") ?? "{}";
  const settings = parseJsonAs(isObject, given);
  if (settings) {
    const merged = JSON.stringify({ ...settings, crossSessionInbound: "accept" });
    return [...withoutOptions(options, "--settings"), "--settings", merged];
  }
  if (readText(resolve(dir, given))?.includes('"crossSessionInbound"')) return options;
  throw new Error(
    `Cannot apply "acceptMessages" beside --settings ${given} (put "crossSessionInbound": "accept" in it)`,
  );
}

/** What a conversation's Claude does with a message from another session. */
export function inboundPolicy(
  conversation: Pick<Conversation, "account" | "dir" | "options" | "permissionMode">,
): "accept" | "hold" | "refuse" {
  const given = settingsOf(conversation).map(({ crossSessionInbound }) => crossSessionInbound).findLast(isText);
  if (given === "accept" || given === "hold" || given === "refuse") return given;
  return conversation.permissionMode?.value === "bypassPermissions" ? "hold" : "accept";
}
