/** What `claude-backlog status` prints. */
import { existsSync } from "node:fs";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import { printJson, printLine, printText } from "../../lib/basics/cli/output.ts";
import { printTable } from "../../lib/basics/cli/table.ts";
import type { Config } from "../../lib/basics/config.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import {
  type Backlog,
  type BacklogState,
  type Claim,
  type Counts,
  isFileBacklog,
  type LoggedOutcome,
  type Run,
  type Stage,
} from "./model.ts";
import { openBacklog } from "./open.ts";
import { isAbandoned } from "./runner.ts";
import { backlogProblems, readAllBacklogs, readBacklogState, readOutcomes, readUsableClaims } from "./state.ts";
import { backlogTimerState } from "./timer.ts";

const MAX_OUTCOMES_SHOWN = 10;
const MAX_TITLE_CHARS = 50;
const MAX_RUNNER_CHARS = 12;

/** One backlog, as `--json` prints it. The counts are missing if `error` says why. */
interface BacklogStatus extends Partial<Counts> {
  source: string;
  dir: string;
  error: string | null;
  run: string;
  claims: ClaimStatus[];
  outcomes: LoggedOutcome[];
}

interface ClaimStatus {
  id: string;
  title: string;
  stage: Stage;
  attempt: number;
  runner: string;
  abandoned: boolean;
}

type CountsOrError = Partial<Counts> & { error: string | null };

/** Prints one backlog's status, and returns the exit status. It throws if the source cannot be read. */
export async function showOneBacklog(backlog: Backlog, { json }: { json?: boolean }): Promise<number> {
  const counts = { ...backlog.source.count(), error: null };
  const claims = readUsableClaims(backlog.name);
  const status = statusOf(backlog, counts, claims.values);
  if (json) printJson(status);
  else await printStatus(status);
  const passedOver = backlog.source.passedOver?.();
  if (passedOver) warn(`${tilde(backlog.name)}: ${passedOver}`);
  for (const problem of claims.problems) warn(problem);
  return claims.problems.length ? 1 : 0;
}

/** Prints every backlog's status, and returns the exit status. One that cannot be read does not hide the others. */
export async function showAllBacklogs(config: Config, { json }: { json?: boolean }): Promise<number> {
  const problems = backlogProblems();
  const statuses: BacklogStatus[] = [];
  for (const stored of readAllBacklogs().values) {
    if (!isFileBacklog(stored.name) || existsSync(stored.name)) statuses.push(await tryStatus(stored, config));
  }
  if (json) printJson(statuses);
  else if (!statuses.length && !problems.length) printText("No backlog has been worked on");
  else for (const status of statuses) await printStatus(status);
  for (const problem of problems) warn(problem);
  return problems.length || statuses.some(({ error }) => error) ? 1 : 0;
}

async function tryStatus(stored: BacklogState, config: Config): Promise<BacklogStatus> {
  const claims = readUsableClaims(stored.name).values;
  try {
    const backlog = await openBacklog(stored.name, config);
    return statusOf(backlog, { ...backlog.source.count(), error: null }, claims);
  } catch (error) {
    return statusOf(stored, { error: messageOf(error) }, claims);
  }
}

function statusOf({ name, dir }: Pick<Backlog, "name" | "dir">, counts: CountsOrError, claims: Claim[]): BacklogStatus {
  return {
    source: name,
    dir,
    ...counts,
    run: describeRun(readBacklogState(name)?.run),
    claims: claims.map(claimStatus),
    outcomes: readOutcomes(name).slice(-MAX_OUTCOMES_SHOWN),
  };
}

function claimStatus(claim: Claim): ClaimStatus {
  const { id, item, stage, attempt, runner } = claim;
  return { id, title: item.title, stage, attempt, runner: runner.name, abandoned: isAbandoned(claim) };
}

function describeRun(run: Run | undefined): string {
  if (!run) return "not begun";
  if (!run.kept) return run.ended ? `over: ${run.ended}` : "begun";
  const timer = backlogTimerState();
  if (timer === "unknown") return "begun, but the state of its timer is unknown";
  if (timer === "inactive") return "begun, but its timer is not active";
  if (run.kept.error) return `kept going by the timer, whose last tick failed: ${run.kept.error}`;
  return "kept going by the timer";
}

async function printStatus(status: BacklogStatus): Promise<void> {
  printLine(`${tilde(status.source)}: ${describeCounts(status)}; the run is ${status.run}`);
  await printTable([...status.outcomes.map(outcomeCells), ...status.claims.map(claimCells)]);
}

function describeCounts({ open, done, parked, error }: CountsOrError): string {
  if (error !== null) return error;
  return done === null ? `${open} open, ${parked} parked` : `${open} open, ${done} done, ${parked} parked`;
}

function outcomeCells({ id, outcome, title, detail }: LoggedOutcome): string[] {
  return [id, outcome, oneLine(title, MAX_TITLE_CHARS), detail];
}

function claimCells({ id, stage, title, attempt, runner, abandoned }: ClaimStatus): string[] {
  const holder = runner.slice(0, MAX_RUNNER_CHARS) + (abandoned ? ", which has gone" : "");
  return [id, stage, oneLine(title, MAX_TITLE_CHARS), `attempt ${attempt}, by ${holder}`];
}
