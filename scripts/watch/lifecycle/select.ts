/** Which conversations `sleep`, `wake`, `restart` and `close` act on, and the line that each of them gets. */
import { printLine } from "../../../lib/basics/cli/output.ts";
import { formatTable } from "../../../lib/basics/cli/table.ts";
import type { Config } from "../../../lib/basics/config.ts";
import type { Claude, Conversation, World } from "../../../lib/rules/model.ts";
import { shortId } from "../../../lib/rules/targets.ts";
import { observeForStart } from "../../../lib/workflows/observe/observe.ts";
import { findRow, rowsNamed } from "../find.ts";
import { localRows } from "../gather-rows.ts";
import { hasClaude, type OverviewRow } from "../row.ts";

/** With no names, a command takes every conversation that it applies to. */
export interface Selection {
  names: string[];
  dryRun?: boolean;
}

/** A conversation that a command acts on. One in a container has neither a Claude nor a record here. */
export interface Target {
  row: OverviewRow;
  claude?: Claude;
  record?: Conversation;
  /** Prints the conversation's line, which ends in these words. */
  say(words: string): void;
}

/** A name stands for a conversation that the command applies to, if it names one, and else for any other. */
export async function selectTargets(
  { names, dryRun }: Selection,
  applies: (row: OverviewRow) => boolean,
  config: Config,
): Promise<{ world: World; targets: Target[] }> {
  const world = await observeForStart({ dryRun });
  const all = localRows(world, config, { startsScan: false });
  const find = (name: string): Promise<OverviewRow> => {
    const fitting = rowsNamed(name, all, config).filter(applies);
    return findRow(name, fitting.length ? fitting : all, config);
  };
  const rows = names.length ? [...new Set(await Promise.all(names.map(find)))] : all.filter(applies);
  // A last column of one letter keeps the padding of the column before it.
  const starts = await formatTable(
    rows.map((row) => [row.project, row.address ?? "-", shortId(row.id ?? undefined), "|"]),
  );
  const targets = rows.map((row, index): Target => ({
    row,
    claude: row.container ? undefined : world.claudes.find(({ process }) => process.pid === row.pid),
    record: row.container ? undefined : world.conversations.find(({ id }) => id === row.id),
    say: (words) => printLine(starts[index].slice(0, -1) + words),
  }));
  return { world, targets };
}

/** Why a target has no Claude to act on, as the rest of a sentence about it. */
export function whyNoClaude({ row }: Target): string {
  return hasClaude(row) ? "runs in a container" : `is ${row.status}`;
}

/** Does the work for each item, that many at a time, and returns the results in order. */
export async function inBatches<T, R>(items: T[], atOnce: number, work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  const queue = items.entries();
  const takeTurns = async (): Promise<void> => {
    for (const [index, item] of queue) results[index] = await work(item);
  };
  await Promise.all(Array.from({ length: atOnce }, takeTurns));
  return results;
}
