/** The plain data of a backlog. */
import type { BacklogSettings, Config } from "../../lib/basics/config.ts";
import type { ProcessId } from "../../lib/rules/model.ts";

export interface Item {
  title: string;
  text: string;
  /** In a file, the heading above it. */
  section?: string;
  /** On GitHub, its number. */
  number?: number;
}

/** Who works on an item: a conversation, or whoever gives that name. */
export interface Runner {
  name: string;
  /** Present for a conversation. */
  claude?: { account?: string; process?: ProcessId };
}

/** "review" waits for a pull request; from "deploy" on, the work has landed. */
export type Stage = "claim" | "implement" | "test" | "release" | "review" | "deploy" | "record";

/** Where an item is worked on, and where its commits go. */
export interface Workspace {
  dir: string;
  /** Absent outside a repository, as is `start`. */
  branch?: string;
  /** The commit that the work began at. */
  start?: string;
  /** Why it has a worktree of its own. */
  worktree?: string;
  /** Absent if nothing is released. */
  target?: { remote: string; branch: string; byPullRequest: boolean };
}

/** An item that is taken. Each step is written down before or after it is done, and can be done again. */
export interface Claim {
  version: 1;
  id: string;
  item: Item;
  runner: Runner;
  stage: Stage;
  attempt: number;
  /** When it reached that stage, and how often it has been asked for since. */
  since: number;
  ticks: number;
  seenAt: number;
  /** Why the last attempt failed. */
  note?: string;
  workspace?: Workspace;
  /** The commit that was pushed. */
  pushed?: string;
  /** Its last commit when it was tested and had landed. */
  landed?: string;
  pullRequest?: { number: number; url: string; reviewedAt?: string; mergedAs?: string };
  outcome?: ItemOutcome;
}

export interface ItemOutcome {
  /** "dropped": the user took it off the list meanwhile. */
  how: "done" | "blocked" | "dropped";
  detail: string;
  /** How many open items read the same before it was marked, so that it is never marked twice. */
  twins?: number;
  marked?: boolean;
}

/** One stretch of work on a backlog. */
export interface Run {
  /** The bounds as they were given. */
  given: { maxItems?: string; until?: string };
  until?: number;
  /** The claims that count towards `maxItems`. */
  taken: string[];
  /** How many done items of each text a file should have, so that a mark that gets undone is noticed. */
  ticked?: Record<string, number>;
  /** When its next tick is expected at the latest. */
  dueAt: number;
  /** Why it is over. */
  ended?: string;
  /** The project whose Claude the timer keeps at it, and the process that last had a tick. */
  kept?: { project: string; process?: ProcessId; error?: string };
}

export interface Counts {
  open: number;
  done: number | null;
  parked: number;
}

/** A file, or a repository's issues. */
export interface ItemSource {
  /** The open items in order, but for those that are claimed. */
  candidates(claims: Claim[]): Iterable<Item>;
  /** Makes the claim known. False means that the item is no longer free. */
  take(claim: Claim): boolean;
  /** The item as it reads now; `undefined` if it is no longer open. */
  reread(claim: Claim): Item | undefined;
  /** Records the outcome. Doing so again changes nothing. */
  mark(claim: Claim): void;
  /** It returns a line for the user. */
  add(text: string): string;
  count(): Counts;
}

export interface Backlog {
  /** An absolute path, or owner/repo. */
  name: string;
  /** The project's directory. */
  dir: string;
  source: ItemSource;
  settings: BacklogSettings;
  config: Config;
}
