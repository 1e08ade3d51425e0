/** Tells the user that an item or a run has ended. */
import { basename } from "node:path";
import { findProject, projectName } from "../../lib/adapters/store/projects.ts";
import { listClients } from "../../lib/adapters/tmux/clients.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { findProgram } from "../../lib/basics/programs.ts";
import { isSameProcess } from "../../lib/rules/model.ts";
import { matchTargets } from "../../lib/rules/targets.ts";
import { notify } from "../../lib/workflows/mail/notify.ts";
import { sendAlert } from "../../lib/workflows/message/send-alert.ts";
import { observe } from "../../lib/workflows/observe/observe.ts";
import { withWoken } from "../../lib/workflows/sleep/wake-named.ts";
import type { Backlog } from "./model.ts";
import { currentRunner } from "./runner.ts";
import { runNotifyCommand } from "./yml-commands.ts";

const NOTIFY_TIMEOUT_MS = 5000;

/** Notifies the `reportTo` session, sends an alert and runs `notify`. A failure is only a warning: the work is recorded. */
export async function reportBacklogNews(backlog: Backlog, state: string, line: string): Promise<void> {
  const { name, dir, settings, config } = backlog;
  const project = projectName({ dir }, config);
  const hasTmux = findProgram("tmux") !== undefined;
  try {
    if (settings.reportTo && hasTmux) await notifyOverseer(backlog, project, `Backlog ${tilde(name)}, ${line}`);
    const alert = { project, state, title: `${project}: ${basename(name)}`, body: line };
    await sendAlert(alert, hasTmux ? listClients() : [], config.alerts);
  } catch (error) {
    warn(`Cannot report it: ${messageOf(error)}`);
  }
  await runNotifyCommand(backlog, `Backlog [${project}]: ${line}`);
}

/** Sends nothing if the `reportTo` session is neither running nor asleep, or is the runner itself. */
async function notifyOverseer({ settings, config }: Backlog, from: string, message: string): Promise<void> {
  const running = await withWoken(settings.reportTo, observe(), config);
  const matches = matchTargets(settings.reportTo, findProject(settings.reportTo, config).dir, running);
  const overseer = matches.find(({ claude }) => !isSameProcess(claude.process, currentRunner().claude?.process));
  if (!overseer) return;
  const notified = await notify(overseer, { from, message, timeoutMs: NOTIFY_TIMEOUT_MS }, config);
  if (notified.status === "failed") warn(`Cannot notify "${overseer.project}": ${notified.reason}`);
}
