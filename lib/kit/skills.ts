/** What the installer gives Claude to read: skills, agents, and sections of the user's CLAUDE.md. */
import { statSync } from "node:fs";
import { join } from "node:path";
import coder from "../../agents/backlog-coder.md" with { type: "text" };
import releaser from "../../agents/backlog-releaser.md" with { type: "text" };
import tester from "../../agents/backlog-tester.md" with { type: "text" };
import backlogSkill from "../../skills/backlog/SKILL.md" with { type: "text" };
import keepSkill from "../../skills/claude-keep/SKILL.md" with { type: "text" };
import recallSkill from "../../skills/claude-recall/SKILL.md" with { type: "text" };
import recall from "../../skills/recall.md" with { type: "text" };
import worktrees from "../../skills/worktrees.md" with { type: "text" };
import { confirm } from "../ask.ts";
import { accountDir, accountOf } from "../claude.ts";
import { ifPresent, readText, realPath, writeAtomic } from "../files.ts";
import { tilde } from "../paths.ts";
import type { Change } from "./contents.ts";

/** By their paths in the account. */
const FILES = {
  "skills/claude-keep/SKILL.md": keepSkill,
  "skills/claude-recall/SKILL.md": recallSkill,
  "skills/backlog/SKILL.md": backlogSkill,
  "agents/backlog-coder.md": coder,
  "agents/backlog-tester.md": tester,
  "agents/backlog-releaser.md": releaser,
};
const SECTIONS = { worktrees, recall };
const MARK = "<!-- claude-tmux-kit: ";

export function planSkills(): Change[] {
  return Object.entries(FILES).flatMap(([name, text]) => {
    const path = join(accountDir(accountOf()), name);
    const old = readText(path);
    // One without our mark is the user's own.
    if (old === text || (old !== undefined && !old.includes(MARK))) return [];
    return { what: `${old ? "update" : "add"} ${tilde(path)}`, make: () => writeAtomic(realPath(path), text, 0o644) };
  });
}

export function planSection(name: keyof typeof SECTIONS, asks: boolean): Change[] {
  const path = join(accountDir(accountOf()), "CLAUDE.md");
  if (readText(path)?.includes(`${MARK}${name} `)) return [];
  const make = (): void => {
    if (asks && !confirm(`Add the section on ${name} to ${tilde(path)}?`, true)) return;
    const before = readText(path) ?? "";
    const added = `${before.endsWith("\n") ? "\n" : before && "\n\n"}${SECTIONS[name]}`;
    const mode = ifPresent(() => statSync(path).mode & 0o777);
    writeAtomic(realPath(path), before + (before.includes("\r\n") ? added.replaceAll("\n", "\r\n") : added), mode);
  };
  return [{ what: `${asks ? "offer to add" : "add"} a short section on ${name} to ${tilde(path)}`, make }];
}
