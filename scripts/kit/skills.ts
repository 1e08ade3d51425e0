/** What the installer gives Claude to read: skills, agents, and sections of the user's CLAUDE.md. */
import { rmdirSync } from "node:fs";
import { dirname, join } from "node:path";
import coder from "../../agents/backlog-coder.md" with { type: "text" };
import releaser from "../../agents/backlog-releaser.md" with { type: "text" };
import tester from "../../agents/backlog-tester.md" with { type: "text" };
import backlogSkill from "../../skills/backlog/SKILL.md" with { type: "text" };
import keepSkill from "../../skills/claude-keep/SKILL.md" with { type: "text" };
import recallSkill from "../../skills/claude-recall/SKILL.md" with { type: "text" };
import icm from "../../templates/icm.md" with { type: "text" };
import recall from "../../templates/recall.md" with { type: "text" };
import worktrees from "../../templates/worktrees.md" with { type: "text" };
import { accountDir, accountOf } from "../../lib/adapters/claude/claude.ts";
import { confirm } from "../../lib/basics/cli/ask.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { listDir, readText, realPath, removeFile, writeAtomic } from "../../lib/basics/files.ts";
import type { Change } from "../../lib/basics/manifest.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { shortHash } from "../../lib/rules/text.ts";
import { applyEdits, type Edit } from "./ledger.ts";

/** Each command's files, by their paths in the account. */
const FILES: Record<string, Record<string, string>> = {
  "claude-keep": { "skills/claude-keep/SKILL.md": keepSkill },
  "claude-recall": { "skills/claude-recall/SKILL.md": recallSkill },
  "claude-backlog": {
    "skills/backlog/SKILL.md": backlogSkill,
    "agents/backlog-coder.md": coder,
    "agents/backlog-tester.md": tester,
    "agents/backlog-releaser.md": releaser,
  },
};
const SECTIONS = { worktrees, recall, icm };
const MARK = "<!-- claude-tmux-kit: ";

/** The text with a last line by which we can tell, in any later version, that nobody has changed it. */
function sealed(text: string): string {
  return `${text}\n${MARK}upgrades replace this file until you change it (${shortHash(text)}) -->\n`;
}

/** The files that are missing, or are as we wrote them. One of ours that the user has changed is theirs from then on. */
function filesOf(commands: string[]): { path: string; text: string; old?: string }[] {
  return commands.flatMap((command) => Object.entries(FILES[command] ?? {})).flatMap(([name, text]) => {
    const path = join(accountDir(accountOf()), name);
    const old = readText(path);
    if (old === undefined || old === sealed(old.replace(/\n.*\n$/, ""))) return { path, text: sealed(text), old };
    warn(`Leaving ${tilde(path)} alone, since ${old.includes(MARK) ? "you have changed it" : "it is not ours"}`);
    return [];
  });
}

export function planSkills(commands: string[]): Change[] {
  return filesOf(commands).filter(({ text, old }) => old !== text).map((
    { path, text, old },
  ) => ({ what: `${old ? "update" : "add"} ${tilde(path)}`, make: () => writeAtomic(realPath(path), text, 0o644) }));
}

export function planSkillRemoval(): Change[] {
  return filesOf(Object.keys(FILES)).filter(({ old }) => old).map(({ path }) => ({
    what: `delete ${tilde(path)}`,
    make() {
      removeFile(path);
      if (path.endsWith("/SKILL.md") && !listDir(dirname(path)).length) rmdirSync(dirname(path));
    },
  }));
}

/** The edit that appends a section to CLAUDE.md, unless it is there. */
export function sectionEdit(name: keyof typeof SECTIONS): Edit & { file: string } | undefined {
  const file = join(accountDir(accountOf()), "CLAUDE.md");
  const before = readText(file) ?? "";
  if (before.includes(`${MARK}${name} `)) return undefined;
  const added = `${before.endsWith("\n") ? "\n" : before && "\n\n"}${SECTIONS[name]}`;
  return { kind: "text", file, from: "", to: before.includes("\r\n") ? added.replaceAll("\n", "\r\n") : added };
}

export function planSection(name: keyof typeof SECTIONS, asks: boolean): Change[] {
  const file = sectionEdit(name)?.file;
  const make = async (): Promise<void> => {
    if (asks && !confirm(`Add the section on ${name} to ${tilde(file!)}?`, "yes")) return;
    await applyEdits(`the section on ${name}`, [sectionEdit(name)!]);
  };
  return file ? [{ what: `${asks ? "offer to add" : "add"} a short section on ${name} to ${tilde(file)}`, make }] : [];
}
