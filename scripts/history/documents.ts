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
    for (const { name, isDirectory } of ifPresent(() => entriesOf(folder)) ?? []) {
      if (name.startsWith(".") || name === "node_modules") continue;
      if (isDirectory) addBelow(`${folder}/${name}`);
      else if (DOCUMENT_NAME.test(name)) paths.push(`${folder}/${name}`);
    }
  };
  addBelow(dir);
  return paths;
}

/** Every search lists every export, and Deno's own call takes a third of the time. */
function entriesOf(folder: string): { name: string; isDirectory: boolean }[] {
  if (globalThis.Deno) return [...globalThis.Deno.readDirSync(folder)];
  return readdirSync(folder, { withFileTypes: true }).map((one) => ({
    name: one.name,
    isDirectory: one.isDirectory(),
  }));
}
