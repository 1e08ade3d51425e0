/** `claude-tmux count`. tmux runs it every few seconds, so it leaves a script that `lib/run.sh` tries first next time. */
import { existsSync } from "node:fs";
import process from "node:process";
import { accountOf } from "../../../lib/adapters/claude/claude.ts";
import { registryFolder } from "../../../lib/adapters/claude/registry.ts";
import { knownAccounts } from "../../../lib/adapters/store/accounts.ts";
import { DESCRIBE_PANES, listUsedPanes } from "../../../lib/adapters/tmux/pane-changes.ts";
import { commandLine, tmux, unlessNoServer } from "../../../lib/adapters/tmux/tmux.ts";
import { messageOf, warn } from "../../../lib/basics/cli/errors.ts";
import { printText } from "../../../lib/basics/cli/output.ts";
import type { Config } from "../../../lib/basics/config.ts";
import { writeAtomic } from "../../../lib/basics/files.ts";
import { configFile, statePath, untrustedStatusPath } from "../../../lib/basics/paths.ts";
import { MINUTE_MS, SECOND_MS } from "../../../lib/rules/duration.ts";
import type { World } from "../../../lib/rules/model.ts";
import { MAX_HANDOVER_MS } from "../../../lib/rules/outcome.ts";
import { observeWorldAndRows } from "../gather-rows.ts";
import type { OverviewRow } from "../row.ts";
import { countLine } from "../show.ts";
import { canRepeatCount } from "./repeatable.ts";
import { type CountBasis, countScript } from "./script.ts";

/** The longest that a count is repeated. */
const MAX_AGE_MS = MINUTE_MS;
/** For this long after a change, a turn's outcome can change with time alone. */
const SETTLING_MS = MAX_HANDOVER_MS + SECOND_MS;

/** Looks at every conversation, and prints the count. */
export async function printCount(config: Config): Promise<void> {
  // Both are taken before the look, so that a change during the look makes the count stale.
  const lookedAt = Date.now();
  const [panesText] = unlessNoServer(() => [tmux(undefined, [DESCRIBE_PANES])]);
  const { world, rows } = await observeWorldAndRows(config);
  printText(countLine(rows));
  if (!panesText || !canRepeatCount(world, rows)) return;
  try {
    writeAtomic(statePath("count.sh"), countScript(basisOf(world, rows, { lookedAt, panesText })));
  } catch (error) {
    warn(`Cannot keep the count for next time: ${messageOf(error)}`);
  }
}

function basisOf(
  world: World,
  rows: OverviewRow[],
  { lookedAt, panesText }: { lookedAt: number; panesText: string },
): CountBasis {
  const since = lookedAt - SETTLING_MS;
  const panesWhere = (isBusy: boolean): string[] =>
    rows.flatMap(({ pane, status }) => pane && (status === "busy") === isBusy ? pane : []);
  const used = listUsedPanes({ still: panesWhere(false), busy: panesWhere(true) }, lookedAt);
  const paths = pathsBehind(world);
  const presentPaths = paths.filter((path) => existsSync(path));
  return {
    line: countLine(rows),
    since,
    expiresAt: lookedAt + MAX_AGE_MS,
    pids: world.claudes.map((claude) => claude.process.pid),
    presentPaths,
    absentPaths: paths.filter((path) => !presentPaths.includes(path)),
    tmux: { argv: commandLine(undefined, [DESCRIBE_PANES, used]), output: panesText },
  };
}

/** A transcript is not among these: Claude changes its registry file whenever a turn begins or ends. */
function pathsBehind({ conversations }: World): string[] {
  const accounts = [undefined, accountOf(), ...knownAccounts(), ...conversations.map(({ account }) => account)];
  return [
    ...new Set(accounts.map(registryFolder)),
    ...["conversations", "notes", "accounts", "containers.json"].map((name) => statePath(name)),
    untrustedStatusPath("sessions"),
    configFile(),
    process.argv[1],
  ];
}
