/** `claude-recall --forget`: takes a conversation out of the exports and the index for good. */
import { printText } from "../../lib/basics/cli/output.ts";
import type { Config } from "../../lib/basics/config.ts";
import { removeFile } from "../../lib/basics/files.ts";
import { counted } from "../../lib/rules/text.ts";
import { exportedFilesOf, markForgotten } from "./export-files.ts";
import { withExportLock } from "./export.ts";
import { requestQmdUpdate } from "./qmd.ts";
import { deleteIndex, withIndexLock, withUpdatedIndex } from "./search/database.ts";
import { requireIndexedFiles } from "./search/query.ts";

/** Forgets the conversation whose id is, or begins with, that word. */
export async function forgetExports(word: string, config: Config): Promise<void> {
  const indexed = await withUpdatedIndex(config, (db) => requireIndexedFiles(db, word));
  const [{ id }] = indexed;
  if (!id) throw new Error("That is a note of yours, not a conversation (delete the file to forget it)");
  const deleted = await withExportLock(id, () => {
    markForgotten(id);
    // The index also knows the files that SpecStory wrote by itself, under other names.
    const paths = new Set([...indexed.map(({ path }) => path), ...exportedFilesOf(id)]);
    for (const path of paths) removeFile(path);
    return paths.size;
  });
  // After a DELETE, SQLite would keep the conversation's words in its free pages.
  await withIndexLock(deleteIndex);
  requestQmdUpdate(config, { cleanup: true });
  printText(`Forgot ${id}: ${counted(deleted, "file")} deleted. Claude Code's own transcript is not touched.`);
}
