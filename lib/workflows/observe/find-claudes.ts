/** Finds the running Claudes, the pane of each, and which conversation each has. */
import { looksInteractive, readArguments } from "../../adapters/claude/arguments.ts";
import { accountDir, accountOf, runsInPane } from "../../adapters/claude/claude.ts";
import { readRegistry, type RegistryEntry } from "../../adapters/claude/registry.ts";
import { transcriptsIn } from "../../adapters/claude/transcript.ts";
import { knownAccounts } from "../../adapters/store/accounts.ts";
import { hasOtherPid, withInnerPid } from "../../basics/confinement.ts";
import { realPath } from "../../basics/files.ts";
import { realFolder } from "../../basics/folders.ts";
import { isRunning, lineage, type Processes, startTime } from "../../basics/processes.ts";
import { parseCommandLine } from "../../rules/claude-args.ts";
import { type Claude, type Conversation, isSameProcess, type Pane, type ProcessId } from "../../rules/model.ts";
import { contradictsHook } from "../../rules/reconcile.ts";
import { currentFolder } from "./follow-folder.ts";

/** Describes the Claude that is that process, from the process table and our records. */
type Inspector = (process: ProcessId) => Claude;

/** Every Claude that a person could be talking to, in these panes or elsewhere. */
export function findClaudes(panes: Pane[], records: Conversation[], processes: Processes): Claude[] {
  const livePanes = panes.filter((pane) => !pane.dead);
  const inspectProcess = makeInspector(livePanes, records, processes);
  const inPanes = livePanes.flatMap((pane) => firstClaude(pane.pid, processes) ?? [])
    .map((id) => inspectProcess(hasOtherPid(id) ? withInnerPid(id) : id));
  const recorded = records
    .flatMap(({ ended, process }) => !ended && process && isRunning(process, processes) ? [process] : [])
    .map(inspectProcess);

  const accounts = [
    undefined,
    accountOf(),
    ...knownAccounts(),
    ...[...records, ...inPanes].map(({ account }) => account),
  ];
  const registered = fromRegistries(accounts, inspectProcess, processes, inPanes.map(({ process }) => process))
    .filter((claude) => !contradictsHook(claude, records));
  const recordsById = new Map(records.map((record) => [record.id, record]));
  const followed = registered.map((claude) => followFolder(claude, recordsById.get(claude.id ?? ""), processes));
  const claudes = withUnregistered(followed, [...recorded, ...inPanes]);
  return claudes.map((claude) => claude.id ? claude : identify(claude, claudes, records));
}

function followFolder(claude: Claude, record: Conversation | undefined, processes: Processes): Claude {
  if (!record || !claude.currentDir || !isSameProcess(record.process, claude.process)) return claude;
  return { ...claude, dir: currentFolder(record, claude.process.pid, claude.currentDir, processes) };
}

function makeInspector(panes: Pane[], records: Conversation[], processes: Processes): Inspector {
  const recordsByStart = Map.groupBy(records, (record) => record.process?.start);
  const panesByPid = Map.groupBy(panes, (pane) => pane.pid);
  const inspected = new Map<number, Claude>();
  return (process) => {
    const { pid } = process;
    const known = inspected.get(pid);
    if (known) return known;
    const record = latestRecord(process, recordsByStart.get(process.start) ?? []);
    const panesAbove = lineage(pid, processes).flatMap((ancestor) => panesByPid.get(ancestor) ?? []);
    const pane = panesAbove.find((pane) => runsInPane(pid, pane.pid, processes));
    const claude: Claude = {
      id: record?.id,
      source: record ? "record" : "unknown",
      process,
      args: readArguments(pid, processes)?.args ?? [],
      dir: record?.dir ?? processes.cwd(pid) ?? realFolder(pane?.sessionDir ?? "/"),
      account: record ? record.account : accountOf(processes.environment(pid) ?? {}),
      pane,
    };
    inspected.set(pid, claude);
    return claude;
  };
}

/** An ended record counts too: a Claude that is exiting has left the registry, and its arguments may be stale. */
function latestRecord(process: ProcessId, records: Conversation[]): Conversation | undefined {
  const own = records.filter((record) => isSameProcess(record.process, process)).sort((a, b) => b.seenAt - a.seenAt);
  return own.find(({ ended }) => !ended) ?? own[0];
}

/** The Claude nearest to a pane's own process. */
export function firstClaude(panePid: number, processes: Processes): ProcessId | undefined {
  const pids = [panePid];
  for (const pid of pids) {
    if (looksInteractive(pid, processes)) return processes.get(pid)?.id;
    pids.push(...processes.children(pid).map((child) => child.id.pid));
  }
}

function fromRegistries(
  accounts: (string | undefined)[],
  inspectProcess: Inspector,
  processes: Processes,
  inPanes: ProcessId[],
): Claude[] {
  const realDir = (account: string | undefined): string => realPath(accountDir(account));
  // Several names can lead to one account, whose registry must be read once.
  return [...Map.groupBy(new Set(accounts), realDir)].flatMap(([dir, [account]]) =>
    joinJobs(readRegistry(dir, processes, inPanes)).map((entry): Claude => {
      const seen = inspectProcess(entry.process);
      const isSameAccount = seen.account === account || realDir(seen.account) === dir;
      return {
        ...seen,
        ...entry,
        source: "registry",
        // The registry's directory follows a move into a worktree, but a resume needs the one that Claude began in.
        dir: seen.source === "record" ? seen.dir : entry.dir,
        currentDir: entry.dir,
        account: isSameAccount ? seen.account : account,
        pane: entry.background ? undefined : seen.pane,
      };
    })
  );
}

/** A pane whose conversation went to the background, and the job that has the conversation now, are one Claude. */
function joinJobs(entries: RegistryEntry[]): (RegistryEntry & { formerId?: string })[] {
  const parkedJobs = new Set(entries.flatMap(({ parkedJobId }) => parkedJobId ?? []));
  return entries.filter(({ jobId }) => !jobId || !parkedJobs.has(jobId)).map((entry) => {
    const job = entry.parkedJobId && entries.find(({ jobId }) => jobId === entry.parkedJobId);
    return job ? { ...job, process: entry.process, background: false, formerId: entry.id } : entry;
  });
}

/** Adds each of the others whose process and pane are not yet accounted for. A wrapper and its child are one Claude. */
function withUnregistered(registered: Claude[], others: Claude[]): Claude[] {
  const claudes = [...registered];
  const pids = new Set(registered.map(({ process }) => process.pid));
  const panes = new Set(registered.map(({ pane }) => pane));
  for (const claude of others) {
    if (pids.has(claude.process.pid) || (claude.pane && panes.has(claude.pane))) continue;
    pids.add(claude.process.pid);
    panes.add(claude.pane);
    claudes.push(claude);
  }
  return claudes;
}

/** For a Claude with no registry entry and no record: the id in its arguments, else the only transcript that fits. */
function identify(claude: Claude, all: Claude[], records: Conversation[]): Claude {
  const { id } = parseCommandLine(claude.args);
  if (id) return { ...claude, id, source: "arguments" };
  const hasUnknownNeighbour = all.some((other) => other !== claude && !other.id && other.dir === claude.dir);
  if (hasUnknownNeighbour) return claude;
  const startedAt = startTime(claude.process);
  const takenIds = [...all, ...records.filter((record) => record.seenAt >= startedAt)].map((other) => other.id);
  const candidates: string[] = [];
  for (const file of transcriptsIn(claude.account, claude.dir)) {
    if (file.changedAt < startedAt) break;
    if (!takenIds.includes(file.id)) candidates.push(file.id);
  }
  return candidates.length === 1 ? { ...claude, id: candidates[0], source: "transcript" } : claude;
}
