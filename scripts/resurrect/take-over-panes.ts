/** Takes over the Claude panes of a tmux-resurrect restore, so that they start through the usual plan, once. */
import { statSync } from "node:fs";
import { listPanes } from "../../lib/adapters/tmux/panes.ts";
import { currentSocket } from "../../lib/adapters/tmux/tmux.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { revivalLines } from "../../lib/basics/cli/revival-lines.ts";
import { readConfigOrDefaults } from "../../lib/basics/config.ts";
import { readProcesses, startTime } from "../../lib/basics/processes.ts";
import { parseCommandLine, withoutOptions } from "../../lib/rules/claude-args.ts";
import { addressOf, type Pane, type Place } from "../../lib/rules/model.ts";
import { quoteShell } from "../../lib/rules/quote.ts";
import { isFailure, type RevivalResult } from "../../lib/rules/revival-result.ts";
import { observeForStart } from "../../lib/workflows/observe/observe.ts";
import { conversationFromSaved } from "../../lib/workflows/revive/from-saved.ts";
import { carryOutAll, planAll, stepCells } from "../../lib/workflows/revive/revive-many.ts";
import { lastGoodSnapshot } from "../snapshot/folder.ts";
import { withLostOnes } from "../snapshot/restore.ts";
import { claudeIn, type PaneLine, savedIn, showsClaude } from "./lines.ts";
import { lastSave, readSave } from "./patch.ts";

/** The save's Claude panes, and those of `claude -p`, which must not run again; not those of `claude mcp serve`. */
function claudeLines(): PaneLine[] {
  return readSave(lastSave()).flatMap(({ pane }) => pane ?? []).filter((line) => {
    const args = claudeIn(line)?.args ?? [];
    const prints = withoutOptions(args, "--print").length < withoutOptions(args).length;
    return showsClaude(line) && (prints || parseCommandLine(args).interactive);
  });
}

/** Bash for tmux-resurrect's restore to run, after which it types nothing into those panes. */
export function holdBackScript(): string {
  const addresses = claudeLines().map(({ address }) => quoteShell(address));
  return !addresses.length ? "" : [
    'eval "claude_tmux_kit_$(declare -f restore_pane_process)"',
    "restore_pane_process() {",
    `  case "$2:$3.$4" in ${addresses.join(" | ")}) ;; *) claude_tmux_kit_restore_pane_process "$@" ;; esac`,
    "}",
  ].join("\n");
}

/** The ids of the panes that were made since that process started. */
export function panesSince(pid: number): string[] {
  const processes = readProcesses();
  const since = processes.get(pid)?.id;
  const isNew = (pane: Pane): boolean => {
    const own = processes.get(pane.pid)?.id;
    return !!own && !!since && startTime(own) >= startTime(since);
  };
  return listPanes().filter(isNew).map(({ place }) => place.paneId);
}

/** Starts the save's conversations, and any other that this server lost. False means that one failed. */
export async function takeOverPanes(
  paneIds: string[],
  shellWaitMs: number,
  print: (line: string, result?: RevivalResult) => void,
): Promise<boolean> {
  const newShells = { paneIds, madeAt: Date.now(), readyBy: Date.now() + shellWaitMs };
  const world = await observeForStart();
  const lines = claudeLines();
  const inSnapshot = lastGoodSnapshot()?.conversations ?? [];
  const savedAt = statSync(lastSave()).mtimeMs;
  const named = lines.flatMap((line) => savedIn(line, currentSocket(), savedAt) ?? [])
    .map((saved) => ({ ...saved, record: inSnapshot.find(({ id }) => id === saved.id)?.record }));
  // A save from before this plugin has no ids, or those from before a /clear. The older plugin's snapshot has them.
  const older = inSnapshot.filter(({ id, record }) => !record && !world.conversations.some((known) => known.id === id));
  const isAt = (address: string) => ({ place }: { place?: Place }): boolean => !!place && addressOf(place) === address;
  const saved = [...named.filter(({ place }) => !place || !older.some(isAt(addressOf(place)))), ...older];
  const revivals = withLostOnes(
    await Promise.all(saved.map(async (one) => {
      const conversation = await conversationFromSaved(one, world, { follow: true });
      // A pane that was closed has just come back, and so does its Claude. One left by /exit stays closed.
      return {
        conversation,
        chosen: conversation.ended?.how !== "closed" || conversation.ended.reason === "pane closed",
      };
    })),
    world,
  );
  for (
    const { address } of lines.filter(({ address }) =>
      !revivals.some(({ conversation }) => isAt(address)(conversation))
    )
  ) {
    warn(`No conversation is known for ${address}, so nothing is started there`);
  }
  const config = await readConfigOrDefaults();
  const steps = await planAll(revivals.map((revival) => ({ ...revival, newShells })), world, config);
  const lineFor = await revivalLines(steps, steps.map((step) => stepCells(step, config)));
  const results = await carryOutAll(steps, { onResult: (result, index) => print(lineFor(result, index), result) });
  return !results.some(isFailure);
}
