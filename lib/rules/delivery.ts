/** What can become of a message, and the words for it. */
import type { Channel, Mail } from "./mail.ts";

export type DeliveryStatus = "delivered" | "queued" | "held" | "unconfirmed";

/** The result of a message that was sent. */
export interface Receipt {
  status: DeliveryStatus;
  via: Channel;
  /** The message's id in the mailbox. */
  messageId?: string;
  /** Why a queued message has not yet been given to Claude. */
  obstacle?: string;
  /** An earlier call with the same key sent the message. */
  isRepeat?: boolean;
}

/** Every message joins Claude's queue first. An idle Claude takes it out again within this time. */
export const DEQUEUE_MS = 1500;

/** The word for how far a pending message has got. */
export function pendingStatus({ handed }: Mail): DeliveryStatus {
  if (handed?.stage === "held" || handed?.stage === "answered") return "held";
  return handed?.stage === "sent" ? "unconfirmed" : "queued";
}

/** The text that the model gets. */
export function withSender(from: string, message: string): string {
  return `[from:${from}] ${message}`;
}

/** A status in words. `to` names the receiver. */
export function describeDelivery({ status, obstacle, isRepeat }: Receipt, to: string): string {
  return describeStatus(status, to, obstacle) + (isRepeat ? " (it was sent before, under this key)" : "");
}

function describeStatus(status: DeliveryStatus, to: string, obstacle: string | undefined): string {
  switch (status) {
    case "delivered":
      return `delivered to ${to}`;
    case "queued":
      return `queued for ${to}, ${obstacle ? `since ${obstacle}` : "behind a turn or a dialog"}`;
    case "held":
      return `held for approval by ${to}; to let it take messages, set "acceptMessages" and launch it again`;
    case "unconfirmed":
      return `sent to ${to}, but unconfirmed: its transcript does not show the message`;
  }
}
