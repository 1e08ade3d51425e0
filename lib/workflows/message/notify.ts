/** Sends one message as the kit does: marked with its sender, within the hourly limit, and logged. */
import { logMessage } from "../../adapters/store/message-log.ts";
import { withinLimit } from "../../adapters/store/message-rates.ts";
import type { NamedClaude } from "../../adapters/store/projects.ts";
import { messageOf } from "../../basics/cli/errors.ts";
import type { Config } from "../../basics/config.ts";
import { type Receipt, withSender } from "../../rules/delivery.ts";
import { deliver, type DeliveryOptions } from "./deliver.ts";

export interface Notice extends DeliveryOptions {
  from: string;
  message: string;
}

/** "failed" means that nothing was sent. */
export type Notified = Receipt | { status: "failed"; reason: string };

/** Sends a message to a running Claude. */
export async function notify(target: NamedClaude, notice: Notice, config: Config): Promise<Notified> {
  const { from, message } = notice;
  const at = new Date().toISOString();
  const send = (): Promise<Receipt> => deliver(target.claude, withSender(from, message), notice);
  const result = await withinLimit({ from, to: target.dir, perHour: config.messagesPerHour }, send)
    .catch((error): Notified => ({ status: "failed", reason: messageOf(error) }));
  await logMessage({ at, from, to: target.project, id: target.id ?? null, status: result.status, text: message });
  return result;
}
