/** Ends an item: its outcome is stored, marked in the source, logged and reported. */
import { oneLine } from "../../lib/rules/quote.ts";
import { clearWorkspace } from "./clear-workspace.ts";
import { type Backlog, type Claim, hasLanded, type ItemOutcome, itemTitle } from "./model.ts";
import { reportBacklogNews } from "./report.ts";
import { logOutcome, moveToStage, readOutcomes, removeClaim, saveClaim, withBacklog } from "./state.ts";

const MAX_DETAIL_CHARS = 500;
const MAX_NOTE_CHARS = 4000;

/** Ends the item, and returns a line that says how. */
export function concludeItem(backlog: Backlog, claim: Claim, outcome: ItemOutcome): Promise<string> {
  saveClaim(backlog.name, claim, { outcome });
  return recordOutcome(backlog, claim, outcome);
}

/** Does what is left to do for a claim whose outcome is stored. It is safe to repeat after a kill. */
export async function recordOutcome(backlog: Backlog, claim: Claim, outcome: ItemOutcome): Promise<string> {
  const { name, source } = backlog;
  if (!outcome.marked) await withBacklog(name, () => source.mark(claim, outcome));
  saveClaim(name, claim, { outcome: { ...outcome, marked: true } });
  const whereabouts = await clearWorkspace(backlog, claim, outcome);

  const title = itemTitle(claim.item);
  const detail = detailOf(outcome, whereabouts);
  const line = `${outcome.how}: "${title}" (${detail})`;
  const isLogged = readOutcomes(name).some(({ id }) => id === claim.id);
  if (!isLogged) {
    logOutcome(name, { at: new Date().toISOString(), id: claim.id, title, outcome: outcome.how, detail });
    await reportBacklogNews(backlog, outcome.how, line);
  }
  removeClaim(name, claim);
  return line;
}

function detailOf({ how, detail }: ItemOutcome, whereabouts: string | undefined): string {
  const line = oneLine(detail, MAX_DETAIL_CHARS);
  return how === "done" || !whereabouts ? line : `${line}; ${whereabouts}`;
}

/** Counts a failed attempt, and returns a line that says what comes next. The last attempt blocks the item. */
export async function failAttempt(backlog: Backlog, claim: Claim, reason: string): Promise<string> {
  const { attempts } = backlog.settings;
  if (claim.attempt >= attempts) {
    return await concludeItem(backlog, claim, { how: "blocked", detail: `attempt ${claim.attempt}: ${reason}` });
  }
  const attempt = claim.attempt + 1;
  // Work that has landed is not implemented again.
  const stage = hasLanded(claim) ? "deploy" : "implement";
  moveToStage(backlog.name, claim, stage, { attempt, note: reason.slice(0, MAX_NOTE_CHARS) });
  return `failed; attempt ${attempt} of ${attempts} is next`;
}
