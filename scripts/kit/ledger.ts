/** The ledger: one file for each account, which records our edits to other people's files so that they can be undone. */
import { existsSync } from "node:fs";
import { accountDir, accountOf } from "../../lib/adapters/claude/claude.ts";
import { isSameAccount, knownAccounts } from "../../lib/adapters/store/accounts.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { removeFile, writeAtomic } from "../../lib/basics/files.ts";
import { statePath, tilde } from "../../lib/basics/paths.ts";
import { type Format, readStored, readStoredOrThrow } from "../../lib/basics/stored.ts";
import { arrayOf, objectWith, recordOfShape } from "../../lib/rules/shapes.ts";
import { shortHash } from "../../lib/rules/text.ts";
import type { Change } from "./changes.ts";
import { applyEdit, type Edit, isEdit, prepareEdit, undoEdit } from "./edits.ts";
import { restoreFormatting } from "./user-files.ts";

/** The edits that were made for each purpose, such as "rtk" or "the status line", oldest first. */
type Ledger = Record<string, Edit[]>;

/** The format of the files in `edits/`. */
export const LEDGER_FORMAT: Format<{ edits: Ledger }> = {
  isValid: objectWith({ edits: recordOfShape(arrayOf(isEdit)) }),
  fix: "repair it, or move it away and undo its edits by hand",
};

/** The ledger is named for the account's path, and an earlier run may have reached the account through another path. */
function ledgerFile(): string {
  const current = accountOf();
  const fileOf = (account: string | undefined): string => statePath("edits", `${shortHash(accountDir(account))}.json`);
  const spellings = [current, undefined, ...knownAccounts()].filter((account) => isSameAccount(account, current));
  return spellings.map(fileOf).find((file) => existsSync(file)) ?? fileOf(current);
}

/** It throws for a damaged or newer ledger, which may be the only record of what the user's files held. */
function readLedger(): Ledger {
  return readStoredOrThrow(ledgerFile(), LEDGER_FORMAT)?.edits ?? {};
}

/** Why the current account's ledger cannot be used, if it cannot. */
export function ledgerProblem(): string | undefined {
  const stored = readStored(ledgerFile(), LEDGER_FORMAT);
  return "problem" in stored ? stored.problem : undefined;
}

/** The purposes that have edits, oldest first. It throws if the ledger cannot be used. */
export function recordedPurposes(): string[] {
  return Object.keys(readLedger());
}

function storeEdits(purpose: string, edits: Edit[]): void {
  const ledger = { ...readLedger(), [purpose]: edits };
  if (!edits.length) delete ledger[purpose];
  if (Object.keys(ledger).length) writeAtomic(ledgerFile(), `${JSON.stringify({ version: 1, edits: ledger })}\n`);
  else removeFile(ledgerFile());
}

/** Throws if the ledger cannot be used. A plan that has edits calls this, so that it fails before its first change. */
export function checkLedger(): void {
  readLedger();
}

/** The change that makes some edits for a purpose. It throws if the ledger could not record them. */
export function planEdits({ what, purpose, edits }: { what: string; purpose: string; edits: Edit[] }): Change {
  checkLedger();
  return { what, make: () => recordAndApply(purpose, edits) };
}

/** Makes the edits, and records each one. */
export async function recordAndApply(purpose: string, edits: Edit[]): Promise<void> {
  for (const planned of edits) {
    const earlier = readLedger()[purpose] ?? [];
    const edit = await prepareEdit(planned);
    if (edit.kind === "run") {
      // The undo of a command that failed could remove something that the user had before.
      await applyEdit(edit);
      storeEdits(purpose, [...earlier, edit]);
    } else {
      // The record comes first, so that a crash cannot leave a file changed and its old value unknown.
      storeEdits(purpose, [...earlier, edit]);
      await applyEdit(edit);
    }
  }
}

/** The change that takes back all the edits for a purpose. */
export function planUndo(purpose: string): Change {
  return { what: `take back what was done for ${purpose}`, make: () => undoAll(purpose) };
}

async function undoAll(purpose: string): Promise<void> {
  const remaining = readLedger()[purpose] ?? [];
  for (const edit of remaining.toReversed()) {
    const result = await undoEdit(edit);
    if (result === "changed since" && "file" in edit) {
      warn(`What was done for ${purpose} in ${tilde(edit.file)} has changed since, and stays`);
    }
    const isJsonEdit = "path" in edit;
    if (isJsonEdit) await restoreFormatting(edit.file);
    remaining.pop();
    storeEdits(purpose, remaining);
  }
}
