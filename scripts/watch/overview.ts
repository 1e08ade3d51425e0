/** One row for each conversation on this machine that is running or lost. */
import {
  findTranscript,
  linesBackwards,
  summarise,
  type TranscriptSummary,
} from "../../lib/adapters/claude/transcript.ts";
import { branchIn, describeCall, endsTurn, errorIn, pendingCall } from "../../lib/adapters/claude/turn.ts";
import { readBranch } from "../../lib/adapters/git/branch.ts";
import { namedClaudes, projectName } from "../../lib/adapters/store/projects.ts";
import { readScreen, readScreenRows } from "../../lib/adapters/tmux/screens.ts";
import type { Config } from "../../lib/basics/config.ts";
import { readProcesses, startTime } from "../../lib/basics/processes.ts";
import { claudeArguments } from "../../lib/rules/claude-args.ts";
import { addressOf, type Claude, claudeOf, type Place, type World } from "../../lib/rules/model.ts";
import { lostConversations } from "../../lib/rules/plan.ts";
import { nameDialog, readFocus } from "../../lib/rules/screen.ts";
import { type Note, notedIds, readNote } from "./hook-notes.ts";
import { mayHang } from "./hung-mounts.ts";
import { type ListRow, makeRow } from "./row.ts";

export const STATES = { busy: "running", waiting: "waiting", idle: "finished" } as const;

/** A hook's event and the registry's change of status that are this close in time are the same wait. */
const SAME_WAIT_MS = 2000;

type Status = Pick<Claude, "status" | "waitingFor" | "activeAt">;

/** The running conversations in the order of their panes, then the lost ones. */
export function overview(world: World, config: Config): ListRow[] {
  const noted = notedIds();
  const noteOf = (id: string | undefined): Note => id && noted.has(id) ? readNote(id) : {};
  const records = new Map(world.conversations.map((record) => [record.id, record]));
  const screens = readScreenRows(
    world.claudes.flatMap(({ pane, status }) => pane && status === "waiting" ? pane.place : []),
  );
  const live = namedClaudes(world, config).map(({ id, project, dir, place: own, claude }): ListRow => {
    const place = own ?? (claude.jobId ? attachedAt(claude.jobId, world) : undefined);
    const transcript = id && findTranscript({ ...claude, id, transcript: records.get(id)?.transcript });
    const summary = summarise(transcript);
    const note = noteOf(id);
    const turn = (note.turn?.at ?? 0) > startTime(claude.process) ? note.turn : undefined;
    const { status = "idle", waitingFor, activeAt } = claude.status ? claude : unregistered(claude, turn, summary);
    const shown = nameDialog(screens.get(place?.paneId ?? "")?.join("\n") ?? "");
    return makeRow({
      id,
      project,
      address: place && addressOf(place),
      state: STATES[status],
      title: (claude.autoTitled ? undefined : claude.title) ?? summary.name ?? note.summary?.text ?? claude.title ??
        summary.title,
      waitingFor,
      why: status !== "waiting"
        ? undefined
        : shown === "held-message dialog"
        ? "a message from another session"
        : whyWaiting({ waitingFor, activeAt }, turn, transcript),
      error: status === "idle" ? errorIn(summary.last) : undefined,
      since: activeAt ?? startTime(claude.process),
      dir,
      branch: branchOf(dir, summary),
      pane: place?.paneId,
      pid: claude.process.pid,
      account: claude.account,
      job: claude.jobId,
    });
  });
  const dead = lostConversations(world).flatMap((record): ListRow[] => {
    const { id, dir, place, account } = record;
    const transcript = findTranscript(record);
    const summary = summarise(transcript);
    if (claudeOf(summary.continuedIn ?? id, world)) return [];
    return [makeRow({
      id,
      project: projectName(record, config),
      address: place && addressOf(place),
      state: "dead",
      title: summary.name ?? noteOf(id).summary?.text ?? summary.title,
      since: record.ended!.at,
      dir,
      branch: branchOf(dir, summary),
      account,
      restorable: !!transcript || !record.prompted,
    })];
  });
  return [...live, ...dead];
}

/** The pane in which `claude attach` shows that background job. */
function attachedAt(job: string, { panes }: World): Place | undefined {
  const processes = readProcesses();
  const attaches = (pid: number): boolean =>
    claudeArguments(processes.argv(pid))?.join(" ").startsWith(`attach ${job}`) ||
    processes.children(pid).some(({ id }) => attaches(id.pid));
  return panes.find(({ pid, dead }) => !dead && attaches(pid))?.place;
}

function branchOf(dir: string, { last }: TranscriptSummary): string | undefined {
  return mayHang(dir) ? branchIn(last) : readBranch(dir);
}

/** A Claude at a start-up dialog is not in the registry yet, and an old one never is. */
function unregistered({ pane }: Claude, turn: Note["turn"], { last }: TranscriptSummary): Status {
  const screen = pane && readScreen(pane.place);
  const focus = screen && readFocus(screen);
  if (focus?.kind === "dialog") return { status: "waiting", waitingFor: focus.name, activeAt: turn?.at };
  if (focus?.kind === "empty" && focus.busy) return { status: "busy", activeAt: turn?.at };
  if (!turn || turn.status === "idle") return { status: "idle", activeAt: turn?.at };
  // No hook tells of Esc, a denial or an approval, but the transcript moves on.
  const lastAt = Date.parse(last?.timestamp ?? "");
  if (last && lastAt >= turn.at - 500 && endsTurn(last)) return { status: "idle", activeAt: lastAt };
  const hasBox = focus?.kind === "empty" || focus?.kind === "draft";
  if (turn.status === "busy" || hasBox || lastAt > turn.at) return { status: "busy", activeAt: turn.at };
  return { status: "waiting", waitingFor: "permission prompt", activeAt: turn.at };
}

function whyWaiting({ waitingFor = "input", activeAt = 0 }: Status, turn: Note["turn"], transcript?: string): string {
  // Only the hook knows what a subagent is asking for.
  if (turn?.status === "waiting" && turn.why && Math.abs(turn.at - activeAt) < SAME_WAIT_MS) return turn.why;
  const isForTool = /^(permission|input|dialog$)/.test(waitingFor);
  const call = isForTool && transcript ? pendingCall(linesBackwards(transcript)) : undefined;
  return call ? describeCall(call) : waitingFor;
}
