/** The plain data that every script shares. A conversation is what Claude resumes; a session is tmux's. */

/** One run of a process. `start` tells it from a later process with the same pid, `boot` from one after a reboot. */
export interface ProcessId {
  pid: number;
  start: string;
  boot?: string;
  /** Present for a process in a sandbox with pids of its own: that namespace, and the process's pid in it. */
  inner?: { space: string; pid: number };
}

/** Where a pane sits. tmux's ids (`$1`, `@2`, `%3`) mean something only on the same `server`. */
export interface Place {
  socket: string;
  /** The server's pid and start time. */
  server: string;
  session: string;
  sessionId: string;
  window: number;
  windowId: string;
  /** Present if the user named the window. */
  windowName?: string;
  layout: string;
  pane: number;
  paneId: string;
}

/** A pane as tmux reports it now. */
export interface Pane {
  place: Place;
  pid: number;
  dead: boolean;
  /** An older session shows the same pane, as in a group of sessions. */
  mirror: boolean;
  sessionDir: string;
  /** The directory and the name of the program in its foreground. */
  dir: string;
  command: string;
  /** The pane is the current one of its window, and the window the current one of its session. */
  active: boolean;
  windowActive: boolean;
  /** When anything was last drawn in its window, to the second. */
  drawnAt: number;
  /** The conversation whose placeholder has the pane's keyboard. Only `observe` looks for one. */
  sleeper?: string;
  viewing?: Viewing;
}

/** What tmux knows of who has looked at a pane. A time is 0 if there is none. */
export interface Viewing {
  /** A client is attached to the pane's session. */
  isAttached: boolean;
  /** When a client last came to the session or had a key pressed in it, to the second. */
  usedAt: number;
  /** The end of the turn that the pane is marked for, and of the last marked turn that a client came to see. */
  markedTurnAt: number;
  seenTurnAt: number;
  isWindowMarked: boolean;
}

/** Why a conversation was closed. A record from a later release may have another reason, which no comparison matches. */
export type ClosedReason =
  | "exited"
  | "replaced"
  | "pane closed"
  | "never started"
  | "forgotten"
  | "paused"
  | "worktree removed";

/**
 * Why a conversation was lost. Sleep is stored as a loss, since the conversation goes on as it was started. A release
 * that knows no sleep therefore restores it.
 */
export type LostReason = "stopped" | "killed" | "reboot" | "asleep";

/** How a conversation ended. Lost ones come back; closed ones do not. */
export type Ending = ({ how: "closed"; reason: ClosedReason } | { how: "lost"; reason: LostReason }) & {
  at: number;
  /** The pane closed, but it is not yet known whether its server lived on. */
  unconfirmed?: boolean;
  /** The conversation that replaced it. */
  by?: string;
  /** `/clear` or a start began that conversation, so it is the same work. After `/resume` it is other work. */
  cleared?: boolean;
  /** Another conversation ran in its pane afterwards. */
  displaced?: boolean;
};

/** A setting, and the transcript's size when it was seen: what the transcript says past that offset is newer. */
export interface SettingAtOffset {
  /** Absent if the setting was left to Claude. */
  value?: string;
  offset: number;
}

/** A conversation's environment, without any value that may be secret. */
export interface Variables {
  salt: string;
  /** Claude's own variables that hold no secret. */
  values: Record<string, string>;
  /** The hashes of Claude's own variables that may hold a secret. Claude does not start without these. */
  secrets: Record<string, string>;
  /** The hashes of the user's other variables. */
  others: Record<string, string>;
}

/** A Claude's own loops and wake-ups, each with the time at which it ends, as of a byte of the transcript. */
export interface Schedule {
  endsAt: Record<string, number>;
  offset: number;
}

/** How a conversation's Claude was started, apart from its options. */
export interface Origin {
  /** The `command` setting that ran Claude. */
  command?: string[];
  /** Absent if the environment is not known, as in a record of an older release. */
  variables?: Variables;
  /** Claude Code's executable, for when no `PATH` leads to it any more. */
  program?: string;
  /** The sandbox that Claude ran in: a program's name, or a few words about its limits. */
  confinedBy?: string;
  /** The names of options that Claude may have had too, where `ps` did not show them for certain. */
  unreadOptions?: string[];
  /** The kit started this process, so the options and variables are those from before any wrapper. */
  startedByKit?: boolean;
  /** How many times Claude's arguments had --dangerously-skip-permissions. */
  bypassFlags?: number;
  /** The kit gave it one of those. Any other came from the user, a wrapper or an alias. */
  gaveBypass?: boolean;
}

/** Our durable record of one conversation. Times are milliseconds since the epoch. */
export interface Conversation extends Origin {
  version: 1;
  id: string;
  /** The directory that Claude was started in, or has since been moved to. */
  dir: string;
  /** What tells that directory from any other, also after a rename. */
  folderId?: string;
  /** The directories that it has left, latest last. */
  movedFrom?: string[];
  /** The project's name, if the kit launched the conversation. */
  project?: string;
  /** The project's directory, if `--worktree` took Claude elsewhere. */
  projectDir?: string;
  /** `CLAUDE_CONFIG_DIR`, if it was set. */
  account?: string;
  /** Claude's `$PATH`, which a timer would not have. The stored file calls this field `path`. */
  envPath?: string;
  /** Launch options, without those that choose the conversation, its permission mode or its effort. */
  options: string[];
  permissionMode?: SettingAtOffset;
  /** Claude was killed in bypass mode, and its screen did not show whether that mode was still on. */
  modeUnread?: boolean;
  effort?: SettingAtOffset;
  /** The model that the process started with. */
  model?: string;
  transcript?: string;
  /** The record has taken in the user's commands, such as `/cd`, up to this byte of the transcript. */
  commandsReadTo?: number;
  /** The conversation has had a reply, so a missing transcript is a loss. */
  prompted?: boolean;
  /** The hook has reported on the conversation, so the record follows `/clear` and `/exit`. */
  tracked?: boolean;
  /** Claude was last seen at a start-up dialog, which the user may refuse. */
  atDialog?: boolean;
  process?: ProcessId;
  /** The process that the conversation had before the kit first put it to sleep. A wake goes on with that run. */
  firstProcess?: ProcessId;
  /** The kit has just asked that process to end, and this is what its end then means. */
  askedToEnd?: Ending;
  /** What that process had scheduled when its last turn ended. */
  schedule?: Schedule;
  place?: Place;
  activeAt: number;
  /** When the conversation was last known to be running, at `place`. */
  seenAt: number;
  ended?: Ending;
}

/** What a running Claude is doing. The code has no other words for this; each output translates them at its edge. */
export type ClaudeStatus = "idle" | "busy" | "waiting";

/** A Claude that is running now. */
export interface Claude {
  /** The conversation's id; absent if it cannot be known. */
  id?: string;
  /** Moving to the background gives a conversation a new id. Its pane, and our record, keep this one. */
  formerId?: string;
  /** The conversation runs in Claude Code's daemon, with no pane showing it. */
  background?: boolean;
  /** What `claude attach` takes, once the conversation has moved to the background. */
  jobId?: string;
  /** What the id and status come from, most trusted first. */
  source: "registry" | "record" | "arguments" | "transcript" | "unknown";
  process: ProcessId;
  args: string[];
  dir: string;
  /** The directory that the registry gives, which follows a move into a worktree. */
  currentDir?: string;
  account?: string;
  /** Absent if Claude runs outside the observed tmux server. */
  pane?: Pane;
  /** The conversation's name, given by the user or made up by Claude. */
  name?: string;
  /** The name, unless it is only the directory's with a number. */
  title?: string;
  /** Claude made the title up. */
  autoTitled?: boolean;
  status?: ClaudeStatus;
  waitingFor?: string;
  inbox?: string;
  /** Remote Control has given this Claude a session. */
  bridged?: boolean;
  /** The version of Claude Code that it runs. */
  version?: string;
  /** When its status last changed. */
  activeAt?: number;
  /** When it started, by the clock that dates its transcript's lines. */
  startedAt?: number;
}

/** Everything that a decision needs, as seen at one moment from one tmux server. */
export interface World {
  now: number;
  panes: Pane[];
  claudes: Claude[];
  /** Every record, brought up to date: one without `ended` is running. */
  conversations: Conversation[];
  /** Those of `conversations` that differ from their files, each with the version that was read. */
  changes: { before?: Conversation; after: Conversation }[];
  /** A sentence for each record that cannot be read. */
  problems: string[];
}

/** A place as tmux writes it: `api:2.0`. */
export function addressOf(place: Place): string {
  return `${place.session}:${place.window}.${place.pane}`;
}

/** The process id of a place's tmux server. */
export function serverPid({ server }: Place): number {
  return parseInt(server);
}

/** A place that is known only by its address; `undefined` if the text is none. */
export function placeAt(address: string, socket: string): Place | undefined {
  const [, session, window, pane] = address.match(/^([^:]+):(\d{1,6})\.(\d{1,2})$/) ?? [];
  const unknown = { server: "", sessionId: "", windowId: "", paneId: "", layout: "" };
  return session ? { ...unknown, socket, session, window: Number(window), pane: Number(pane) } : undefined;
}

/** The id that a conversation has become through `/clear`, `/resume` and forks; its own if it was not replaced. */
export function successorOf(firstId: string, world: World): string {
  const visited = new Set<string>();
  let id = firstId;
  for (;;) {
    visited.add(id);
    const next = world.conversations.find((record) => record.id === id)?.ended?.by;
    if (!isConversationId(next) || visited.has(next)) return id;
    id = next;
  }
}

/** Whether both name the same run of a process. */
export function isSameProcess(a: ProcessId | undefined, b: ProcessId | undefined): boolean {
  if (!a || !b || a.start !== b.start || a.boot !== b.boot) return false;
  if (a.inner && b.inner) return a.inner.space === b.inner.space && a.inner.pid === b.inner.pid;
  return a.pid === b.pid;
}

/** Whether the conversation has no process, keeps its pane, and waits to be woken. */
export function isAsleep(record: Pick<Conversation, "ended"> | undefined): boolean {
  return record?.ended?.reason === "asleep";
}

/** The pane in which that conversation's placeholder runs. */
export function placeholderPane(id: string, { panes }: Pick<World, "panes">): Pane | undefined {
  return panes.find(({ sleeper }) => sleeper === id);
}

/** The part of a record that says how its Claude was started. */
export function originOf(origin: Origin): Origin {
  const { command, variables, program, confinedBy, unreadOptions, startedByKit, bypassFlags, gaveBypass } = origin;
  return { command, variables, program, confinedBy, unreadOptions, startedByKit, bypassFlags, gaveBypass };
}

/** The Claude that is running that conversation. */
export function claudeOf(id: string, world: World): Claude | undefined {
  return world.claudes.find((claude) => claude.id === id || claude.formerId === id);
}

/** The Claude that is running in that pane. */
export function claudeInPane({ paneId }: Place, world: World): Claude | undefined {
  return world.claudes.find(({ pane }) => pane?.place.paneId === paneId);
}

/** Our record of what that Claude is running. */
export function recordOf(claude: Claude, world: World): Conversation | undefined {
  const wanted = claude.formerId ?? claude.id;
  return world.conversations.find(({ id }) => id === wanted);
}

/** Whether the text has the shape of a conversation id, which also makes it safe as a file name. */
export function isConversationId(text: unknown): text is string {
  return typeof text === "string" && /^\w[\w-]{0,127}$/.test(text);
}
