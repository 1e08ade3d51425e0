/** What is left of the five tools that the kit replaces, and how each piece is switched off. */
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { accountDir, accountOf } from "../../lib/adapters/claude/claude.ts";
import { hooksIn, settingsFile } from "../../lib/adapters/claude/settings.ts";
import { listDir, readBytes, readText } from "../../lib/basics/files.ts";
import { home, tilde, xdg } from "../../lib/basics/paths.ts";
import { findProgram, runChecked } from "../../lib/basics/programs.ts";
import { quoteShell } from "../../lib/rules/quote.ts";
import { hasForeignKeeper } from "../jobs/services.ts";
import type { Edit } from "./ledger.ts";
import { readJson, valueAt } from "./user-files.ts";
import { installedPath } from "./wire-settings.ts";

export interface Leftover {
  what: string;
  /** The program of ours that takes its place. */
  by: string;
  edits: Edit[];
  /** A job of ours that it needs. */
  job?: string;
  /** What the user has to do, where we cannot. */
  byHand?: string;
}

const OLD_HOOKS: [RegExp, string][] = [
  [/\/hooks\/worktree-create\.sh\b/, "worktree-create"],
  [/\/hooks\/worktree-remove\.sh\b/, "worktree-remove"],
  [/\/hooks\/specstory-sync\.sh\b/, "specstory-sync"],
  [/\/tmux-claude-resurrect\/hooks\//, "session-track"],
];
const OLD_PLUGIN =
  /^[ \t]*(?:set\S* .*@plugin .*\/tmux-claude(?:-resurrect)?(?:\.git)?['"#\s]|run\S* .*\/tmux-claude(?:-resurrect)?\/).*/gm;

/** `root` is our checkout, if there is one for tmux to load. */
export async function findLeftovers(root: string | undefined): Promise<Leftover[]> {
  return [...await inSettings(), ...inTmuxConfig(root), ...inTimers()];
}

function isGoProgram(path: string): boolean {
  const bytes = Buffer.from(readBytes(path, 0, 100e6));
  return bytes.subarray(0, 100).includes(0) && bytes.includes("on-session-end");
}

async function inSettings(): Promise<Leftover[]> {
  const file = settingsFile();
  const settings = await readJson(file);
  const go = [installedPath("claude-tmux"), findProgram("claude-tmux") ?? ""].find(isGoProgram);
  const found: Leftover[] = hooksIn(settings).flatMap(({ event, matcher, hook, command }) => {
    const isGo = go && /claude-tmux['"]? hook /.test(command) &&
      (go === installedPath("claude-tmux") || !command.includes(installedPath("claude-tmux")));
    const by = isGo ? "claude-tmux" : OLD_HOOKS.find(([pattern]) => pattern.test(command))?.[1];
    if (!by) return [];
    const what = `the ${event} hook ${command}`;
    if (/[;&|]/.test(command)) return { what, by, edits: [], byHand: "take the old script out of that line" };
    return { what, by, edits: [{ kind: "unhook", file, event, matcher, hook }] };
  });
  if (go) {
    const what = `the Go program ${tilde(go)}`;
    const isInOurPlace = go === installedPath("claude-tmux");
    found.push({
      what,
      by: "claude-tmux",
      edits: isInOurPlace ? [{ kind: "aside", file: go }] : [],
      byHand: isInOurPlace ? undefined : "delete it",
    });
  }
  for (const [name, isOn] of Object.entries(valueAt(settings, ["enabledPlugins"]) ?? {})) {
    const edit: Edit = { kind: "value", file, path: ["enabledPlugins", name], value: false };
    if (isOn && name.startsWith("claude-session-keeper@")) {
      found.push({ what: `the plugin ${name}`, by: "claude-keep", edits: [edit] });
    }
  }
  const skill = join(accountDir(accountOf()), "commands/backlog.md");
  if (readText(skill)?.includes("ScheduleWakeup")) {
    found.push({ what: `the command ${tilde(skill)}`, by: "claude-backlog", edits: [{ kind: "aside", file: skill }] });
  }
  return found;
}

function inTmuxConfig(root: string | undefined): Leftover[] {
  return [join(home(), ".tmux.conf"), join(xdg("XDG_CONFIG_HOME", ".config"), "tmux/tmux.conf")].flatMap((file) => {
    const text = readText(file) ?? "";
    const isLoaded = /^[ \t]*(set|run).*claude-tmux-kit/m.test(text) ||
      (!!root && text.includes(`${root}/claude.tmux`));
    return [...`${text}\n`.replaceAll("\n", " \n").matchAll(OLD_PLUGIN)].map(([match], index) => {
      const line = match.replace(/ $/, "");
      const what = `the line ${line.trim()} in ${tilde(file)}`;
      if (!root && !isLoaded) {
        return { what, by: "claude-snapshot", edits: [], byHand: "load our claude.tmux in its place" };
      }
      // tmux reads the line, then expands formats in it, and then the shell reads it.
      const ours = isLoaded || index
        ? ""
        : `run ${quoteShell(quoteShell(`${root}/claude.tmux`).replaceAll("#", "##"))}\n`;
      // With the line break before it, a copy of the line in a comment is not taken for it.
      const lead = text.startsWith(line) ? "" : "\n";
      const edit: Edit = { kind: "text", file, from: lead + line, to: `${lead}${ours}# Replaced: ${line.trim()}` };
      return { what, by: "claude-snapshot", edits: [edit] };
    });
  });
}

function inTimers(): Leftover[] {
  const agents = join(home(), "Library/LaunchAgents");
  const found: Leftover[] = listDir(agents).map((name) => join(agents, name))
    .filter((file) => file.endsWith(".plist") && readText(file)?.includes("ensure-claude-session.sh"))
    .map((file) => ({
      what: `the agent ${tilde(file)}`,
      by: "ensure-session",
      edits: [{ kind: "aside", file }],
      job: "ensure-session",
    }));
  if (hasForeignKeeper()) {
    found.push({ what: "claude-session-keeper's timer", by: "claude-keep", edits: [], job: "keep" });
  }
  let crontab = "";
  try {
    crontab = runChecked("crontab", "-l");
  } catch {
    // There is no cron, or no crontab.
  }
  for (const line of crontab.split("\n").filter((line) => /^[^#]*\b(claude|ensure-claude-session)\.sh\b/.test(line))) {
    const byHand = 'take it out with "crontab -e", and use "claude-kit schedule add" or "service install"';
    found.push({ what: `the cron line ${line}`, by: "ensure-session", edits: [], byHand });
  }
  return found;
}
