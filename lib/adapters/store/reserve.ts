/** A little disk space that is held back, so that a record can still be written when the disk is full. */
import { existsSync } from "node:fs";
import { hasCode, removeFile, writeAtomic } from "../../basics/files.ts";
import { statePath } from "../../basics/paths.ts";

const RESERVE_BYTES = 128 * 1024;

/** Holds the space back, unless it is held already or the disk is too full. */
export function holdReserve(): void {
  if (existsSync(statePath("reserve"))) return;
  // A disk that compresses would store zeros in no space at all.
  const filler = Array.from({ length: RESERVE_BYTES / 4 }, () => Math.random() * 2 ** 32);
  try {
    writeAtomic(statePath("reserve"), new Uint8Array(Uint32Array.from(filler).buffer));
  } catch (error) {
    if (!isDiskFull(error)) throw error;
  }
}

/** Gives the space back to the disk. */
export function spendReserve(): void {
  removeFile(statePath("reserve"));
}

/** Whether a write failed for lack of space. */
export function isDiskFull(error: unknown): boolean {
  return hasCode(error, "ENOSPC", "EDQUOT");
}
