/** Finds what is left of the five tools that the kit replaces, and says how each piece is switched off. */
import { Buffer } from "node:buffer";
import { accessSync, constants, lstatSync } from "node:fs";
import { dirname, join } from "node:path";
import { claudeMdFile, hooksDir, slashCommandFile } from "../../lib/adapters/claude/account-layout.ts";
import { enabledPluginsIn, pluginSwitchPath } from "../../lib/adapters/claude/plugins.ts";
import { type HookEntry, hooksIn, settingsFile } from "../../lib/adapters/claude/settings.ts";
import { inAccount } from "../../lib/adapters/store/accounts.ts";
import { messageOf } from "../../lib/basics/cli/errors.ts";
import { ifPresent, listDir, readBytes, readText } from "../../lib/basics/files.ts";
import { home, tilde } from "../../lib/basics/paths.ts";
import { findProgram } from "../../lib/basics/programs.ts";
import { readCrontab } from "../jobs/cron.ts";
import { hasForeignKeeper } from "../jobs/services.ts";
import type { KitAccount } from "./each-account.ts";
import type { Edit } from "./edits.ts";
import { installedPath, whatIsAt } from "./installed-files.ts";
import { findOldScripts, mentionedScripts, type OldScript, readOldScript, standInText } from "./old-scripts.ts";
import { lineThatLoads, loadsOurPlugin, tmuxConfigFiles } from "./tmux-config.ts";
import { readUserJson } from "./user-files.ts";

/** One piece of an older tool. */
export interface Leftover {
  what: string;
  /** Our program that takes its place. */
  by: string;
  /** The edits that switch it off. */
  edits: Edit[];
  /** Our job that takes over its timer. */
  job?: string;
  /** The edits put a script that runs `by` in its place. */
  leavesStandIn?: boolean;
  /** What the user has to do, if the installer cannot switch it off. */
  byHand?: string;
  /** The account that it is in, if it is in one. */
  account?: KitAccount;
}

const OLD_HOOKS = [
  { pattern: /\/hooks\/worktree-create\.sh\b/, by: "worktree-create" },
  { pattern: /\/hooks\/worktree-remove\.sh\b/, by: "worktree-remove" },
  { pattern: /\/hooks\/specstory-sync\.sh\b/, by: "specstory-sync" },
  { pattern: /\/tmux-claude-resurrect\/hooks\//, by: "session-track" },
];
/** A line of tmux.conf that loads tmux-claude or tmux-claude-resurrect, through TPM or with `run`. */
const OLD_PLUGIN_LINE =
  /^[ \t]*(?:set\S* .*@plugin .*\/tmux-claude(?:-resurrect)?(?:\.git)?['"#\s]|run\S* .*\/tmux-claude(?:-resurrect)?\/).*/gm;
const OLD_CRON_LINE = /^[^#]*\b(claude|ensure-claude-session)\.sh\b/;
const SHELL_FILES = [".profile", ".bashrc", ".bash_profile", ".bash_aliases", ".zshrc", ".config/fish/config.fish"];
const MAX_PROGRAM_BYTES = 100e6;

/** The leftovers in the current account. */
export async function findAccountLeftovers(): Promise<Leftover[]> {
  const settings = await readUserJson(settingsFile());
  const goProgram = findGoProgram();
  return [
    ...hooksIn(settings).flatMap((entry) => oldHook(entry, goProgram)),
    ...oldKeeperPlugins(settings),
    ...oldBacklogCommand(),
  ].map(unlessInTheWay);
}

/** The leftovers outside the accounts. `checkout` is ours, if there is one for tmux to load in place of an old plugin. */
export async function findMachineLeftovers(
  checkout: string | undefined,
  accounts: (string | undefined)[],
): Promise<Leftover[]> {
  return [
    ...oldGoProgram(findGoProgram()),
    ...tmuxConfigFiles().flatMap((file) => oldTmuxPlugins(file, checkout)),
    ...oldLaunchAgents(),
    ...oldKeeperTimer(),
    ...(await locateOldScripts(accounts)).filter(({ isStandIn }) => !isStandIn).map(oldScript),
    ...oldCronLines(),
  ].map(unlessInTheWay);
}

/** A file is not set aside over the one that an earlier installation set aside, nor in a read-only folder. */
function unlessInTheWay(leftover: Leftover): Leftover {
  const file = leftover.edits.find((edit) => edit.kind === "aside")?.file;
  if (!file) return leftover;
  if (ifPresent(() => lstatSync(`${file}.replaced`))) {
    return { ...leftover, edits: [], byHand: `move ${tilde(file)}.replaced away, and install again` };
  }
  try {
    accessSync(dirname(file), constants.W_OK);
    return leftover;
  } catch {
    return { ...leftover, edits: [], byHand: `its folder is read-only, so use ${leftover.by} in its place` };
  }
}

/** A script can be anywhere, so this follows each line of the user's that may run one. */
async function locateOldScripts(accounts: (string | undefined)[]): Promise<OldScript[]> {
  const dirs: string[] = [];
  const files = [...SHELL_FILES.map((name) => join(home(), name)), ...launchAgentFiles(/\.plist(\.replaced)?$/)];
  for (const account of accounts) {
    await inAccount(account, () => {
      dirs.push(hooksDir());
      files.push(settingsFile(), claudeMdFile());
    });
  }
  const readers = [...files.map((file) => () => readText(file)), () => readCrontab().join("\n")];
  // JSON has a backslash before each quote of a command.
  const texts = readers.map(textIfReadable).map((text) => text.replaceAll('\\"', '"'));
  return findOldScripts({ dirs, texts });
}

/** Other checks report an unreadable settings.json or crontab. A script that is not found stays as it is. */
function textIfReadable(read: () => string | undefined): string {
  try {
    return read() ?? "";
  } catch {
    return "";
  }
}

function oldScript(script: OldScript): Leftover {
  const { path: file, by } = script;
  const leftover = { what: `the script ${tilde(file)}`, by };
  if (whatIsAt(by) === "foreign") {
    return { ...leftover, edits: [], byHand: `move ${tilde(installedPath(by))} away, and install again` };
  }
  const standIn: Edit = { kind: "text", file, from: "", to: standInText(script), whole: true, mode: 0o755 };
  return { ...leftover, edits: [{ kind: "aside", file }, standIn], leavesStandIn: true };
}

function findGoProgram(): string | undefined {
  return [installedPath("claude-tmux"), findProgram("claude-tmux") ?? ""].find(isGoProgram);
}

/** The Go claude-tmux has the same name as ours, but is a binary. */
function isGoProgram(path: string): boolean {
  const bytes = Buffer.from(readBytes(path, 0, MAX_PROGRAM_BYTES));
  const isBinary = bytes.subarray(0, 100).includes(0);
  return isBinary && bytes.includes("on-session-end");
}

function oldHook({ event, matcher, hook, command }: HookEntry, goProgram: string | undefined): Leftover[] {
  const by = runsGoProgram(command, goProgram)
    ? "claude-tmux"
    : OLD_HOOKS.find(({ pattern }) => pattern.test(command))?.by;
  if (!by) return [];
  const what = `the ${event} hook ${command}`;
  const runsMore = /[;&|]/.test(command);
  if (runsMore) return [{ what, by, edits: [], byHand: "take the old script out of that line" }];
  return [{ what, by, edits: [{ kind: "unhook", file: settingsFile(), event, matcher, hook }] }];
}

function runsGoProgram(command: string, goProgram: string | undefined): boolean {
  if (!goProgram || !/claude-tmux['"]? hook /.test(command)) return false;
  const ourPath = installedPath("claude-tmux");
  return goProgram === ourPath || !command.includes(ourPath);
}

function oldGoProgram(path: string | undefined): Leftover[] {
  if (!path) return [];
  const leftover = { what: `the Go program ${tilde(path)}`, by: "claude-tmux" };
  if (path !== installedPath("claude-tmux")) return [{ ...leftover, edits: [], byHand: "delete it" }];
  return [{ ...leftover, edits: [{ kind: "aside", file: path }] }];
}

function oldKeeperPlugins(settings: unknown): Leftover[] {
  return enabledPluginsIn(settings).filter((id) => id.startsWith("claude-session-keeper@")).map((id) => ({
    what: `the plugin ${id}`,
    by: "claude-keep",
    edits: [{ kind: "value", file: settingsFile(), path: pluginSwitchPath(id), value: false }],
  }));
}

function oldBacklogCommand(): Leftover[] {
  const file = slashCommandFile("backlog");
  if (!readText(file)?.includes("ScheduleWakeup")) return [];
  return [{ what: `the command ${tilde(file)}`, by: "claude-backlog", edits: [{ kind: "aside", file }] }];
}

/** Each old plugin's line becomes a comment. Our plugin is loaded in place of the first, unless the file loads it already. */
function oldTmuxPlugins(file: string, checkout: string | undefined): Leftover[] {
  const text = readText(file) ?? "";
  const loadsOurs = loadsOurPlugin(text, checkout);
  return oldPluginLines(text).map((line, index) => {
    const leftover = { what: `the line ${line.trim()} in ${tilde(file)}`, by: "claude-snapshot" };
    if (!checkout && !loadsOurs) return { ...leftover, edits: [], byHand: "load our claude.tmux in its place" };
    const ourLine = checkout && !loadsOurs && index === 0 ? lineThatLoads(checkout) : "";
    // Matching the line break too keeps a copy of the line in a comment from being taken for the line.
    const lineBreak = text.startsWith(line) ? "" : "\n";
    const to = `${lineBreak}${ourLine}# Replaced: ${line.trim()}`;
    return { ...leftover, edits: [{ kind: "text", file, from: lineBreak + line, to }] };
  });
}

function oldPluginLines(tmuxConfig: string): string[] {
  // The pattern needs a character after the plugin's name, and a line break there would make it take the next line too.
  const padded = `${tmuxConfig}\n`.replaceAll("\n", " \n");
  return [...padded.matchAll(OLD_PLUGIN_LINE)].map(([line]) => line.replace(/ $/, ""));
}

function launchAgentFiles(pattern: RegExp): string[] {
  const dir = join(home(), "Library/LaunchAgents");
  return listDir(dir).filter((name) => pattern.test(name)).map((name) => join(dir, name));
}

function oldLaunchAgents(): Leftover[] {
  const plists = launchAgentFiles(/\.plist$/);
  return plists.filter((file) => readText(file)?.includes("ensure-claude-session.sh")).map((file) => ({
    what: `the agent ${tilde(file)}`,
    by: "ensure-session",
    edits: [{ kind: "aside", file }],
    job: "ensure-session",
  }));
}

/** Our job has the same unit names, so installing the job is what replaces this timer. */
function oldKeeperTimer(): Leftover[] {
  return hasForeignKeeper()
    ? [{ what: "claude-session-keeper's timer", by: "claude-keep", edits: [], job: "keep" }]
    : [];
}

/** A line whose script is found can stay: that script is a leftover of its own, or a stand-in by now. */
function oldCronLines(): Leftover[] {
  const leftover = { by: "ensure-session", edits: [] };
  const byHand = 'take it out with "crontab -e", and use "claude-kit schedule add" or "service install"';
  try {
    const lines = readCrontab().filter((line) =>
      OLD_CRON_LINE.test(line) && !mentionedScripts(line, home()).some(readOldScript)
    );
    return lines.map((line) => ({ ...leftover, what: `the cron line ${line}`, byHand }));
  } catch (error) {
    const what = `a crontab that could not be checked (${messageOf(error)})`;
    return [{ ...leftover, what, byHand: `if a line there runs claude.sh, ${byHand}` }];
  }
}
