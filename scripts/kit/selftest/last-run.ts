/** The note of the last selftest, which is all that a selftest leaves behind. Doctor reads it. */
import { writeAtomic } from "../../../lib/basics/files.ts";
import { statePath } from "../../../lib/basics/paths.ts";
import { type Format, readStored, readStoredOrSetAside } from "../../../lib/basics/stored.ts";
import { arrayOf, isText, objectWith } from "../../../lib/rules/shapes.ts";

export interface LastRun {
  /** Claude Code's version. */
  claude: string;
  /** The assumptions that broke or were not tried. */
  notHeld: string[];
}

export const LAST_RUN_FORMAT: Format<LastRun> = {
  isValid: objectWith<LastRun>({ claude: isText, notHeld: arrayOf(isText) }),
};

function lastRunFile(): string {
  return statePath("selftest.json");
}

/** The last run; `undefined` if there is no note that can be used. */
export function readLastRun(): LastRun | undefined {
  const stored = readStored(lastRunFile(), LAST_RUN_FORMAT);
  return stored.kind === "valid" ? stored.value : undefined;
}

/** Replaces the note. It throws if a newer release wrote the one that is there. */
export function noteLastRun(run: LastRun): void {
  readStoredOrSetAside(lastRunFile(), LAST_RUN_FORMAT);
  writeAtomic(lastRunFile(), `${JSON.stringify({ version: 1, ...run })}\n`);
}
