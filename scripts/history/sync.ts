/** Exports many transcripts. A transcript that fails is reported, and the others are still exported. */
import type { TranscriptSource } from "../../lib/adapters/claude/transcript-files.ts";
import { inAccount } from "../../lib/adapters/store/accounts.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import type { Config } from "../../lib/basics/config.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { exportKey, listExports } from "./export-files.ts";
import { exportSource, isExportCurrent, removeExportAsConversation } from "./export.ts";
import { progressReporter } from "./progress.ts";

/** For more transcripts than this, one listing of all exports is quicker than a listing for each. */
const MAX_SEPARATE_LISTINGS = 5;

/** How many exports were written, and which transcripts could not be exported. */
export interface SyncResult {
  written: number;
  failed: TranscriptSource[];
}

/** Brings the exports of each account's transcripts up to date, in that account's History. */
export async function exportEachAccount(
  accounts: { account: string | undefined; sources: TranscriptSource[] }[],
  config: Config,
  progress: { alwaysShowEnd?: boolean } = {},
): Promise<SyncResult> {
  const total: SyncResult = { written: 0, failed: [] };
  for (const { account, sources } of accounts) {
    const { written, failed } = await inAccount(account, () => exportAll(sources, config, progress));
    total.written += written;
    total.failed.push(...failed);
  }
  return total;
}

/** Brings the exports of these transcripts of the current account up to date. */
export async function exportAll(
  sources: TranscriptSource[],
  config: Config,
  progress: { alwaysShowEnd?: boolean } = {},
): Promise<SyncResult> {
  const listing = sources.length > MAX_SEPARATE_LISTINGS ? listExports() : undefined;
  const exportsNamed = (id: string): string[] => (listing ?? listExports(id)).get(id) ?? [];
  const reportProgress = progressReporter("Exporting", sources.length, progress);
  const result: SyncResult = { written: 0, failed: [] };
  for (const [index, source] of sources.entries()) {
    try {
      const paths = listing?.get(exportKey(source));
      const isCurrent = paths && isExportCurrent(source, paths, config);
      if (!isCurrent && await exportSource(source, config, { wasUnlisted: listing && !paths })) result.written++;
      if (source.agent && removeExportAsConversation(source, exportsNamed(source.agent))) result.written++;
    } catch (error) {
      warn(`Cannot export ${tilde(source.path)}: ${messageOf(error)}`);
      result.failed.push(source);
    }
    reportProgress(index + 1);
  }
  return result;
}
