/** Checks what surrounds the kit: the config, older tools, tmux, the timers and the running Claudes. */
import { lstatSync } from "node:fs";
import process from "node:process";
import { coveredAccounts } from "../../../lib/adapters/store/accounts.ts";
import { readOptions } from "../../../lib/adapters/tmux/tmux.ts";
import { messageOf, redirectWarnings } from "../../../lib/basics/cli/errors.ts";
import { readConfig, readConfigOrDefaults } from "../../../lib/basics/config.ts";
import { ifPresent, readText } from "../../../lib/basics/files.ts";
import { configFile, tilde } from "../../../lib/basics/paths.ts";
import { counted } from "../../../lib/rules/text.ts";
import { observe } from "../../../lib/workflows/observe/observe.ts";
import { stateOf } from "../../jobs/install.ts";
import { type InstalledJob, readJobRecords } from "../../jobs/records.ts";
import { isInstalled } from "../../jobs/services.ts";
import { lingeringProblem } from "../../jobs/systemd.ts";
import { readKeptRows } from "../../keep/list-file.ts";
import { checkoutOf } from "../origin.ts";
import { findAccountLeftovers, findMachineLeftovers, type Leftover } from "../predecessors.ts";
import { fault, type Finding, healthy, orHealthy, RUN_INSTALL, warning } from "./finding.ts";
import { checkTmuxPlugin } from "./tmux-plugin.ts";

/** Reads the config, and reports its warnings and its error as findings. */
export async function checkKitConfig(): Promise<Finding[]> {
  const findings: Finding[] = [];
  const cure = 'correct that line; "claude-kit config" lists the keys';
  redirectWarnings((message) => findings.push(warning(message, cure)));
  try {
    await readConfig();
  } catch (error) {
    findings.push(fault(messageOf(error), cure));
  }
  // Later checks read the config too, and would repeat its warnings.
  redirectWarnings(() => {});
  return orHealthy(findings, readText(configFile()) === undefined ? "the defaults" : tilde(configFile()));
}

/** Reports what the tools that the kit replaces have left in the current account. */
export async function checkAccountPredecessors(): Promise<Finding[]> {
  return (await findAccountLeftovers()).map(leftoverWarning);
}

/** Reports what those tools have left outside the accounts. */
export async function checkMachinePredecessors(): Promise<Finding[]> {
  const accounts = coveredAccounts(await readConfigOrDefaults());
  return (await findMachineLeftovers(checkoutOf(process.argv[1]), accounts)).map(leftoverWarning);
}

function leftoverWarning({ what, byHand }: Leftover): Finding {
  return warning(`you still have ${what}`, byHand ?? `${RUN_INSTALL}, which replaces it`);
}

/** Checks the options of the running tmux server that would end sessions or hide alerts. */
export function checkTmuxOptions(): Finding[] {
  const [destroyUnattached, exitUnattached, focusEvents] = readOptions(
    "destroy-unattached",
    "exit-unattached",
    "focus-events",
  );
  if (!exitUnattached) return [healthy("no server is running, so its options were not read")];
  const set = (option: string): string => `in your tmux.conf: set -g ${option}`;
  const findings: Finding[] = [];
  if (destroyUnattached !== "off") {
    const message = "destroy-unattached ends each session that you detach from, except those that the kit made";
    findings.push(fault(message, set("destroy-unattached off")));
  }
  if (exitUnattached !== "off") {
    findings.push(fault("exit-unattached ends the server when you detach", set("exit-unattached off")));
  }
  if (focusEvents === "off") {
    findings.push(warning("without focus-events, a pane in a hidden terminal gets no alert", set("focus-events on")));
  }
  return [...findings, ...checkTmuxPlugin()];
}

/** Checks that each installed job will run, and that kept conversations have the keeper's timer. */
export function checkTimers(): Finding[] {
  const { values: jobs, problems } = readJobRecords();
  const findings = jobs.map(checkJob);
  if (problems.length) {
    const message = `${counted(problems.length, "job")} could not be checked, for want of a readable record`;
    findings.push(warning(message, 'follow the cure under "stores"'));
  }
  if (!findings.length) findings.push(healthy('none, so after a reboot you run "claude-restore"'));
  const keepsConversations = readKeptRows().rows.some(({ paused }) => !paused);
  if (keepsConversations && !isInstalled("keep")) {
    findings.push(warning("conversations are kept, but the keeper has no timer", 'run "claude-keep install-timer"'));
  }
  const lingering = jobs.some(isSystemdTimer) && lingeringProblem();
  if (lingering) findings.push(warning(lingering, 'run "loginctl enable-linger"'));
  return findings;
}

function checkJob(job: InstalledJob): Finding {
  const { state, detail } = stateOf(job);
  if (state === "unknown") return fault(`${job.name} could not be checked: ${detail}`, "mend that, and run this again");
  if (state === "active") return detail ? warning(`${job.name}: ${detail}`, "read that log") : healthy(job.name);
  const reason = detail ? `: ${detail}` : "";
  return fault(`${job.name} will not run${reason}`, 'install it again, as with "claude-kit service install"');
}

function isSystemdTimer({ manager, everyMinutes, timetable }: InstalledJob): boolean {
  return manager === "systemd" && Boolean(everyMinutes || timetable);
}

/** Checks that each running Claude can take a message through its inbox. */
export function checkInboxes(): Finding[] {
  const claudes = observe().claudes.filter(({ source, background }) => source === "registry" && !background);
  const summary = claudes.length ? `open for ${counted(claudes.length, "Claude")}` : "no Claude is running";
  return orHealthy(claudes.flatMap(checkInbox), summary);
}

function checkInbox({ inbox, dir }: { inbox?: string; dir: string }): Finding[] {
  const claude = `the Claude in ${tilde(dir)}`;
  if (!inbox) {
    return [warning(`${claude} has no inbox, so messages to it are pasted`, "upgrade Claude Code, and start it again")];
  }
  if (ifPresent(() => lstatSync(inbox).isSocket())) return [];
  return [fault(`the inbox of ${claude} has been deleted: ${inbox}`, "/exit it, and launch it again")];
}
