/** What a conversation did in a period: its turns from the transcript, and its commits from git. */
import { existsSync } from "node:fs";
import { textOf, type TranscriptEntry } from "../../../lib/adapters/claude/transcript.ts";
import { isPartOfTurn, isPrompt, isRealReply } from "../../../lib/adapters/claude/turn-end.ts";
import { readBranch } from "../../../lib/adapters/git/branch.ts";
import { changesOfCommits, commitsMadeIn, countUncommitted, lineTotals } from "../../../lib/adapters/git/changes.ts";
import { commitOf } from "../../../lib/adapters/git/git.ts";
import { messageOf } from "../../../lib/basics/cli/errors.ts";
import { mayHang } from "../../../lib/basics/mounts.ts";
import { SECOND_MS } from "../../../lib/rules/duration.ts";
import { oneLine } from "../../../lib/rules/quote.ts";

const MAX_REPLY_CHARS = 300;

/** From a turn's prompt, or the start of the period, to its last message. */
export interface Span {
  from: number;
  to: number;
}

export interface Activity {
  /** The latest turn comes first. */
  turns: Span[];
  /** The start of the last thing that the model said in the period. */
  reply: string | null;
}

/** The commits of a conversation's turns with their lines, and the files that are uncommitted in its directory now. */
export interface Work {
  commits: { hash: string; subject: string }[];
  added: number;
  removed: number;
  uncommitted: number;
}

/** `work` is null outside a repository, and also when `workUnknown` says why git could not tell. */
export interface WorkReport {
  work: Work | null;
  workUnknown: string | null;
}

/** The turns since that time. `lines` go backwards. A turn that is still going on has no end. */
export function readActivity(
  lines: Iterable<{ entry: TranscriptEntry }>,
  { since, isInTurn }: { since: number; isInTurn: boolean },
): Activity {
  const turns: Span[] = [];
  let reply = "";
  let end = isInTurn ? Infinity : undefined;
  for (const { entry } of lines) {
    const at = Date.parse(entry.timestamp ?? "");
    if (!isPartOfTurn(entry) || Number.isNaN(at)) continue;
    if (at < since) break;
    end ??= at;
    if (isRealReply(entry)) reply ||= oneLine(textOf(entry), MAX_REPLY_CHARS);
    if (!isPrompt(entry)) continue;
    turns.push({ from: at, to: end });
    end = undefined;
  }
  if (end !== undefined) turns.push({ from: since, to: end });
  return { turns, reply: reply || null };
}

/** Whether a commit was made in one of the turns. git's times are cut to the second. */
export function isInTurns(at: number, turns: Span[]): boolean {
  return turns.some(({ from, to }) => at + SECOND_MS > from && at <= to);
}

/** What was committed in the directory during these turns. */
export function readWork(dir: string, turns: Span[]): WorkReport {
  if (mayHang(dir)) return { work: null, workUnknown: "its folder is on a mount that may hang" };
  if (!existsSync(dir)) return { work: null, workUnknown: "its folder is gone" };
  if (!readBranch(dir) && !existsSync(`${dir}/.git`)) return { work: null, workUnknown: null };
  try {
    const made = commitOf(dir, "HEAD") ? commitsMadeIn(dir).filter(({ at }) => isInTurns(at, turns)) : [];
    const commits = made.map(({ hash, subject }) => ({ hash, subject }));
    const lines = lineTotals(changesOfCommits(dir, commits.map(({ hash }) => hash)));
    return { work: { commits, ...lines, uncommitted: countUncommitted(dir) }, workUnknown: null };
  } catch (error) {
    return { work: null, workUnknown: oneLine(messageOf(error), 200) };
  }
}
