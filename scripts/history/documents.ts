/** The Markdown files below a folder, and those in History that are too large. */
import { existsSync, readdirSync, renameSync } from "node:fs";
import { dirname, relative } from "node:path";
import { confirm, hasTerminal } from "../../lib/basics/cli/ask.ts";
import { printTable } from "../../lib/basics/cli/table.ts";
import { fileSize, ifPresent, makeDir } from "../../lib/basics/files.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { accountPath, historyPath } from "./export-files.ts";

/** A larger file is not indexed, and can crash qmd's vector search. */
export const MAX_DOCUMENT_BYTES = 2e6;

/** Hidden folders, `node_modules` and links to folders are left out. */
export function documentsIn(dir: string): string[] {
  return (ifPresent(() => readdirSync(dir, { withFileTypes: true })) ?? []).flatMap((entry) => {
    if (entry.name.startsWith(".") || entry.name === "node_modules") return [];
    if (entry.isDirectory()) return documentsIn(`${dir}/${entry.name}`);
    return /\.(md|markdown|txt)$/i.test(entry.name) ? `${dir}/${entry.name}` : [];
  });
}

/** Lists the oversized files, and moves them out of History if the user agrees. True means that it did. */
export async function moveOutliers(yes: boolean): Promise<boolean> {
  const large = documentsIn(historyPath()).filter((path) => fileSize(path) > MAX_DOCUMENT_BYTES).sort((a, b) =>
    fileSize(b) - fileSize(a)
  );
  const aside = accountPath("History-oversized");
  await printTable(large.map((path) => [`${(fileSize(path) / 1e6).toFixed(1)} MB`, tilde(path)]));
  if (!large.length) console.log(`No file is over ${MAX_DOCUMENT_BYTES / 1e6} MB`);
  else if (!yes && !hasTerminal()) console.error("%s", `With --yes, they are moved to ${tilde(aside)}`);
  if (!large.length || !(yes || (hasTerminal() && confirm(`Move them to ${tilde(aside)}?`, "no")))) return false;
  for (const path of large) {
    let to = `${aside}/${relative(historyPath(), path)}`;
    while (existsSync(to)) to = to.replace(/\.\w+$/, "-again$&");
    makeDir(dirname(to));
    renameSync(path, to);
  }
  console.log("%s", `Moved to ${tilde(aside)}`);
  return true;
}
