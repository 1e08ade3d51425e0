/**
 * Checks that parsed JSON has the shape of one of our types. Extra fields pass, since a later release may add some.
 * Hooks read stored files, and loading a schema package from source would double the time that a hook takes to start.
 */

/** A check for one type. */
export type Shape<T> = (value: unknown) => value is T;

/** Whether the value is a string. */
export function isText(value: unknown): value is string {
  return typeof value === "string";
}

/** Whether the value is a finite number. */
export function isNumber(value: unknown): value is number {
  return Number.isFinite(value);
}

/** Whether the value is true or false. */
export function isBoolean(value: unknown): value is boolean {
  return typeof value === "boolean";
}

/** Whether the value is a JSON object, and so neither a list nor null. */
export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** One of these exact values. */
export function oneOf<const T>(...allowed: T[]): Shape<T> {
  return (value): value is T => allowed.includes(value as T);
}

/** A value of either shape. */
export function either<A, B>(isFirst: Shape<A>, isSecond: Shape<B>): Shape<A | B> {
  return (value): value is A | B => isFirst(value) || isSecond(value);
}

/** A value of that shape, or a missing field. */
export function optional<T>(isPresent: Shape<T>): Shape<T | undefined> {
  return (value): value is T | undefined => value === undefined || isPresent(value);
}

/** A list whose items all have one shape. */
export function arrayOf<T>(isItem: Shape<T>): Shape<T[]> {
  return (value): value is T[] => Array.isArray(value) && value.every(isItem);
}

/** An object with any keys, whose values all have one shape. */
export function recordOfShape<T>(isValue: Shape<T>): Shape<Record<string, T>> {
  return (value): value is Record<string, T> => isObject(value) && Object.values(value).every(isValue);
}

/** An object with these fields. The compiler demands a check for each field that `T` requires. */
export function objectWith<T>(fields: { [Key in keyof T]: Shape<T[Key]> }): Shape<T> {
  const checks = Object.entries(fields) as [string, Shape<unknown>][];
  return (value): value is T => isObject(value) && checks.every(([key, isValid]) => isValid(value[key]));
}

/** The value if it is a string that is not empty. It reads an optional field of another program's JSON. */
export function textOrNone(value: unknown): string | undefined {
  return isText(value) && value ? value : undefined;
}

/** The parsed text, or `undefined` if the text is missing or is not JSON. */
export function parseJson(text: string | undefined): unknown {
  try {
    return JSON.parse(text ?? "") ?? undefined;
  } catch {
    return undefined;
  }
}

/** The parsed text, or `undefined` unless the text is JSON of that shape. Our own files go through `readStored`. */
export function parseJsonAs<T>(isValid: Shape<T>, text: string | undefined): T | undefined {
  const value = parseJson(text);
  return isValid(value) ? value : undefined;
}
