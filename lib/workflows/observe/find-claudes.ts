/** Finds the running Claudes, the pane of each, and which conversation it has. */
import {
  accountDir,
  accountOf,
  interactiveArguments,
  readRegistry,
  type Registered,
  runsInPane,
} from "../../adapters/claude/claude.ts";
import { transcriptsIn } from "../../adapters/claude/transcript.ts";
import { knownAccounts } from "../../adapters/store/conversations.ts";
import { realPath } from "../../basics/files.ts";
import { isRunning, lineage, type Processes, startTime } from "../../basics/processes.ts";
import { claudeArguments, parseCommandLine } from "../../rules/claude-args.ts";
import { type Claude, type Conversation, isSameProcess, type Pane, type ProcessId } from "../../rules/model.ts";

/** Every Claude that a person could be talking to, in these panes or elsewhere. */
export function findClaudes(panes: Pane[], records: Conversation[], processes: Processes): Claude[] {
  const livePanes = panes.filter((pane) => !pane.dead);
  const open = records.filter((record) => !record.ended && isRunning(record.process, processes));
  // An ended record counts too: a Claude that is exiting has left the registry, and its arguments may be stale.
  const recordsByPid = Map.groupBy(records, (record) => record.process?.pid);
  const panesByPid = Map.groupBy(livePanes, (pane) => pane.pid);
  const recordFor = (id: ProcessId): Conversation | undefined =>
    recordsByPid.get(id.pid)?.filter((record) => isSameProcess(record.process, id)).sort((a, b) =>
      Number(!b.ended) - Number(!a.ended) || b.seenAt - a.seenAt
    )[0];
  const inspected = new Map<number, Claude>();
  const inspect = (id: ProcessId): Claude => inspected.get(id.pid) ?? inspected.set(id.pid, look(id)).get(id.pid)!;
  const look = (id: ProcessId): Claude => {
    const env = processes.environment(id.pid);
    const record = recordFor(id);
    const pane = lineage(id.pid, processes).flatMap((pid) => panesByPid.get(pid) ?? []).find(({ pid }) =>
      runsInPane(processes.get(id.pid)!, pid, processes)
    );
    return {
      id: record?.id,
      source: record ? "record" : "unknown",
      process: id,
      args: claudeArguments(processes.argv(id.pid)) ?? [],
      dir: record?.dir ?? processes.cwd(id.pid) ?? realPath(pane?.sessionDir ?? "/"),
      account: record ? record.account : accountOf(env ?? {}),
      path: env?.PATH,
      pane,
    };
  };

  const inPanes = livePanes.flatMap((pane) => firstClaude(pane.pid, processes) ?? []).map(inspect);
  const accounts = [
    undefined,
    accountOf(),
    ...knownAccounts(),
    ...[...records, ...inPanes].map((item) => item.account),
  ];
  const claudes: Claude[] = [];
  for (const [dir, [account]] of Map.groupBy(new Set(accounts), (account) => realPath(accountDir(account)))) {
    for (const entry of joinJobs(readRegistry(dir, processes))) {
      const seen = inspect(entry.process);
      const sameAccount = seen.account === account || realPath(accountDir(seen.account)) === dir;
      claudes.push({
        ...seen,
        ...entry,
        source: "registry",
        // The registry's directory follows a move into a worktree.
        dir: seen.source === "record" ? seen.dir : entry.dir,
        currentDir: entry.dir,
        account: sameAccount ? seen.account : account,
        pane: entry.background ? undefined : seen.pane,
      });
    }
  }
  const known = new Set(claudes.flatMap(({ process, pane }) => [process.pid, pane]));
  for (const claude of [...open.map((record) => inspect(record.process!)), ...inPanes]) {
    if (known.has(claude.process.pid) || (claude.pane && known.has(claude.pane))) continue;
    known.add(claude.process.pid).add(claude.pane);
    claudes.push(claude);
  }
  return claudes.map((claude) => claude.id ? claude : identify(claude, claudes, records));
}

/** The Claude nearest to a pane's own process. */
function firstClaude(panePid: number, processes: Processes): ProcessId | undefined {
  const pids = [panePid];
  for (const pid of pids) {
    if (interactiveArguments(pid, processes)) return processes.get(pid)?.id;
    pids.push(...processes.children(pid).map((child) => child.id.pid));
  }
}

/** A pane whose conversation went to the background, and the job that has it now, are one Claude. */
function joinJobs(entries: Registered[]): (Registered & { formerId?: string })[] {
  const isShown = (job: Registered): boolean => !!job.jobId && entries.some((entry) => entry.parkedJobId === job.jobId);
  return entries.filter((entry) => !isShown(entry)).map((entry) => {
    const job = entry.parkedJobId && entries.find((other) => other.jobId === entry.parkedJobId);
    return job ? { ...job, process: entry.process, background: false, formerId: entry.id } : entry;
  });
}

/** With neither a registry entry nor a record: the id in its arguments, else the only transcript that can be its. */
function identify(claude: Claude, all: Claude[], records: Conversation[]): Claude {
  const { id } = parseCommandLine(claude.args);
  if (id) return { ...claude, id, source: "arguments" };
  if (all.some((other) => other !== claude && !other.id && other.dir === claude.dir)) return claude;
  const since = startTime(claude.process);
  const taken = [...all, ...records.filter((record) => record.seenAt >= since)].map((other) => other.id);
  const candidates: string[] = [];
  for (const file of transcriptsIn(claude.account, claude.dir)) {
    if (file.changedAt < since) break;
    if (!taken.includes(file.id)) candidates.push(file.id);
  }
  return candidates.length === 1 ? { ...claude, id: candidates[0], source: "transcript" } : claude;
}
