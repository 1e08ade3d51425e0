/** `specstory-sync --outliers`: the files in History that are too large to index. */
import { existsSync, renameSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { coveredAccounts, inAccount } from "../../lib/adapters/store/accounts.ts";
import { confirm, hasTerminal } from "../../lib/basics/cli/ask.ts";
import { printText } from "../../lib/basics/cli/output.ts";
import { printTable } from "../../lib/basics/cli/table.ts";
import type { Config } from "../../lib/basics/config.ts";
import { fileSize, makeDir } from "../../lib/basics/files.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { documentsIn, MAX_DOCUMENT_BYTES } from "./documents.ts";
import { accountPath, historyPath } from "./export-files.ts";
import { requestQmdUpdate } from "./qmd.ts";

interface Outlier {
  path: string;
  bytes: number;
}

/** Lists each account's oversized files, largest first, and moves them out of its History if the user agrees. */
export async function offerToMoveOutliers(config: Config, { yes }: { yes?: boolean }): Promise<void> {
  let count = 0;
  for (const account of coveredAccounts(config)) {
    const outliers = await inAccount(account, findOutliers);
    if (outliers.length) await inAccount(account, () => offerToMove(outliers, config, { yes }));
    count += outliers.length;
  }
  if (!count) printText(`No file is over ${MAX_DOCUMENT_BYTES / 1e6} MB`);
}

async function offerToMove(outliers: Outlier[], config: Config, { yes }: { yes?: boolean }): Promise<void> {
  await printTable(outliers.map(({ path, bytes }) => [`${(bytes / 1e6).toFixed(1)} MB`, tilde(path)]));

  const destination = accountPath("History-oversized");
  if (!yes && !agreesToMove(destination)) return;
  for (const { path } of outliers) moveOut(path, destination);
  printText(`Moved to ${tilde(destination)}`);
  requestQmdUpdate(config, { cleanup: true });
}

function findOutliers(): Outlier[] {
  return documentsIn(historyPath())
    .map((path) => ({ path, bytes: fileSize(path) }))
    .filter(({ bytes }) => bytes > MAX_DOCUMENT_BYTES)
    .sort((a, b) => b.bytes - a.bytes);
}

function agreesToMove(destination: string): boolean {
  if (hasTerminal()) return confirm(`Move them to ${tilde(destination)}?`, "no");
  console.error("%s", `With --yes, they are moved to ${tilde(destination)}`);
  return false;
}

function moveOut(path: string, destination: string): void {
  let newPath = join(destination, relative(historyPath(), path));
  while (existsSync(newPath)) newPath = newPath.replace(/\.\w+$/, "-again$&");
  makeDir(dirname(newPath));
  renameSync(path, newPath);
}
