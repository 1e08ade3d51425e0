/** Opens a conversation that a search has found, through the usual plan. */
import process from "node:process";
import { accountOf } from "../claude.ts";
import { hasTerminal } from "../cli.ts";
import type { Config } from "../config.ts";
import { addressOf, claudeOf } from "../model.ts";
import { scan, scanSettled } from "../observe.ts";
import { projectName } from "../projects.ts";
import { oneLine } from "../quote.ts";
import { recall } from "../recall.ts";
import { perform, planAll } from "../restore.ts";
import { goToPane } from "../tmux.ts";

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
