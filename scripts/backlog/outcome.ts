/** How an item ends: the outcome is written down, marked in the list, and reported. */
import { basename } from "node:path";
import { findProject, namedClaudes, projectName } from "../../lib/adapters/store/projects.ts";
import { listClients } from "../../lib/adapters/tmux/clients.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { findProgram } from "../../lib/basics/programs.ts";
import { isSameProcess } from "../../lib/rules/model.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { matchTargets } from "../../lib/rules/targets.ts";
import { notify } from "../../lib/workflows/message/notify.ts";
import { sendAlert } from "../../lib/workflows/message/send-alert.ts";
import { observe } from "../../lib/workflows/observe/observe.ts";
import type { Backlog, Claim, Item, ItemOutcome } from "./model.ts";
import { currentRunner } from "./runner.ts";
import { logOutcome, moveTo, readLog, removeClaim, saveClaim, withBacklog } from "./state.ts";
import { clearWorkspace } from "./workspace.ts";

export function itemTitle({ number, title }: Item): string {
  return oneLine(`${number ? `#${number} ` : ""}${title}`, 100);
}

/** Ends the item, and returns a line that says how. */
export function conclude(backlog: Backlog, claim: Claim, how: ItemOutcome["how"], detail: string): Promise<string> {
  saveClaim(backlog.name, claim, { outcome: { how, detail } });
  return recordOutcome(backlog, claim);
}

/** Does what is left to do for an item that has an outcome. */
export async function recordOutcome(backlog: Backlog, claim: Claim): Promise<string> {
  const { name, source } = backlog;
  const { id, item, workspace } = claim;
  const outcome = claim.outcome!;
  if (!outcome.marked) await withBacklog(name, () => source.mark(claim));
  saveClaim(name, claim, { outcome: { ...outcome, marked: true } });
  await clearWorkspace(backlog, claim);
  const title = itemTitle(item);
  const where = outcome.how !== "done" && workspace?.dir ? `; any work on it is in ${tilde(workspace.dir)}` : "";
  const detail = oneLine(outcome.detail, 500) + where;
  const line = `${outcome.how}: "${title}" (${detail})`;
  if (!readLog(name).some((logged) => logged.id === id)) {
    logOutcome(name, { at: new Date().toISOString(), id, title, outcome: outcome.how, detail });
    await report(backlog, outcome.how, line);
  }
  removeClaim(name, claim);
  return line;
}

/** Counts a failed attempt. The last one blocks the item. */
export async function fail(backlog: Backlog, claim: Claim, reason: string): Promise<string> {
  const { attempts } = backlog.settings;
  if (claim.attempt >= attempts) {
    return await conclude(backlog, claim, "blocked", `attempt ${claim.attempt}: ${reason}`);
  }
  // What has landed is not implemented again.
  const stage = claim.stage === "deploy" || claim.stage === "record" ? "deploy" : "implement";
  moveTo(backlog.name, claim, stage, { attempt: claim.attempt + 1, note: reason.slice(0, 4000) });
  return `failed; attempt ${claim.attempt} of ${attempts} is next`;
}

/** Tells the overseeing session, if it runs and is not the runner, and sends an alert. */
export async function report({ name, dir, settings, config }: Backlog, state: string, line: string): Promise<void> {
  const project = projectName({ dir }, config);
  const hasTmux = !!findProgram("tmux");
  try {
    const all = settings.reportTo && hasTmux ? namedClaudes(observe(), config) : [];
    const target = matchTargets(settings.reportTo, findProject(settings.reportTo, config).dir, all)
      .find(({ claude }) => !isSameProcess(claude.process, currentRunner().claude?.process));
    if (target) {
      const notified = await notify(target, {
        from: project,
        message: `Backlog ${tilde(name)}, ${line}`,
        timeoutMs: 5000,
      }, config);
      if (notified.status === "failed") warn(`Cannot notify "${target.project}": ${notified.reason}`);
    }
    const alert = { project, state, title: `${project}: ${basename(name)}`, body: line };
    await sendAlert(alert, hasTmux ? listClients() : [], config.alerts);
  } catch (error) {
    warn(`Cannot report it: ${messageOf(error)}`);
  }
}
