/** Notices a Claude that dies in mid-turn. A kill fires no hook, so a small shell waits for the turn's end. */
import { accountOf } from "../../lib/adapters/claude/claude.ts";
import { IDLE_IN_REGISTRY, type RegistryEntry, registryFileOf } from "../../lib/adapters/claude/registry.ts";
import { isRunning, readProcesses } from "../../lib/basics/processes.ts";
import { runDetached } from "../../lib/basics/programs.ts";
import { rerunCommand } from "../../lib/basics/rerun.ts";
import { updateNote } from "./hook-notes.ts";

/** Its arguments are Claude's pid, Claude's file in the registry, and the command to run if Claude dies. */
const WATCHER = `
pid=$1 entry=$2; shift 2
while sleep 3; do
  case $(ps -o stat= -p "$pid") in '' | *Z*) exec "$@" ;; esac
  grep -qE "$0" "$entry" && exit
  [ -d "\${entry%/*}" ] || exit
done`;

/** Starts a watcher for the turn, unless the conversation has one. */
export async function watchTurn({ id, process: { pid } }: RegistryEntry): Promise<void> {
  const entryFile = registryFileOf(accountOf(), pid);
  const onDeath = rerunCommand("claude-tmux", "deliver-notifications");
  await updateNote(id, ({ watcher }) => {
    if (isRunning(watcher)) return undefined;
    const watcherPid = runDetached(["/bin/sh", "-c", WATCHER, IDLE_IN_REGISTRY, `${pid}`, entryFile, ...onDeath], {
      cwd: "/",
    });
    return { watcher: watcherPid ? readProcesses().get(watcherPid)?.id : undefined };
  });
}
