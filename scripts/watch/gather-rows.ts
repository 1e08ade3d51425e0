/** Gathers the rows of this machine, its containers and other hosts, and keeps the state files up to date. */
import { newerVersions } from "../../lib/adapters/claude/installed-version.ts";
import { runOn } from "../../lib/adapters/ssh.ts";
import { accountName, coveredAccounts, noteAccounts } from "../../lib/adapters/store/accounts.ts";
import { readRecord } from "../../lib/adapters/store/conversations.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import type { Config } from "../../lib/basics/config.ts";
import { DAY_MS, SECOND_MS } from "../../lib/rules/duration.ts";
import { recordOf, type World } from "../../lib/rules/model.ts";
import { parseJsonAs } from "../../lib/rules/shapes.ts";
import { noteDrafts } from "../../lib/workflows/observe/note-drafts.ts";
import { observe, observeAndRecord } from "../../lib/workflows/observe/observe.ts";
import { setSleepTimer } from "../../lib/workflows/sleep/when-idle.ts";
import { containerRows } from "./containers.ts";
import { removeNote } from "./hook-notes.ts";
import { fromListRow } from "./list-json.ts";
import { overview } from "./overview.ts";
import { asDead, makeRow, type OverviewRow } from "./row.ts";
import { parseState, readStateFiles, removeStateFile, writeStateFiles } from "./state-files.ts";
import { settleUnseen } from "./unseen.ts";

const MAX_CLOSED_FILE_AGE_MS = DAY_MS;

/** The rows of state files whose conversations are neither running nor lost. */
interface Unlisted {
  /** We have a record, which says that the conversation was closed. */
  closed: OverviewRow[];
  /** A hook in a container wrote the file. */
  reported: OverviewRow[];
  /** Nothing else knows of the conversation. The Go program that this script replaces leaves such files. */
  orphaned: OverviewRow[];
}

/** Looks at this machine, updates the records, and returns its rows. */
export async function observeRows(config: Config, { marksOutdated = false } = {}): Promise<OverviewRow[]> {
  const { world, rows } = await observeWorldAndRows(config);
  return marksOutdated ? withOutdatedMarks(rows, world) : rows;
}

/** The same, with the look that the rows were made from. */
export async function observeWorldAndRows(config: Config): Promise<{ world: World; rows: OverviewRow[] }> {
  const world = await observeAndRecord({ world: observe(undefined, { recent: true }) });
  await noteDrafts(world);
  await setSleepTimer(world, config).catch((error) =>
    warn(`Cannot set the timer of "sleepAfter": ${messageOf(error)}`)
  );
  return { world, rows: await settleUnseen(localRows(world, config), world.panes) };
}

function withOutdatedMarks(rows: OverviewRow[], world: World): OverviewRow[] {
  try {
    const newerVersion = newerVersions();
    const outdated = world.claudes.filter((claude) => newerVersion(claude, recordOf(claude, world)));
    const pids = new Set(outdated.map(({ process }) => process.pid));
    return rows.map((row) => row.pid && !row.container && pids.has(row.pid) ? { ...row, outdated: true } : row);
  } catch (error) {
    warn(`Cannot tell which Claudes are outdated: ${messageOf(error)}`);
    return rows;
  }
}

/** The rows of this machine, and then of every host in the settings. */
export async function observeRowsWithHosts(config: Config): Promise<OverviewRow[]> {
  const asked = Promise.all(config.hosts.map((host) => hostRows(host, config)));
  const local = await observeRows(config, { marksOutdated: true });
  return [...local, ...(await asked).flat()];
}

/** The rows of this machine and its containers. Unless `startsScan` is false, it starts a scan that is due. */
export function localRows(world: World, config: Config, { startsScan = true } = {}): OverviewRow[] {
  const own = withAccountNames(overview(world, config), config);
  const files = readStateFiles();
  const { closed, reported, orphaned } = sortUnlisted(files, own, world);
  const rows = [...own, ...containerRows(world.panes, reported, { startsScan }), ...orphaned];
  try {
    writeStateFiles([...rows, ...closed], files);
    removeExpiredFiles(closed, world);
    noteAccounts(own.map(({ account }) => account));
  } catch (error) {
    warn(`Cannot write the state files: ${messageOf(error)}`);
  }
  return rows;
}

/** The rows with the names of their accounts, if the config has several. */
export function withAccountNames(rows: OverviewRow[], config: Config): OverviewRow[] {
  if (coveredAccounts(config).length === 1) return rows;
  const accounts = new Set(rows.map(({ account }) => account));
  const names = new Map([...accounts].map((account) => [account, accountName(account ?? undefined, config)]));
  return rows.map((row) => ({ ...row, accountName: names.get(row.account) ?? null }));
}

function sortUnlisted(files: Map<string, string>, listed: OverviewRow[], world: World): Unlisted {
  const listedIds = new Set(listed.map(({ id }) => id));
  const recordedIds = new Set(world.conversations.map(({ id }) => id));
  // From inside a sandbox, a running conversation has no row.
  const hiddenIds = new Set(world.conversations.filter(({ ended }) => !ended).map(({ id }) => id));
  const unlisted: Unlisted = { closed: [], reported: [], orphaned: [] };
  for (const [id, text] of files) {
    if (listedIds.has(id) || hiddenIds.has(id)) continue;
    const row = parseState(id, text);
    if (recordedIds.has(id) || readRecord(id)) unlisted.closed.push({ ...row, status: "idle", why: null });
    else if (row.container) unlisted.reported.push(row);
    else unlisted.orphaned.push({ ...asDead(row), pid: null });
  }
  return unlisted;
}

function removeExpiredFiles(closed: OverviewRow[], world: World): void {
  const records = new Map(world.conversations.map((record) => [record.id, record]));
  for (const { id } of closed) {
    const ended = id && (records.get(id) ?? readRecord(id))?.ended;
    if (!ended || world.now - ended.at <= MAX_CLOSED_FILE_AGE_MS) continue;
    removeStateFile(id);
    removeNote(id);
  }
}

/** A host's rows, or one row that says why the host is down. */
export async function hostRows(host: string, config: Config): Promise<OverviewRow[]> {
  try {
    return (await askForRows(host, config)).map((row) => ({ ...row, host }));
  } catch (error) {
    return [makeRow({ project: "", status: "down", host, error: messageOf(error) })];
  }
}

async function askForRows(host: string, config: Config): Promise<OverviewRow[]> {
  const run = await runOn(host, ["claude-tmux", "list", "--json", "--local"], config.hostTimeoutSeconds * SECOND_MS);
  if (run.problem) throw new Error(run.problem);
  const items = parseJsonAs<unknown[]>(Array.isArray, run.stdout);
  if (!items) throw new Error(run.stderr.trim() || "its claude-tmux is another program (install the kit there)");
  return items.flatMap((item) => fromListRow(item) ?? []);
}
