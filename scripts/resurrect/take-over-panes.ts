/** Takes over the Claude panes of a tmux-resurrect restore, so that each starts once, through the usual plan. */
import { statSync } from "node:fs";
import { listPanes } from "../../lib/adapters/tmux/panes.ts";
import { currentSocket } from "../../lib/adapters/tmux/tmux.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { readProcesses, startTime } from "../../lib/basics/processes.ts";
import { isTeammate, parseCommandLine, withoutOptions } from "../../lib/rules/claude-args.ts";
import { addressOf, type Pane, type World } from "../../lib/rules/model.ts";
import type { Revival } from "../../lib/rules/plan.ts";
import { quoteShell } from "../../lib/rules/quote.ts";
import type { RevivalResult } from "../../lib/rules/revival-result.ts";
import { observeForStart } from "../../lib/workflows/observe/observe.ts";
import {
  conversationFromSaved,
  leftAsleepAsSaved,
  type SavedConversation,
} from "../../lib/workflows/revive/from-saved.ts";
import { lastGoodSnapshot } from "../snapshot/folder.ts";
import { type ReportLine, reviveInNewShells, withLostOnes } from "../snapshot/revivals.ts";
import { claudeIn, isAtAddress, type PaneLine, savedIn, showsClaude, sleeperOfLine } from "./lines.ts";
import { lastSave, readSave } from "./save-file.ts";

/** Bash code for tmux-resurrect's restore to run. After that, the restore types nothing into the Claude panes. */
export function holdBackScript(): string {
  const addresses = linesToHoldBack(lastSave()).map(({ address }) => quoteShell(address));
  if (!addresses.length) return "";
  return [
    'eval "claude_tmux_kit_$(declare -f restore_pane_process)"',
    "restore_pane_process() {",
    `  case "$2:$3.$4" in ${addresses.join(" | ")}) ;; *) claude_tmux_kit_restore_pane_process "$@" ;; esac`,
    "}",
  ].join("\n");
}

function linesToHoldBack(savePath: string): PaneLine[] {
  return readSave(savePath).flatMap(({ pane }) => pane ?? []).filter(mustBeHeldBack);
}

/** A Claude or a placeholder is held back, and so is `claude -p`, which must not run again. `claude mcp serve` is not. */
function mustBeHeldBack(line: PaneLine): boolean {
  if (!showsClaude(line)) return !!sleeperOfLine(line);
  const args = claudeIn(line)?.args ?? [];
  const hasPrintFlag = withoutOptions(args, "--print").length < withoutOptions(args).length;
  return hasPrintFlag || isTeammate(args) || parseCommandLine(args).interactive;
}

/** The ids of the panes that were made since that process started. */
export function panesSince(pid: number): string[] {
  const processes = readProcesses();
  const since = processes.get(pid)?.id;
  const isNew = (pane: Pane): boolean => {
    const shell = processes.get(pane.pid)?.id;
    return !!shell && !!since && startTime(shell) >= startTime(since);
  };
  return listPanes().filter(isNew).map(({ place }) => place.paneId);
}

/** Starts the save's conversations, and any other that this server lost. `paneIds` are the panes that were just made. */
export async function takeOverPanes(
  paneIds: string[],
  { shellWaitMs, report }: { shellWaitMs: number; report: ReportLine },
): Promise<RevivalResult[]> {
  const newShells = { paneIds, madeAt: Date.now(), readyBy: Date.now() + shellWaitMs };
  const world = await observeForStart();
  const savePath = lastSave();
  const lines = linesToHoldBack(savePath);
  const saved = savedConversations(lines, statSync(savePath).mtimeMs, world);
  const revivals = withLostOnes(await Promise.all(saved.map((one) => revivalOf(one, world))), world);
  warnOfEmptyPanes(lines, revivals);
  return await reviveInNewShells(revivals, world, { newShells, report });
}

/** The conversations that the lines name, completed from the last snapshot. */
function savedConversations(lines: PaneLine[], savedAt: number, world: World): SavedConversation[] {
  const inSnapshot = lastGoodSnapshot()?.conversations ?? [];
  const inLines = lines.flatMap((line) => savedIn(line, currentSocket(), savedAt) ?? [])
    .map((saved) => ({ ...saved, record: inSnapshot.find(({ id }) => id === saved.id)?.record }));

  // A save from before this plugin has no ids, or ids from before a /clear. The older plugin's snapshot has them right.
  const recordedIds = new Set(world.conversations.map(({ id }) => id));
  const fromOlderPlugin = inSnapshot.filter(({ id, record }) => !record && !recordedIds.has(id));
  const isReplaced = ({ place }: SavedConversation): boolean =>
    !!place && fromOlderPlugin.some((older) => isAtAddress(older, addressOf(place)));
  return [...inLines.filter((saved) => !isReplaced(saved)), ...fromOlderPlugin];
}

/** A pane that was closed has just come back, and so does its Claude. A conversation left by `/exit` stays closed. */
async function revivalOf(saved: SavedConversation, world: World): Promise<Revival> {
  const conversation = await conversationFromSaved(saved, world, { follow: true });
  const { ended } = conversation;
  const chosen = ended?.how !== "closed" || ended.reason === "pane closed";
  return { conversation, chosen, leftAsleep: leftAsleepAsSaved(saved, conversation) };
}

function warnOfEmptyPanes(lines: PaneLine[], revivals: Revival[]): void {
  for (const { address } of lines) {
    if (revivals.some(({ conversation }) => isAtAddress(conversation, address))) continue;
    warn(`No conversation is known for ${address}, so nothing is started there`);
  }
}
