/** Claude Code's registry of its live processes: `sessions/<pid>.json` in each account. */
import { join } from "node:path";
import { pidTwins } from "../../basics/confinement.ts";
import { listDir, readText } from "../../basics/files.ts";
import { isInTicks, type Processes, readProcesses, startTime } from "../../basics/processes.ts";
import { type Claude, type ClaudeStatus, isConversationId, isSameProcess, type ProcessId } from "../../rules/model.ts";
import { isNumber, isObject, isText, parseJsonAs, textOrNone } from "../../rules/shapes.ts";
import { isKnownBatch, readArguments } from "./arguments.ts";
import { accountDir } from "./claude.ts";

type SharedFields =
  | "process"
  | "dir"
  | "name"
  | "title"
  | "autoTitled"
  | "status"
  | "waitingFor"
  | "inbox"
  | "version"
  | "activeAt"
  | "startedAt";

/** A live Claude, as its registry file describes it. */
export interface RegistryEntry extends Pick<Claude, SharedFields> {
  id: string;
  background: boolean;
  bridged: boolean;
  /** Its turn is over, and a command that it started in the background still runs. */
  hasBackgroundCommand: boolean;
  jobId?: string;
  /** The background job that its conversation was moved to. */
  parkedJobId?: string;
}

/** `ps` gives a start in whole seconds. */
const PS_ROUNDING_MS = 1000;

const STATUSES: Record<string, ClaudeStatus> = { idle: "idle", shell: "idle", busy: "busy", waiting: "waiting" };

/** The patterns with which a shell's `case` finds that a registry file is that of an idle Claude. */
export const IDLE_IN_REGISTRY = ["idle", "shell"]
  .map((status) => `*'"status":"${status}"'* | *'"status": "${status}"'*`)
  .join(" | ");

/**
 * The conversations in an account's registry, without dead processes, `claude -p` and the daemon's spares.
 * A Claude in a sandbox with pids of its own is found only if it is among `known`.
 */
export function readRegistry(
  account: string | undefined,
  processes: Processes,
  known: ProcessId[] = [],
): RegistryEntry[] {
  const entries = registryFiles(account)
    .filter(({ pid }) => processes.get(pid))
    .flatMap(({ pid, path }) => parseRegistryEntry(readText(path), pid, processes) ?? []);
  return [...entries, ...known.flatMap((id) => sandboxedEntry(account, id, processes) ?? [])];
}

/** The inbox is left out: outside the sandbox, its path may lead to another Claude's. */
function sandboxedEntry(account: string | undefined, id: ProcessId, processes: Processes): RegistryEntry | undefined {
  if (!id.inner || id.inner.pid === id.pid) return undefined;
  // Claudes with the same pid each change some fields of one file, which then describes none of them.
  if (pidTwins(id).some((pid) => readArguments(pid, processes))) return undefined;
  const text = readText(registryFileOf(account, id.inner.pid));
  const entry = text?.includes(id.inner.space) ? parseRegistryEntry(text, id.pid, processes) : undefined;
  return entry && { ...entry, process: id, inbox: undefined };
}

/** The registry's entry for a running Claude, as it is now. */
export function currentEntry(claude: Claude, processes: Processes = readProcesses()): RegistryEntry | undefined {
  const entries = findEntries(claude.account, ({ pid }) => pid === claude.process.pid, processes);
  const sandboxed = sandboxedEntry(claude.account, claude.process, processes);
  // A twin that was killed may have left its own conversation's id in the file.
  const isOwn = sandboxed && (claude.source === "registry" || sandboxed.id === claude.id);
  return entries.concat(isOwn ? sandboxed : []).find((entry) => isSameProcess(entry.process, claude.process));
}

/** The entry of the Claude that runs that conversation. */
export function entryOfConversation(account: string | undefined, id: string): RegistryEntry | undefined {
  return findEntries(account, ({ text }) => text.includes(id)).find((entry) => entry.id === id);
}

/** The entries of the Claudes that may run in that pane: those that name it, and those that name none. */
export function entriesForPane(account: string | undefined, paneId: string, processes: Processes): RegistryEntry[] {
  return findEntries(account, ({ text }) => text.includes(`.${paneId}"`) || !text.includes('"tmux"'), processes);
}

/** The entries of these accounts that wait for their user, or have one of the ids. */
export function waitingEntries(accounts: (string | undefined)[], alsoIds: string[] = []): RegistryEntry[] {
  const processes = readProcesses();
  return [...new Set(accounts.map(accountDir))]
    .flatMap((account) =>
      findEntries(account, ({ text }) => ['"waiting"', ...alsoIds].some((word) => text.includes(word)), processes)
    )
    .filter(({ id, status }) => status === "waiting" || alsoIds.includes(id));
}

/** The live entries whose files pass a first test. Only their processes are looked at, so a poll can afford this. */
export function findEntries(
  account: string | undefined,
  mayMatch: (file: { pid: number; text: string }) => boolean,
  processes: Processes = readProcesses(),
): RegistryEntry[] {
  return registryFiles(account)
    .map(({ pid, path }) => ({ pid, text: readText(path) ?? "" }))
    .filter(mayMatch)
    .flatMap(({ pid, text }) => parseRegistryEntry(text, pid, processes) ?? []);
}

/** The files of an account's registry, including those that killed processes have left. */
export function registryFiles(account: string | undefined): { pid: number; path: string }[] {
  const dir = registryFolder(account);
  return listDir(dir)
    .filter((name) => /^\d+\.json$/.test(name))
    .map((name) => ({ pid: parseInt(name), path: `${dir}/${name}` }));
}

/** The path of one process's file in an account's registry. */
export function registryFileOf(account: string | undefined, pid: number): string {
  return join(registryFolder(account), `${pid}.json`);
}

/** The folder of an account's registry. */
export function registryFolder(account: string | undefined): string {
  return join(accountDir(account), "sessions");
}

/** Reads one registry file. The result is `undefined` unless the file is that of a live conversation. */
export function parseRegistryEntry(
  text: string | undefined,
  pid: number,
  processes: Pick<Processes, "get" | "argv" | "losesBounds">,
): RegistryEntry | undefined {
  const live = processes.get(pid);
  const entry = parseJsonAs(isObject, text);
  if (!live || !entry || !isConversationId(entry.sessionId) || !isText(entry.cwd)) return undefined;
  const isFromTerminal = (entry.entrypoint ?? "cli") === "cli" && !entry.spare;
  if (!isWrittenBy(entry, live.id) || !isFromTerminal) return undefined;
  const background = entry.kind === "bg";
  if (!background && isKnownBatch(pid, processes)) return undefined;
  return {
    id: entry.sessionId,
    process: live.id,
    dir: entry.cwd,
    name: textOrNone(entry.name),
    title: entry.nameSource === "derived" ? undefined : textOrNone(entry.name),
    autoTitled: entry.nameSource === "auto",
    status: STATUSES[String(entry.status)],
    waitingFor: textOrNone(entry.waitingFor),
    inbox: textOrNone(entry.messagingSocketPath),
    activeAt: Number(entry.statusUpdatedAt ?? entry.updatedAt) || undefined,
    startedAt: Number(entry.startedAt) || undefined,
    version: textOrNone(entry.version),
    background,
    bridged: !!entry.bridgeSessionId,
    hasBackgroundCommand: entry.status === "shell",
    jobId: textOrNone(entry.jobId),
    parkedJobId: textOrNone(entry.parkedJobId),
  };
}

/** A killed Claude leaves its file behind, and a later process can have its pid. */
function isWrittenBy({ procStart, startedAt }: Record<string, unknown>, id: ProcessId): boolean {
  if (isText(procStart) && isInTicks(procStart) === isInTicks(id.start)) return procStart === id.start;
  if (isInTicks(id.start) || !isNumber(startedAt)) return true;
  // A later process started after the file was first written.
  return startTime(id) <= startedAt + PS_ROUNDING_MS;
}
