/** Claude Code's inbox: the socket on which a session takes messages from other programs. */
import { resolve } from "node:path";
import process from "node:process";
import { hasCode, readText } from "../../basics/files.ts";
import { optionValue, withoutOptions } from "../../rules/claude-args.ts";
import { MAX_TIMER_MS } from "../../rules/duration.ts";
import { isObject, parseJsonAs } from "../../rules/shapes.ts";

/** Claude drops a longer line without a word. */
const MAX_LINE_CHARS = 1_048_000;

/** Writes one message to an inbox. False means that nothing listens there, and nothing was sent. */
export function writeToInbox(inbox: string, content: string, timeoutMs: number): Promise<boolean> {
  const line = `${JSON.stringify({ type: "user", message: { role: "user", content } })}\n`;
  if (line.length > MAX_LINE_CHARS) {
    throw new Error("with its line breaks and quotes escaped, the message is over the limit of 1 MB");
  }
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
