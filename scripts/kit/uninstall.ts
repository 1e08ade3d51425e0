/** `claude-kit uninstall`: takes out what the installer added, and puts back what it replaced. The user's data stays. */
import { accountDir } from "../../lib/adapters/claude/claude.ts";
import { hooksOfAccount } from "../../lib/adapters/claude/settings-entries.ts";
import { isJointCommand, isPluginOn, settingsFile } from "../../lib/adapters/claude/settings.ts";
import { isSameAccount, knownAccounts } from "../../lib/adapters/store/accounts.ts";
import { readRecords } from "../../lib/adapters/store/conversations.ts";
import { readOptions } from "../../lib/adapters/tmux/tmux.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { readConfigOrDefaults } from "../../lib/basics/config.ts";
import { COMMANDS, HOOKS } from "../../lib/basics/manifest.ts";
import { statePath, tilde } from "../../lib/basics/paths.ts";
import { findProgram } from "../../lib/basics/programs.ts";
import { isAsleep } from "../../lib/rules/model.ts";
import { counted } from "../../lib/rules/text.ts";
import { uninstallJob } from "../jobs/install.ts";
import { readJobRecords } from "../jobs/records.ts";
import { type Answer, type Change, propose } from "./changes.ts";
import {
  changesToMake,
  collectFromEach,
  type KitAccount,
  kitAccounts,
  planInEach,
  throwIfAnyFailed,
  withAccountName,
} from "./each-account.ts";
import { TMUX_KEYS_PURPOSE } from "./first-run/tmux-keys.ts";
import { installedPath, planProgramRemoval } from "./installed-files.ts";
import { planUndo, recordedPurposes } from "./ledger.ts";
import { planSkillRemoval } from "./skills.ts";
import { restoreFormatting } from "./user-files.ts";
import { planHookRemoval, programOf } from "./wire-settings.ts";

/** Uninstalls the kit from each account. It returns false if the user said no. */
export async function uninstall(answer: Answer): Promise<boolean> {
  const accounts = kitAccounts(await readConfigOrDefaults());
  const changes = await planRemoval(accounts);
  if (changes.length) warnOfSleepers();
  const purposes = await collectFromEach(accounts, recordedPurposes);
  const agreed = await propose(changes, answer, {
    heading: "Uninstalling claude-tmux-kit will:",
    question: "Uninstall?",
    done: `Uninstalled. Your conversations, exports, worktrees and config stay, as does ${tilde(statePath())}.`,
    nothing: "claude-tmux-kit is not installed",
  });
  const hasChanged = agreed && changes.length > 0 && answer !== "dry run";
  await collectFromEach(accounts, async (account) => {
    if (hasChanged) await restoreFormatting(settingsFile());
    warnOfPlugin(account);
    return [];
  });
  if (hasChanged && purposes.includes(TMUX_KEYS_PURPOSE)) warnOfLoadedPlugin();
  warnOfTmuxInstaller();
  throwIfAnyFailed(accounts, "uninstall");
  return agreed;
}

/** It throws if a job's record, or the ledger of the only account, cannot be read. */
async function planRemoval(accounts: KitAccount[]): Promise<Change[]> {
  const inAccounts = await planInEach(accounts, async () => [
    ...await planHookRemoval(accounts.map(({ dir }) => dir)),
    ...planSkillRemoval(),
    ...HOOKS.flatMap(planProgramRemoval),
  ]);
  const undoing = await planInEach(
    accounts,
    (account) => recordedPurposes().reverse().map((purpose) => withAccountName(planUndo(purpose), account)),
  );
  const user = findUserOfCommands(accounts);
  if (user) {
    warn(`The commands and jobs stay while ${user}`);
    return changesToMake([...inAccounts, ...undoing]);
  }
  const unlessAnyFailed = (change: Change): Change => ({
    ...change,
    make: () => accounts.some(({ hasFailed }) => hasFailed) ? undefined : change.make(),
  });
  return changesToMake([
    ...planJobRemoval(),
    ...inAccounts,
    ...COMMANDS.filter((name) => name !== "claude-kit").flatMap(planProgramRemoval).map(unlessAnyFailed),
    ...undoing,
    // claude-kit goes last, so that the user can run it again if a step fails.
    ...planProgramRemoval("claude-kit").map(unlessAnyFailed),
  ]);
}

/** Says which account's hooks may go on running our commands, which all accounts share. */
function findUserOfCommands(accounts: KitAccount[]): string | undefined {
  const failed = accounts.find(({ hasFailed }) => hasFailed);
  if (failed) return `the account ${failed.name} may use them`;
  const commandPaths = COMMANDS.map(installedPath);
  const usesCommand = (command: string): boolean =>
    isJointCommand(command) || commandPaths.includes(programOf(command));
  const other = [undefined, ...knownAccounts()].map(accountDir)
    .filter((dir) => !accounts.some((account) => isSameAccount(account.dir, dir)))
    .find((dir) => hooksOfAccount(dir).some(({ command }) => usesCommand(command)));
  return other && `${tilde(other)} uses them (uninstall with that CLAUDE_CONFIG_DIR too)`;
}

function planJobRemoval(): Change[] {
  const { values: jobs, problems } = readJobRecords();
  // A job that we cannot remove would go on calling commands that are gone.
  if (problems.length) throw new Error(problems[0]);
  return jobs.map((job) => ({ what: `remove the job ${job.name}`, make: () => uninstallJob(job) }));
}

function warnOfPlugin({ name, isOnlyOne }: KitAccount): void {
  const where = isOnlyOne ? "" : `, in the account ${name}`;
  if (isPluginOn()) warn(`The plugin goes with "claude plugin uninstall tmux-kit"${where}`);
}

/** This comes before the question, while the command that wakes them is still there. */
function warnOfSleepers(): void {
  const { length: count } = readRecords({ recent: true }).records.filter(isAsleep);
  if (!count) return;
  const fix = '"claude-tmux wake --all" beforehand, or "claude --resume" afterwards';
  warn(`Without the kit, Enter does not wake your ${counted(count, "sleeping conversation")} (run ${fix})`);
}

function warnOfLoadedPlugin(): void {
  if (findProgram("tmux") && readOptions("@claude-plugin")[0]) {
    warn("The running tmux server keeps the kit's keys and count until it ends");
  }
}

function warnOfTmuxInstaller(): void {
  if (findProgram("tmux") && readOptions("@claude-install")[0] === "on") {
    warn("Take @claude-install out of your tmux.conf, or tmux installs the kit again");
  }
}
