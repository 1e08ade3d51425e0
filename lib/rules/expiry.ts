/** Decides which records are no longer needed, and which are needed only now and then. */
import { DAY_MS } from "./duration.ts";
import { type Conversation, isAsleep } from "./model.ts";

const KEEP_ENDED_MS = 30 * DAY_MS;
const MAX_RECENT_CLOSED = 200;

/**
 * The records that have served their purpose. While its transcript lasts, a lost one stays, and so does each
 * directory's newest, which a launch would resume. A sleeping one always stays.
 */
export function expiredRecords(
  records: Conversation[],
  now: number,
  mayHaveTranscript: (record: Conversation) => boolean,
): Conversation[] {
  const byDir = [...Map.groupBy(records, (record) => record.dir).values()];
  const newest = new Set(byDir.map((group) => group.reduce((a, b) => b.activeAt > a.activeAt ? b : a)));
  const isWanted = (record: Conversation): boolean => record.ended?.how === "lost" || newest.has(record);
  return records
    .filter(({ ended }) => ended && !isAsleep({ ended }) && now - ended.at > KEEP_ENDED_MS)
    .filter((record) => !isWanted(record) || !mayHaveTranscript(record));
}

/** The closed records, apart from the latest. */
export function recordsToArchive(records: Conversation[]): Conversation[] {
  const closed = records.filter(({ ended }) => ended?.how === "closed" && !ended.unconfirmed);
  return closed.sort((a, b) => (b.ended?.at ?? 0) - (a.ended?.at ?? 0)).slice(MAX_RECENT_CLOSED);
}
