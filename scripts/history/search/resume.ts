/** Opens a conversation that a search has found, through the usual plan. */
import { callingClaude } from "../../../lib/adapters/claude/caller.ts";
import { accountOf } from "../../../lib/adapters/claude/claude.ts";
import { projectName } from "../../../lib/adapters/store/projects.ts";
import { goToPane } from "../../../lib/adapters/tmux/tmux.ts";
import { hasTerminal } from "../../../lib/basics/cli/ask.ts";
import { printLine } from "../../../lib/basics/cli/output.ts";
import type { Config } from "../../../lib/basics/config.ts";
import { claudeOf } from "../../../lib/rules/model.ts";
import { describeResult, isFailure } from "../../../lib/rules/revival-result.ts";
import { observeAndRecord, observeForStart } from "../../../lib/workflows/observe/observe.ts";
import { conversationFromSaved } from "../../../lib/workflows/revive/from-saved.ts";
import { planAll } from "../../../lib/workflows/revive/revive-many.ts";
import { carryOut } from "../../../lib/workflows/revive/revive.ts";

/** It returns the exit status. */
export async function resumeHit(id: string, config: Config, dryRun: boolean): Promise<number> {
  const world = await observeForStart({ dryRun });
  let conversation = await conversationFromSaved({ id, at: 0, account: accountOf() }, world);
  if (conversation.ended?.how !== "lost") {
    // Its pane may be another's by now, and bypass mode was chosen for a day that has passed.
    const wasBypass = conversation.permissionMode?.value === "bypassPermissions";
    conversation = {
      ...conversation,
      place: undefined,
      ...wasBypass && { permissionMode: { offset: Number.MAX_SAFE_INTEGER } },
    };
  }
  const [step] = await planAll([{ conversation, chosen: true }], world, config);
  if (step.kind === "skip") {
    throw new Error(`Cannot resume ${id}: ${step.reason} ("claude-recall --show ${id}" still shows it)`);
  }
  const result = await carryOut(step, { dryRun });
  const line = `${projectName(conversation, config)}: ${describeResult(result, step, { alwaysSayWhere: true })}`;
  if (isFailure(result)) throw new Error(line);
  const place = dryRun
    ? undefined
    : claudeOf(step.kind === "start" ? step.id : id, await observeAndRecord())?.pane?.place;
  if (place && hasTerminal() && !callingClaude().isPresent) return goToPane(place);
  printLine(line);
  return 0;
}
