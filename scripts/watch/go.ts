/** Takes the user to a conversation, wherever it is. */
import process from "node:process";
import { findClaude } from "../../lib/adapters/claude/claude.ts";
import { openOn, openWindow } from "../../lib/adapters/ssh.ts";
import { listClients, ownClient, showMessage } from "../../lib/adapters/tmux/clients.ts";
import { listPanes } from "../../lib/adapters/tmux/panes.ts";
import { goToPane } from "../../lib/adapters/tmux/tmux.ts";
import { hasTerminal } from "../../lib/basics/cli/ask.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import type { Config } from "../../lib/basics/config.ts";
import { childProcess } from "../../lib/basics/programs.ts";
import { claudeOf } from "../../lib/rules/model.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { describeResult, isFailure } from "../../lib/rules/revival-result.ts";
import { shortId } from "../../lib/rules/targets.ts";
import { observeAndRecord, observeForStart } from "../../lib/workflows/observe/observe.ts";
import { planAll } from "../../lib/workflows/revive/revive-many.ts";
import { carryOut } from "../../lib/workflows/revive/revive.ts";
import { localRows } from "./gather-rows.ts";
import { byUrgency, type ListRow, rowKey } from "./row.ts";

/** Shows its pane; a dead one is restored first. It returns the exit status. */
export async function goTo(row: ListRow, config: Config, client?: string): Promise<number> {
  const { host, project, job, container } = row;
  const refuse = (reason: string): Error => new Error(`Cannot open "${project || host}": ${reason}`);
  if (row.state === "down") throw refuse(row.error!);
  if (host) {
    const key = rowKey({ ...row, host: null });
    return openOn(host, ["claude-tmux", "switch", key], `${host}:${project} ${shortId(key).slice(0, 4)}`);
  }
  const place = listPanes().find(({ place }) => place.paneId === row.pane)?.place;
  if (place) return goToPane(place, client);
  if (container) {
    const why = row.state === "dead" ? "is never resumed on the host" : "is in no pane of this tmux server";
    throw refuse(`it is in the container ${container.name || container.id}, and ${why}`);
  }
  if (job) return attachJob(row);
  if (row.state !== "dead") {
    throw refuse(row.pane ? "its pane has closed" : `it runs outside this tmux server, as process ${row.pid}`);
  }

  const world = await observeForStart();
  const conversation = world.conversations.find(({ id }) => id === row.id);
  if (!conversation) {
    throw refuse(`only its state file is left ("claude --resume ${row.id}" in its directory may work)`);
  }
  warn(`Restoring ${project}…`);
  const [step] = await planAll([{ conversation, chosen: true }], world, config);
  const result = await carryOut(step);
  const outcome = describeResult(result, step);
  if (isFailure(result)) throw refuse(outcome);
  const pane = claudeOf(step.kind === "start" ? step.id : conversation.id, await observeAndRecord())?.pane;
  if (!pane) throw refuse(step.kind === "start" ? `it is ${outcome}, on another tmux server` : outcome);
  return goToPane(pane.place, client);
}

function attachJob({ job, account, project }: ListRow): number {
  const command = ["/usr/bin/env", ...account ? [`CLAUDE_CONFIG_DIR=${account}`] : [], findClaude(), "attach", job!];
  if (!process.env.TMUX) {
    return childProcess().spawnSync(command[0], command.slice(1), { stdio: "inherit" }).status ?? 1;
  }
  openWindow(`${project} ${job}`, command);
  return 0;
}

/** Goes to the one that has waited longest or, from one that waits, to the next. */
export async function gotoWaiting(config: Config, clientName?: string): Promise<number> {
  const all = byUrgency(localRows(await observeAndRecord(), config)).filter(({ state }) => state === "waiting");
  const waiting = all.filter(({ pane, job }) => pane || job);
  const client = listClients().find(({ name }) => name === clientName) ?? ownClient();
  const attaches = !process.env.TMUX && hasTerminal();
  if (!waiting.length) {
    const text = all.length
      ? `${all.map(({ project }) => project).join(", ")}: waiting outside this tmux server`
      : "nothing is waiting";
    // From a key, tmux would show our output over the user's pane.
    if (client && process.env.TMUX && !hasTerminal()) showMessage(`Claude: ${text}`, client.name);
    else console.log("%s", oneLine(text));
    return 0;
  }
  if (!client && !attaches) throw new Error("Cannot go there: no terminal is attached to tmux");
  const current = attaches ? -1 : waiting.findIndex(({ pane }) => pane === client!.paneId);
  return await goTo(waiting[(current + 1) % waiting.length], config, attaches ? undefined : client!.name);
}
