/** The one decision behind every way of bringing a conversation back. */
import { settingFlags, withoutOptions } from "./claude-args.ts";
import { type Claude, claudeOf, type Conversation, DAY_MS, type World } from "./model.ts";
import type { NewShells } from "./placement.ts";

/** A conversation that someone wants running. */
export interface Wish {
  conversation: Conversation;
  /** Claude options for this start only. */
  once?: string[];
  /** The tmux session that it must be in; otherwise it goes back to its recorded place. */
  session?: string;
  /** The user chose this one, so neither its age nor its having been closed holds it back. */
  chosen?: boolean;
  /** The Claude Code executable, in place of the one on its `PATH`. */
  program?: string;
  newShells?: NewShells;
}

/** What the disk says about a wish. */
export interface Facts {
  reachable: boolean;
  hasTranscript: boolean;
  /** It has been seen in a container, whose limits it would not have here. */
  inContainer?: boolean;
  /** The id to run: its own, or the one under which it went on in the background. */
  id: string;
  /** The name that Claude will restore by itself. */
  name?: string;
}

export type Start = { kind: "start"; wish: Wish; id: string; fresh: boolean; args: string[] };

export type Step =
  | Start
  | { kind: "running"; wish: Wish; claude: Claude }
  | { kind: "skip" | "offer"; wish: Wish; reason: string };

/** Decides what to do about one wish. Conversations lost more than `withinDays` ago are only offered. */
export function planRevival(wish: Wish, world: World, facts: Facts, withinDays: number): Step {
  const { conversation, chosen } = wish;
  const { ended, place } = conversation;
  const claude = claudeOf(conversation.id, world) ?? claudeOf(facts.id, world);
  if (claude) return { kind: "running", wish, claude };
  if (!chosen && ended?.how === "closed") return { kind: "skip", wish, reason: "it was closed" };
  if (facts.inContainer) return { kind: "skip", wish, reason: "it belongs in a container" };
  if (!facts.reachable) return { kind: "skip", wish, reason: `cannot reach ${conversation.dir}; it stays due` };
  if (conversation.prompted && !facts.hasTranscript) return { kind: "skip", wish, reason: "its transcript is gone" };
  const days = (world.now - (ended?.at ?? world.now)) / DAY_MS;
  if (!chosen && days > withinDays) return { kind: "offer", wish, reason: `lost ${Math.floor(days)} days ago` };
  if (!chosen && !place) return { kind: "offer", wish, reason: "it ran outside tmux" };
  return startStep(wish, facts.id, !facts.hasTranscript, facts.name);
}

/** The step that starts a conversation under that id, resumed or fresh. */
export function startStep(wish: Wish, id: string, fresh: boolean, name?: string): Start {
  const { conversation: { options, permissionMode, effort }, once = [] } = wish;
  // Our flags go first: a user's option that takes a list would swallow what follows it.
  const args = [
    ...(id ? [fresh ? "--session-id" : "--resume", id] : []),
    ...settingFlags(permissionMode?.value, effort?.value),
    ...(name ? withoutOptions(options, "--name") : options),
    ...once,
  ];
  return { kind: "start", wish, id, fresh, args };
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

/** How many Claudes may be starting at once. One takes about 400 MB. */
export function parallelStarts(freeBytes: number): number {
  return Math.max(1, Math.min(8, Math.floor(freeBytes / 400e6)));
}
