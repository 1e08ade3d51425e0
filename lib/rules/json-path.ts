/** Looks into parsed JSON whose shape is not known. */
import { isObject } from "./shapes.ts";

/** The keys and indexes that lead to a value. */
export type JsonPath = (string | number)[];

/** The value at a path, or `undefined` if any step of the path is missing. */
export function valueAt(root: unknown, path: JsonPath): unknown {
  let value = root;
  for (const key of path) {
    if (typeof value !== "object" || value === null || !Object.hasOwn(value, key)) return undefined;
    value = Reflect.get(value, key);
  }
  return value;
}

/** An object's keys. Any other value has none. */
export function keysOfObject(value: unknown): string[] {
  return isObject(value) ? Object.keys(value) : [];
}
