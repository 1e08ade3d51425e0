/** Whether a Claude may be closed from outside. Only a Claude that is known to have nothing under way may. */
import type { ClaudeStatus } from "./model.ts";
import type { Focus } from "./screen.ts";

/** What is known of a running Claude. */
export interface ClosingFacts {
  /** From its registry entry; absent if it has none. */
  status?: ClaudeStatus;
  hasBackgroundCommand?: boolean;
  /** What its pane shows; absent if the pane cannot be read. */
  focus?: Focus;
}

/** Why the Claude must stay, as the rest of a sentence about it; `undefined` if it may be closed. */
export function reasonToStay({ status, hasBackgroundCommand, focus }: ClosingFacts): string | undefined {
  if (status === "busy") return "is busy";
  if (status === "waiting") return "is waiting for an answer";
  if (!status) return "does not say whether it is busy";
  if (hasBackgroundCommand) return "has a command running in the background";
  if (!focus) return "is in no pane that can be read, so it may hold a draft";
  if (focus.kind === "draft") return "has a draft in its input box";
  if (focus.kind === "dialog") return `shows a ${focus.name}`;
  if (focus.kind === "other") return `shows ${focus.name}`;
  return focus.busy || focus.queued ? "is busy" : undefined;
}
