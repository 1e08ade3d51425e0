/** Opens a conversation that a search has found, through the usual plan. */
import process from "node:process";
import { accountOf } from "../../../lib/adapters/claude/claude.ts";
import { projectName } from "../../../lib/adapters/store/projects.ts";
import { goToPane } from "../../../lib/adapters/tmux/tmux.ts";
import { hasTerminal } from "../../../lib/basics/cli/cli.ts";
import type { Config } from "../../../lib/basics/config.ts";
import { addressOf, claudeOf } from "../../../lib/rules/model.ts";
import { oneLine } from "../../../lib/rules/quote.ts";
import { scan, scanSettled } from "../../../lib/workflows/observe/observe.ts";
import { recall } from "../../../lib/workflows/revive/from-saved.ts";
import { perform, planAll } from "../../../lib/workflows/revive/revive-many.ts";

/** It returns the exit status. */
export async function resume(id: string, config: Config, dryRun: boolean): Promise<number> {
  const world = await scanSettled(dryRun);
  let conversation = await recall({ id, at: 0, account: accountOf() }, world, false);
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
  const outcome = await perform(step, dryRun);
  const place = dryRun ? undefined : claudeOf(step.kind === "start" ? step.id : id, await scan())?.pane?.place;
  if (place && hasTerminal() && !process.env.CLAUDECODE) return goToPane(place);
  const where = place && !outcome.includes(addressOf(place)) ? ` in ${addressOf(place)}` : "";
  console.log("%s", oneLine(`${projectName(conversation, config)}: ${outcome}${where}`));
  return 0;
}
