/** What can become of a message, and the words for it. */

export type DeliveryStatus = "delivered" | "queued" | "held" | "unconfirmed";

/** The result of a message that was sent. */
export interface Receipt {
  status: DeliveryStatus;
  via: "inbox" | "paste";
}

/** The text that the model gets. */
export function withSender(from: string, message: string): string {
  return `[from:${from}] ${message}`;
}

/** A status in words. `to` names the receiver. */
export function describeDelivery(status: DeliveryStatus, to: string): string {
  switch (status) {
    case "delivered":
      return `delivered to ${to}`;
    case "queued":
      return `queued for ${to}, behind a turn or a dialog`;
    case "held":
      return `held for approval by ${to}; to let it take messages, set "acceptMessages" and launch it again`;
    case "unconfirmed":
      return `sent to ${to}, but unconfirmed: its transcript does not show the message`;
  }
}
