/** The picker as dax's menu, which is moved through with the arrow keys. */
import process from "node:process";
import type { View } from "./pick.ts";

/** The view for a short list. With `many`, the space bar ticks any number of lines. */
export function arrowKeys({ many = false } = {}): View {
  return async (message, list) => {
    const choices = await list();
    // dax is slow to load, so it is loaded only to show a menu.
    const { $ } = await import("dax");
    try {
      const options = choices.map(({ label, ticked }) => ({ text: label, selected: ticked }));
      const chosen = many
        ? await $.multiSelect({ message, options })
        : [await $.select({ message, options: options.map(({ text }) => text) })];
      return { kind: "chosen", keys: chosen.map((index) => choices[Number(index)].key), via: "menu" };
    } finally {
      // While stdin is being read, it keeps this process alive and takes keys that are meant for tmux.
      process.stdin.pause();
    }
  };
}
