/** Takes out what the installer added, and puts back what it replaced. The user's data stays. */
import { join } from "node:path";
import { accountDir, accountOf } from "../../lib/adapters/claude/claude.ts";
import { hooksIn, isCommandFor, isPluginOn, settingsFile } from "../../lib/adapters/claude/settings.ts";
import { knownAccounts } from "../../lib/adapters/store/conversations.ts";
import { readOptions } from "../../lib/adapters/tmux/tmux.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { readText, removeFile, tryJson } from "../../lib/basics/files.ts";
import { type Change, COMMANDS, HOOKS, WIRINGS, WORKTREE_WIRINGS } from "../../lib/basics/manifest.ts";
import { statePath, tilde } from "../../lib/basics/paths.ts";
import { findProgram } from "../../lib/basics/programs.ts";
import { installedJobs, uninstallJob } from "../jobs/install.ts";
import { type Answer, propose } from "./changes.ts";
import { whatIsAt } from "./installed-files.ts";
import { planUndo, readLedger } from "./ledger.ts";
import { planSkillRemoval } from "./skills.ts";
import { readJson, removeHooks, tidy } from "./user-files.ts";
import { installedPath, programOf } from "./wire-settings.ts";

/** False means that the user said no. */
export async function uninstall(answer: Answer): Promise<boolean> {
  const file = settingsFile();
  const usesCommands = (dir: string): boolean =>
    hooksIn(tryJson(readText(join(dir, "settings.json"))?.trim())).some(({ command }) =>
      COMMANDS.some((name) => programOf(command) === installedPath(name))
    );
  const user = [undefined, ...knownAccounts()].map(accountDir).find((dir) =>
    dir !== accountDir(accountOf()) && usesCommands(dir)
  );
  if (user) {
    warn(`The commands and jobs stay while ${tilde(user)} uses them (uninstall with that CLAUDE_CONFIG_DIR too)`);
  }
  const isOurs = ({ command }: { command?: unknown }): boolean =>
    [...WIRINGS, ...WORKTREE_WIRINGS].some((wiring) =>
      isCommandFor(`${command}`, wiring) && programOf(`${command}`) === installedPath(wiring.hook) &&
      whatIsAt(wiring.hook) !== "foreign"
    );
  const events = new Set(hooksIn(await readJson(file)).filter(({ hook }) => isOurs(hook)).map(({ event }) => event));
  const programs = [...HOOKS, ...user ? [] : COMMANDS].filter((name) =>
    ["copy", "link", "dead link"].includes(whatIsAt(name))
  );
  const changes: Change[] = [
    ...(user ? [] : installedJobs()).map((job) => ({
      what: `remove the job ${job.name}`,
      make: () => uninstallJob(job),
    })),
    ...events.size
      ? [{
        what: `take our entries out of ${tilde(file)}: ${[...events].join(", ")}`,
        make: () => removeHooks(file, isOurs),
      }]
      : [],
    ...planSkillRemoval(),
    ...programs.filter((name) => name !== "claude-kit").map(deletion),
    ...Object.keys(readLedger()).reverse().map(planUndo),
    // Last, so that it can be run again if a step fails.
    ...programs.filter((name) => name === "claude-kit").map(deletion),
  ];
  const agreed = await propose(changes, answer, {
    heading: "Uninstalling claude-tmux-kit will:",
    question: "Uninstall?",
    done: `Uninstalled. Your conversations, exports, worktrees and config stay, as does ${tilde(statePath())}.`,
    nothing: "claude-tmux-kit is not installed",
  });
  if (agreed && changes.length && answer !== "dry run") await tidy(file);
  if (isPluginOn()) warn('The plugin goes with "claude plugin uninstall tmux-kit"');
  if (findProgram("tmux") && readOptions("@claude-install")[0] === "on") {
    warn("Take @claude-install out of your tmux.conf, or tmux installs the kit again");
  }
  return agreed;
}

function deletion(name: string): Change {
  return { what: `delete ${tilde(installedPath(name))}`, make: () => removeFile(installedPath(name)) };
}
