/** A conversation as the list, the switcher and the alerts see it. */
import { isUsersOwnDialog } from "../../lib/adapters/claude/waits.ts";
import { describeTurn } from "../../lib/basics/cli/outcome-words.ts";
import type { ClaudeStatus } from "../../lib/rules/model.ts";
import { isStopped, type LastTurn, type Outcome } from "../../lib/rules/outcome.ts";

/** A running Claude's status; "asleep" or "dead" if there is none; "down" for the row of a host that did not answer. */
export type RowStatus = ClaudeStatus | "asleep" | "dead" | "down";

/** Where a conversation in a devcontainer is. */
export interface ContainerPlace {
  id: string;
  name: string;
  /** Claude's directory and its account's directory, as paths inside the container. */
  dir: string;
  configDir: string;
}

/** One conversation. A field that is not known, or does not apply, is null. */
export interface OverviewRow {
  id: string | null;
  project: string;
  address: string | null;
  status: RowStatus;
  title: string;
  /** The kind of wait, in Claude Code's words or as the name of a start-up dialog. */
  waitingFor: string | null;
  /** What Claude is asking. */
  why: string | null;
  /** How the last turn failed, or why the host is down. */
  error: string | null;
  /** How the last turn ended, and when. Both are null during a turn and before the first. */
  outcome: Outcome | null;
  outcomeAt: number | null;
  /** When the limit that stopped the last turn is reset. */
  resetsAt: number | null;
  /** Nobody has looked at its pane since its last turn ended. */
  unseen: boolean;
  /** How many messages wait for the conversation. */
  pending: number;
  /** When the status began, in milliseconds since the epoch. */
  since: number | null;
  dir: string;
  branch: string | null;
  pane: string | null;
  pid: number | null;
  account: string | null;
  /** The account's name in the config, if the config has several accounts. */
  accountName: string | null;
  /** What `claude attach` takes, for a conversation in Claude Code's background. */
  job: string | null;
  restorable: boolean;
  container: ContainerPlace | null;
  host: string | null;
  /** The version of Claude Code that it runs, and whether a newer one is installed. */
  version: string | null;
  outdated: boolean;
}

const MOST_URGENT_FIRST = ["waiting", "stopped", "unseen", "busy", "idle", "asleep", "dead", "down"];

/** A row in which only these fields are known. */
export function makeRow(known: Partial<OverviewRow> & Pick<OverviewRow, "project" | "status">): OverviewRow {
  return {
    id: known.id ?? null,
    project: known.project,
    address: known.address ?? null,
    status: known.status,
    title: known.title ?? "",
    waitingFor: known.waitingFor ?? null,
    why: known.why ?? null,
    error: known.error ?? null,
    outcome: known.outcome ?? null,
    outcomeAt: known.outcomeAt ?? null,
    resetsAt: known.resetsAt ?? null,
    unseen: known.unseen ?? false,
    pending: known.pending ?? 0,
    since: known.since ?? null,
    dir: known.dir ?? "",
    branch: known.branch ?? null,
    pane: known.pane ?? null,
    pid: known.pid ?? null,
    account: known.account ?? null,
    accountName: known.accountName ?? null,
    job: known.job ?? null,
    restorable: known.restorable ?? false,
    container: known.container ?? null,
    host: known.host ?? null,
    version: known.version ?? null,
    outdated: known.outdated ?? false,
  };
}

/** The fields of a row that say how its last turn ended. */
export function outcomeFields(turn: LastTurn | undefined): Pick<OverviewRow, "outcome" | "outcomeAt" | "resetsAt"> {
  return { outcome: turn?.outcome ?? null, outcomeAt: turn?.at ?? null, resetsAt: turn?.resetsAt ?? null };
}

/** The row as it is once its Claude has gone. */
export function asDead(row: OverviewRow): OverviewRow {
  return { ...row, status: "dead", why: null, error: null };
}

/** Whether the row's conversation has a running Claude. */
export function hasClaude({ status }: OverviewRow): boolean {
  return status === "busy" || status === "waiting" || status === "idle";
}

/** Whether a running Claude's work has stopped. The weekly limit opens a menu, so that stop is also a wait. */
export function hasStopped({ status, outcome, waitingFor }: OverviewRow): boolean {
  if (status === "waiting") return outcome === "limited" && isUsersOwnDialog(waitingFor);
  return status === "idle" && isStopped(outcome);
}

/** Whether a running Claude needs its user. */
export function needsAttention(row: OverviewRow): boolean {
  return row.status === "waiting" || hasStopped(row);
}

/** Whether the row has an unseen turn, and nothing more urgent to show. */
export function isOnlyUnseen(row: OverviewRow): boolean {
  return row.unseen && (row.status === "idle" || row.status === "asleep") && !hasStopped(row);
}

/** Whether the row waits, has stopped or is unseen. */
export function deservesVisit(row: OverviewRow): boolean {
  return needsAttention(row) || isOnlyUnseen(row);
}

/** Why the row needs its user, or why its host is down. */
export function reasonOf(row: OverviewRow): string | null {
  const { outcome, why, error } = row;
  const showsOutcome = !hasClaude(row) ? isStopped(outcome) : hasStopped(row) && outcome !== "error";
  return showsOutcome && outcome ? describeTurn({ ...row, outcome }) : why ?? error;
}

/** A word that finds the row again on its own machine. It holds nothing that a shell or fzf would interpret. */
export function localKey({ id, pid }: { id?: string | null; pid: number | null }): string {
  return id ?? `pid-${pid}`;
}

/** The same as `localKey`, with the host before it if the row is another machine's. */
export function rowKey(row: OverviewRow): string {
  return row.host ? `${row.host}:${localKey(row)}` : localKey(row);
}

/** Sorts the waiting rows, the stopped and the unseen, each oldest first; then the others by status, latest first. */
export function byUrgency(rows: OverviewRow[]): OverviewRow[] {
  return rows.toSorted((a, b) => {
    if (rankOf(a) !== rankOf(b)) return rankOf(a) - rankOf(b);
    const oldestFirst = (a.since ?? 0) - (b.since ?? 0);
    return deservesVisit(a) ? oldestFirst : -oldestFirst;
  });
}

function rankOf(row: OverviewRow): number {
  if (hasStopped(row)) return MOST_URGENT_FIRST.indexOf("stopped");
  return MOST_URGENT_FIRST.indexOf(isOnlyUnseen(row) ? "unseen" : row.status);
}
