/** Questions for a person at a terminal. dax is slow to load, so it is loaded only to ask. Ctrl-C exits with 130. */
import { oneLine } from "./quote.ts";

/** Asks for a yes or no. */
export async function confirm(question: string, byDefault: boolean): Promise<boolean> {
  const { $ } = await import("dax");
  return await $.confirm({ message: oneLine(question), default: byDefault, noClear: true });
}

/** Asks for one of the items. */
export async function pickOne<T>(message: string, items: T[], labels: string[]): Promise<T> {
  const { $ } = await import("dax");
  return items[Number(await $.select({ message, options: labels }))];
}

/** Asks for any number of the items. */
export async function pickMany<T>(message: string, items: T[], labels: string[], ticked: boolean[]): Promise<T[]> {
  const { $ } = await import("dax");
  const options = labels.map((text, index) => ({ text, selected: ticked[index] }));
  return (await $.multiSelect({ message, options })).map((choice) => items[Number(choice)]);
}
