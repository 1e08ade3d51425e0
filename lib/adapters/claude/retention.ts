/** Claude Code's clean-up, which deletes the transcripts that have not changed for `cleanupPeriodDays`. */
import { statSync } from "node:fs";
import { ifPresent } from "../../basics/files.ts";
import { DAY_MS } from "../../rules/duration.ts";
import type { JsonPath } from "../../rules/json-path.ts";
import { allSources } from "./transcript-files.ts";

/** Where the period is in `settings.json`. */
export const RETENTION_PATH: JsonPath = ["cleanupPeriodDays"];

/** The period of an account that sets none. */
export const DEFAULT_RETENTION_DAYS = 30;

/** Whether the default period would delete any of the account's transcripts now. */
export function hasExpiredTranscripts(account: string | undefined): boolean {
  const oldestKept = Date.now() - DEFAULT_RETENTION_DAYS * DAY_MS;
  return allSources(account).some(({ path }) => ifPresent(() => statSync(path).mtimeMs < oldestKept));
}
