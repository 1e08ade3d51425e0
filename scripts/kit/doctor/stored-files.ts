/** Finds the files in the state directory that are damaged, or that a newer release wrote. It only reads. */
import { join } from "node:path";
import { DRAFT_FORMAT } from "../../../lib/adapters/store/drafts.ts";
import { FAILED_STARTS_FORMAT } from "../../../lib/adapters/store/failed-starts.ts";
import { MAIL_END_FORMAT, MAIL_FORMAT } from "../../../lib/adapters/store/mailbox.ts";
import { MESSAGE_LOG_FORMAT } from "../../../lib/adapters/store/message-log.ts";
import { MESSAGE_RATES_FORMAT } from "../../../lib/adapters/store/message-rates.ts";
import { WORKTREE_FORMAT } from "../../../lib/adapters/store/worktrees.ts";
import { listDir } from "../../../lib/basics/files.ts";
import { statePath } from "../../../lib/basics/paths.ts";
import { type Format, readStored, readStoredLines } from "../../../lib/basics/stored.ts";
import { BACKLOG_FORMAT, CLAIM_FORMAT, OUTCOME_FORMAT } from "../../backlog/formats.ts";
import { JOB_FORMAT } from "../../jobs/records.ts";
import { KEEPER_NOTES_FORMAT } from "../../keep/notes.ts";
import { HOOK_NOTE_FORMAT } from "../../watch/hook-notes.ts";
import { SCAN_FORMAT } from "../../watch/scan-file.ts";
import { LEDGER_FORMAT } from "../ledger.ts";
import { LAST_RUN_FORMAT } from "../selftest/last-run.ts";
import { fault, type Finding, warning } from "./finding.ts";

interface StoredKind {
  /** A path below the state directory, in which `*` stands for any part of a name. */
  pattern: string;
  format: Format<unknown>;
  /** The kit works without the file, so a problem with it is a warning and no fault. */
  isExpendable?: boolean;
}

/** Every kind of JSON file in the state directory, apart from the conversations' records, which their store checks. */
const KINDS: StoredKind[] = [
  { pattern: "edits/*.json", format: LEDGER_FORMAT },
  { pattern: "jobs/*.json", format: JOB_FORMAT },
  { pattern: "worktrees/*.json", format: WORKTREE_FORMAT },
  { pattern: "backlogs/*/backlog.json", format: BACKLOG_FORMAT },
  { pattern: "backlogs/*/claims/*.json", format: CLAIM_FORMAT },
  { pattern: "backlogs/*/outcomes.jsonl", format: OUTCOME_FORMAT, isExpendable: true },
  { pattern: "mail/*.json", format: MAIL_FORMAT },
  { pattern: "mail/ended/*.json", format: MAIL_END_FORMAT, isExpendable: true },
  { pattern: "messages.jsonl*", format: MESSAGE_LOG_FORMAT, isExpendable: true },
  { pattern: "drafts/*.json", format: DRAFT_FORMAT, isExpendable: true },
  { pattern: "keep/*.json", format: KEEPER_NOTES_FORMAT, isExpendable: true },
  { pattern: "notes/*.json", format: HOOK_NOTE_FORMAT, isExpendable: true },
  { pattern: "backoff/*.json", format: FAILED_STARTS_FORMAT, isExpendable: true },
  { pattern: "rates/*.json", format: MESSAGE_RATES_FORMAT, isExpendable: true },
  { pattern: "selftest.json", format: LAST_RUN_FORMAT, isExpendable: true },
  { pattern: "containers.json", format: SCAN_FORMAT, isExpendable: true },
];

/** What the user can do about each kind of problem. */
export const STORED_FILE_CURES = {
  damaged: "mend it, or move it away",
  newer: "upgrade claude-tmux-kit",
  unreadable: "make it a file that you can read",
  lines: "delete those lines; the other lines are still used",
};

/** A finding for each stored file that cannot be used. */
export function checkStoredFiles(): Finding[] {
  return KINDS.flatMap((kind) => pathsMatching(kind.pattern).flatMap((path) => checkFile(path, kind)));
}

function checkFile(path: string, { pattern, format, isExpendable }: StoredKind): Finding[] {
  const report = isExpendable ? warning : fault;
  const stored = readStored(path, format);
  if (pattern.includes(".jsonl") && stored.kind !== "unreadable") {
    return readStoredLines(path, format).problems.map((problem) => report(problem, STORED_FILE_CURES.lines));
  }
  return "problem" in stored ? [report(stored.problem, STORED_FILE_CURES[stored.kind])] : [];
}

/** As in a shell, `*` does not match a leading dot, and so leaves out the files that are still being written. */
function pathsMatching(pattern: string): string[] {
  let paths = [statePath()];
  for (const part of pattern.split("/")) {
    const wanted = new RegExp(`^(?!\\.)${part.replaceAll(".", "\\.").replaceAll("*", ".*")}$`);
    paths = paths.flatMap((dir) =>
      listDir(dir).filter((name) => wanted.test(name)).sort().map((name) => join(dir, name))
    );
  }
  return paths;
}
