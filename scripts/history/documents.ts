/** Lists the Markdown and text files below a folder. */
import { readdirSync } from "node:fs";
import { ifPresent } from "../../lib/basics/files.ts";

/** A larger file is not indexed, and can crash qmd's vector search. */
export const MAX_DOCUMENT_BYTES = 2e6;

const DOCUMENT_NAME = /\.(md|markdown|txt)$/i;

/** The paths of the documents below `dir`. Hidden files, `node_modules` and links to folders are left out. */
export function documentsIn(dir: string): string[] {
  const paths: string[] = [];
  const addBelow = (folder: string): void => {
    for (const entry of ifPresent(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
      const { name } = entry;
      if (name.startsWith(".") || name === "node_modules") continue;
      if (entry.isDirectory()) addBelow(`${folder}/${name}`);
      else if (DOCUMENT_NAME.test(name)) paths.push(`${folder}/${name}`);
    }
  };
  addBelow(dir);
  return paths;
}
