/** `claude-kit uninstall`: takes out what the installer added, and puts back what it replaced. The user's data stays. */
import { accountDir, accountOf } from "../../lib/adapters/claude/claude.ts";
import { hooksOfAccount } from "../../lib/adapters/claude/settings-entries.ts";
import { isPluginOn, settingsFile } from "../../lib/adapters/claude/settings.ts";
import { knownAccounts } from "../../lib/adapters/store/accounts.ts";
import { readOptions } from "../../lib/adapters/tmux/tmux.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { COMMANDS, HOOKS } from "../../lib/basics/manifest.ts";
import { statePath, tilde } from "../../lib/basics/paths.ts";
import { findProgram } from "../../lib/basics/programs.ts";
import { uninstallJob } from "../jobs/install.ts";
import { readJobRecords } from "../jobs/records.ts";
import { type Answer, type Change, propose } from "./changes.ts";
import { installedPath, planProgramRemoval } from "./installed-files.ts";
import { planUndo, recordedPurposes } from "./ledger.ts";
import { planSkillRemoval } from "./skills.ts";
import { restoreFormatting } from "./user-files.ts";
import { planHookRemoval, programOf } from "./wire-settings.ts";

/** Uninstalls the kit for the current account. It returns false if the user said no. */
export async function uninstall(answer: Answer): Promise<boolean> {
  const otherAccount = findOtherAccountUsingCommands();
  if (otherAccount) {
    warn(
      `The commands and jobs stay while ${tilde(otherAccount)} uses them (uninstall with that CLAUDE_CONFIG_DIR too)`,
    );
  }
  const changes = await planRemoval({ keepShared: otherAccount !== undefined });
  const agreed = await propose(changes, answer, {
    heading: "Uninstalling claude-tmux-kit will:",
    question: "Uninstall?",
    done: `Uninstalled. Your conversations, exports, worktrees and config stay, as does ${tilde(statePath())}.`,
    nothing: "claude-tmux-kit is not installed",
  });
  if (agreed && changes.length && answer !== "dry run") await restoreFormatting(settingsFile());
  warnOfOtherInstallers();
  return agreed;
}

/** The directory of another account whose hooks run our commands, which all accounts share. */
function findOtherAccountUsingCommands(): string | undefined {
  const commandPaths = COMMANDS.map(installedPath);
  const dirs = [undefined, ...knownAccounts()].map(accountDir);
  return dirs
    .filter((dir) => dir !== accountDir(accountOf()))
    .find((dir) => hooksOfAccount(dir).some(({ command }) => commandPaths.includes(programOf(command))));
}

/** With `keepShared`, the commands and the jobs stay. It throws if the ledger or a job's record cannot be read. */
async function planRemoval({ keepShared }: { keepShared: boolean }): Promise<Change[]> {
  const programs = keepShared ? HOOKS : [...HOOKS, ...COMMANDS];
  return [
    ...keepShared ? [] : planJobRemoval(),
    ...await planHookRemoval(),
    ...planSkillRemoval(),
    ...programs.filter((name) => name !== "claude-kit").flatMap(planProgramRemoval),
    ...recordedPurposes().reverse().map(planUndo),
    // claude-kit goes last, so that the user can run it again if a step fails.
    ...keepShared ? [] : planProgramRemoval("claude-kit"),
  ];
}

function planJobRemoval(): Change[] {
  const { values: jobs, problems } = readJobRecords();
  // A job that we cannot remove would go on calling commands that are gone.
  if (problems.length) throw new Error(problems[0]);
  return jobs.map((job) => ({ what: `remove the job ${job.name}`, make: () => uninstallJob(job) }));
}

function warnOfOtherInstallers(): void {
  if (isPluginOn()) warn('The plugin goes with "claude plugin uninstall tmux-kit"');
  if (findProgram("tmux") && readOptions("@claude-install")[0] === "on") {
    warn("Take @claude-install out of your tmux.conf, or tmux installs the kit again");
  }
}
