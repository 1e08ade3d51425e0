/** The skills and agents that come with our commands. The installer replaces such a file until the user changes it. */
import { rmdirSync } from "node:fs";
import { dirname } from "node:path";
import coder from "../../agents/backlog-coder.md" with { type: "text" };
import releaser from "../../agents/backlog-releaser.md" with { type: "text" };
import tester from "../../agents/backlog-tester.md" with { type: "text" };
import { agentFile, skillFile } from "../../lib/adapters/claude/account-layout.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { listDir, readText, realPath, removeFile, resolveExistingPart, writeAtomic } from "../../lib/basics/files.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { shortHash } from "../../lib/rules/text.ts";
import backlogSkill from "../../skills/backlog/SKILL.md" with { type: "text" };
import keepSkill from "../../skills/claude-keep/SKILL.md" with { type: "text" };
import recallSkill from "../../skills/claude-recall/SKILL.md" with { type: "text" };
import sessionsSkill from "../../skills/claude-sessions/SKILL.md" with { type: "text" };
import type { Change } from "./changes.ts";

/** How the comment begins that marks Markdown as ours. */
export const MARKDOWN_MARK = "<!-- claude-tmux-kit: ";

interface ShippedFile {
  /** The commands that the file comes with. */
  commands: string[];
  path: string;
  text: string;
  /** A skill has a folder to itself. */
  kind: "skill" | "agent";
}

const OVERSEERS_COMMANDS = ["claude-tmux", "claude-launch", "notify-session", "worktree-merge"];

function shippedFiles(): ShippedFile[] {
  return [
    { commands: OVERSEERS_COMMANDS, path: skillFile("claude-sessions"), text: sessionsSkill, kind: "skill" },
    { commands: ["claude-keep"], path: skillFile("claude-keep"), text: keepSkill, kind: "skill" },
    { commands: ["claude-recall"], path: skillFile("claude-recall"), text: recallSkill, kind: "skill" },
    { commands: ["claude-backlog"], path: skillFile("backlog"), text: backlogSkill, kind: "skill" },
    { commands: ["claude-backlog"], path: agentFile("backlog-coder"), text: coder, kind: "agent" },
    { commands: ["claude-backlog"], path: agentFile("backlog-tester"), text: tester, kind: "agent" },
    { commands: ["claude-backlog"], path: agentFile("backlog-releaser"), text: releaser, kind: "agent" },
  ];
}

/** The changes that add or update the files of these commands. */
export function planSkills(names: string[]): Change[] {
  const wanted = shippedFiles().filter(({ commands }) => commands.every((command) => names.includes(command)));
  return withoutUsersFiles(wanted).flatMap(({ path, text, kind }) => {
    const installed = readText(path);
    const sealed = withChecksum(text);
    if (installed === sealed) return [];
    const verb = installed ? "update" : "add";
    return {
      what: `${verb} ${tilde(path)}`,
      key: resolveExistingPart(path),
      oneOf: { verb, noun: kind, folder: tilde(dirname(kind === "skill" ? dirname(path) : path)) },
      make: () => writeAtomic(realPath(path), sealed, 0o644),
    };
  });
}

/** The changes that delete each file that is still as we wrote it. */
export function planSkillRemoval(): Change[] {
  return withoutUsersFiles(shippedFiles())
    .filter(({ path }) => readText(path))
    .map((file) => ({
      what: `delete ${tilde(file.path)}`,
      key: realPath(file.path),
      make: () => removeShippedFile(file),
    }));
}

function removeShippedFile({ path, kind }: ShippedFile): void {
  removeFile(path);
  if (kind === "skill" && !listDir(dirname(path)).length) rmdirSync(dirname(path));
}

/** Leaves out, with a warning, each path that holds the user's own file or one of ours that they have changed. */
function withoutUsersFiles(files: ShippedFile[]): ShippedFile[] {
  return files.filter(({ path }) => {
    const installed = readText(path);
    if (installed === undefined || isUnchanged(installed)) return true;
    const reason = installed.includes(MARKDOWN_MARK) ? "you have changed it" : "it is not ours";
    warn(`Leaving ${tilde(path)} alone, since ${reason}`);
    return false;
  });
}

/** The text with a last line from which any later release can tell that nobody has changed it. */
function withChecksum(text: string): string {
  return `${text}\n${MARKDOWN_MARK}upgrades replace this file until you change it (${shortHash(text)}) -->\n`;
}

function isUnchanged(installed: string): boolean {
  const withoutLastLine = installed.replace(/\n.*\n$/, "");
  return installed === withChecksum(withoutLastLine);
}
