/** The shapes of a backlog's stored files. */
import type { Format } from "../../lib/basics/stored.ts";
import type { ProcessId } from "../../lib/rules/model.ts";
import {
  arrayOf,
  isBoolean,
  isNumber,
  isText,
  objectWith,
  oneOf,
  optional,
  recordOfShape,
} from "../../lib/rules/shapes.ts";
import {
  type BacklogState,
  type Claim,
  type GivenBounds,
  type Item,
  ITEM_STAGES,
  type ItemOutcome,
  type KeptRun,
  type LoggedOutcome,
  type PullRequestName,
  type PullRequestRecord,
  type ReleaseTarget,
  type Run,
  type Runner,
  type Workspace,
} from "./model.ts";

const optionalText = optional(isText);
const optionalProcess = optional(objectWith<ProcessId>({ pid: isNumber, start: isText, boot: optionalText }));

const isRun = objectWith<Run>({
  given: objectWith<GivenBounds>({ maxItems: optionalText, until: optionalText }),
  until: optional(isNumber),
  taken: arrayOf(isText),
  ticked: optional(recordOfShape(isNumber)),
  dueAt: isNumber,
  ended: optionalText,
  kept: optional(objectWith<KeptRun>({ project: isText, process: optionalProcess, error: optionalText })),
});

const isItem = objectWith<Item>({
  title: isText,
  text: isText,
  section: optionalText,
  number: optional(isNumber),
  awaits: optional(objectWith<PullRequestName>({ repo: isText, number: isNumber })),
});

const isRunner = objectWith<Runner>({
  name: isText,
  claude: optional(objectWith({ account: optionalText, process: optionalProcess })),
});

const isWorkspace = objectWith<Workspace>({
  dir: isText,
  branch: optionalText,
  start: optionalText,
  otherTips: optional(arrayOf(isText)),
  worktree: optionalText,
  target: optional(objectWith<ReleaseTarget>({ remote: isText, branch: isText, byPullRequest: isBoolean })),
});

const isPullRequest = objectWith<PullRequestRecord>({
  number: isNumber,
  url: isText,
  reviewedAt: optionalText,
  mergedAs: optionalText,
});

const isOutcome = objectWith<ItemOutcome>({
  how: oneOf("done", "blocked", "dropped"),
  detail: isText,
  twins: optional(isNumber),
  marked: optional(isBoolean),
});

/** `backlog.json`. */
export const BACKLOG_FORMAT: Format<BacklogState> = {
  isValid: objectWith<BacklogState>({ version: oneOf(1), name: isText, dir: isText, run: optional(isRun) }),
  fix: "repair it, or delete it to begin a new run",
};

/** `claims/<id>.json`. */
export const CLAIM_FORMAT: Format<Claim> = {
  isValid: objectWith<Claim>({
    version: oneOf(1),
    id: isText,
    item: isItem,
    runner: isRunner,
    stage: oneOf(...ITEM_STAGES),
    attempt: isNumber,
    since: isNumber,
    ticks: isNumber,
    seenAt: isNumber,
    note: optionalText,
    project: optionalText,
    workspace: optional(isWorkspace),
    pushed: optionalText,
    landed: optionalText,
    strangers: optional(arrayOf(isText)),
    pullRequest: optional(isPullRequest),
    outcome: optional(isOutcome),
  }),
  fix: "repair it, or delete it to give up that claim",
};

/** A line of `outcomes.jsonl`. */
export const OUTCOME_FORMAT: Format<LoggedOutcome> = {
  isValid: objectWith<LoggedOutcome>({ at: isText, id: isText, title: isText, outcome: isText, detail: isText }),
};
