/** The shell scripts of claude-tmux-multisession: where the user has put them, and the stand-in for each. */
import { statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { installedPath } from "./installed-files.ts";
import { readText, realPath } from "../../lib/basics/files.ts";
import { mayHang } from "../../lib/basics/mounts.ts";
import { home } from "../../lib/basics/paths.ts";
import { searchPath } from "../../lib/basics/programs.ts";
import { quoteShell } from "../../lib/rules/quote.ts";

/** One of the old scripts, or the stand-in that has its place. */
export interface OldScript {
  /** Its folder has no links in it. The file itself may be one. */
  path: string;
  /** Our command that takes its place. */
  by: string;
  isStandIn: boolean;
}

/** Other people's scripts have these names too, so a file must also do what the old script did. */
const SCRIPTS: Record<string, { by: string; marks: RegExp[] }> = {
  "claude.sh": { by: "claude-launch", marks: [/\btmux new-session\b/, /claude-\$\{?PROJECT\b/] },
  "ensure-claude-session.sh": { by: "ensure-session", marks: [/\btmux has-session\b/, /\bclaude-main\b/] },
  "notify-session.sh": { by: "notify-session", marks: [/\btmux\b/, /\[from:/] },
  "worktree-create.sh": { by: "worktree-create", marks: [/\bworktree add\b/, /__worktrees\b/] },
  "worktree-remove.sh": { by: "worktree-remove", marks: [/\bworktree remove\b/, /\bworktree_path\b/] },
  "specstory-sync.sh": { by: "specstory-sync", marks: [/\bspecstory sync\b/, /\.claude\/History\b/] },
};

const STAND_IN_MARK = "# claude-tmux-kit: a stand-in";
const MAX_SCRIPT_BYTES = 100_000;
/** Where scripts are usually kept in the home directory, besides those on the `PATH`. */
const USUAL_DIRS = ["", "bin", "scripts"];

/** Finds the scripts in the usual folders, in `dirs`, and at each path that one of the texts mentions. */
export function findOldScripts({ dirs, texts }: { dirs: string[]; texts: string[] }): OldScript[] {
  const allDirs = [...dirs, ...USUAL_DIRS.map((dir) => join(home(), dir)), ...searchPath().split(":")];
  const inDirs = allDirs.flatMap((dir) => Object.keys(SCRIPTS).map((name) => join(dir, name)));
  const mentioned = texts.flatMap((text) => mentionedScripts(text, home()));
  const found = [...inDirs, ...mentioned].flatMap((path) => readOldScript(path) ?? []);
  return found.filter(({ path }, index) => found.findIndex((other) => other.path === path) === index);
}

/** The full paths of old scripts in a command line, a plist or Markdown. A relative path is some project's own file. */
export function mentionedScripts(text: string, homeDir: string): string[] {
  const quoted = [...text.matchAll(/(?<=["'>])[~$/][^"'<>\n]*\.sh(?=["'<])/g)].map(([path]) => path);
  // Taking the quotes out joins a word such as "$HOME"/claude.sh.
  const bare = text.replace(/["']/g, "").split(/(?<!\\)[\s`=;&|<>()]/).map((word) =>
    word.replace(/\\(.)|[.,]$/g, "$1")
  );
  const paths = [...quoted, ...bare].map((path) => path.replace(/^(~|\$HOME|\$\{HOME\})(?=\/)/, () => homeDir));
  return [...new Set(paths)].filter((path) => path.startsWith("/") && Object.hasOwn(SCRIPTS, basename(path)));
}

/** The old script or the stand-in at that path, if it is one. */
export function readOldScript(path: string): OldScript | undefined {
  const { by, marks } = SCRIPTS[basename(path)];
  const text = readSmallFile(path) ?? "";
  const isStandIn = text.includes(STAND_IN_MARK);
  if (!isStandIn && !marks.every((mark) => mark.test(text))) return undefined;
  return { path: join(realPath(dirname(path)), basename(path)), by, isStandIn };
}

/** A script that the user may not read cannot be one that they run. */
function readSmallFile(path: string): string | undefined {
  if (mayHang(path)) return undefined;
  try {
    const stat = statSync(path);
    return stat.isFile() && stat.size <= MAX_SCRIPT_BYTES ? readText(path) : undefined;
  } catch {
    return undefined;
  }
}

/** The script that passes an old command line, with its input, to our command. */
export function standInText({ path, by }: OldScript): string {
  // The old script took no options, so a message that begins with a dash must stay a message.
  const words = by === "notify-session" ? '-- "$@"' : '"$@"';
  return `#!/bin/sh
${STAND_IN_MARK}, so that old cron lines and CLAUDE.md files keep working.
# The original is ${basename(path)}.replaced, and "claude-kit uninstall" puts it back.
exec ${quoteShell(installedPath(by))} ${words}
`;
}
