/** Runs the running script a second time: for work that must outlive it, or for fzf to call back. */
import process from "node:process";
import { variablesWhere } from "../rules/variables.ts";
import { runningScript, UsageError } from "./cli/errors.ts";
import { logHook } from "./hook-log.ts";
import { runDetached } from "./programs.ts";

const TASK_FLAG = "--task";

type TaskWork = (...words: string[]) => void | Promise<void>;

const tasks = new Map<string, TaskWork>();

/**
 * Defines background work, and returns the function that starts it in a detached copy of the running script.
 * Call this at the top of a module: a script that can start the task has then defined it, and so has its copy.
 */
export function defineTask(name: string, work: TaskWork): (...words: string[]) => void {
  tasks.set(name, work);
  return (...words) => void runDetached(taskCommand([name, ...words]), { cwd: "/" });
}

/** The command that runs a task of that script, by default the running one. `words` begin with the task's name. */
export function taskCommand(words: string[], script?: string): string[] {
  return commandForScript([TASK_FLAG, ...words], script);
}

/** The same for tmux or a pane to run later. Their environment may lack the variables that say where our files are. */
export function taskCommandForLater(words: string[]): string[] {
  const ours = variablesWhere(process.env, (name) => /^(XDG_|HOME$|CLAUDE_TMUX_PROCESSES$)/.test(name));
  return ["/usr/bin/env", ...Object.entries(ours).map(([name, value]) => `${name}=${value}`), ...taskCommand(words)];
}

/** Whether this process was started to run a task. */
export function isTaskCall(argv: string[]): boolean {
  return argv[0] === TASK_FLAG;
}

/** Runs the task that the arguments name. Nobody reads its output, so a failure goes to the hooks' log. */
export async function runTask([, name, ...words]: string[]): Promise<void> {
  const work = tasks.get(name);
  if (!work) throw new UsageError(`Unknown task "${name}"`);
  try {
    await work(...words);
  } catch (error) {
    logHook(runningScript(), error);
  }
}

/** The command that runs `script` again with these arguments. It throws unless `script` is the one that is running. */
export function rerunCommand(script: string, ...args: string[]): string[] {
  if (script !== runningScript()) throw new Error(`Cannot run ${script} again from ${runningScript()}`);
  return commandForScript(args);
}

/** The command that runs one of our files on this runtime. Each begins with two lines for /bin/sh, which read the variable. */
export function commandForScript(args: string[], script: string = process.argv[1]): string[] {
  return ["/usr/bin/env", `CLAUDE_TMUX_RUNTIME=${process.execPath}`, "/bin/sh", script, ...args];
}
