/** `claude-kit doctor`: runs every check, and prints each finding with its cure. It changes nothing. */
import { messageOf } from "../../../lib/basics/cli/errors.ts";
import { printJson, printText } from "../../../lib/basics/cli/output.ts";
import { oneLine } from "../../../lib/rules/quote.ts";
import { checkCompanions } from "./companions.ts";
import { fault, type Finding } from "./finding.ts";
import { checkHistory, checkIndex } from "./history.ts";
import { checkHooks } from "./hooks.ts";
import {
  checkInboxes,
  checkKitConfig,
  checkPredecessors,
  checkTimers,
  checkTmuxOptions,
  checkVersions,
} from "./machine.ts";
import { checkClaudeSettings } from "./settings.ts";
import { checkStores } from "./stores.ts";

type Check = () => Finding[] | Promise<Finding[]>;
type Reported = Finding & { check: string };

/** The checks in the order in which they run, by the names that the report gives them. */
const CHECKS: Record<string, Check> = {
  versions: checkVersions,
  settings: checkClaudeSettings,
  config: checkKitConfig,
  hooks: checkHooks,
  predecessors: checkPredecessors,
  tmux: checkTmuxOptions,
  timers: checkTimers,
  inbox: checkInboxes,
  stores: checkStores,
  companions: checkCompanions,
  index: checkIndex,
  history: checkHistory,
};
const MARKS = { ok: "✓", warning: "!", fault: "✗" };
/** Each finding is printed as soon as it is known, so the width of this column cannot come from the rows. */
const NAME_COLUMNS = Math.max(...Object.keys(CHECKS).map((name) => name.length));

/** Runs the checks, and returns the exit status: 1 if any finding is a fault. */
export async function runDoctor({ json }: { json?: boolean }): Promise<number> {
  const report: Reported[] = [];
  for (const [check, run] of Object.entries(CHECKS)) {
    for (const finding of await runCheck(run)) {
      if (isRepeat(finding, report)) continue;
      report.push({ check, ...finding });
      if (!json) printFinding(check, finding);
    }
  }
  if (json) printJson(report);
  return report.some(({ level }) => level === "fault") ? 1 : 0;
}

/** A check that throws becomes a fault, and the other checks still run. */
async function runCheck(run: Check): Promise<Finding[]> {
  try {
    return await run();
  } catch (error) {
    return [fault(messageOf(error), "mend that, and run this again")];
  }
}

/** Several checks read the same file, and its problem is reported once. */
function isRepeat({ level, message }: Finding, report: Reported[]): boolean {
  return level !== "ok" && report.some((earlier) => earlier.message === message);
}

function printFinding(check: string, { level, message, cure }: Finding): void {
  printText(`${MARKS[level]} ${check.padEnd(NAME_COLUMNS)} ${oneLine(message)}`);
  if (cure) printText(`  ${" ".repeat(NAME_COLUMNS)} → ${oneLine(cure)}`);
}
