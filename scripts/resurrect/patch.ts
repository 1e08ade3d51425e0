/** Rewrites the Claude panes of a tmux-resurrect save, so that each resumes its current conversation. */
import { warn } from "../../lib/basics/cli/errors.ts";
import { isTeammate } from "../../lib/rules/claude-args.ts";
import { addressOf, type Conversation } from "../../lib/rules/model.ts";
import { readLatest } from "../../lib/workflows/observe/latest-settings.ts";
import { lostFromThisServer } from "../snapshot/revivals.ts";
import { type SaveScan, scanForSave } from "../snapshot/scan-for-save.ts";
import {
  claudeIn,
  formatPaneLine,
  formatWithoutCommand,
  isAtAddress,
  type PaneLine,
  savedIn,
  showsClaude,
} from "./lines.ts";
import { readSave, withLineText, writeSave } from "./save-file.ts";

/** The conversation that a pane's line resumes after the patch. */
export interface PatchedPane {
  address: string;
  id: string;
  changed: boolean;
}

/** Patches a save. It leaves the line of a Claude whose conversation is unknown, and writes only if a line changed. */
export async function patchSave(path: string, { dryRun }: { dryRun?: boolean } = {}): Promise<PatchedPane[]> {
  const lines = readSave(path);
  const scan = await scanForSave({ dryRun });
  const lost = lostFromThisServer(scan.world);
  const patched: PatchedPane[] = [];
  let hasDroppedTeammate = false;
  for (const [index, line] of lines.entries()) {
    if (!line.pane) continue;
    if (isTeammate(claudeIn(line.pane)?.args ?? [])) {
      lines[index] = withLineText(line, formatWithoutCommand(line.pane));
      hasDroppedTeammate = true;
      continue;
    }
    const record = conversationFor(line.pane, scan, lost);
    if (!record) {
      warnIfUnknownClaude(line.pane);
      continue;
    }
    const { conversation, id, hasTranscript, name } = readLatest(record, { skipScreen: true });
    lines[index] = withLineText(line, formatPaneLine(line.pane, conversation, { id, fresh: !hasTranscript, name }));
    patched.push({ address: line.pane.address, id, changed: lines[index].bytes !== line.bytes });
  }
  if (!dryRun && (hasDroppedTeammate || patched.some(({ changed }) => changed))) writeSave(path, lines);
  return patched;
}

function conversationFor(line: PaneLine, scan: SaveScan, lost: Conversation[]): Conversation | undefined {
  const isHere = (conversation: Conversation): boolean => isAtAddress(conversation, line.address);
  const running = scan.conversations.find(isHere);
  if (showsClaude(line)) return running ?? lost.find(isHere);
  // Claude may run behind a wrapper. But the save may also date from when another program had this address.
  const pane = scan.world.panes.find(({ place }) => addressOf(place) === line.address);
  return line.shifted || line.program === pane?.command ? running : undefined;
}

function warnIfUnknownClaude(line: PaneLine): void {
  const namesConversation = !!savedIn(line, "", 0);
  if (showsClaude(line) && !namesConversation) {
    warn(`No conversation is known for ${line.address}, so its line is left`);
  }
}
