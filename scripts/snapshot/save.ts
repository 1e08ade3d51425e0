/** Takes a snapshot. */
import { warn } from "../../lib/basics/cli/errors.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { addressOf } from "../../lib/rules/model.ts";
import { counted } from "../../lib/rules/text.ts";
import { shelve } from "./folder.ts";
import { formatSnapshot } from "./format.ts";
import { scanCurrent } from "./scan-for-save.ts";

/** Saves what is running now, and says what became of it. */
export async function saveSnapshot(resurrectFile?: string): Promise<string> {
  const { path, count, isNew } = await shelve(async () => {
    const { world, conversations, unknown } = await scanCurrent();
    for (const { pane } of unknown) {
      warn(`Cannot tell which conversation is in ${addressOf(pane!.place)}, so it is left out`);
    }
    return { text: formatSnapshot(conversations, world.panes, world.now, resurrectFile), count: conversations.length };
  });
  return `${isNew ? "Saved" : "Unchanged:"} ${counted(count, "conversation")} in ${tilde(path)}`;
}
