/** Conversations in devcontainers. Docker can hang, so a list shows what the last scan found, and never waits for one. */
import { basename } from "node:path";
import { summariseLines } from "../../lib/adapters/claude/transcript.ts";
import { branchIn, describeCall, errorIn, pendingCall } from "../../lib/adapters/claude/turn.ts";
import { markSeenInContainer } from "../../lib/adapters/store/conversations.ts";
import { listPanes } from "../../lib/adapters/tmux/panes.ts";
import { readScreen } from "../../lib/adapters/tmux/screens.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import { readText, tryJson, writeAtomic } from "../../lib/basics/files.ts";
import { withLock } from "../../lib/basics/lock.ts";
import { statePath } from "../../lib/basics/paths.ts";
import { isRunning, readProcesses, startTime } from "../../lib/basics/processes.ts";
import { again, findProgram, runDetached } from "../../lib/basics/programs.ts";
import { addressOf, type Pane, type ProcessId } from "../../lib/rules/model.ts";
import { readFocus } from "../../lib/rules/screen.ts";
import {
  claudesInContainer,
  type Devcontainer,
  type Inside,
  isDockerOn,
  listDevcontainers,
  parseExec,
} from "./docker.ts";
import { STATES } from "./overview.ts";
import { type ListRow, makeRow } from "./row.ts";

const STALE_MS = 5000;

/** A row, and the `docker exec` in its pane. */
interface Found {
  row: ListRow;
  exec?: ProcessId;
}

/** The last scan. `at` is when Docker last answered, and `triedAt` when it was last asked. */
interface Scan {
  at: number;
  triedAt: number;
  found: Found[];
}

interface Exec {
  pane: Pane;
  id: ProcessId;
  container: string;
  program: string;
}

function readScan(): Scan {
  return tryJson<Scan>(readText(statePath("containers.json"))) ?? { at: 0, triedAt: 0, found: [] };
}

function execsIn(panes: Pane[]): Exec[] {
  const processes = readProcesses();
  return panes.filter(({ dead, mirror }) => !dead && !mirror).flatMap((pane) => {
    const pids = [pane.pid];
    for (const pid of pids) pids.push(...processes.children(pid).map(({ id }) => id.pid));
    return pids.flatMap((pid) => {
      const exec = parseExec(processes.argv(pid));
      return exec && processes.get(pid) ? { ...exec, pane, id: processes.get(pid)!.id } : [];
    });
  });
}

/** Asks Docker, and stores what it says. */
export async function scanContainers(): Promise<void> {
  if (!isDockerOn() || !findProgram("docker")) return;
  await withLock("containers", async () => {
    const before = readScan();
    const at = Date.now();
    const store = (scan: Scan): void => writeAtomic(statePath("containers.json"), JSON.stringify(scan));
    store({ ...before, triedAt: at });
    const execs = execsIn(listPanes());
    const look = (container: Devcontainer): Promise<Found[]> =>
      claudesInContainer(container).then((claudes) => match(container, claudes, execs), (error) => {
        warn(`Cannot look into the container ${container.name}: ${messageOf(error)}`);
        return before.found.filter(({ row }) => row.container?.id === container.id);
      });
    const containers = await listDevcontainers().catch((error) => {
      const isStopped = /cannot connect|failed to connect|daemon running/i.test(messageOf(error));
      if (!isStopped) warn(`Cannot list containers: ${messageOf(error)} (CLAUDE_TMUX_DOCKER=0 turns this off)`);
      return isStopped ? [] : undefined;
    });
    if (!containers) return;
    const found = (await Promise.all(containers.map(look))).flat();
    for (const { row } of found) if (row.id) markSeenInContainer(row.id);
    store({ at, triedAt: Date.now(), found });
  }, 15_000);
}

/** Gives each Claude the `docker exec` that started its shell: the same program, at the nearest time. */
function match(container: Devcontainer, claudes: Inside[], execs: Exec[]): Found[] {
  const pairs = claudes.flatMap((claude) =>
    execs.filter(({ container: word, program }) =>
      (word === container.name || container.id.startsWith(word) || word.startsWith(container.id)) &&
      (claude.root.argv.some((arg) => basename(arg).replace(/^-/, "") === program) || /sh$/.test(program))
    ).map((exec) => ({ claude, exec, apart: Math.abs(startTime(exec.id) - claude.root.startedAt) }))
  ).sort((a, b) => a.apart - b.apart);
  const chosen = new Map<Inside, Exec>();
  for (const { claude, exec } of pairs) {
    if (!chosen.has(claude) && ![...chosen.values()].includes(exec)) chosen.set(claude, exec);
  }
  return claudes.map((claude) => ({ row: rowOf(container, claude, chosen.get(claude)), exec: chosen.get(claude)?.id }));
}

function rowOf({ id, name, hostDir }: Devcontainer, claude: Inside, exec?: Exec): ListRow {
  const { pid, dir, configDir, entry, lines, root } = claude;
  const { title, last } = summariseLines(lines);
  const state = STATES[entry?.status ?? "idle"];
  const call = state === "waiting" ? pendingCall(lines) : undefined;
  return makeRow({
    id: entry?.id,
    project: basename(hostDir) || name,
    state,
    title: entry?.title ?? title,
    waitingFor: entry?.waitingFor,
    why: call ? describeCall(call) : entry?.waitingFor,
    error: state === "finished" ? errorIn(last) : undefined,
    since: entry?.activeAt ?? Math.round(root.startedAt),
    dir: hostDir,
    branch: branchIn(last),
    pane: exec?.pane.place.paneId,
    pid,
    container: { id, name, dir, configDir },
  });
}

/**
 * The last scan's rows, brought up to date from their panes and from `reported`, which hooks inside have written.
 * With `refresh`, a scan that is due is started in the background.
 */
export function containerRows(panes: Pane[], reported: ListRow[], refresh: boolean): ListRow[] {
  if (!isDockerOn()) return [];
  const scan = readScan();
  const isNew = ({ since }: ListRow): boolean => (since ?? 0) >= Math.floor(scan.at / 1000) * 1000;
  const isInUse = scan.found.length || reported.some(isNew) || panes.some(({ command }) => /docker/.test(command));
  if (refresh && isInUse && Math.abs(Date.now() - scan.triedAt) > STALE_MS && findProgram("docker")) {
    runDetached(again("scan-containers"), { cwd: "/" });
  }
  const scanned = scan.found.map(({ row, exec }): ListRow => {
    const newer = reported.find((other) => other.id === row.id && isNew(other) && other.state !== row.state);
    const { state, why, error, since } = newer ?? row;
    const pane = isRunning(exec) ? panes.find(({ place }) => place.paneId === row.pane) : undefined;
    const at = { pane: pane?.place.paneId ?? null, address: pane ? addressOf(pane.place) : null };
    const known = { ...row, state, why, error, since, ...at };
    return pane ? fromScreen(known, pane) : known;
  });
  const others = reported.filter(({ id }) => !scanned.some((row) => row.id === id))
    .map((row): ListRow => isNew(row) ? row : { ...row, state: "dead", why: null, error: null });
  return [...scanned, ...others];
}

/** The pane is always current, though it tells less. */
function fromScreen(row: ListRow, { place }: Pane): ListRow {
  const screen = readScreen(place);
  const focus = screen && readFocus(screen);
  const [state, why] = focus?.kind === "dialog"
    ? ["waiting", focus.name] as const
    : focus?.kind === "empty" && (focus.busy || row.state === "waiting")
    ? [focus.busy ? "running" : "finished", null] as const
    : [row.state, row.why];
  return state === row.state ? row : { ...row, state, waitingFor: why, why, error: null };
}
