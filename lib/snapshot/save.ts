/** Takes a snapshot. */
import { warn } from "../cli.ts";
import { scanCurrent } from "../current.ts";
import { addressOf } from "../model.ts";
import { counted } from "../names.ts";
import { tilde } from "../paths.ts";
import { formatSnapshot } from "./format.ts";
import { shelve } from "./shelf.ts";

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
