/** Suggests the selftest when Claude Code is no longer the version that it last tried. */
import { versionOf } from "../../../lib/basics/versions.ts";
import { readLastRun } from "../selftest/last-run.ts";
import { type Finding, healthy, warning } from "./finding.ts";

const RUN_SELFTEST = 'run "claude-kit selftest"';

/** Compares Claude Code's version with that of the last selftest. */
export function checkSelftest(): Finding[] {
  const last = readLastRun();
  if (!last) return [healthy(`never run; to try the kit on your Claude Code, ${RUN_SELFTEST}`)];
  const version = versionOf("claude") || "unknown";
  if (version !== last.claude) {
    return [warning(`Claude Code has changed from ${last.claude} to ${version} since the last selftest`, RUN_SELFTEST)];
  }
  if (!last.notHeld.length) return [healthy(`passed on Claude Code ${version}`)];
  const message = `the last selftest, on Claude Code ${version}, did not pass: ${last.notHeld.join(", ")}`;
  return [warning(message, `${RUN_SELFTEST}, which says what that costs you`)];
}
