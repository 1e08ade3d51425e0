/** Takes a snapshot. */
import { warn } from "../../lib/basics/cli/errors.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { addressOf } from "../../lib/rules/model.ts";
import { counted } from "../../lib/rules/text.ts";
import { formatSnapshot } from "./format.ts";
import { scanForSave } from "./scan-for-save.ts";
import { type SaveResult, storeSnapshot } from "./store.ts";

/** Saves what is running now. `resurrectFile` names the tmux-resurrect save that caused this one. */
export function saveSnapshot(resurrectFile?: string): Promise<SaveResult> {
  return storeSnapshot(async () => {
    const { world, conversations, unknown } = await scanForSave();
    for (const place of unknown) warn(`Cannot tell which conversation is in ${addressOf(place)}, so it is left out`);
    return { text: formatSnapshot(conversations, world.panes, world.now, resurrectFile), count: conversations.length };
  });
}

/** The sentence that reports a save. */
export function describeSave({ kind, count, path }: SaveResult): string {
  return `${kind === "saved" ? "Saved" : "Unchanged:"} ${counted(count, "conversation")} in ${tilde(path)}`;
}
