/** A digest as text. */
import { clockTime } from "../../../lib/basics/cli/outcome-words.ts";
import { tilde } from "../../../lib/basics/paths.ts";
import { formatDuration } from "../../../lib/rules/duration.ts";
import { oneLine } from "../../../lib/rules/quote.ts";
import { counted } from "../../../lib/rules/text.ts";
import { UNSEEN_MARK } from "../../../lib/rules/unseen.ts";
import type { BacklogNews, Digest, DigestItem, UndeliveredMessage } from "./gather.ts";
import type { Need } from "./needs.ts";

const MAX_SHOWN_COMMITS = 3;
const MAX_TEXT_CHARS = 150;
const NEED_MARKS: Record<Need["kind"], string> = { answer: "⏸", continue: "!", restore: "✗", read: UNSEEN_MARK };
const STATE_MARKS: Record<string, string> = { running: "▶", asleep: "☾", dead: "✗" };

/** The digest's paragraphs, with an empty line between them. */
export function digestText(digest: Digest, now: number): string {
  const { conversations, earlierUnseen, backlog, messages } = digest;
  const earlier = `${counted(earlierUnseen, "earlier turn")} unseen (give a longer --since)`;
  const paragraphs = [
    earlierUnseen ? [headline(digest), earlier] : [headline(digest)],
    ...conversations.map((item) => itemLines(item, now)),
    ...[...Map.groupBy(backlog, (news) => news.backlog)].map(([name, news]) => [
      `Backlog ${oneLine(tilde(name))}`,
      ...indented(news.map(backlogLine)),
    ]),
    ...messages.length ? [["Undelivered messages", ...indented(messages.map(messageLine))]] : [],
  ];
  return paragraphs.map((lines) => lines.join("\n")).join("\n\n");
}

function headline({ since, conversations, backlog, messages }: Digest): string {
  if (!conversations.length && !backlog.length && !messages.length) {
    return `Nothing has happened since ${clockTime(since)}`;
  }
  const needing = conversations.filter(({ needs }) => needs).length;
  const total = counted(conversations.length, "conversation");
  return `Since ${clockTime(since)}: ${total}, ${needing} ${needing === 1 ? "needs" : "need"} you`;
}

function indented(lines: string[]): string[] {
  return lines.map((line) => `  ${oneLine(line)}`);
}

function itemLines(item: DigestItem, now: number): string[] {
  const { project, title, state, outcome, activeAt, needs, reply } = item;
  const mark = needs ? NEED_MARKS[needs.kind] : STATE_MARKS[state] ?? "✓";
  const facts = [outcome, (state !== "finished" || !outcome) && state].filter(Boolean).join(", ");
  const age = activeAt ? formatDuration(now - activeAt) : "";
  const when = age && (state === "running" || state === "waiting" ? ` for ${age}` : `, ${age} ago`);
  const heading = `${mark} ${project}${title ? `: ${oneLine(title, 50)}` : ""} (${facts}${when})`;
  const details = [
    ...needs && needs.kind !== "read" ? [`Needs you: ${needs.text} → ${needs.command}`] : [],
    ...reply ? [`Said: ${oneLine(reply, MAX_TEXT_CHARS)}`] : [],
    ...workLines(item),
  ];
  return [oneLine(heading), ...indented(details)];
}

function workLines({ work, workUnknown }: DigestItem): string[] {
  if (!work) return workUnknown ? [`Commits unknown: ${workUnknown}`] : [];
  const { commits, added, removed, uncommitted } = work;
  const made = commits.length ? `${counted(commits.length, "commit")}, +${added} -${removed}` : "No commits";
  const latest = commits.slice(-MAX_SHOWN_COMMITS);
  return [
    uncommitted ? `${made}; ${counted(uncommitted, "file")} uncommitted` : made,
    ...latest.map(({ hash, subject }) => `${hash.slice(0, 7)} ${oneLine(subject, MAX_TEXT_CHARS)}`),
  ];
}

function backlogLine({ outcome, title, detail }: BacklogNews): string {
  return `${outcome}: ${title} (${oneLine(detail, MAX_TEXT_CHARS)})`;
}

function messageLine({ status, from, to, reason, text }: UndeliveredMessage): string {
  return `${status}: ${from} → ${to}: ${oneLine(text, 60)}${reason ? ` (${reason})` : ""}`;
}
