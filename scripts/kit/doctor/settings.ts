/** Checks that nothing in Claude Code's `settings.json` works against the kit. */
import { disablesAllHooks, hookEventsIn, refusesMessages } from "../../../lib/adapters/claude/settings-entries.ts";
import { settingsFile } from "../../../lib/adapters/claude/settings.ts";
import { knowsEvent } from "../../../lib/adapters/claude/versions.ts";
import { messageOf } from "../../../lib/basics/cli/errors.ts";
import { tilde } from "../../../lib/basics/paths.ts";
import { versionOf } from "../../../lib/basics/versions.ts";
import { isNumber } from "../../../lib/rules/shapes.ts";
import { counted } from "../../../lib/rules/text.ts";
import { readRetention, RETENTION_HINT, RETENTION_NOTICE } from "../offers.ts";
import { readUserJson } from "../user-files.ts";
import { fault, type Finding, healthy, orHealthy, warning } from "./finding.ts";

/** Checks that the file is valid, lets hooks and messages through, and names only known events. */
export async function checkClaudeSettings(): Promise<Finding[]> {
  const file = tilde(settingsFile());
  let settings: unknown;
  try {
    settings = await readUserJson(settingsFile());
  } catch (error) {
    return [fault(messageOf(error), "make it plain JSON: Claude Code skips the whole file, with its hooks")];
  }
  const findings: Finding[] = [];
  if (disablesAllHooks(settings)) findings.push(fault("disableAllHooks is on", `take it out of ${file}`));
  if (refusesMessages(settings)) {
    findings.push(warning("every session refuses messages", `take crossSessionInbound out of ${file}`));
  }
  const version = versionOf("claude");
  for (const event of hookEventsIn(settings)) {
    if (knowsEvent(version, event)) continue;
    const message = `Claude Code ${version} does not know ${event}, which stops its start-up`;
    findings.push(fault(message, `upgrade it, or correct ${event} in ${file}`));
  }
  return orHealthy(findings, file);
}

/** Says how long Claude Code keeps the current account's transcripts. */
export async function checkRetention(): Promise<Finding[]> {
  const days = await readRetention();
  if (days === undefined) return [healthy(`${RETENTION_NOTICE}; ${RETENTION_HINT}`)];
  if (isNumber(days) && days >= 1) return [healthy(`kept for ${counted(days, "day")} without use (cleanupPeriodDays)`)];
  const cure = `set it to a number of days, 1 or more, in ${tilde(settingsFile())}`;
  return [warning(`cleanupPeriodDays is ${JSON.stringify(days)}`, cure)];
}
