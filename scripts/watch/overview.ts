/** One row for each conversation on this machine that is running, asleep or lost. */
import {
  findTranscript,
  linesBackwards,
  summarise,
  type TranscriptSummary,
} from "../../lib/adapters/claude/transcript.ts";
import { branchIn, describeCall, errorIn, pendingCall } from "../../lib/adapters/claude/turn.ts";
import { INPUT_WAIT, isWaitForTool } from "../../lib/adapters/claude/waits.ts";
import { readBranch } from "../../lib/adapters/git/branch.ts";
import type { Envelope } from "../../lib/adapters/store/envelopes.ts";
import { type NamedClaude, namedClaudes, projectName } from "../../lib/adapters/store/projects.ts";
import { hasCopy } from "../../lib/adapters/store/transcript-copies.ts";
import { readScreen, readScreenRows } from "../../lib/adapters/tmux/screens.ts";
import type { Config } from "../../lib/basics/config.ts";
import { mayHang } from "../../lib/basics/mounts.ts";
import { readProcesses, startTime } from "../../lib/basics/processes.ts";
import { claudeArguments } from "../../lib/rules/claude-args.ts";
import {
  addressOf,
  type Claude,
  claudeOf,
  type Conversation,
  isAsleep,
  type Place,
  placeholderPane,
  recordOf,
  type World,
} from "../../lib/rules/model.ts";
import type { LastTurn } from "../../lib/rules/outcome.ts";
import { lostConversations } from "../../lib/rules/plan.ts";
import { nameDialog, readFocus } from "../../lib/rules/screen.ts";
import { isUnseenTurn } from "../../lib/rules/unseen.ts";
import { envelopesByConversation, envelopesFor } from "../../lib/workflows/mail/addresses.ts";
import { readLastTurn } from "../../lib/workflows/observe/last-turn.ts";
import { guessStatus, type TimedStatus } from "./guess-status.ts";
import { type HookNote, notedIds, type NotedTurn, readNote } from "./hook-notes.ts";
import { hasStopped, makeRow, outcomeFields, type OverviewRow, reasonOf } from "./row.ts";
import { titleOf } from "./title.ts";

/** A hook's event and a change of status in the registry are the same wait if they are this close in time. */
const SAME_WAIT_MS = 2000;

/** What is read once for all the rows, so that the number of subprocesses does not grow with the list. */
interface Sources {
  world: World;
  config: Config;
  records: Map<string, Conversation>;
  noted: Set<string>;
  mail: Map<string, Envelope[]>;
  /** The screen of each waiting Claude, by pane id. */
  screens: Map<string, string[]>;
}

/** The running conversations in the order of their panes, then the lost conversations. */
export function overview(world: World, config: Config): OverviewRow[] {
  const sources = readSources(world, config);
  // A Claude that is put to sleep outlives its pane by a moment.
  const isAwake = ({ claude }: NamedClaude): boolean => !isAsleep(recordOf(claude, world));
  const running = namedClaudes(world, config).filter(isAwake).map((named) => runningRow(named, sources));
  const lost = lostConversations(world).flatMap((record) => lostRow(record, sources) ?? []);
  return [...running, ...lost];
}

function readSources(world: World, config: Config): Sources {
  const waitingPlaces = world.claudes.flatMap(({ pane, status }) => pane && status === "waiting" ? pane.place : []);
  const records = new Map(world.conversations.map((record) => [record.id, record]));
  return {
    world,
    config,
    records,
    noted: notedIds(),
    mail: envelopesByConversation(),
    screens: readScreenRows(waitingPlaces),
  };
}

function runningRow({ id, project, dir, claude }: NamedClaude, sources: Sources): OverviewRow {
  const place = placeOf(claude, sources.world);
  const transcript = id
    ? findTranscript({ ...claude, id, transcript: sources.records.get(id)?.transcript })
    : undefined;
  const summary = summarise(transcript);
  const note = noteOf(id, sources);
  const turn = turnOfThisRun(note, claude);
  const current = statusOf(claude, turn, summary);
  const screen = place && sources.screens.get(place.paneId);
  const taker = { ...claude, status: current.status, activeAt: current.activeAt };
  const lastTurn = id ? readLastTurn({ id, transcript, claude: taker, last: summary.last }) : undefined;
  const row = makeRow({
    id,
    project,
    address: place && addressOf(place),
    status: current.status,
    title: titleOf(claude, summary, note),
    waitingFor: current.waitingFor,
    why: whyWaiting(current, { screen, turn, transcript }),
    error: current.status === "idle" ? errorIn(summary.last) : undefined,
    ...outcomeFields(lastTurn),
    // Nothing could tell that a Claude outside this tmux server has been looked at.
    unseen: !!(place || claude.jobId) && isUnseenTurn(lastTurn, note.seenUpTo, Date.now()),
    pending: envelopesFor(claude, sources.mail).length,
    since: statusSince(current, claude, lastTurn),
    dir,
    branch: branchOf(dir, summary),
    pane: place?.paneId,
    pid: claude.process.pid,
    account: claude.account,
    job: claude.jobId,
    version: claude.version,
  });
  // The registry knows the weekly limit's menu only as a dialog that is open.
  return row.why && hasStopped(row) ? { ...row, why: reasonOf(row) } : row;
}

/** A Claude that has had no turn since it was resumed has been idle since the last turn before that. */
function statusSince({ status, activeAt }: TimedStatus, claude: Claude, lastTurn: LastTurn | undefined): number {
  const startedAt = claude.startedAt ?? startTime(claude.process);
  const isAsResumed = status === "idle" && lastTurn && lastTurn.at < startedAt;
  return isAsResumed ? lastTurn.at : activeAt ?? startedAt;
}

/** A lost conversation has no row of its own if it goes on in the background under another id. */
function lostRow(record: Conversation, sources: Sources): OverviewRow | undefined {
  const { id, dir, place, account } = record;
  const transcript = findTranscript(record);
  const summary = summarise(transcript);
  if (!isAsleep(record) && claudeOf(summary.continuedIn ?? id, sources.world)) return undefined;
  const note = noteOf(id, sources);
  const lastTurn = readLastTurn({ id, transcript, last: summary.last });
  return makeRow({
    id,
    project: projectName(record, sources.config),
    address: place && addressOf(place),
    status: isAsleep(record) ? "asleep" : "dead",
    pane: isAsleep(record) ? placeholderPane(id, sources.world)?.place.paneId : undefined,
    title: summary.name ?? note.summary?.text ?? summary.title,
    ...outcomeFields(lastTurn),
    unseen: !!place && isUnseenTurn(lastTurn, note.seenUpTo, Date.now()),
    pending: envelopesFor({ id }, sources.mail).length,
    since: record.ended?.at,
    dir,
    branch: branchOf(dir, summary),
    account,
    restorable: !!transcript || !record.prompted || hasCopy(id),
  });
}

/** Claude's own pane or, for a background job, the pane in which `claude attach` shows the job. */
function placeOf({ pane, jobId }: Claude, world: World): Place | undefined {
  if (pane || !jobId) return pane?.place;
  const processes = readProcesses({ wholeTable: true });
  const attaches = (pid: number): boolean =>
    claudeArguments(processes.argv(pid))?.join(" ").startsWith(`attach ${jobId}`) ||
    processes.children(pid).some(({ id }) => attaches(id.pid));
  return world.panes.find(({ pid, dead }) => !dead && attaches(pid))?.place;
}

function noteOf(id: string | undefined, { noted }: Sources): HookNote {
  return id && noted.has(id) ? readNote(id) : {};
}

/** An event from before the process started is about an earlier run of the conversation. */
function turnOfThisRun({ turn }: HookNote, claude: Claude): NotedTurn | undefined {
  return turn && turn.at > startTime(claude.process) ? turn : undefined;
}

function statusOf(claude: Claude, turn: NotedTurn | undefined, { last }: TranscriptSummary): TimedStatus {
  const { status, waitingFor, activeAt, pane } = claude;
  if (status) return { status, waitingFor, activeAt };
  const screen = pane && readScreen(pane.place);
  return guessStatus({ focus: screen && readFocus(screen), turn, last });
}

/** What a waiting Claude is asking. */
function whyWaiting(
  { status, waitingFor = INPUT_WAIT, activeAt = 0 }: TimedStatus,
  { screen = [], turn, transcript }: { screen?: string[]; turn?: NotedTurn; transcript?: string },
): string | undefined {
  if (status !== "waiting") return undefined;
  if (nameDialog(screen.join("\n")) === "held-message dialog") return "a message from another session";
  // Only the hook knows what a subagent is asking for.
  if (turn?.status === "waiting" && turn.why && Math.abs(turn.at - activeAt) < SAME_WAIT_MS) return turn.why;
  const call = transcript && isWaitForTool(waitingFor) && pendingCall(linesBackwards(transcript));
  return call ? describeCall(call) : waitingFor;
}

function branchOf(dir: string, { last }: TranscriptSummary): string | undefined {
  return mayHang(dir) ? branchIn(last) : readBranch(dir);
}

/** The row's transcript on this machine. A container keeps its own transcripts. */
export function transcriptOfRow({ id, dir, account, container }: OverviewRow): string | undefined {
  return id && !container ? findTranscript({ id, dir, account: account ?? undefined }) : undefined;
}
