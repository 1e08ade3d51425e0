/** What `next` and `status` print. */
import { messageOf } from "../../lib/basics/cli/errors.ts";
import { printTable } from "../../lib/basics/cli/table.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { oneLine, pastable } from "../../lib/rules/quote.ts";
import type { Backlog, Counts, Run } from "./model.ts";
import type { Tick } from "./next.ts";
import { isAbandoned } from "./runner.ts";
import { readBacklogState, readClaims, readLog } from "./state.ts";
import { isTimerActive } from "./timer.ts";
import { progressOf } from "./workspace.ts";

export function printTick(backlog: Backlog, { state, claim, reason, wakeSeconds }: Tick, json: boolean): void {
  const workspace = state === "work" ? claim.workspace : undefined;
  const progress = workspace ? progressOf(backlog, workspace) : { commits: [], uncommitted: [] };
  const facts = {
    state,
    reason: reason ?? null,
    wakeSeconds,
    source: backlog.name,
    id: claim?.id ?? null,
    stage: claim?.stage ?? null,
    attempt: claim?.attempt ?? null,
    attempts: backlog.settings.attempts,
    dir: workspace?.dir ?? null,
    branch: workspace?.branch ?? null,
    worktree: workspace?.worktree ?? null,
    ...progress,
    pullRequest: claim?.pullRequest?.url ?? null,
    number: claim?.item.number ?? null,
    section: claim?.item.section || null,
    title: claim?.item.title ?? null,
    note: claim?.note ?? null,
    text: claim?.item.text ?? null,
  };
  if (json) return console.log("%s", JSON.stringify(facts, null, 2));
  const { text, note, title: _title, attempts: _attempts, ...rest } = {
    ...facts,
    attempt: claim && `${claim.attempt} of ${facts.attempts}`,
  };
  for (const [key, value] of Object.entries(rest)) {
    if (`${value ?? ""}`) console.log("%s", `${key}: ${oneLine([value].flat().join("; "))}`);
  }
  // Behind the bar, no line of it can pass for one of ours.
  const quoted = (text: string): string => pastable(text).replace(/^/gm, "| ");
  if (note && workspace) console.log("%s", `note:\n${quoted(note)}`);
  if (text && workspace) console.log("%s", `text:\n${quoted(text)}`);
}

function describe(run: Run | undefined): string {
  if (!run?.kept) return !run ? "not begun" : run.ended ? `over: ${run.ended}` : "begun";
  if (!isTimerActive()) return "begun, but its timer is not active";
  return `kept going by the timer${run.kept.error ? `, whose last tick failed: ${run.kept.error}` : ""}`;
}

/** Prints each backlog's state. False means that one could not be read. */
export async function printStatus(backlogs: Backlog[], json: boolean, isOne: boolean): Promise<boolean> {
  const all = backlogs.map(({ name, dir, source }) => {
    const run = readBacklogState(name)?.run;
    let counts: Counts | undefined;
    let error: string | null = null;
    try {
      counts = source.count();
    } catch (thrown) {
      if (isOne) throw thrown;
      error = messageOf(thrown);
    }
    return {
      source: name,
      dir,
      ...counts,
      error,
      run: describe(run),
      claims: readClaims(name).map((claim) => {
        const { id, item: { title }, stage, attempt, runner } = claim;
        return { id, title, stage, attempt, runner: runner.name, abandoned: isAbandoned(claim) };
      }),
      outcomes: readLog(name).slice(-10),
    };
  });
  if (json) console.log("%s", JSON.stringify(isOne ? all[0] : all, null, 2));
  else if (!all.length) console.log("No backlog has been worked on");
  for (const { source, open, done, parked, error, run, claims, outcomes } of json ? [] : all) {
    const counts = error ?? `${open} open, ${done === null ? "" : `${done} done, `}${parked} parked`;
    console.log("%s", oneLine(`${tilde(source)}: ${counts}; the run is ${run}`));
    await printTable([
      ...outcomes.map(({ id, outcome, title, detail }) => [id, outcome, oneLine(title, 50), detail]),
      ...claims.map(({ id, stage, title, attempt, runner, abandoned }) => [
        id,
        stage,
        oneLine(title, 50),
        `attempt ${attempt}, by ${runner.slice(0, 12)}${abandoned ? ", which has gone" : ""}`,
      ]),
    ]);
  }
  return all.every(({ error }) => !error);
}
