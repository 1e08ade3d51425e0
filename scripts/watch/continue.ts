/** `claude-tmux continue` takes up the turns that a crash, an error or a limit has stopped. */
import { namedClaudes, namedRecord } from "../../lib/adapters/store/projects.ts";
import { printText } from "../../lib/basics/cli/output.ts";
import { revivalLines } from "../../lib/basics/cli/revival-lines.ts";
import { printTable } from "../../lib/basics/cli/table.ts";
import type { Config } from "../../lib/basics/config.ts";
import type { Asked } from "../../lib/rules/continuation.ts";
import type { Conversation, World } from "../../lib/rules/model.ts";
import { isStopped } from "../../lib/rules/outcome.ts";
import { isFailure } from "../../lib/rules/revival-result.ts";
import { targetCells } from "../../lib/rules/targets.ts";
import { continueRunning } from "../../lib/workflows/mail/continue-running.ts";
import { observeForStart } from "../../lib/workflows/observe/observe.ts";
import { carryOutAll, planAll, stepCells } from "../../lib/workflows/revive/revive-many.ts";
import { findRow } from "./find.ts";
import { overview } from "./overview.ts";
import { hasClaude, type OverviewRow } from "./row.ts";

/** Continues the named conversations, or with no names all, and returns the exit status. A lost or sleeping one is started first. */
export async function continueStopped(
  names: string[],
  { dryRun }: { dryRun?: boolean },
  config: Config,
): Promise<number> {
  const world = await observeForStart({ dryRun });
  const all = overview(world, config);
  const named = await Promise.all(names.map((name) => findRow(name, all, config)));
  const rows = names.length ? [...new Set(named)] : all.filter(({ outcome }) => isStopped(outcome));
  if (!rows.length) printText("Nothing to continue");
  const asked = names.length ? "by-name" : "all";

  const running = namedClaudes(world, config).filter(({ claude }) =>
    rows.some(({ pid }) => pid === claude.process.pid)
  );
  const reports = await Promise.all(running.map((one) => continueRunning(one, asked, { dryRun })));
  await printTable(reports.map(({ named, outcome }) => [...targetCells(named), outcome]));
  const lost = rows.filter((row) => !hasClaude(row));
  const areRestored = await restoreStopped(lost, { asked, dryRun }, world, config);
  return areRestored && !reports.some(({ needsUser }) => needsUser) ? 0 : 1;
}

/** False means that one of them failed to start. */
async function restoreStopped(
  rows: OverviewRow[],
  { asked, dryRun }: { asked: Asked; dryRun?: boolean },
  world: World,
  config: Config,
): Promise<boolean> {
  const recordsOf = (some: OverviewRow[]): Conversation[] =>
    world.conversations.filter((record) => some.some(({ id }) => id === record.id));
  const finished = recordsOf(rows.filter(({ outcome }) => !isStopped(outcome)));
  await printTable(
    finished.map((record) => [...targetCells(namedRecord(record, config)), "left alone: no turn has stopped"]),
  );
  const revivals = recordsOf(rows.filter(({ outcome }) => isStopped(outcome)))
    .map((conversation) => ({ conversation, continues: asked, chosen: asked === "by-name", wakes: true }));
  if (!revivals.length) return true;
  const steps = await planAll(revivals, world, config);
  const lineFor = await revivalLines(steps, steps.map((step) => stepCells(step, config)));
  const results = await carryOutAll(steps, { dryRun, onResult: (result, index) => printText(lineFor(result, index)) });
  return !results.some(isFailure);
}
