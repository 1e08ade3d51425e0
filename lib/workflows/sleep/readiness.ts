/** Gathers what decides whether a Claude may be ended from outside. The rules are in `rules/closing.ts`. */
import { hasStashedDraft, readWholeDraft } from "../../adapters/claude/draft.ts";
import { readFooter } from "../../adapters/claude/footer.ts";
import { currentEntry } from "../../adapters/claude/registry.ts";
import { withToolResult } from "../../adapters/claude/schedule.ts";
import { linesForwards } from "../../adapters/claude/transcript-files.ts";
import { findTranscript } from "../../adapters/claude/transcript.ts";
import { readRecord } from "../../adapters/store/conversations.ts";
import { listClients } from "../../adapters/tmux/clients.ts";
import { listPanes } from "../../adapters/tmux/panes.ts";
import { readScreen } from "../../adapters/tmux/screens.ts";
import { measureFor } from "../../basics/cli/table.ts";
import { readProcesses } from "../../basics/processes.ts";
import { hasOption, optionValue } from "../../rules/claude-args.ts";
import { type ClosingFacts, hasWakeUp, type IdleFacts, waitsForLimit } from "../../rules/closing.ts";
import { type Claude, type Conversation, isSameProcess, type Place, type Schedule } from "../../rules/model.ts";
import { readFocus, type Screen } from "../../rules/screen.ts";
import { envelopesFor } from "../mail/addresses.ts";
import { lastTurnOf } from "../observe/last-turn.ts";

/** What a Claude has under way at this moment. Its draft counts as one that would be lost. */
export function readClosingFacts(claude: Claude, screen = claude.pane && readScreen(claude.pane.place)): ClosingFacts {
  const entry = currentEntry(claude);
  const focus = screen && readFocus(screen);
  const now = Date.now();
  return {
    status: entry?.status,
    jobId: entry?.jobId ?? entry?.parkedJobId,
    hasBackgroundCommand: entry?.hasBackgroundCommand,
    hasBackgroundTasks: (screen && readFooter(screen).hasTasks) || hasTeammates(claude),
    focus,
    hasStashedDraft: screen && hasStashedDraft(screen),
    hasWakeUp: hasWakeUp(scheduleOf(claude), now),
    waitsForLimit: waitsForLimit(lastTurnOf({ ...claude, status: entry?.status }), now),
    pendingMessages: envelopesFor(claude).length,
  };
}

/** The same for a sleep, after which a draft comes back if it can be read whole. */
export async function readSleepFacts(claude: Claude): Promise<ClosingFacts & { screen?: Screen; draft: string }> {
  const screen = claude.pane && readScreen(claude.pane.place);
  const facts = { ...readClosingFacts(claude, screen), screen };
  if (!screen || facts.focus?.kind !== "draft") return { ...facts, draft: "" };
  const { text = "", obstacle } = readWholeDraft(screen, await measureFor([facts.focus.text]));
  return { ...facts, draft: text, isDraftKept: !obstacle, draftObstacle: obstacle };
}

/** What the hook reported at the end of the last turn, and what the transcript has gained since. */
function scheduleOf(claude: Claude): Schedule["endsAt"] {
  const record = claude.id ? readRecord(claude.id) : undefined;
  const known = record && isSameProcess(record.process, claude.process) ? record.schedule : undefined;
  const transcript = claude.id && findTranscript({ ...claude, id: claude.id });
  let endsAt = known?.endsAt ?? {};
  if (!transcript) return endsAt;
  for (const { entry } of linesForwards(transcript, known?.offset ?? 0, { containing: '"toolUseResult"' })) {
    endsAt = withToolResult(endsAt, entry?.toolUseResult);
  }
  return endsAt;
}

/** A team's teammates run in panes of their own, and end with their lead. */
function hasTeammates({ id, pane }: Claude): boolean {
  if (!id || !pane) return false;
  const processes = readProcesses({ wholeTable: true });
  const isTeammate = (pid: number): boolean =>
    optionValue(processes.argv(pid), "--parent-session-id") === id ||
    processes.children(pid).some((child) => isTeammate(child.id.pid));
  return listPanes(pane.place.socket).some(({ pid }) => isTeammate(pid));
}

/** Whether a Claude is unused, beyond having nothing under way. */
export function readIdleFacts(claude: Claude, record: Conversation | undefined, screen?: Screen): IdleFacts {
  const entry = currentEntry(claude);
  const usedAt = Math.max(entry?.activeAt ?? 0, entry?.startedAt ?? 0);
  const options = [...claude.args, ...record?.options ?? []];
  const isAskedFor = hasOption(options, "--remote-control") || hasOption(options, "--rc");
  const isShown = !!screen && readFooter(screen).remoteControl !== "absent";
  return {
    idleMs: usedAt ? Date.now() - usedAt : undefined,
    isWatched: !!claude.pane && isWatched(claude.pane.place),
    hasRemoteControl: !!entry?.bridged || isAskedFor || isShown,
  };
}

/** Whether a client shows the pane's window, in a terminal that has not said that it is in the background. */
export function isWatched({ socket, windowId }: Place): boolean {
  const inWindow = listPanes(socket).filter(({ place }) => place.windowId === windowId);
  return listClients().some(({ focused, paneId }) => focused && inWindow.some(({ place }) => place.paneId === paneId));
}
