/** Menus for a person at a terminal. dax is slow to load, so it is loaded only to show one. */
import process from "node:process";

async function show<T>(menu: (dax: typeof import("dax").$) => Promise<T>): Promise<T> {
  try {
    return await menu((await import("dax")).$);
  } finally {
    // Left reading, it would keep this process alive and take keys that are meant for tmux.
    process.stdin.pause();
  }
}

/** Asks for one of the items. */
export async function pickOne<T>(message: string, items: T[], labels: string[]): Promise<T> {
  return items[Number(await show(($) => $.select({ message, options: labels })))];
}

/** Asks for any number of the items. */
export async function pickMany<T>(message: string, items: T[], labels: string[], ticked: boolean[]): Promise<T[]> {
  const options = labels.map((text, index) => ({ text, selected: ticked[index] }));
  return (await show(($) => $.multiSelect({ message, options }))).map((choice) => items[Number(choice)]);
}
