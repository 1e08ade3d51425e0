/** How a conversation's record changes: when it is seen running, when Claude reports on it, and when it ends. */
import { optionValue, parseCommandLine, withoutOptions } from "./claude-args.ts";
import {
  type Conversation,
  type Ending,
  isAsleep,
  isSameProcess,
  originOf,
  type Place,
  type ProcessId,
  type Schedule,
} from "./model.ts";
import { movedTo } from "./session-changes.ts";

/** A server that is shutting down still answers for a moment, so a closed pane counts only after this long. */
export const CONFIRM_AFTER_MS = 2000;

/** A Claude that ends later than this after the kit asked it to has ended for some other reason. */
const ASKED_LASTS_MS = 60_000;

/** What a running Claude shows of how it was started. */
export interface SeenOrigin extends Pick<Conversation, "envPath" | "variables" | "program" | "confinedBy"> {
  /** What the kit gave it, if the kit is starting it. */
  given?: Pick<Conversation, "command" | "variables" | "options" | "project" | "dir" | "place" | "permissionMode">;
}

/** A conversation seen running, by the hook or by `observe`. */
export interface Sighting {
  id: string;
  at: number;
  dir: string;
  account?: string;
  process?: ProcessId;
  /** Absent if the record has this process already, or if the process had gone before its arguments were read. */
  args?: string[];
  unreadOptions?: string[];
  /** It is read only if it could add to the record. */
  origin?: SeenOrigin;
  place?: Place;
  /** Claude is known to run outside tmux. Without this, a missing `place` is only unknown. */
  outsideTmux?: boolean;
  /** How much of the transcript earlier processes wrote. */
  offset: number;
}

/** What a hook event says about a running conversation. `offset` is the transcript's size. */
export interface Report {
  at: number;
  offset: number;
  transcript?: string;
  permissionMode?: string;
  effort?: string;
  model?: string;
  replied: boolean;
  /** When each of Claude's loops and wake-ups ends, if the event says. */
  scheduled?: Schedule["endsAt"];
}

/** The record of a conversation that is about to be started, and that we know nothing else about. */
export function blankConversation(known: Pick<Conversation, "id" | "dir" | "account">, at: number): Conversation {
  return { version: 1, ...known, options: [], activeAt: at, seenAt: at };
}

/** The record of a conversation that is running. */
export function applySighting(before: Conversation | undefined, seen: Sighting): Conversation {
  const isSame = before && isSameProcess(before.process, seen.process);
  const record = isSame ? { ...before, process: outerId(before, seen) } : withNewProcess(before, seen);
  const lastPlace = seen.outsideTmux && !isSame ? undefined : seen.origin?.given?.place ?? before?.place;
  const running = { ...record, place: seen.place ?? lastPlace, seenAt: seen.at, ended: undefined };
  return seen.origin ? applyOrigin(running, seen.origin) : running;
}

/** A hook inside a sandbox knows only the inner pid, which is of no use outside. */
function outerId(before: Conversation, { process }: Sighting): ProcessId | undefined {
  return process?.inner && process.inner.pid !== process.pid ? process : before.process;
}

/** A new process brings its own directory, options and settings. What it does not show stays as the record has it. */
function withNewProcess(before: Conversation | undefined, seen: Sighting): Conversation {
  const { id, at, dir, account, process, args, offset } = seen;
  const record: Conversation = {
    ...before ?? blankConversation({ id, dir }, at),
    dir,
    folderId: undefined,
    movedFrom: before && movedTo(before, dir).movedFrom,
    commandsReadTo: offset,
    project: before?.dir === dir ? before.project : undefined,
    projectDir: before?.dir === dir ? before.projectDir : undefined,
    account,
    model: undefined,
    tracked: undefined,
    atDialog: undefined,
    process,
    firstProcess: isAsleep(before) ? before?.firstProcess ?? before?.process : undefined,
    askedToEnd: undefined,
    schedule: undefined,
  };
  if (!args) return record;
  const { options, permissionMode, effort } = parseCommandLine(args);
  return {
    ...record,
    ...originOf({}),
    options,
    unreadOptions: seen.unreadOptions?.length ? seen.unreadOptions : undefined,
    permissionMode: { value: permissionMode, offset },
    bypassFlags: args.filter((word) => word === "--dangerously-skip-permissions").length || undefined,
    modeUnread: undefined,
    effort: { value: effort, offset },
  };
}

function applyOrigin(
  record: Conversation,
  { given, envPath, variables, program, confinedBy }: SeenOrigin,
): Conversation {
  const seen = {
    ...record,
    envPath: envPath ?? record.envPath,
    variables: record.variables ?? variables,
    program: program ?? record.program,
    confinedBy: confinedBy ?? record.confinedBy,
  };
  return given && !record.startedByKit ? withGiven(seen, given) : seen;
}

/** A wrapper adds its options and variables again at each start, so the record keeps those from before it. */
function withGiven(record: Conversation, given: NonNullable<SeenOrigin["given"]>): Conversation {
  // A sandbox can show the directory under another path.
  const dir = given.command && record.confinedBy ? given.dir : record.dir;
  // With --worktree, Claude runs in another directory than the one that it was launched for.
  const hasLeftProject = !!given.project && dir !== given.dir;
  return {
    ...record,
    dir,
    startedByKit: true,
    gaveBypass: given.permissionMode?.value === "bypassPermissions" || undefined,
    command: given.command,
    variables: given.variables ?? record.variables,
    options: given.options,
    unreadOptions: undefined,
    project: given.project,
    projectDir: record.projectDir ?? (hasLeftProject ? given.dir : undefined),
  };
}

/** The record of a conversation that we have just started, with what only its starter knows. */
export function applyStart(
  record: Conversation,
  started: Conversation,
  { atDialog }: { atDialog: boolean },
): Conversation {
  const given = withGiven(record, started);
  return {
    ...given,
    projectDir: started.projectDir ?? given.projectDir,
    atDialog: atDialog && !record.tracked ? true : undefined,
  };
}

/** After `/clear`, `/resume` or a fork, the process goes on with the settings that it had, not those it began with. */
export function inheritSettings(record: Conversation, earlier: Conversation, offset: number): Conversation {
  return {
    ...record,
    ...earlier.variables ? originOf(earlier) : {},
    dir: earlier.dir,
    folderId: earlier.folderId,
    movedFrom: earlier.movedFrom,
    place: record.place ?? earlier.place,
    project: earlier.project,
    projectDir: earlier.projectDir,
    options: earlier.options,
    unreadOptions: earlier.unreadOptions,
    model: earlier.model,
    firstProcess: earlier.firstProcess,
    schedule: earlier.schedule && { ...earlier.schedule, offset },
    permissionMode: { value: earlier.permissionMode?.value, offset },
    effort: { value: earlier.effort?.value, offset },
  };
}

/** The record with what a hook event reported. */
export function applyReport(record: Conversation, report: Report): Conversation {
  const { at, offset, permissionMode, effort } = report;
  // A suffix such as "[1m]" is not a part of the model's name.
  const model = report.model?.replace(/\[.*/, "");
  // Claude resumes with the model last used, unless told otherwise. "opusplan" changes models by itself.
  const switched = model && record.model && model !== record.model &&
    optionValue(record.options, "--model") !== "opusplan";
  return {
    ...record,
    options: switched ? withoutOptions(record.options, "--model") : record.options,
    permissionMode: permissionMode ? { value: permissionMode, offset } : record.permissionMode,
    effort: effort ? { value: effort, offset } : record.effort,
    model: record.model ?? model,
    transcript: report.transcript ?? record.transcript,
    schedule: report.scheduled ? { endsAt: report.scheduled, offset } : record.schedule,
    prompted: record.prompted || report.replied,
    tracked: true,
    atDialog: undefined,
    activeAt: Math.max(at, record.activeAt),
  };
}

/**
 * Whether a SessionEnd event is from another process than the recorded one: from a resume that failed, or from an
 * earlier Claude whose hook is late. Each start in a sandbox has the same pid, but a pid namespace (`space`) of its own.
 */
export function isAnothersEnd({ process }: Conversation, sender: { pid?: number; space?: string }): boolean {
  if (!process) return false;
  if (process.inner && sender.space && sender.space !== process.inner.space) return true;
  return !!sender.pid && ![process.pid, process.inner?.pid].includes(sender.pid);
}

/** What a SessionEnd event's reason means. `paneClosed`: its pane is gone, and its server still answers. */
export function endingFor(reason: string | undefined, { paneClosed, at }: { paneClosed: boolean; at: number }): Ending {
  if (reason === "prompt_input_exit" || reason === "logout") return { how: "closed", reason: "exited", at };
  if (reason === "clear" || reason === "resume") return replacedEnding(undefined, at);
  if (paneClosed) return { how: "closed", reason: "pane closed", at, unconfirmed: true };
  return { how: "lost", reason: "stopped", at };
}

/** The ending of a conversation that is put to sleep. */
export function asleepEnding(at: number): Ending {
  return { how: "lost", reason: "asleep", at };
}

/** What the end of the record's process means, if the kit has just asked for that end. */
export function endingAsAsked({ askedToEnd }: Conversation, now: number): Ending | undefined {
  return askedToEnd && Math.abs(now - askedToEnd.at) < ASKED_LASTS_MS ? askedToEnd : undefined;
}

/** The record of a Claude that ended at a start-up dialog. It never had the user's consent to bypass mode. */
export function withoutConsent(record: Conversation, { hasTranscript }: { hasTranscript: boolean }): Conversation {
  const { permissionMode, ended } = record;
  return {
    ...record,
    atDialog: undefined,
    permissionMode: permissionMode?.value === "bypassPermissions" ? { offset: permissionMode.offset } : permissionMode,
    ended: hasTranscript ? ended : { how: "closed", reason: "never started", at: record.seenAt },
  };
}

/** The record of a Claude that was killed, whose pane no longer shows its mode. Shift+Tab may have ended bypass mode. */
export function withUnreadMode(record: Conversation): Conversation {
  if (record.permissionMode?.value !== "bypassPermissions") return record;
  return { ...record, permissionMode: { value: "default", offset: Number.MAX_SAFE_INTEGER }, modeUnread: true };
}

/** An older release recorded a team's teammates, with their keys. Only a lead is a conversation to bring back. */
export function asTeammate(record: Conversation): Conversation {
  return { ...record, options: [], activeAt: 0, ended: { how: "closed", reason: "forgotten", at: record.seenAt } };
}

/** The ending of a conversation whose process went on with another. */
export function replacedEnding(by: string | undefined, at: number): Ending {
  return { how: "closed", reason: "replaced", at, by };
}

/** Decides an unconfirmed ending, if it can be decided yet. */
export function decideEnding(ending: Ending, { serverLives, now }: { serverLives: boolean; now: number }): Ending {
  const { at } = ending;
  if (!serverLives) return { how: "lost", reason: "stopped", at };
  return now - at >= CONFIRM_AFTER_MS ? { how: "closed", reason: "pane closed", at } : ending;
}
