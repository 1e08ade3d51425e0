/** The plain data of a backlog. `formats.ts` checks the parts that are stored. */
import type { BacklogSettings, Config } from "../../lib/basics/config.ts";
import type { ProcessId } from "../../lib/rules/model.ts";
import { oneLine } from "../../lib/rules/quote.ts";

/** One piece of work: an item of a checklist, or an issue. */
export interface Item {
  title: string;
  text: string;
  /** In a file, the heading above the item. */
  section?: string;
  /** On GitHub, the number. */
  number?: number;
  /** The pull request that claude-tmux-multisession has opened for the item. Such an item is not implemented again. */
  awaits?: PullRequestName;
}

/** A pull request of owner/repo. */
export interface PullRequestName {
  repo: string;
  number: number;
}

/** Who works on an item: a conversation, or whoever passes that name to `--runner`. */
export interface Runner {
  name: string;
  /** Present if the runner is a conversation. */
  claude?: { account?: string; process?: ProcessId };
}

/** An item's stages, in order. "review" waits for a pull request. From "deploy" on, the work has landed. */
export const ITEM_STAGES = ["claim", "implement", "test", "release", "review", "deploy", "record"] as const;

/** How far an item has come. */
export type Stage = typeof ITEM_STAGES[number];

/** Where an item is worked on, and where its commits go. */
export interface Workspace {
  dir: string;
  /** Absent outside a repository, as is `start`. */
  branch?: string;
  /** The commit that the work began at. */
  start?: string;
  /** The tips of the other local branches at that time. Their commits are not the item's. */
  otherTips?: string[];
  /** Why the item has a worktree of its own. */
  worktree?: string;
  /** Absent if nothing is released. */
  target?: ReleaseTarget;
}

/** A workspace in a repository. */
export type GitWorkspace = Workspace & { branch: string; start: string };

/** The remote branch on which an item's commits land. */
export interface ReleaseTarget {
  remote: string;
  branch: string;
  byPullRequest: boolean;
}

/** What we store of an item's pull request. */
export interface PullRequestRecord {
  number: number;
  url: string;
  /** The time of the last request for changes that sent the item back. */
  reviewedAt?: string;
  /** The commit that the merge made. */
  mergedAs?: string;
}

/** An item that a runner has taken. Each step is stored before or after it is done, and is safe to repeat. */
export interface Claim {
  version: 1;
  id: string;
  item: Item;
  runner: Runner;
  stage: Stage;
  attempt: number;
  /** When the item reached its stage. */
  since: number;
  /** How often `next` has been asked for the item at this stage. */
  ticks: number;
  /** When the runner last asked for the item or acted on it. */
  seenAt: number;
  /** Why the last attempt failed. */
  note?: string;
  /** The directory of the item's project. It is chosen together with the workspace. */
  project?: string;
  workspace?: Workspace;
  /** The commit that was tested and pushed: the item's own, or a merge of that with the remote's. */
  pushed?: string;
  /** The item's own commit at that time, or when it was tested with nothing to push. */
  landed?: string;
  /** The commits that reached the item's branch while a release ran. They are never pushed with the item. */
  strangers?: string[];
  pullRequest?: PullRequestRecord;
  outcome?: ItemOutcome;
}

/** How an item ended. */
export interface ItemOutcome {
  /** "dropped" means that the user took the item off the list while it was claimed. */
  how: "done" | "blocked" | "dropped";
  detail: string;
  /** How many open items had this text before the mark, so that a repeated step never marks a second one. */
  twins?: number;
  /** Whether the source has the outcome. */
  marked?: boolean;
}

/** A line of a backlog's log of outcomes. */
export interface LoggedOutcome {
  at: string;
  id: string;
  title: string;
  outcome: string;
  detail: string;
}

/** `--max-items` and `--until`, as the user typed them. */
export interface GivenBounds {
  maxItems?: string;
  until?: string;
}

/** One stretch of work on a backlog. */
export interface Run {
  given: GivenBounds;
  /** The time that `given.until` meant when the run began. */
  until?: number;
  /** The ids of the claims that count towards `maxItems`. */
  taken: string[];
  /** How many done items of each text a file should have, so that a tick mark that gets undone is noticed. */
  ticked?: Record<string, number>;
  /** When the next tick is expected at the latest. */
  dueAt: number;
  /** Why the run is over. */
  ended?: string;
  /** Present while the timer keeps the run going. */
  kept?: KeptRun;
}

/** What the timer knows of a run that it keeps going. */
export interface KeptRun {
  /** The directory of the project whose Claude gets the ticks. */
  project: string;
  /** The Claude that last had a tick. */
  process?: ProcessId;
  /** Why the timer's last tick failed. */
  error?: string;
}

/** What `backlog.json` holds. */
export interface BacklogState {
  version: 1;
  name: string;
  dir: string;
  run?: Run;
}

/** What `next` tells a runner to do, and in how many seconds to ask again. */
export type Tick =
  | { state: "work"; claim: Claim; attempts: number; wakeSeconds: number; reason?: undefined }
  | { state: "wait"; claim?: Claim; wakeSeconds: number; reason: string }
  | { state: "finished"; claim?: undefined; wakeSeconds: null; reason: string };

/** How many items a source has. `done` is null for issues, since closed ones are not listed. */
export interface Counts {
  open: number;
  done: number | null;
  parked: number;
}

/** Where the items come from: a file, or a repository's issues. */
export interface ItemSource {
  /** The open items in order, except those that are claimed. */
  candidates(claims: Claim[]): Iterable<Item>;
  /** Makes the claim known. False means that the item is no longer free. */
  take(claim: Claim): boolean;
  /** The item as it reads now; `undefined` if it is no longer open. */
  reread(claim: Claim): Item | undefined;
  /** Records the outcome. A second call changes nothing. */
  mark(claim: Claim, outcome: ItemOutcome): void;
  /** Adds an item, and returns a line for the user. */
  add(text: string): string;
  count(): Counts;
  /** A sentence about what looks like work and is not an item, if there is any. */
  passedOver?(): string | undefined;
}

/** What a project's `.backlog.yml` says. */
export interface BacklogYml {
  repo?: string;
  file?: string;
  deploy?: string;
  notify?: string;
  label?: string;
  /** Labels, the most urgent first. */
  priority?: string[];
  requiresPullRequest?: boolean;
  pollSeconds?: number;
  reviewTimeoutSeconds?: number;
  /** The keys that have no effect here, as the file writes them. */
  ignored: string[];
}

/** The settings in force for one project, and what its `.backlog.yml` adds to them. */
export interface ProjectRules {
  settings: BacklogSettings;
  yml: BacklogYml;
}

/** A source, with the project that it is for and that project's settings. */
export interface Backlog extends ProjectRules {
  /** An absolute path, or owner/repo. */
  name: string;
  /** The project's directory; empty if no clone of owner/repo was found. */
  dir: string;
  source: ItemSource;
  config: Config;
}

/** Whether a backlog's name is the path of a file, and not owner/repo. */
export function isFileBacklog(name: string): boolean {
  return name.startsWith("/");
}

/** Whether the item's commits are where they belong, so that only deploying and recording are left. */
export function hasLanded({ stage }: Claim): boolean {
  return stage === "deploy" || stage === "record";
}

/** The item's title on one short line, with its number if it is an issue. */
export function itemTitle({ number, title }: Item): string {
  return oneLine(number ? `#${number} ${title}` : title, 100);
}

/** The workspace of a claim that `prepareWorkspace` has seen. */
export function workspaceOf({ id, workspace }: Claim): Workspace {
  if (!workspace) throw new Error(`The item ${id} has no workspace yet ("claude-backlog next" makes it)`);
  return workspace;
}

/** The pull request of a claim that has reached "review". */
export function pullRequestOf({ id, pullRequest }: Claim): PullRequestRecord {
  if (!pullRequest) throw new Error(`The item ${id} has no pull request ("claude-backlog release" opens it)`);
  return pullRequest;
}

/** Whether the workspace is in a repository. */
export function isGitWorkspace(workspace: Workspace): workspace is GitWorkspace {
  return workspace.start !== undefined && workspace.branch !== undefined;
}
