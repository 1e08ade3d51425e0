/** The rows of conversations in devcontainers. Docker can hang, so a list shows the last scan and never waits for one. */
import { readScreen } from "../../lib/adapters/tmux/screens.ts";
import { isRunning } from "../../lib/basics/processes.ts";
import { findProgram } from "../../lib/basics/programs.ts";
import { SECOND_MS } from "../../lib/rules/duration.ts";
import { addressOf, type Pane, type ProcessId } from "../../lib/rules/model.ts";
import { readFocus } from "../../lib/rules/screen.ts";
import { isDockerOn } from "./docker.ts";
import { correctByScreen } from "./guess-status.ts";
import { asDead, type OverviewRow } from "./row.ts";
import { startContainerScan } from "./scan-containers.ts";
import { type ContainerScan, readLastScan } from "./scan-file.ts";

const MAX_SCAN_AGE_MS = 5000;

/**
 * The last scan's rows, brought up to date from their panes and from `reported`, which hooks in containers wrote.
 * With `startsScan`, a scan that is due is started in the background.
 */
export function containerRows(
  panes: Pane[],
  reported: OverviewRow[],
  { startsScan }: { startsScan: boolean },
): OverviewRow[] {
  if (!isDockerOn()) return [];
  const scan = readLastScan();
  const recent = reported.filter((row) => isAfterScan(row, scan));
  if (startsScan && scan.isReplaceable && isScanDue(scan, recent, panes)) startContainerScan();

  const scanned = scan.found.map(({ row, exec }) => withPane(withReport(row, recent), exec, panes));
  const unscanned = reported.filter(({ id }) => !scanned.some((row) => row.id === id));
  return [...scanned, ...unscanned.map((row) => recent.includes(row) ? row : asDead(row))];
}

/** A state file has its time in whole seconds. */
function isAfterScan({ since }: OverviewRow, scan: ContainerScan): boolean {
  return (since ?? 0) >= Math.floor(scan.at / SECOND_MS) * SECOND_MS;
}

function isScanDue(scan: ContainerScan, recent: OverviewRow[], panes: Pane[]): boolean {
  const hasDockerPane = panes.some(({ command }) => command.includes("docker"));
  const usesContainers = scan.found.length > 0 || recent.length > 0 || hasDockerPane;
  const isStale = Math.abs(Date.now() - scan.triedAt) > MAX_SCAN_AGE_MS;
  return usesContainers && isStale && !!findProgram("docker");
}

/** Takes the status from a hook that has reported a change since the scan. */
function withReport(row: OverviewRow, recent: OverviewRow[]): OverviewRow {
  const { status, why, error, outcome, outcomeAt, resetsAt, since } =
    recent.find(({ id, status }) => id === row.id && status !== row.status) ?? row;
  return { ...row, status, why, error, outcome, outcomeAt, resetsAt, since };
}

/** The pane is the row's only for as long as the `docker exec` in it runs. */
function withPane(row: OverviewRow, exec: ProcessId | undefined, panes: Pane[]): OverviewRow {
  const place = panes.find(({ place }) => place.paneId === row.pane)?.place;
  if (!place || !isRunning(exec)) return { ...row, pane: null, address: null };
  const screen = readScreen(place);
  return correctByScreen({ ...row, address: addressOf(place) }, screen && readFocus(screen));
}
