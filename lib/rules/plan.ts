/** The one decision behind every way of bringing a conversation back. */
import { parseCommandLine, settingFlags, withoutOptions } from "./claude-args.ts";
import type { Asked } from "./continuation.ts";
import { DAY_MS } from "./duration.ts";
import {
  addressOf,
  type Claude,
  claudeOf,
  type Conversation,
  isAsleep,
  type Pane,
  type Place,
  placeholderPane,
  type World,
} from "./model.ts";
import type { NewShells } from "./placement.ts";
import { shortId } from "./targets.ts";

/** A request to have a conversation running. */
export interface Revival {
  conversation: Conversation;
  /** Claude options for this start only. */
  once?: string[];
  /** The tmux session that the conversation must be in. The default is its recorded place. */
  session?: string;
  /** The user chose this conversation, so it starts even if it is old or was closed. */
  chosen?: boolean;
  /** The Claude Code executable, in place of the one on its `PATH`. */
  program?: string;
  newShells?: NewShells;
  /** A launch asks for it. A person's launch brings the variables of that person's shell. */
  launchedBy?: "person" | "program";
  /** The user wants it started even if that cannot be done as it was before. */
  anyway?: boolean;
  /** Who wants its last turn continued, if that did not finish. */
  continues?: Asked;
  /** Start it even if it is asleep. A launch does so too, and a restore does not. */
  wakes?: boolean;
  /** Give it its pane and no Claude. The text says why, and is empty if the user asked for that. */
  leftAsleep?: string;
  /** The variables of the Claude that it still has, among which a wake's may be found. */
  liveVariables?: Record<string, string>;
}

/** What the disk says about a conversation. */
export interface DiskState {
  /** The conversation's directory can be read. */
  reachable: boolean;
  /** Why the system refuses the directory, with the way out. A directory that is only away has none. */
  refusal?: string;
  hasTranscript: boolean;
  /** The conversation has been seen in a container, whose limits it would not have here. */
  inContainer?: boolean;
  /** The id to run: its own, or the one under which it went on in the background. */
  id: string;
  /** The name that Claude will restore by itself. */
  name?: string;
}

/** A conversation with its latest settings, and the state of its files. */
export interface Inspected {
  conversation: Conversation;
  disk: DiskState;
}

/** Start Claude with `args`. `fresh` means that the conversation has no transcript, and begins anew under its id. */
export type StartStep = { kind: "start"; revival: Revival; id: string; fresh: boolean; name?: string; args: string[] };

/** An offer is started only if the user then chooses it or, with `needsAnyway`, also accepts that it will differ. */
export type OfferStep = { kind: "offer"; revival: Revival; reason: string; needsAnyway?: boolean };

/** See that the conversation has its pane, with a placeholder in it. `pane` is the one that it has already. */
export type SleepStep = { kind: "sleep"; revival: Revival; pane?: Pane; reserved: Place[] };

/** What to do about one revival. */
export type Step<Start = StartStep> =
  | Start
  | OfferStep
  | { kind: "running"; revival: Revival; claude: Claude }
  | SleepStep
  | { kind: "skip"; revival: Revival; reason: string }
  | { kind: "fail"; revival: Revival; reason: string };

/** Decides what to do about one revival. Conversations lost more than `withinDays` ago are only offered. */
export function planRevival(revival: Revival, world: World, disk: DiskState, withinDays: number): Step {
  const { conversation, chosen } = revival;
  const { ended, place } = conversation;
  const claude = claudeOf(conversation.id, world) ?? claudeOf(disk.id, world);
  if (claude) return { kind: "running", revival, claude };
  if (!chosen && ended?.how === "closed") return { kind: "skip", revival, reason: "it was closed" };
  if (disk.inContainer) return { kind: "skip", revival, reason: "it belongs in a container" };
  const id = shortId(conversation.id);
  // Unlike a disk that is away, a refusal does not pass by itself.
  if (disk.refusal) return { kind: "fail", revival, reason: `${disk.refusal}; it stays due` };
  if (!disk.reachable) {
    const wayOut = `if it has moved, run "claude-tmux move ${id} --dir FOLDER"`;
    return { kind: "skip", revival, reason: `cannot reach ${conversation.dir}; it stays due (${wayOut})` };
  }
  if (conversation.prompted && !disk.hasTranscript) {
    return { kind: "skip", revival, reason: `its transcript is gone ("claude-restore --forget ${id}" drops it)` };
  }
  if (staysAsleep(conversation, revival)) return sleepStep(revival, world);
  const rival = world.claudes.find((claude) => claude.dir === conversation.dir && isStillChoosing(claude));
  if (rival && !chosen) {
    const where = rival.pane ? ` in ${addressOf(rival.pane.place)}` : "";
    return { kind: "offer", revival, reason: `a Claude${where} has not yet said which conversation it resumes` };
  }
  if (!chosen && ended?.displaced) return { kind: "offer", revival, reason: "a later conversation took its pane" };
  const days = (world.now - (ended?.at ?? world.now)) / DAY_MS;
  if (!chosen && days > withinDays) return { kind: "offer", revival, reason: `lost ${Math.floor(days)} days ago` };
  if (!chosen && !place) return { kind: "offer", revival, reason: "it ran outside tmux" };
  if (revival.leftAsleep !== undefined) return sleepStep(revival, world);
  return startStep(revival, { id: disk.id, fresh: !disk.hasTranscript, name: disk.name });
}

/** The step that gives a conversation its pane and no Claude. */
export function sleepStep(revival: Revival, world: World): SleepStep {
  const { id } = revival.conversation;
  return { kind: "sleep", revival, pane: placeholderPane(id, world), reserved: placesOfOthers(id, world) };
}

/** The places that the other lost conversations will want. */
export function placesOfOthers(id: string, { conversations }: World): Place[] {
  return conversations.flatMap((other) => other.id !== id && other.ended?.how === "lost" ? other.place ?? [] : []);
}

/** Whether the record is that of a sleeping conversation which this revival does not wake. */
export function staysAsleep(record: Conversation | undefined, { wakes, launchedBy, anyway }: Revival): boolean {
  return isAsleep(record) && !wakes && !launchedBy && !anyway;
}

/**
 * The step that starts a conversation under that id. An empty id leaves the choice of conversation to `revival.once`.
 * Claude restores a `name` by itself, so the step then drops --name, which would undo a rename.
 */
export function startStep(
  revival: Revival,
  { id, fresh, name }: { id: string; fresh: boolean; name?: string },
): StartStep {
  const { conversation: { options, permissionMode, effort }, once = [] } = revival;
  const idFlag = fresh ? "--session-id" : "--resume";
  // Our flags go first: a user's option that takes a list would swallow what follows it.
  const args = [
    ...(id ? [idFlag, id] : []),
    ...settingFlags(permissionMode?.value, effort?.value),
    ...(name ? withoutOptions(options, "--name") : options),
    ...once,
  ];
  return { kind: "start", revival, id, fresh, name, args };
}

/** Whether a Claude was told to resume some conversation, as by `--continue`, and has not yet said which. */
export function isStillChoosing({ args, status, source }: Claude): boolean {
  if (status || source === "record") return false;
  const { choosesConversation, id } = parseCommandLine(args);
  return choosesConversation && !id;
}

/** Lost conversations, in the order that rebuilds windows left to right. Of two from one pane, the later gets it. */
export function lostConversations(world: World): Conversation[] {
  return world.conversations.filter(({ ended }) => ended?.how === "lost").sort((a, b) =>
    (a.place?.session ?? "").localeCompare(b.place?.session ?? "") ||
    (a.place?.window ?? 0) - (b.place?.window ?? 0) ||
    (a.place?.pane ?? 0) - (b.place?.pane ?? 0) ||
    b.seenAt - a.seenAt
  );
}

/** The conversations that are asleep, in the same order. */
export function sleepingConversations(world: World): Conversation[] {
  return lostConversations(world).filter(isAsleep);
}

const MAX_PARALLEL_STARTS = 8;
const BYTES_PER_CLAUDE = 400e6;

/** How many Claudes may be starting at once, with that much free memory. */
export function parallelStarts(freeBytes: number): number {
  return Math.max(1, Math.min(MAX_PARALLEL_STARTS, Math.floor(freeBytes / BYTES_PER_CLAUDE)));
}
