/** `claude-tmux hook …`: notes the event, writes the state file, and has any alert sent without holding Claude up. */
import { hostname } from "node:os";
import { basename } from "node:path";
import process from "node:process";
import { accountDir, accountOf } from "../../lib/adapters/claude/claude.ts";
import { type HookEvent, parseHookEvent } from "../../lib/adapters/claude/hook-event.ts";
import { readRegistry, type RegistryEntry } from "../../lib/adapters/claude/registry.ts";
import { isTrackerWired } from "../../lib/adapters/claude/settings.ts";
import { findTranscript, linesBackwards, summarise } from "../../lib/adapters/claude/transcript.ts";
import { describeCall, errorIn, isInterruption, pendingCall } from "../../lib/adapters/claude/turn.ts";
import { readBranch } from "../../lib/adapters/git/branch.ts";
import { noteAccounts } from "../../lib/adapters/store/conversations.ts";
import { redirectWarnings } from "../../lib/basics/cli/errors.ts";
import { readHookInput } from "../../lib/basics/cli/input.ts";
import { readConfigOrDefaults } from "../../lib/basics/config.ts";
import { logHook } from "../../lib/basics/hook-log.ts";
import { readProcesses } from "../../lib/basics/processes.ts";
import { again, findProgram, runDetached } from "../../lib/basics/programs.ts";
import { waitFor } from "../../lib/basics/wait.ts";
import { addressOf } from "../../lib/rules/model.ts";
import { endingFor } from "../../lib/rules/record-changes.ts";
import { observe } from "../../lib/workflows/observe/observe.ts";
import { ownPlace, track } from "../../lib/workflows/observe/track.ts";
import { alert, alertOfWait, isGuest } from "./alerts.ts";
import { type Note, readNote, removeNote, updateNote } from "./hook-notes.ts";
import { overview, STATES } from "./overview.ts";
import { type ListRow, makeRow } from "./row.ts";
import { readStateFile, removeStateFile, writeStateFiles } from "./state-files.ts";

/** The event that each hook is for, when its input does not say. */
export const HOOK_EVENTS: Record<string, string> = {
  "on-start": "SessionStart",
  "on-prompt": "UserPromptSubmit",
  "on-stop": "Stop",
  "on-notification": "Notification",
  "on-session-end": "SessionEnd",
};

/** How long the registry gets to catch up with an event. Other Stop hooks can hold a turn open for this long. */
const SETTLE_MS = { waiting: 2000, idle: 15_000 };
/** The Notification for a permission dialog comes this long after the dialog, at most. */
const NOTICE_LAG_MS = 10_000;

type Turn = NonNullable<Note["turn"]>;

/** Runs a hook. It prints nothing and never throws. */
export async function runHook(name: string, data?: string): Promise<void> {
  const log = (what: unknown): void => logHook(`claude-tmux ${name}`, what);
  redirectWarnings(log);
  try {
    if (name === "follow-up") return await followUp(JSON.parse(data!));
    if (!Object.hasOwn(HOOK_EVENTS, name)) throw new Error("There is no such hook");
    const event = parseHookEvent(readHookInput(), process.env);
    if (event.name === "undefined") event.name = HOOK_EVENTS[name];
    if (!event.interactive) return;
    const guest = isGuest();
    if (!guest && !isTrackerWired()) await track(event, log);
    await handle(event, guest);
    log(`${event.name} ${event.id}`);
  } catch (error) {
    log(error);
  }
}

function registered(id: string): RegistryEntry | undefined {
  return readRegistry(accountOf(), readProcesses()).find((entry) => entry.id === id);
}

function statusAfter({ name, cause, notice }: HookEvent): Turn["status"] | undefined {
  if (name === "SessionStart") return cause === "compact" ? undefined : "idle";
  if (name === "Notification") {
    return /permission|elicitation_(url_)?dialog|^$/.test(notice?.kind ?? "") ? "waiting" : undefined;
  }
  return ({ PermissionRequest: "waiting", Stop: "idle", StopFailure: "idle" } as const)[name as "Stop"] ?? "busy";
}

async function handle(event: HookEvent, guest: boolean): Promise<void> {
  const { id, name, pid, tool } = event;
  // Hooks in the background can overtake each other, but they are started in order.
  const at = Math.round(performance.timeOrigin);
  if (name === "SessionEnd") return end(event, guest, at);
  const status = statusAfter(event);
  if (!status) return;
  const entry = registered(id);
  let turn: Turn = { status, at, pid, why: tool && status === "waiting" ? describeCall(tool) : undefined };
  const isLatest = await updateNote(id, (note) => {
    if (note.turn && note.turn.at > at && note.turn.at <= Date.now()) return undefined;
    if (name === "Notification" && note.turn?.status === "waiting" && at - note.turn.at < NOTICE_LAG_MS) {
      turn = note.turn;
    }
    // A prompt that is queued behind a turn does not start the clock again.
    const busyAt = Math.min(at, entry?.status === "busy" && entry.activeAt || at);
    return { turn, ...name === "UserPromptSubmit" && { busyAt } };
  });
  if (!isLatest) return;
  noteAccounts([accountOf()]);
  // The daemon's spare sessions fire SessionStart too, and a late hook must not speak for a Claude that has gone.
  const isAlive = !pid || !!readProcesses().get(pid);
  if ((event.attended || entry) && isAlive) writeStateFiles([rowOf(event, turn, guest)]);
  if (status === "busy" || name === "SessionStart") return;
  const followed: FollowUp = { event: { ...event, tool: undefined, reply: undefined }, turn, guest };
  runDetached(again("hook", "follow-up", JSON.stringify(followed)), { cwd: "/" });
}

function end({ id, cause }: HookEvent, guest: boolean, at: number): void {
  if (guest) {
    removeStateFile(id);
    return removeNote(id);
  }
  const row = readStateFile(id);
  const state = endingFor(cause, { paneClosed: false, at }).how === "closed" ? "finished" : "dead";
  if (row) writeStateFiles([{ ...row, state, since: at, why: null }]);
}

/** What the event alone says. */
function rowOf(event: HookEvent, turn: Turn, guest: boolean): ListRow {
  const { id, dir, pid } = event;
  const processes = readProcesses();
  const place = guest || !findProgram("tmux") ? undefined : ownPlace(pid ? processes.get(pid) : undefined, processes);
  const transcript = findTranscript({ ...event, account: accountOf() });
  const { name, title, last } = summarise(transcript);
  const call = turn.status === "waiting" && transcript ? pendingCall(linesBackwards(transcript)) : undefined;
  return makeRow({
    id,
    project: basename(dir),
    address: place && addressOf(place),
    state: STATES[turn.status],
    title: name ?? readNote(id).summary?.text ?? title,
    why: turn.status === "waiting" ? turn.why ?? (call && describeCall(call)) ?? event.notice?.text : undefined,
    error: turn.status === "idle" ? errorIn(last) : undefined,
    since: turn.at,
    dir,
    branch: readBranch(dir),
    pane: place?.paneId,
    pid,
    // Docker gives a container its id for a host name.
    container: guest ? { id: hostname(), name: "", dir, configDir: accountDir(accountOf()) } : undefined,
  });
}

interface FollowUp {
  event: HookEvent;
  turn: Turn;
  guest: boolean;
}

/** An event is no proof: another hook may answer a dialog, and a queued prompt starts the next turn at once. */
async function followUp({ event, turn, guest }: FollowUp): Promise<void> {
  const { id } = event;
  const isOvertaken = (): boolean => readNote(id).turn?.at !== turn.at;
  const agrees = (): boolean => (registered(id)?.status ?? turn.status) === turn.status;
  await waitFor(() => isOvertaken() || agrees(), SETTLE_MS[turn.status as "idle"], 100);
  if (event.name === "StopFailure") await waitFor(() => rowOf(event, turn, guest).error, 1000, 100);
  if (isOvertaken() || !agrees()) return;
  const config = await readConfigOrDefaults();
  const seen = guest || !findProgram("tmux") ? [] : overview(observe(), config);
  const row = seen.find((row) => row.id === id && row.state !== "dead") ?? rowOf(event, turn, guest);
  if (row.state !== STATES[turn.status]) return;
  if (readStateFile(id)?.state !== "dead" && !isOvertaken()) writeStateFiles([row]);
  if (row.state === "waiting") return await alertOfWait(row, config);
  const { busyAt = turn.at } = readNote(id);
  await updateNote(id, (note) => note.busyAt === busyAt ? { busyAt: undefined } : undefined);
  await alert(row, `finished ${turn.at}`, config, wasInterrupted(event, busyAt) ? 0 : turn.at - busyAt);
}

/** Esc fires no hook, so a later turn with no prompt, such as a "!" command's, could seem to have begun before it. */
function wasInterrupted(event: HookEvent, since: number): boolean {
  const transcript = findTranscript({ ...event, account: accountOf() });
  for (const { entry } of transcript ? linesBackwards(transcript) : []) {
    if (Date.parse(entry.timestamp ?? "") < since) break;
    if (isInterruption(entry)) return true;
  }
  return false;
}
