/** Brings a kept run's Claude back, and sends it the tick that it has missed. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { accountDir, accountOf } from "../../lib/adapters/claude/claude.ts";
import { isPluginOn } from "../../lib/adapters/claude/settings.ts";
import { findProject } from "../../lib/adapters/store/projects.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import { clockTime, describeTurn } from "../../lib/basics/cli/outcome-words.ts";
import { printLine } from "../../lib/basics/cli/output.ts";
import type { Config } from "../../lib/basics/config.ts";
import { listDir } from "../../lib/basics/files.ts";
import { withLock } from "../../lib/basics/lock.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { MINUTE_MS, SECOND_MS } from "../../lib/rules/duration.ts";
import { addressOf, type Claude, claudeInPane, isSameProcess, type Place } from "../../lib/rules/model.ts";
import { isStopped } from "../../lib/rules/outcome.ts";
import { quoteShell } from "../../lib/rules/quote.ts";
import { continueTurn, stopOfRunning } from "../../lib/workflows/mail/continue-turn.ts";
import { followMail } from "../../lib/workflows/mail/follow.ts";
import { startRound } from "../../lib/workflows/mail/rounds.ts";
import { observe } from "../../lib/workflows/observe/observe.ts";
import { launchUnattended, promptPane } from "../../lib/workflows/revive/unattended.ts";
import { WORK_WAKE_SECONDS } from "./run.ts";
import { BACKLOG_LOCK_WAIT_MS, changeRun, readBacklogState } from "./state.ts";

/** Claude's own wake-up gets this long to come first. */
const GRACE_MS = 3 * MINUTE_MS;
const PROMPT_TIMEOUT_MS = MINUTE_MS;

/** The slash command that runs the skill. It throws if the skill is not installed. */
export function backlogSkillCommand(): string {
  if (listDir(join(accountDir(accountOf()), "skills/backlog")).length) return "/backlog";
  // A plugin's skills have the plugin's name in front.
  if (isPluginOn()) return "/tmux-kit:backlog";
  throw new Error('Cannot find the backlog skill (run "claude-kit install")');
}

/** Sends the run a tick if it needs one. False means a failure, which is reported and stored for `status`. */
export async function tickKeptRun(name: string, config: Config): Promise<boolean> {
  let error: string | undefined;
  try {
    await withLock("backlog-tick", () => launchAndPrompt(name, config), BACKLOG_LOCK_WAIT_MS);
  } catch (thrown) {
    error = messageOf(thrown);
    warn(`${tilde(name)}: ${error}`);
  }
  await changeRun(name, ({ kept }) => kept && kept.error !== error ? { kept: { ...kept, error } } : undefined);
  return error === undefined;
}

async function launchAndPrompt(name: string, config: Config): Promise<void> {
  const kept = readBacklogState(name)?.run?.kept;
  if (!kept) return;
  if (!existsSync(kept.project)) throw new Error(`there is no directory ${tilde(kept.project)}`);
  const project = findProject(kept.project, config);
  const launched = await launchUnattended({ project }, config);
  const { place } = launched;
  if (launched.kind === "at-dialog") {
    throw new Error(`Claude is waiting at the ${launched.dialog} in ${addressOf(place)}, for you to answer`);
  }
  await continueStoppedTurn(place, project.name);
  const prompted = await promptPane({
    place,
    prompt: `${backlogSkillCommand()} ${quoteShell(name)} --continue`,
    timeoutMs: PROMPT_TIMEOUT_MS,
    shouldSend: (claude) => needsTick(name, claude),
  });
  if (prompted.kind !== "sent") return;
  await noteTickSent(name, prompted.claude);
  printLine(`${project.name}: sent a tick of ${tilde(name)} to ${addressOf(place)}`);
}

/**
 * A kept run is unattended work, so a stopped turn is continued as the `continue` setting would. It throws if a tick
 * must wait: it would only meet the same limit, or hide the stop from the note.
 */
async function continueStoppedTurn(place: Place, project: string): Promise<void> {
  const claude = claudeInPane(place, observe());
  const stop = claude && stopOfRunning({ claude, project });
  if (!claude || !stop || !isStopped(stop.turn.outcome)) return;
  const state = `its last turn was ${describeTurn(stop.turn)}`;
  const plan = await continueTurn(stop, "setting");
  // Each tick is a cheap new try after an error, such as a logout, but may crash Claude again.
  const isWorthTrying = stop.turn.outcome !== "interrupted" && (stop.turn.resetsAt ?? 0) <= Date.now();
  if (plan.kind === "leave" && isWorthTrying) return;
  if (plan.kind === "leave") {
    throw new Error(`${plan.reason} ("claude-tmux continue ${quoteShell(project)}" takes it up)`);
  }
  if (plan.dueAt > Date.now()) {
    startRound(place.socket);
    const menu = claude.status === "waiting" ? ", once you have answered its dialog" : "";
    throw new Error(`${state}; it continues at ${clockTime(plan.dueAt)}${menu}`);
  }
  const result = await followMail(plan.mailId, claude);
  if (result.status !== "failed" && result.obstacle) {
    throw new Error(`${state}; its note waits, since ${result.obstacle}`);
  }
}

/** A new process has no wake-up. The process that had the last tick needs another only if its wake-up is overdue. */
function needsTick(name: string, claude: Claude): boolean {
  const run = readBacklogState(name)?.run;
  if (!run?.kept) return false;
  if (!isSameProcess(run.kept.process, claude.process)) return true;
  return claude.status === "idle" && Date.now() >= run.dueAt + GRACE_MS;
}

async function noteTickSent(name: string, claude: Claude): Promise<void> {
  await changeRun(name, ({ kept, dueAt }) => {
    if (!kept) return undefined;
    const wakeAt = Date.now() + WORK_WAKE_SECONDS * SECOND_MS;
    return { dueAt: Math.max(dueAt, wakeAt), kept: { ...kept, process: claude.process } };
  });
}
