/** The task that a placeholder runs at Enter. A script that loads the code for a start only on demand must import this. */
import { defineTask } from "../../basics/rerun.ts";
import { isConversationId } from "../../rules/model.ts";

/** Placeholders outlive an upgrade, so this name must stay. */
export const WAKE_TASK = "wake";

defineTask(WAKE_TASK, async (id) => {
  const { wakeFromPane } = await import("./wake.ts");
  if (isConversationId(id)) await wakeFromPane(id);
});
