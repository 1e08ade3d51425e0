/** What follows the first installation: the offers, and three things to try. */
import { basename, relative } from "node:path";
import { findProject, MAIN } from "../../../lib/adapters/store/projects.ts";
import { printText } from "../../../lib/basics/cli/output.ts";
import { type Config, readConfigOrDefaults } from "../../../lib/basics/config.ts";
import { readText, realPath } from "../../../lib/basics/files.ts";
import { home } from "../../../lib/basics/paths.ts";
import { keysBoundIn } from "../../../lib/rules/plugin-keys.ts";
import { oneLine, quoteShell } from "../../../lib/rules/quote.ts";
import { ADD_TO_PATH, isBinDirOnPath, whatIsAt } from "../installed-files.ts";
import { originCheckout } from "../origin.ts";
import { loadsOurPlugin, tmuxConfigFiles } from "../tmux-config.ts";
import { knownProjects } from "./roots.ts";
import { setUp } from "./setup.ts";

/** Whether the kit has yet to be installed. A package brings the commands, but only the installer brings this hook. */
export function isFirstRun(): boolean {
  return whatIsAt("session-track") === "nothing";
}

/** With `asks`, makes the offers. Without, it takes none, and says how to get them. */
export async function finishFirstRun(script: string, { asks }: { asks: boolean }): Promise<void> {
  if (asks) {
    printText("");
    await setUp({ script, answer: "ask", isQuiet: true });
  }
  const project = exampleProject(await readConfigOrDefaults());
  const switcher = hasSwitcherKey(script) ? "prefix + C (or claude-tmux switch)" : "claude-tmux switch";
  if (!isBinDirOnPath()) printText(`\nThis shell needs: ${ADD_TO_PATH}`);
  printText(`
Three things to try:
  1. claude-launch ${project}
     opens a project in a tmux session of its own, and resumes its conversation.
  2. ${switcher}
     shows who is running, waiting or finished, and takes you there.
  3. Tell the Claude in main: "Have a worktree of ${project} fix one TODO"
     and it starts that session, hands over the task, and waits for it.

"claude-kit help" has the rest. After a crash, run "claude-restore".`);
  if (!asks) printText('"claude-kit setup" offers tmux keys, a status line and restore at login.');
}

/** The word for the newest of the user's own projects: its name if that leads to it, and else its path. */
function exampleProject(config: Config): string {
  const dir = knownProjects(config).findLast((dir) => isInHome(dir) && basename(dir) !== MAIN);
  if (!dir) return "myapp";
  const name = basename(dir);
  const isNamed = /^\w[\w.-]*$/.test(name) && findProject(name, config).dir === dir;
  return isNamed ? name : `~/${quoteShell(oneLine(relative(realPath(home()), dir)))}`;
}

/** Whether the folder lies below the home directory, and not in a hidden folder. */
function isInHome(dir: string): boolean {
  return /^[^.]/.test(relative(realPath(home()), dir));
}

function hasSwitcherKey(script: string): boolean {
  const config = tmuxConfigFiles().map((file) => readText(file) ?? "").join("\n");
  const isChanged = config.includes("@claude-switch-key") || keysBoundIn(config).includes("C");
  return loadsOurPlugin(config, originCheckout(script)) && !isChanged;
}
