/** Sends one message as the kit does: marked with its sender, within the hourly limit, and logged. */
import { logMessage, withinLimit } from "../../adapters/store/message-log.ts";
import type { NamedClaude } from "../../adapters/store/projects.ts";
import { messageOf, warn } from "../../basics/cli/cli.ts";
import type { Config } from "../../basics/config.ts";
import { deliver, type Receipt, type Status } from "./deliver.ts";

/** Each status in words. */
export const OUTCOMES: Record<Status, (to: string) => string> = {
  delivered: (to) => `delivered to ${to}`,
  queued: (to) => `queued for ${to}, behind a turn or a dialog`,
  held: (to) => `held for approval by ${to}; to let it take messages, set "acceptMessages" and launch it again`,
  unconfirmed: (to) => `sent to ${to}, but unconfirmed: its transcript does not show the message`,
};

/** The text that the model gets. */
export function marked(from: string, message: string): string {
  return `[from:${from}] ${message}`;
}

/** Sends it. A failure is reported on stderr. */
export async function notify(
  { claude, project, dir, id }: NamedClaude,
  from: string,
  message: string,
  config: Config,
  { asUser = false, timeoutMs }: { asUser?: boolean; timeoutMs: number },
): Promise<Receipt | { status: "failed"; via?: undefined }> {
  const at = new Date().toISOString();
  const send = (): Promise<Receipt> => deliver(claude, marked(from, message), asUser, timeoutMs);
  const receipt = await withinLimit(from, dir, config.messagesPerHour, send).catch((error) => {
    warn(`Cannot notify "${project}": ${messageOf(error)}`);
    return { status: "failed" } as const;
  });
  // The message has gone, so a failure to log it must not look like a reason to send it again.
  await logMessage({ at, from, to: project, id: id ?? null, status: receipt.status, text: message })
    .catch((error) => warn(messageOf(error)));
  return receipt;
}
