/** Lists the Markdown and text files below a folder. */
import { readdirSync } from "node:fs";
import { ifPresent } from "../../lib/basics/files.ts";

/** A larger file is not indexed, and can crash qmd's vector search. */
export const MAX_DOCUMENT_BYTES = 2e6;

/** The paths of the documents below `dir`. Hidden files, `node_modules` and links to folders are left out. */
export function documentsIn(dir: string): string[] {
  const entries = ifPresent(() => readdirSync(dir, { withFileTypes: true })) ?? [];
  return entries.flatMap((entry) => {
    if (entry.name.startsWith(".") || entry.name === "node_modules") return [];
    if (entry.isDirectory()) return documentsIn(`${dir}/${entry.name}`);
    return /\.(md|markdown|txt)$/i.test(entry.name) ? `${dir}/${entry.name}` : [];
  });
}
