/** `claude-recall --forget`: takes a conversation out of the exports and the index for good, in every account. */
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { accountDir } from "../../lib/adapters/claude/claude.ts";
import { inAccount, noteAccounts } from "../../lib/adapters/store/accounts.ts";
import { dropCopy } from "../../lib/adapters/store/transcript-copies.ts";
import { printText } from "../../lib/basics/cli/output.ts";
import type { Config } from "../../lib/basics/config.ts";
import { realPath, removeFile } from "../../lib/basics/files.ts";
import { counted } from "../../lib/rules/text.ts";
import { readHistories } from "./accounts.ts";
import { excludedFilesOf } from "./excluded-exports.ts";
import { exportedFilesOf, markForgotten } from "./export-files.ts";
import { withExportLock } from "./export.ts";
import { requestQmdUpdate } from "./qmd.ts";
import { deleteAllIndexes, withUpdatedIndex } from "./search/database.ts";
import { requireIndexedFiles } from "./search/query.ts";

/** Forgets the conversation whose id is, or begins with, that word. */
export async function forgetExports(word: string, config: Config): Promise<void> {
  const indexed = await withUpdatedIndex(config, (db) => requireIndexedFiles(db, word));
  const [{ id }] = indexed;
  if (!id) throw new Error("That is a note of yours, not a conversation (delete the file to forget it)");
  const { accounts, isComplete } = await readHistories(config);
  if (!isComplete) throw new Error(`Cannot forget ${id}: an account that cannot be read may have it too`);
  const existing = accounts.map(({ account }) => account).filter((account) => existsSync(accountDir(account)));
  // An account that gets a copy later looks for the mark in the known accounts.
  noteAccounts(existing);
  // The index also knows the files that SpecStory wrote by itself, under other names.
  const indexedPaths = indexed.map(({ path }) => path);
  const deleted = await withExportLock(id, async () => {
    const paths = new Set(indexedPaths.map(inRealFolder));
    for (const account of existing) {
      await inAccount(account, () => markForgotten(id));
      const exported = await inAccount(account, () => [...exportedFilesOf(id), ...excludedFilesOf(id)]);
      for (const path of exported) paths.add(inRealFolder(path));
    }
    for (const path of paths) removeFile(path);
    return paths.size;
  });
  dropCopy(id);
  // After a DELETE, SQLite would keep the conversation's words in its free pages.
  await deleteAllIndexes();
  requestQmdUpdate(config, { cleanup: true });
  printText(`Forgot ${id}: ${counted(deleted, "file")} deleted. Claude Code's own transcript is not touched.`);
}

/** One path for a file, however its folder was reached. A file that is itself a link stays that link. */
function inRealFolder(path: string): string {
  return join(realPath(dirname(path)), basename(path));
}
