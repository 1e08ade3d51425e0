/** Notices a Claude that dies in mid-turn. A kill fires no hook, so a small shell waits for the turn's end. */
import { accountOf } from "../../lib/adapters/claude/claude.ts";
import { IDLE_IN_REGISTRY, type RegistryEntry, registryFileOf } from "../../lib/adapters/claude/registry.ts";
import { ownCommand } from "../../lib/basics/own-programs.ts";
import { isRunning, readProcesses } from "../../lib/basics/processes.ts";
import { runDetached } from "../../lib/basics/programs.ts";
import { commandForScript } from "../../lib/basics/rerun.ts";
import { updateNote } from "./hook-notes.ts";

/**
 * Its arguments are Claude's pid, Claude's file in the registry, and the command to run if Claude dies.
 * It starts no program but `sleep`, except that only `ps` can tell a zombie where there is no `/proc`.
 */
const WATCHER = `
pid=$1 entry=$2; shift 2
has_died() {
  if [ -d /proc/$$ ]; then state=; read -r state <"/proc/$pid/stat"; state=\${state##*) }
  else state=$(ps -o stat= -p "$pid"); fi
  case \${state%% [0-9]*} in '' | *Z*) ;; *) false ;; esac
}
while sleep 3 && [ -d "\${entry%/*}" ]; do
  has_died && exec "$@"
  text=; while read -r line || [ -n "$line" ]; do text=$text$line; line=; done <"$entry"
  case $text in ${IDLE_IN_REGISTRY}) exit ;; esac
done`;

/** Starts a watcher for the turn, unless the conversation has one. */
export async function watchTurn({ id, process: { pid } }: RegistryEntry): Promise<void> {
  const entryFile = registryFileOf(accountOf(), pid);
  const onDeath = commandForScript(["deliver-notifications"], ownCommand("claude-tmux"));
  await updateNote(id, ({ watcher }) => {
    if (isRunning(watcher)) return undefined;
    const watcherPid = runDetached(["/bin/sh", "-c", WATCHER, "sh", `${pid}`, entryFile, ...onDeath], { cwd: "/" });
    return { watcher: watcherPid ? readProcesses().get(watcherPid)?.id : undefined };
  });
}
