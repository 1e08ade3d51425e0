/** `containers.json`, which holds what the last scan of the containers found. */
import { writeAtomic } from "../../lib/basics/files.ts";
import { statePath } from "../../lib/basics/paths.ts";
import { type Format, readStored, readStoredOrSetAside } from "../../lib/basics/stored.ts";
import type { ProcessId } from "../../lib/rules/model.ts";
import { arrayOf, isNumber, isObject, isText, objectWith, optional } from "../../lib/rules/shapes.ts";
import { fromListRow, toListRow } from "./list-json.ts";
import type { OverviewRow } from "./row.ts";
import { warnOnce } from "./warn-once.ts";

/** A conversation in a container, and the `docker exec` in its pane. */
export interface ScannedClaude<Row = OverviewRow> {
  row: Row;
  exec?: ProcessId;
}

/** A scan. `at` is when Docker last answered, and `triedAt` is when Docker was last asked. */
export interface ContainerScan<Row = OverviewRow> {
  at: number;
  triedAt: number;
  found: ScannedClaude<Row>[];
}

/** The file has each row as `list --json` prints it. */
type StoredScan = ContainerScan<object>;

const NO_SCAN = { at: 0, triedAt: 0, found: [] };

const isProcessId = objectWith<ProcessId>({ pid: isNumber, start: isText, boot: optional(isText) });
const isListed = (row: unknown): row is object => isObject(row) && !!fromListRow(row);

/** The format of `containers.json` in the state directory. */
export const SCAN_FORMAT: Format<StoredScan> = {
  isValid: objectWith<StoredScan>({
    at: isNumber,
    triedAt: isNumber,
    found: arrayOf(objectWith<ScannedClaude<object>>({ row: isListed, exec: optional(isProcessId) })),
  }),
  fix: 'run "claude-tmux scan-processes", or delete it',
};

function scanFile(): string {
  return statePath("containers.json");
}

/** The last scan, for showing. A file that cannot be read is reported, and no scan may replace a newer one. */
export function readLastScan(): ContainerScan & { isReplaceable: boolean } {
  const stored = readStored(scanFile(), SCAN_FORMAT);
  if (stored.kind === "valid") return { ...decode(stored.value), isReplaceable: true };
  if ("problem" in stored) warnOnce(stored.problem);
  return { ...NO_SCAN, isReplaceable: stored.kind === "absent" || stored.kind === "damaged" };
}

/** The last scan, for a caller that will replace it. A damaged file is set aside, and a newer file is an error. */
export function readScanToReplace(): ContainerScan {
  return decode(readStoredOrSetAside(scanFile(), SCAN_FORMAT) ?? NO_SCAN);
}

/** Replaces the stored scan. */
export function writeScan(scan: ContainerScan): void {
  const found = scan.found.map(({ row, exec }) => ({ row: toListRow(row), exec }));
  writeAtomic(scanFile(), JSON.stringify({ ...scan, found }));
}

function decode({ at, triedAt, found }: StoredScan): ContainerScan {
  const decoded = found.flatMap(({ row: item, exec }) => {
    const row = fromListRow(item);
    return row ? { row, exec } : [];
  });
  return { at, triedAt, found: decoded };
}
