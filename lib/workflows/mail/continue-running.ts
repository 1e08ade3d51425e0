/** Continues the stopped turns of running Claudes, for a command, and says what became of each. */
import type { NamedClaude } from "../../adapters/store/projects.ts";
import { clockTime, describeTurn } from "../../basics/cli/outcome-words.ts";
import type { Asked } from "../../rules/continuation.ts";
import { isStopped } from "../../rules/outcome.ts";
import { lastTurnOf } from "../observe/last-turn.ts";
import { asItIsNow } from "./carry.ts";
import { continueTurn, stopOfRunning } from "./continue-turn.ts";
import { followMail } from "./follow.ts";
import { startRound } from "./rounds.ts";

/** The line's last cell for one conversation. `needsUser` means that its work stays stopped until someone acts. */
export interface ContinueReport {
  named: NamedClaude;
  outcome: string;
  wasStopped: boolean;
  needsUser: boolean;
}

/** Gives one running Claude its note, and waits for the note to arrive if it is due. */
export async function continueRunning(
  named: NamedClaude,
  asked: Asked,
  { dryRun }: { dryRun?: boolean },
): Promise<ContinueReport> {
  const stop = stopOfRunning(named);
  if (!stop || !isStopped(stop.turn.outcome)) {
    const reason = stop ? `its last turn was ${stop.turn.outcome}` : "no turn has stopped";
    return { named, outcome: `left alone: ${reason}`, wasStopped: false, needsUser: false };
  }
  const report = (words: string, { needsUser = false } = {}): ContinueReport => {
    return { named, outcome: `${describeTurn(stop.turn)}; ${words}`, wasStopped: true, needsUser };
  };
  const plan = await continueTurn(stop, asked, { dryRun });
  if (plan.kind === "leave") return report(`not continued: ${plan.reason}`, { needsUser: true });
  const isAtDialog = named.claude.status === "waiting";
  const when = plan.dueAt > Date.now() ? ` at ${clockTime(plan.dueAt)}` : "";
  const condition = isAtDialog ? ", once you have answered its dialog" : "";
  if (dryRun) return report(`would continue${when}${condition}`);
  if (when || isAtDialog) {
    startRound(named.place?.socket);
    return report(`continues${when}${condition}`, { needsUser: isAtDialog });
  }
  const result = await followMail(plan.mailId, named.claude);
  if (result.status === "failed") {
    return report(`not continued: ${result.reason}`, { needsUser: isStillStopped(named) });
  }
  return report(result.obstacle ? `the note waits, since ${result.obstacle}` : "continued");
}

function isStillStopped(named: NamedClaude): boolean {
  const claude = asItIsNow(named.claude);
  return isStopped(claude && lastTurnOf(claude)?.outcome);
}
