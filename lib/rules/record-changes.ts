/** How a conversation's record changes: when it is seen running, when Claude reports on it, and when it ends. */
import { optionValue, parseCommandLine, withoutOptions } from "./claude-args.ts";
import { DAY_MS } from "./duration.ts";
import { type Conversation, type Ending, isSameProcess, type Place, type ProcessId } from "./model.ts";

/** A server that is shutting down still answers for a moment, so a closed pane counts only after this long. */
export const CONFIRM_AFTER_MS = 2000;
const KEEP_ENDED_MS = 30 * DAY_MS;

/** A conversation seen running, by the hook or by `observe`. */
export interface Sighting {
  id: string;
  at: number;
  dir: string;
  account?: string;
  envPath?: string;
  process?: ProcessId;
  args: string[];
  place?: Place;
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
}

/** The record of a conversation that is about to be started, and that we know nothing else about. */
export function blankConversation(known: Pick<Conversation, "id" | "dir" | "account">, at: number): Conversation {
  return { version: 1, ...known, options: [], activeAt: at, seenAt: at };
}

/** The record of a conversation that is running. A new process brings its own directory, options and settings. */
export function applySighting(before: Conversation | undefined, seen: Sighting): Conversation {
  const { id, at, dir, account, envPath, process, place, offset } = seen;
  if (before && isSameProcess(before.process, process)) {
    return { ...before, place: place ?? before.place, seenAt: at, ended: undefined };
  }
  const { options, permissionMode, effort } = parseCommandLine(seen.args);
  return {
    ...before,
    version: 1,
    id,
    dir,
    project: before?.dir === dir ? before.project : undefined,
    projectDir: before?.dir === dir ? before.projectDir : undefined,
    account,
    envPath,
    options: withKnownQuoting(options, before?.options),
    permissionMode: { value: permissionMode, offset },
    effort: { value: effort, offset },
    model: undefined,
    tracked: undefined,
    atDialog: undefined,
    process,
    place,
    activeAt: before?.activeAt ?? at,
    seenAt: at,
    ended: undefined,
  };
}

/** `ps` loses the bounds between arguments. If the words are those of `exact`, that list has the true bounds. */
function withKnownQuoting(seen: string[], exact: string[] | undefined): string[] {
  return exact && exact.join(" ") === seen.join(" ") ? exact : seen;
}

/** The record of a conversation that we have just started, with what only its starter knows. */
export function applyStart(
  record: Conversation,
  started: Conversation,
  { atDialog }: { atDialog: boolean },
): Conversation {
  // With --worktree, Claude runs in another directory than the one that it was launched for.
  const hasLeftProject = !!started.project && record.dir !== started.dir;
  return {
    ...record,
    project: started.project,
    projectDir: started.projectDir ?? (hasLeftProject ? started.dir : undefined),
    options: withKnownQuoting(record.options, started.options),
    atDialog: atDialog && !record.tracked ? true : undefined,
  };
}

/** After `/clear`, `/resume` or a fork, the process goes on with the settings that it had, not those it began with. */
export function inheritSettings(record: Conversation, earlier: Conversation, offset: number): Conversation {
  return {
    ...record,
    dir: earlier.dir,
    project: earlier.project,
    projectDir: earlier.projectDir,
    options: earlier.options,
    model: earlier.model,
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
    prompted: record.prompted || report.replied,
    tracked: true,
    atDialog: undefined,
    activeAt: Math.max(at, record.activeAt),
  };
}

/** What a SessionEnd event's reason means. `paneClosed`: its pane is gone, and its server still answers. */
export function endingFor(reason: string | undefined, { paneClosed, at }: { paneClosed: boolean; at: number }): Ending {
  if (reason === "prompt_input_exit" || reason === "logout") return { how: "closed", reason: "exited", at };
  if (reason === "clear" || reason === "resume") return replacedEnding(undefined, at);
  if (paneClosed) return { how: "closed", reason: "pane closed", at, unconfirmed: true };
  return { how: "lost", reason: "stopped", at };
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

/** The records that have served their purpose. Each directory keeps its newest, which a launch would resume. */
export function expiredRecords(
  records: Conversation[],
  now: number,
  hasTranscript: (record: Conversation) => boolean,
): Conversation[] {
  return [...Map.groupBy(records, (record) => record.dir).values()]
    .flatMap((group) => group.toSorted((a, b) => b.activeAt - a.activeAt).slice(1))
    .filter(({ ended }) => ended && now - ended.at > KEEP_ENDED_MS)
    .filter((record) => record.ended?.how === "closed" || !hasTranscript(record));
}
