/** Finds a row by a name that the user typed, or by a process. */
import { findCaller } from "../../lib/adapters/claude/caller.ts";
import { findProject } from "../../lib/adapters/store/projects.ts";
import { formatTable } from "../../lib/basics/cli/table.ts";
import type { Config } from "../../lib/basics/config.ts";
import { lineage, readProcesses } from "../../lib/basics/processes.ts";
import { placeAt } from "../../lib/rules/model.ts";
import { matchTargets, type Named, shortId } from "../../lib/rules/targets.ts";
import { didYouMean } from "../../lib/rules/text.ts";
import { hasClaude, localKey, type OverviewRow } from "./row.ts";

/** The one row that the word names. A running Claude comes before a sleeping one, and that before a dead one. */
export async function findRow(word: string, rows: OverviewRow[], config: Config): Promise<OverviewRow> {
  const named = rowsNamed(word, rows, config);
  const found =
    [named.filter(hasClaude), named.filter(({ status }) => status === "asleep")].find((some) => some.length) ?? named;
  if (!found.length) {
    const hint = didYouMean(word, rows.map(({ project }) => project)) || ' (see "claude-tmux list")';
    throw new Error(`Cannot find a conversation for "${word}"${hint}`);
  }
  if (found.length > 1) {
    const cells = found.map(({ id, project, address }) => [shortId(id ?? undefined), project, address ?? "-"]);
    const lines = await formatTable(cells);
    throw new Error(`"${word}" is ambiguous; give the id of one of these\n  ${lines.join("\n  ")}`);
  }
  return found[0];
}

/** Every row that the word could mean. */
export function rowsNamed(word: string, rows: OverviewRow[], config: Config): OverviewRow[] {
  const matches = word ? matchTargets(word, findProject(word, config).dir, rows.map(asTarget)) : [];
  return matches.map(({ row }) => row);
}

function asTarget(row: OverviewRow): Named & { row: OverviewRow } {
  const place = placeAt(row.address ?? "", "");
  return {
    row,
    id: localKey(row),
    project: row.project,
    dir: row.dir,
    name: row.title || undefined,
    place: place && { ...place, paneId: row.pane ?? "-" },
  };
}

/** The row of that process, or of the Claude that the process runs under. */
export function rowOfProcess(pid: number, rows: OverviewRow[]): OverviewRow | undefined {
  for (const ancestor of lineage(pid, readProcesses())) {
    const row = rows.find((candidate) => hostPid(candidate) === ancestor);
    if (row) return row;
  }
  return undefined;
}

/** The row of the Claude that runs this command, or of the Claude in this pane. */
export function rowOfCaller(rows: OverviewRow[]): OverviewRow {
  const live = rows.filter(hasClaude);
  const found = findCaller(live, (row) => ({ pid: hostPid(row), id: row.id, paneId: row.pane }));
  if (!found) throw new Error('Cannot find a Claude here (run this inside one, or use "claude-tmux scan-processes")');
  return found;
}

/** A pid inside a container means nothing on the host. */
function hostPid({ pid, container }: OverviewRow): number | null {
  return container ? null : pid;
}
