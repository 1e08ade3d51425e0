/** Makes the commit to push: one that adds a piece of work, and nothing else, to the remote as it is now. */
import { gitLines, type Repo } from "../../../lib/adapters/git/git.ts";
import { counted } from "../../../lib/rules/text.ts";
import { commitsOnlyIn, containsCommit, pastTipsOf } from "../branches.ts";
import { fetchTip, type RemoteBranch, trackingRef } from "../remotes.ts";
import { listReasons } from "../unsaved-work.ts";
import { combine, type CombineMethod, type Conflict } from "./combine.ts";
import type { Scratch } from "./scratch.ts";

const MAX_NAMED_COMMITS = 5;

/** A piece of work, and how to tell its commits from the other commits that its branch may hold. */
export interface OwnWork {
  head: string;
  /** The commit that the work began at. */
  start: string;
  /** The tips of other branches, as they were when the work began. */
  otherTips?: string[];
  /** Commits that someone else is known to have made. */
  strangers?: string[];
}

export interface PushRequest {
  work: OwnWork;
  /** The branch that the work is for. */
  base: RemoteBranch;
  /** The branch to push to: `base` itself, or the branch of a pull request. */
  to: RemoteBranch;
  /** How the first push of a pull request's branch is put on top of `base`. By default it is pushed as it is. */
  method?: CombineMethod;
}

export type PushPlan =
  /** The remote's branch has the work. */
  | { kind: "there"; tip: string }
  /** `tip` is where the remote's branch is now, if it exists. */
  | { kind: "ready"; commit: string; tip?: string }
  | Conflict;

/** Fetches, and works out what to push. It throws if a push would publish commits that are not the work's own. */
export async function planPush(scratch: Scratch, { work, base, to, method }: PushRequest): Promise<PushPlan> {
  const { repo } = scratch;
  const { head, start } = work;
  const tip = fetchTip(repo, to);
  if (tip && containsCommit(repo, tip, head)) return { kind: "there", tip };
  const baseTip = base.branch === to.branch ? tip : fetchTip(repo, base);
  const published = [tip, baseTip].filter((commit) => commit !== undefined);
  // A branch that is new to the remote may begin from anything that the remote has.
  if (!baseTip) published.push(...gitLines(repo, ["rev-parse", `--remotes=${base.remote}`]));

  refuseForeignCommits(repo, work, published, base);
  // The remote was rewound, or never had the commit that the work began at. Then only the work is replayed.
  const since = commitsOnlyIn(repo, [start], published, ["-n", "1"]).length ? start : undefined;
  const onto = tip ?? baseTip;
  if (!onto && since) {
    throw new Error(
      `Not pushing: ${base.remote} has no ${base.branch}, nor the history before this work (push that first)`,
    );
  }
  if (!onto || (!tip && !since && !method)) return { kind: "ready", commit: head, tip };
  const mergeMessage = `Merge into ${to.branch}`;
  const combined = await combine(scratch, {
    head,
    onto,
    since,
    mergeMessage,
    method: tip ? "merge" : method ?? "rebase",
  });
  return combined.kind === "conflict" ? combined : { kind: "ready", commit: combined.commit, tip };
}

function refuseForeignCommits(repo: Repo, work: OwnWork, published: string[], base: RemoteBranch): void {
  const { head, start, otherTips = [], strangers = [] } = work;
  const added = commitsOnlyIn(repo, [head], [...published, start]);
  // What the remote once had and has no longer, someone has taken out on purpose.
  const notOurs = [...published, start, ...otherTips, ...pastTipsOf(repo, trackingRef(base))];
  const own = new Set(commitsOnlyIn(repo, [head], notOurs));
  const foreign = added.filter((commit) => !own.has(commit) || strangers.includes(commit));
  if (!foreign.length) return;
  const shown = foreign.slice(0, MAX_NAMED_COMMITS);
  const lines = gitLines(repo, ["rev-list", "--no-walk", "--oneline", ...shown, "--"]);
  throw new Error(
    `Not pushing: the branch also has ${
      counted(foreign.length, "commit")
    } from elsewhere, which ${base.remote} lacks:\n` +
      `${listReasons(lines)}\nTake them off the branch, or push them yourself`,
  );
}
