/** Takes the user to a conversation, wherever it is. */
import process from "node:process";
import { findClaude } from "../../lib/adapters/claude/claude.ts";
import { openOn, openWindow } from "../../lib/adapters/ssh.ts";
import { type Client, listClients, ownClient, showMessage } from "../../lib/adapters/tmux/clients.ts";
import { listPanes } from "../../lib/adapters/tmux/panes.ts";
import { goToPane } from "../../lib/adapters/tmux/tmux.ts";
import { hasTerminal } from "../../lib/basics/cli/ask.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { printLine } from "../../lib/basics/cli/output.ts";
import type { Config } from "../../lib/basics/config.ts";
import { childProcess } from "../../lib/basics/programs.ts";
import { claudeOf, type Place } from "../../lib/rules/model.ts";
import { describeResult, isFailure } from "../../lib/rules/revival-result.ts";
import { shortId } from "../../lib/rules/targets.ts";
import { observeAndRecord, observeForStart } from "../../lib/workflows/observe/observe.ts";
import { planAll } from "../../lib/workflows/revive/revive-many.ts";
import { carryOut } from "../../lib/workflows/revive/revive.ts";
import { wakeRevival } from "../../lib/workflows/sleep/wake.ts";
import { observeRows } from "./gather-rows.ts";
import { byUrgency, deservesVisit, localKey, needsAttention, type OverviewRow } from "./row.ts";
import { noteSeen } from "./unseen.ts";

/** Shows the conversation's pane, and returns the exit status. A dead or sleeping conversation is started first. */
export async function goToRow(row: OverviewRow, config: Config, client?: string): Promise<number> {
  // A job is shown in a new window or in this terminal, where no later look would find that it was seen.
  if (row.job && !row.pane && !row.host) await noteSeen(row);
  if (row.status === "down") throw cannotOpen(row, row.error ?? "the host is down");
  if (row.host) return openOnHost(row.host, row);
  if (row.status === "asleep") return goToPane(await restore(row, config), client);
  const place = listPanes().find(({ place }) => place.paneId === row.pane)?.place;
  if (place) return goToPane(place, client);
  if (row.container) {
    const why = row.status === "dead" ? "is never resumed on the host" : "is in no pane of this tmux server";
    throw cannotOpen(row, `it is in the container ${row.container.name || row.container.id}, and ${why}`);
  }
  if (row.job) return attachJob(row.job, row);
  if (row.status === "dead") return goToPane(await restore(row, config), client);
  throw cannotOpen(row, row.pane ? "its pane has closed" : `it runs outside this tmux server, as process ${row.pid}`);
}

function cannotOpen({ project, host }: OverviewRow, reason: string): Error {
  return new Error(`Cannot open "${project || host}": ${reason}`);
}

function openOnHost(host: string, row: OverviewRow): number {
  const key = localKey(row);
  const windowName = `${host}:${row.project} ${shortId(key).slice(0, 4)}`;
  return openOn(host, ["claude-tmux", "switch", key], windowName);
}

/** Shows a background job: in a new window inside tmux, and else in this terminal. */
function attachJob(job: string, { account, project }: OverviewRow): number {
  const variables = account ? [`CLAUDE_CONFIG_DIR=${account}`] : [];
  const args = [...variables, findClaude(), "attach", job];
  if (!process.env.TMUX) return childProcess().spawnSync("/usr/bin/env", args, { stdio: "inherit" }).status ?? 1;
  openWindow(`${project} ${job}`, ["/usr/bin/env", ...args]);
  return 0;
}

/** Brings a dead or sleeping conversation back, and returns the place where it now runs. */
async function restore(row: OverviewRow, config: Config): Promise<Place> {
  const world = await observeForStart();
  const conversation = world.conversations.find(({ id }) => id === row.id);
  if (!conversation) {
    throw cannotOpen(row, `only its state file is left ("claude --resume ${row.id}" in its directory may work)`);
  }
  warn(`${row.status === "asleep" ? "Waking" : "Restoring"} ${row.project}…`);
  const [step] = await planAll([wakeRevival(conversation)], world, config);
  const result = await carryOut(step);
  const outcome = describeResult(result, step);
  if (isFailure(result)) throw cannotOpen(row, outcome);
  const pane = claudeOf(step.kind === "start" ? step.id : conversation.id, await observeAndRecord())?.pane;
  if (!pane) throw cannotOpen(row, step.kind === "start" ? `it is ${outcome}, on another tmux server` : outcome);
  return pane.place;
}

/** Goes to the conversation that has waited longest or, from there, to the next. Then come the stopped and the unseen. */
export async function gotoWaiting(config: Config, clientName?: string): Promise<number> {
  const waiting = byUrgency(await observeRows(config)).filter(deservesVisit);
  const reachable = waiting.filter(({ pane, job }) => pane || job);
  const client = listClients().find(({ name }) => name === clientName) ?? ownClient();
  if (!reachable.length) {
    sayNothingIsReachable(waiting.filter(needsAttention), client);
    return 0;
  }
  const isInPlainTerminal = !process.env.TMUX && hasTerminal();
  if (isInPlainTerminal) return await visit(reachable[0], config);
  if (!client) throw new Error("Cannot go there: no terminal is attached to tmux");
  const current = reachable.findIndex(({ pane }) => pane === client.paneId);
  return await visit(reachable[(current + 1) % reachable.length], config, client.name);
}

/** A sleeping conversation's pane shows its last reply, so a visit does not wake it. */
async function visit(row: OverviewRow, config: Config, client?: string): Promise<number> {
  const place = listPanes().find(({ place }) => place.paneId === row.pane)?.place;
  if (!place) return await goToRow(row, config, client);
  await noteSeen(row);
  return goToPane(place, client);
}

function sayNothingIsReachable(waiting: OverviewRow[], client: Client | undefined): void {
  const projects = waiting.map(({ project }) => project).join(", ");
  const text = waiting.length ? `${projects}: waiting outside this tmux server` : "nothing is waiting";
  // If a key has run this command, tmux would show the output over the user's pane.
  if (client && process.env.TMUX && !hasTerminal()) showMessage(`Claude: ${text}`, client.name);
  else printLine(text);
}
