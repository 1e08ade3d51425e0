/** Finds the files in the state directory that are damaged, or that a newer release wrote. It only reads. */
import { join } from "node:path";
import { listDir } from "../../../lib/basics/files.ts";
import { statePath } from "../../../lib/basics/paths.ts";
import { type Format, readStored, readStoredLines } from "../../../lib/basics/stored.ts";
import { LEDGER_FORMAT } from "../ledger.ts";
import { fault, type Finding, warning } from "./finding.ts";

interface StoredKind {
  /** A path below the state directory, in which `*` stands for any part of a name. */
  pattern: string;
  format: Format<unknown>;
  /** The kit works without the file, so a problem with it is a warning and no fault. */
  isExpendable?: boolean;
}

const ANY_JSON: Format<unknown> = { isValid: (value): value is object => typeof value === "object" };

/** Every kind of JSON file in the state directory, apart from the conversations' records, which their store checks. */
const KINDS: StoredKind[] = [
  { pattern: "edits/*.json", format: LEDGER_FORMAT },
  { pattern: "jobs/*.json", format: ANY_JSON },
  { pattern: "worktrees/*.json", format: ANY_JSON },
  { pattern: "backlogs/*/backlog.json", format: ANY_JSON },
  { pattern: "backlogs/*/claims/*.json", format: ANY_JSON },
  { pattern: "backlogs/*/outcomes.jsonl", format: ANY_JSON, isExpendable: true },
  { pattern: "messages.jsonl*", format: ANY_JSON, isExpendable: true },
  { pattern: "keep/*.json", format: ANY_JSON, isExpendable: true },
  { pattern: "notes/*.json", format: ANY_JSON, isExpendable: true },
  { pattern: "backoff/*.json", format: ANY_JSON, isExpendable: true },
  { pattern: "rates/*.json", format: ANY_JSON, isExpendable: true },
  { pattern: "containers.json", format: ANY_JSON, isExpendable: true },
];

const CURES = {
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
    return readStoredLines(path, format).problems.map((problem) => report(problem, CURES.lines));
  }
  return "problem" in stored ? [report(stored.problem, CURES[stored.kind])] : [];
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
