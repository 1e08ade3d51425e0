/** What `claude-kit setup` and the first run can add to an installation. */
import type { Change } from "../changes.ts";

/** One question, with the changes that a yes makes. */
export interface Offer {
  question: string;
  /** The answer that Enter gives. */
  byDefault: "yes" | "no";
  changes: Change[];
}

/** An offer, or the reason why there is nothing to offer. */
export type OfferOrReason = Offer | { reason: string };
