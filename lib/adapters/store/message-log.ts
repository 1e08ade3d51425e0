/** The log of messages, and the hourly limit on them. */
import { appendLog, readText, tryJson, writeAtomic } from "../../basics/files.ts";
import { withLock } from "../../basics/lock.ts";
import { statePath } from "../../basics/paths.ts";
import { shortHash } from "../../rules/text.ts";

const HOUR_MS = 3_600_000;
const MOST_LOG_BYTES = 5_000_000;
const MOST_LOGGED_CHARACTERS = 2000;

/** One line of `messages.jsonl`. */
export interface LoggedMessage {
  /** ISO 8601. */
  at: string;
  from: string;
  to: string;
  /** The conversation that it went to. */
  id: string | null;
  status: string;
  /** The start of the message; `length` is that of the whole. */
  text: string;
  length: number;
}

/** Adds a message to the log. */
export function logMessage(message: Omit<LoggedMessage, "length">): Promise<void> {
  const { text } = message;
  const line: LoggedMessage = { ...message, text: text.slice(0, MOST_LOGGED_CHARACTERS), length: text.length };
  return withLock("messages", () => appendLog(statePath("messages.jsonl"), JSON.stringify(line), MOST_LOG_BYTES));
}

/** The logged messages, oldest first. */
export function readMessages(): LoggedMessage[] {
  return ["messages.jsonl.1", "messages.jsonl"]
    .flatMap((name) => readText(statePath(name))?.split("\n") ?? [])
    .flatMap((line) => tryJson<LoggedMessage>(line) ?? [])
    .filter(({ at, from, to, status, text }) =>
      [at, from, to, status, text].every((field) => typeof field === "string")
    )
    .sort((a, b) => a.at.localeCompare(b.at));
}

/** Runs `send` if this sender is within its limit for this target. A send that fails does not count. */
export async function withinLimit<T>(from: string, to: string, perHour: number, send: () => Promise<T>): Promise<T> {
  const key = shortHash(`${from}\0${to}`);
  const file = statePath("rates", `${key}.json`);
  const change = (edit: (times: number[]) => number[]): Promise<void> =>
    withLock(`rate-${key}`, () => {
      const stored = tryJson<number[]>(readText(file));
      const times = Array.isArray(stored) ? stored.filter((at) => Math.abs(Date.now() - at) < HOUR_MS) : [];
      writeAtomic(file, JSON.stringify(edit(times)));
    }, 30_000);
  const now = Date.now();
  await change((times) => {
    if (times.length < perHour) return [...times, now];
    throw new Error(`"${from}" has reached its limit of ${perHour} messages an hour to it (see "messagesPerHour")`);
  });
  try {
    return await send();
  } catch (error) {
    await change((times) => times.filter((_, index) => index !== times.indexOf(now)));
    throw error;
  }
}
