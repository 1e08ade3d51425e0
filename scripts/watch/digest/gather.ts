/** Gathers a digest from the list, the transcripts, git and the mailbox. It calls no model, and marks nothing as seen. */
import { findTranscript, linesBackwards, summarise } from "../../../lib/adapters/claude/transcript.ts";
import { readRecords } from "../../../lib/adapters/store/conversations.ts";
import { readMail } from "../../../lib/adapters/store/mailbox.ts";
import { readMessages } from "../../../lib/adapters/store/message-log.ts";
import { projectName } from "../../../lib/adapters/store/projects.ts";
import { messageOf, warn } from "../../../lib/basics/cli/errors.ts";
import type { Config } from "../../../lib/basics/config.ts";
import { MAIL_LIFETIME_MS } from "../../../lib/rules/mail.ts";
import type { Conversation } from "../../../lib/rules/model.ts";
import type { Outcome } from "../../../lib/rules/outcome.ts";
import { oneLine } from "../../../lib/rules/quote.ts";
import { readLastTurn } from "../../../lib/workflows/observe/last-turn.ts";
import { observeRows } from "../gather-rows.ts";
import { transcriptOfRow } from "../overview.ts";
import { makeRow, needsAttention, outcomeFields, type OverviewRow } from "../row.ts";
import { STATE_WORDS, type StateWord } from "../state-words.ts";
import { type Activity, readActivity, readWork, type WorkReport } from "./activity.ts";
import { byNeed, type Need, needOf } from "./needs.ts";

const MAX_MESSAGE_CHARS = 300;
/** The fates of a message that did not arrive, and that nobody took back. */
const LOST_FATES = ["denied", "dropped", "expired", "failed"];

/** One conversation in a digest. */
export interface DigestItem extends WorkReport {
  id: string | null;
  project: string;
  dir: string;
  title: string;
  state: StateWord | "closed";
  outcome: Outcome | null;
  unseen: boolean;
  /** The time of its last message. */
  activeAt: number | null;
  turns: number;
  reply: string | null;
  needs: Need | null;
}

/** An item of a backlog that has ended. */
export interface BacklogNews {
  backlog: string;
  at: number;
  title: string;
  outcome: string;
  detail: string;
}

/** A message that is still pending, or that will never arrive. */
export interface UndeliveredMessage {
  at: number;
  from: string;
  to: string;
  status: string;
  reason: string | null;
  text: string;
}

/** What `digest --json` prints. Times are milliseconds since the epoch. */
export interface Digest {
  since: number;
  conversations: DigestItem[];
  /** How many other conversations have an unseen turn, from before the period. */
  earlierUnseen: number;
  backlog: BacklogNews[];
  messages: UndeliveredMessage[];
}

/** What has happened on this machine since that time. `backlog` has the outcomes of any age. */
export async function gatherDigest(since: number, backlog: BacklogNews[], config: Config): Promise<Digest> {
  const rows = await observeRows(config);
  const listed = rows.flatMap((row) => itemOf(row, transcriptOfRow(row), since) ?? []);
  const closed = closedSince(since, rows).flatMap((record) => closedItem(record, since, config) ?? []);
  const isBlocked = ({ outcome }: BacklogNews): number => Number(outcome === "blocked");
  return {
    since,
    conversations: byNeed([...listed, ...closed]),
    earlierUnseen: rows.filter((row) => row.unseen && !listed.some(({ id }) => id === row.id)).length,
    backlog: backlog.filter(({ at }) => at >= since).sort((a, b) => isBlocked(b) - isBlocked(a) || a.at - b.at),
    messages: undeliveredMessages(since),
  };
}

/** A conversation that waits or has stopped is in the digest however long ago that began. */
function itemOf(row: OverviewRow, transcript: string | undefined, since: number): DigestItem | undefined {
  const { id, project, dir, title, outcome, unseen } = row;
  const { turns, reply } = activityOf(row, transcript, since);
  // A container keeps its transcripts, so only its status tells that it did anything.
  const hasChanged = (!!row.container || row.status === "dead") && (row.since ?? 0) >= since;
  if (!turns.length && !hasChanged && !needsAttention(row)) return undefined;
  const lastAt = turns[0]?.to;
  return {
    id,
    project,
    dir,
    title,
    state: STATE_WORDS[row.status],
    outcome,
    unseen,
    activeAt: Number.isFinite(lastAt) ? lastAt : row.since,
    turns: turns.length,
    reply,
    needs: needOf(row),
    ...row.container ? { work: null, workUnknown: "it is in a container" } : readWork(dir, turns),
  };
}

function activityOf(row: OverviewRow, transcript: string | undefined, since: number): Activity {
  const isInTurn = row.status === "busy" || (row.status === "waiting" && !row.outcome);
  try {
    if (transcript) return readActivity(linesBackwards(transcript, Infinity), { since, isInTurn });
  } catch (error) {
    warn(`Cannot read what ${row.project} did: ${messageOf(error)}`);
  }
  return { turns: [], reply: null };
}

function closedSince(since: number, listed: OverviewRow[]): Conversation[] {
  const listedIds = new Set(listed.map(({ id }) => id));
  return readRecords().records.filter(({ id, ended }) =>
    ended?.how === "closed" && ended.at >= since && !listedIds.has(id)
  );
}

function closedItem(record: Conversation, since: number, config: Config): DigestItem | undefined {
  const { id, dir } = record;
  const transcript = findTranscript(record);
  const { title, last } = summarise(transcript);
  const outcome = outcomeFields(readLastTurn({ id, transcript, last }));
  const row = makeRow({ id, dir, title, project: projectName(record, config), status: "dead", ...outcome });
  const item = itemOf(row, transcript, since);
  return item && { ...item, state: "closed", needs: null };
}

/** The pending messages of any age, and then those of the period that were lost. */
function undeliveredMessages(since: number): UndeliveredMessage[] {
  const { messages, problems } = readMessages();
  for (const problem of problems) warn(problem);
  const pending = readMail().filter(({ note }) => !note).map(({ at, from, to, text, obstacle, handed }) => {
    return { at, from, to, status: handed?.stage === "held" ? "held" : "pending", reason: obstacle ?? null, text };
  });
  // The log has the time of sending, and a message expires a lifetime after that.
  const endOf = (at: number, status: string): number => status === "expired" ? at + MAIL_LIFETIME_MS : at;
  const lost = messages
    .map(({ at, from, to, status, text }) => ({ at: Date.parse(at), from, to, status, reason: null, text }))
    .filter(({ at, status }) => LOST_FATES.includes(status) && endOf(at, status) >= since);
  return [...pending, ...lost].map((message) => ({ ...message, text: oneLine(message.text, MAX_MESSAGE_CHARS) }));
}
