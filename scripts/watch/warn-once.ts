/** Warnings about files that are read again and again, as `wait` and the preview do several times a second. */
import { warn } from "../../lib/basics/cli/errors.ts";

const warned = new Set<string>();

/** Gives the warning, unless this process has given it before. */
export function warnOnce(message: string): void {
  if (!warned.has(message)) warn(message);
  warned.add(message);
}
