/** What follows the first installation: the offers, and three things to try. */
import { basename } from "node:path";
import { findProject, MAIN } from "../../../lib/adapters/store/projects.ts";
import { printText } from "../../../lib/basics/cli/output.ts";
import { type Config, readConfigOrDefaults } from "../../../lib/basics/config.ts";
import { readText, realPath } from "../../../lib/basics/files.ts";
import { home } from "../../../lib/basics/paths.ts";
import { keysBoundIn } from "../../../lib/rules/plugin-keys.ts";
import { whatIsAt } from "../installed-files.ts";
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
  printText(`
Three things to try:
  1. claude-launch ${project ?? "~/myapp"}
     opens a project in a tmux session of its own, and resumes its conversation.
  2. ${switcher}
     shows who is running, waiting or finished, and takes you there.
  3. Tell the Claude in main: "Have a worktree of ${project ?? "myapp"} fix one TODO"
     and it starts that session, hands over the task, and waits for it.

"claude-kit help" has the rest. After a crash, run "claude-restore".`);
  if (!asks) printText('"claude-kit setup" offers tmux keys, a status line and restore at login.');
}

/** The newest of the user's own projects that a plain name leads to. */
function exampleProject(config: Config): string | undefined {
  const isNamed = (dir: string): boolean => {
    const name = basename(dir);
    return /^\w[\w.-]*$/.test(name) && name !== MAIN && findProject(name, config).dir === dir;
  };
  const dir = knownProjects(config).filter((dir) => dir !== realPath(home())).findLast(isNamed);
  return dir && basename(dir);
}

function hasSwitcherKey(script: string): boolean {
  const config = tmuxConfigFiles().map((file) => readText(file) ?? "").join("\n");
  const isChanged = config.includes("@claude-switch-key") || keysBoundIn(config).includes("C");
  return loadsOurPlugin(config, originCheckout(script)) && !isChanged;
}
