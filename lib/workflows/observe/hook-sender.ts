/** Finds the Claude that fired a hook, and its pane. */
import process from "node:process";
import { runsInPane } from "../../adapters/claude/claude.ts";
import type { HookEvent } from "../../adapters/claude/hook-event.ts";
import { listingsOfPane } from "../../adapters/tmux/panes.ts";
import { confinementOf, withInnerPid } from "../../basics/confinement.ts";
import { lineage, type Processes, type ProcessInfo, readProcLink } from "../../basics/processes.ts";
import { usesProc } from "../../basics/ps.ts";
import { claudeArguments } from "../../rules/claude-args.ts";
import type { Pane, Place, ProcessId } from "../../rules/model.ts";
import type { Sighting } from "../../rules/record-changes.ts";

/** Claude is a hook's parent, or the parent of the shells that run the hook. */
const MAX_STEPS_TO_CLAUDE = 3;

/** The Claude that fired an event. `live` is absent once that process has ended. */
export interface Sender {
  pid?: number;
  live?: ProcessInfo;
  /** False for a process that is exiting, which has no arguments left. */
  isReadable?: boolean;
}

/** The Claude that this hook runs under. */
export function findSender(event: HookEvent, processes: Processes): Sender {
  // A sandbox can have pids of its own and still show the machine's /proc.
  const ownPid = Number(readProcLink("self") ?? process.pid);
  const nearestClaude = (): number | undefined =>
    lineage(ownPid, processes).slice(1, MAX_STEPS_TO_CLAUDE + 1).find((pid) => claudeArguments(processes.argv(pid)));
  const pid = (ownPid === process.pid ? event.pid : undefined) ?? nearestClaude();
  const found = pid ? processes.get(pid) : undefined;
  if (!found) return { pid };
  const argv = processes.argv(found.id.pid);
  const id = !usesProc() || isUnderServer(found, processes) ? found.id : sandboxedId(found.id, processes);
  return { pid, live: { ...found, id }, isReadable: !!argv[0] };
}

/** Whether the tmux server that the environment names can be seen above the process. */
function isUnderServer({ id }: ProcessInfo, processes: Processes): boolean {
  return lineage(id.pid, processes).includes(parseInt(process.env.TMUX?.split(",").at(-2) ?? ""));
}

function sandboxedId(id: ProcessId, processes: Processes): ProcessId {
  return confinementOf(id.pid, processes) ? withInnerPid(id) : id;
}

export type Whereabouts = Pick<Sighting, "place" | "outsideTmux">;

/** A tmux server that is gone, or does not answer, says nothing about where Claude runs. */
export function whereIs({ live }: Sender, processes: Processes, onError: (error: unknown) => void): Whereabouts {
  if (!process.env.TMUX_PANE) return { outsideTmux: !!live && !live.id.inner };
  try {
    const pane = namedPane();
    if (!pane) return {};
    return isOwnPane(pane, live, processes) ? { place: pane.place } : { outsideTmux: true };
  } catch (error) {
    onError(error);
    return {};
  }
}

let answer: { listings: Pane[] } | { failure: unknown } | undefined;

/** The listings of the pane that `TMUX_PANE` names. A hook is short, so it asks tmux once, even if tmux fails. */
export function namedPaneListings(): Pane[] {
  try {
    answer ??= { listings: listingsOfPane(process.env.TMUX_PANE ?? "") };
  } catch (failure) {
    answer = { failure };
  }
  if ("failure" in answer) throw answer.failure;
  return answer.listings;
}

function namedPane(): Pane | undefined {
  return namedPaneListings().at(0);
}

/** From inside a sandbox with pids of its own, the pane's process cannot be seen. */
function isOwnPane(pane: Pane, claude: ProcessInfo | undefined, processes: Processes): boolean {
  return !claude || !!claude.id.inner || runsInPane(claude.id.pid, pane.pid, processes);
}

/** The pane that the hook's Claude runs in. `TMUX_PANE` alone may be inherited, as by an editor started from tmux. */
export function ownPlace(claude: ProcessInfo | undefined, processes: Processes): Place | undefined {
  const pane = namedPane();
  return pane && isOwnPane(pane, claude, processes) ? pane.place : undefined;
}
