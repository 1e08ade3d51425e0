/** `claude-kit doctor`: runs every check, and prints each finding with its cure. It changes nothing. */
import { messageOf, redirectWarnings } from "../../../lib/basics/cli/errors.ts";
import { printJson, printText } from "../../../lib/basics/cli/output.ts";
import { readConfigOrDefaults } from "../../../lib/basics/config.ts";
import { oneLine } from "../../../lib/rules/quote.ts";
import { collectFromEach, type KitAccount, kitAccounts } from "../each-account.ts";
import { checkCompanions } from "./companions.ts";
import { fault, type Finding, orHealthy } from "./finding.ts";
import { checkHistory, checkIndex } from "./history.ts";
import { checkHookLog, checkHooks } from "./hooks.ts";
import {
  checkAccountPredecessors,
  checkInboxes,
  checkKitConfig,
  checkMachinePredecessors,
  checkTimers,
  checkTmuxOptions,
} from "./machine.ts";
import { checkAccess } from "./macos.ts";
import { checkProjects } from "./projects.ts";
import { checkSelftest } from "./selftest.ts";
import { checkClaudeSettings, checkRetention } from "./settings.ts";
import { checkStores } from "./stores.ts";
import { checkVersions } from "./versions.ts";

type Run = () => Finding[] | Promise<Finding[]>;

/** A check has a part that runs in each account, a part that runs once, or both. */
interface Check {
  inEachAccount?: Run;
  once?: Run;
}

/** `account` is there only if the finding is about one of several accounts. */
type Reported = Finding & { check: string; account?: string };

/** The checks in the order in which they run, by the names that the report gives them. */
const CHECKS: Record<string, Check> = {
  versions: { once: checkVersions },
  selftest: { once: checkSelftest },
  settings: { inEachAccount: checkClaudeSettings },
  transcripts: { inEachAccount: checkRetention },
  config: { once: checkKitConfig },
  projects: { once: checkProjects },
  hooks: { inEachAccount: checkHooks, once: checkHookLog },
  predecessors: { inEachAccount: checkAccountPredecessors, once: checkMachinePredecessors },
  tmux: { once: checkTmuxOptions },
  timers: { once: checkTimers },
  access: { once: checkAccess },
  inbox: { once: checkInboxes },
  stores: { once: checkStores },
  companions: { inEachAccount: checkCompanions },
  index: { once: checkIndex },
  history: { inEachAccount: checkHistory },
};
const MARKS = { ok: "✓", warning: "!", fault: "✗" };
/** Each finding is printed as soon as it is known, so the width of this column cannot come from the rows. */
const NAME_COLUMNS = Math.max(...Object.keys(CHECKS).map((name) => name.length));

/** Runs the checks, and returns the exit status: 1 if any finding is a fault. */
export async function runDoctor({ json }: { json?: boolean }): Promise<number> {
  // The check of the config reports its mistakes.
  redirectWarnings(() => {});
  const accounts = kitAccounts(await readConfigOrDefaults());
  const report: Reported[] = [];
  for (const check of Object.keys(CHECKS)) {
    for (const finding of await runEverywhere(check, accounts)) {
      if (isRepeat(finding, report)) continue;
      report.push(finding);
      if (!json) printFinding(finding);
    }
  }
  if (json) printJson(report);
  return report.some(({ level }) => level === "fault") ? 1 : 0;
}

async function runEverywhere(check: string, accounts: KitAccount[]): Promise<Reported[]> {
  const { inEachAccount = () => [], once = () => [] } = CHECKS[check];
  const inAccounts = await collectFromEach(accounts, async ({ name, isOnlyOne }) => {
    const findings = await runCheck(inEachAccount);
    return findings.map((finding) => ({ ...finding, account: isOnlyOne ? undefined : name }));
  });
  return orHealthy([...inAccounts, ...await runCheck(once)], "none").map((finding) => ({ check, ...finding }));
}

/** A check that throws becomes a fault, and the other checks still run. */
async function runCheck(run: Run): Promise<Finding[]> {
  try {
    return await run();
  } catch (error) {
    return [fault(messageOf(error), "mend that, and run this again")];
  }
}

/** Several checks read the same file, and its problem is reported once. */
function isRepeat({ level, message, account }: Reported, report: Reported[]): boolean {
  return level !== "ok" && report.some((earlier) => earlier.message === message && earlier.account === account);
}

function printFinding({ check, account, level, message, cure }: Reported): void {
  const text = account ? `[${account}] ${message}` : message;
  printText(`${MARKS[level]} ${check.padEnd(NAME_COLUMNS)} ${oneLine(text)}`);
  if (cure) printText(`  ${" ".repeat(NAME_COLUMNS)} → ${oneLine(cure)}`);
}
