/** The log of messages, `messages.jsonl`. */
import { messageOf, warn } from "../../basics/cli/errors.ts";
import { appendLog } from "../../basics/files.ts";
import { withLock } from "../../basics/lock.ts";
import { statePath } from "../../basics/paths.ts";
import { type Format, readStoredLines } from "../../basics/stored.ts";
import { isText, objectWith } from "../../rules/shapes.ts";

const MAX_LOG_BYTES = 5_000_000;
const MAX_LOGGED_CHARS = 2000;

/** One line of the log. */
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
  /** The id that `--cancel` takes. A message that never was in the mailbox has none. */
  messageId?: string;
}

const hasLoggedFields = objectWith({ at: isText, from: isText, to: isText, status: isText, text: isText });

/** The format of `messages.jsonl` in the state directory. */
export const MESSAGE_LOG_FORMAT: Format<LoggedMessage> = {
  isValid: (line): line is LoggedMessage => hasLoggedFields(line),
};

/** A message with its length, and only as much of its text as the log keeps. */
export function shortened(message: Omit<LoggedMessage, "length">): LoggedMessage {
  const { text } = message;
  return { ...message, text: text.slice(0, MAX_LOGGED_CHARS), length: text.length };
}

/** Adds a message to the log. The message has gone, so a failure here only warns: it is no reason to send again. */
export async function logMessage(line: LoggedMessage): Promise<void> {
  try {
    await withLock("messages", () => appendLog(statePath("messages.jsonl"), JSON.stringify(line), MAX_LOG_BYTES));
  } catch (error) {
    warn(messageOf(error));
  }
}

/** The logged messages, oldest first, and a sentence for each file that has lines which cannot be read. */
export function readMessages(): { messages: LoggedMessage[]; problems: string[] } {
  const logs = ["messages.jsonl.1", "messages.jsonl"].map((name) =>
    readStoredLines(statePath(name), MESSAGE_LOG_FORMAT)
  );
  return {
    messages: logs.flatMap(({ values }) => values).sort((a, b) => a.at.localeCompare(b.at)),
    problems: logs.flatMap(({ problems }) => problems),
  };
}
