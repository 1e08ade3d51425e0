/** Asks Docker for the Claudes in devcontainers, finds the pane that shows each, and stores the result. */
import { basename } from "node:path";
import { summariseLines } from "../../lib/adapters/claude/transcript.ts";
import { readTurnEnd } from "../../lib/adapters/claude/turn-end.ts";
import { branchIn, describeCall, errorIn, pendingCall } from "../../lib/adapters/claude/turn.ts";
import { markSeenInContainer } from "../../lib/adapters/store/conversations.ts";
import { listPanes } from "../../lib/adapters/tmux/panes.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import { withLock } from "../../lib/basics/lock.ts";
import { type Processes, readProcesses, startTime } from "../../lib/basics/processes.ts";
import { findProgram } from "../../lib/basics/programs.ts";
import { defineTask } from "../../lib/basics/rerun.ts";
import type { Pane, ProcessId } from "../../lib/rules/model.ts";
import { outcomeOf } from "../../lib/rules/outcome.ts";
import {
  claudesInContainer,
  type ContainedClaude,
  type Devcontainer,
  isDockerOn,
  listDevcontainers,
  parseExec,
  saysDockerIsStopped,
} from "./docker.ts";
import { makeRow, outcomeFields, type OverviewRow } from "./row.ts";
import { type ContainerScan, readScanToReplace, type ScannedClaude, writeScan } from "./scan-file.ts";

const MAX_LOCK_WAIT_MS = 15_000;

/** A `docker exec` that runs in a pane. `container` is the name or the id that it was given. */
interface Exec {
  pane: Pane;
  id: ProcessId;
  container: string;
  program: string;
}

/** Starts a scan in the background. */
export const startContainerScan = defineTask("scan-containers", scanContainers);

/** Scans now, unless Docker is missing or the user has turned scanning off. */
export async function scanContainers(): Promise<void> {
  if (!isDockerOn() || !findProgram("docker")) return;
  await withLock("containers", replaceScan, MAX_LOCK_WAIT_MS);
}

async function replaceScan(): Promise<void> {
  const before = readScanToReplace();
  const at = Date.now();
  // While Docker hangs, this time keeps each list from starting another scan.
  writeScan({ ...before, triedAt: at });
  const execs = findExecs();
  const containers = await listOrWarn();
  if (!containers) return;
  const found = (await Promise.all(containers.map((container) => scanOne(container, execs, before)))).flat();
  for (const { row } of found) if (row.id) markSeenInContainer(row.id);
  writeScan({ at, triedAt: Date.now(), found });
}

/** A stopped Docker has no containers. After any other failure they are unknown, and the result is `undefined`. */
async function listOrWarn(): Promise<Devcontainer[] | undefined> {
  try {
    return await listDevcontainers();
  } catch (error) {
    if (saysDockerIsStopped(messageOf(error))) return [];
    warn(`Cannot list containers: ${messageOf(error)} (CLAUDE_TMUX_DOCKER=0 turns this off)`);
    return undefined;
  }
}

/** A container that does not answer keeps the rows that it had before. */
async function scanOne(container: Devcontainer, execs: Exec[], before: ContainerScan): Promise<ScannedClaude[]> {
  try {
    const claudes = await claudesInContainer(container);
    const paired = pairWithExecs(claudes, execs.filter((exec) => entersContainer(exec, container)));
    return claudes.map((claude) => {
      const exec = paired.get(claude);
      return { row: containedRow(claude, container, exec?.pane), exec: exec?.id };
    });
  } catch (error) {
    warn(`Cannot look into the container ${container.name}: ${messageOf(error)}`);
    return before.found.filter(({ row }) => row.container?.id === container.id);
  }
}

function findExecs(): Exec[] {
  const panes = listPanes().filter(({ dead, mirror }) => !dead && !mirror);
  const processes = readProcesses({ wholeTable: true });
  return panes.flatMap((pane) =>
    withDescendants(pane.pid, processes).flatMap((pid) => {
      const exec = parseExec(processes.argv(pid));
      const id = processes.get(pid)?.id;
      return exec && id ? { ...exec, pane, id } : [];
    })
  );
}

function withDescendants(pid: number, processes: Processes): number[] {
  const pids = [pid];
  for (const parent of pids) pids.push(...processes.children(parent).map(({ id }) => id.pid));
  return pids;
}

/** Docker takes a container's name, its full id or the start of its id. */
function entersContainer({ container: word }: Exec, { id, name }: Devcontainer): boolean {
  return word === name || id.startsWith(word) || word.startsWith(id);
}

/** Gives each Claude the `docker exec` that started it: one with the same program, at the nearest time. */
function pairWithExecs(claudes: ContainedClaude[], execs: Exec[]): Map<ContainedClaude, Exec> {
  const candidates = claudes.flatMap((claude) =>
    execs.filter((exec) => mayHaveStarted(exec, claude))
      .map((exec) => ({ claude, exec, apartMs: Math.abs(startTime(exec.id) - claude.root.startedAt) }))
  );
  const paired = new Map<ContainedClaude, Exec>();
  const taken = new Set<Exec>();
  for (const { claude, exec } of candidates.sort((a, b) => a.apartMs - b.apartMs)) {
    if (paired.has(claude) || taken.has(exec)) continue;
    paired.set(claude, exec);
    taken.add(exec);
  }
  return paired;
}

/** A shell can replace itself with any program, and a login shell has a dash before its name. */
function mayHaveStarted({ program }: Exec, { root }: ContainedClaude): boolean {
  return program.endsWith("sh") || root.argv.some((word) => basename(word).replace(/^-/, "") === program);
}

function containedRow(claude: ContainedClaude, { id, name, hostDir }: Devcontainer, pane?: Pane): OverviewRow {
  const { pid, dir, configDir, entry, lines, root } = claude;
  const { title, last } = summariseLines(lines);
  const status = entry?.status ?? "idle";
  const call = status === "waiting" ? pendingCall(lines) : undefined;
  const end = readTurnEnd(lines);
  const outcome = end &&
    outcomeOf(end, { ...entry, status, startedAt: entry?.startedAt ?? root.startedAt }, Date.now());
  return makeRow({
    id: entry?.id,
    project: basename(hostDir) || name,
    status,
    title: entry?.title ?? title,
    waitingFor: entry?.waitingFor,
    why: call ? describeCall(call) : entry?.waitingFor,
    error: status === "idle" ? errorIn(last) : undefined,
    ...outcomeFields(end && outcome && { ...end, outcome }),
    since: entry?.activeAt ?? Math.round(root.startedAt),
    dir: hostDir,
    branch: branchIn(last),
    pane: pane?.place.paneId,
    pid,
    container: { id, name, dir, configDir },
  });
}
