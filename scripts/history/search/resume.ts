/** Opens a conversation that a search has found, through the same plan as every other revival. */
import { callingClaude } from "../../../lib/adapters/claude/caller.ts";
import { accountOf } from "../../../lib/adapters/claude/claude.ts";
import { inAccount } from "../../../lib/adapters/store/accounts.ts";
import { projectName } from "../../../lib/adapters/store/projects.ts";
import { goToPane } from "../../../lib/adapters/tmux/tmux.ts";
import { hasTerminal } from "../../../lib/basics/cli/ask.ts";
import { printLine } from "../../../lib/basics/cli/output.ts";
import type { ExitStatus } from "../../../lib/basics/cli/subcommands.ts";
import type { Config } from "../../../lib/basics/config.ts";
import type { Conversation, Place } from "../../../lib/rules/model.ts";
import { describeResult, isFailure, type RevivalResult } from "../../../lib/rules/revival-result.ts";
import { observeForStart } from "../../../lib/workflows/observe/observe.ts";
import { conversationFromSaved } from "../../../lib/workflows/revive/from-saved.ts";
import { planAll } from "../../../lib/workflows/revive/revive-many.ts";
import { carryOut } from "../../../lib/workflows/revive/revive.ts";
import { wakeRevival } from "../../../lib/workflows/sleep/wake.ts";
import { accountWithTranscript } from "../accounts.ts";

/** Resumes a conversation, and takes a person at a terminal to its pane. Any other caller gets a line. */
export async function resumeHit(id: string, config: Config, { dryRun = false } = {}): Promise<ExitStatus> {
  const world = await observeForStart({ dryRun });
  const { account } = await accountWithTranscript(id, config) ?? { account: accountOf() };
  const saved = await inAccount(account, () => conversationFromSaved({ id, at: 0, account }, world));
  const conversation = saved.ended?.how === "lost" ? saved : withoutPaneAndBypass(saved);
  const [step] = await planAll([wakeRevival(conversation)], world, config);
  if (step.kind === "skip") {
    throw new Error(`Cannot resume ${id}: ${step.reason} ("claude-recall --show ${id}" still shows it)`);
  }

  const result = await carryOut(step, { dryRun });
  const line = `${projectName(conversation, config)}: ${describeResult(result, step, { alwaysSayWhere: true })}`;
  if (isFailure(result)) throw new Error(line);
  const place = dryRun ? undefined : placeIn(result);
  if (place && hasTerminal() && !callingClaude().isPresent) return goToPane(place);
  printLine(line);
}

/** A closed conversation's pane may be in other use by now, and its bypass mode was chosen for work that is over. */
function withoutPaneAndBypass(conversation: Conversation): Conversation {
  const unplaced = { ...conversation, place: undefined };
  if (conversation.permissionMode?.value !== "bypassPermissions") return unplaced;
  // The latest offset wins, so no line of the transcript can switch bypass mode on again.
  return { ...unplaced, permissionMode: { offset: Number.MAX_SAFE_INTEGER } };
}

function placeIn(result: RevivalResult): Place | undefined {
  if (result.kind === "running") return result.claude.pane?.place;
  return "place" in result ? result.place : undefined;
}
