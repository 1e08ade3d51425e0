/** The sections that the installer offers to add to the user's `CLAUDE.md`. */
import { claudeMdFile } from "../../lib/adapters/claude/account-layout.ts";
import { confirm } from "../../lib/basics/cli/ask.ts";
import { readText, realPath } from "../../lib/basics/files.ts";
import { tilde } from "../../lib/basics/paths.ts";
import icm from "../../templates/icm.md" with { type: "text" };
import recall from "../../templates/recall.md" with { type: "text" };
import worktrees from "../../templates/worktrees.md" with { type: "text" };
import type { Answer, Change } from "./changes.ts";
import type { Edit } from "./edits.ts";
import { checkLedger, recordAndApply } from "./ledger.ts";
import { MARKDOWN_MARK } from "./skills.ts";

const SECTIONS = { worktrees, recall, icm };

type SectionName = keyof typeof SECTIONS;

/** The edit that appends a section; none if `CLAUDE.md` has that section already. */
export function sectionEdit(name: SectionName): Edit | undefined {
  const file = claudeMdFile();
  const before = readText(file) ?? "";
  if (before.includes(`${MARKDOWN_MARK}${name} `)) return undefined;
  const added = blankLineAfter(before) + SECTIONS[name];
  const usesCrlf = before.includes("\r\n");
  return { kind: "text", file, from: "", to: usesCrlf ? added.replaceAll("\n", "\r\n") : added };
}

function blankLineAfter(text: string): string {
  if (!text) return "";
  return text.endsWith("\n") ? "\n" : "\n\n";
}

/** The change that adds a section. When the installer is asking, the section gets a question of its own. */
export function planSection(name: SectionName, answer: Answer): Change[] {
  if (!sectionEdit(name)) return [];
  checkLedger();
  const file = tilde(claudeMdFile());
  const asks = answer === "ask";
  const make = async (): Promise<void> => {
    if (asks && !confirm(`Add the section on ${name} to ${file}?`, "yes")) return;
    // The edit is worked out again, since an earlier change may have added another section.
    const edit = sectionEdit(name);
    if (edit) await recordAndApply(`the section on ${name}`, [edit]);
  };
  const what = `${asks ? "offer to add" : "add"} a short section on ${name} to ${file}`;
  return [{ what, key: `${name} ${realPath(claudeMdFile())}`, make }];
}
