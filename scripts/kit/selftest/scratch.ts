/** The selftest's throwaway folder: a home, a tmux socket and an environment that lead to nothing of the user's. */
import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import process from "node:process";
import { currentSocket, tmux, unlessNoServer } from "../../../lib/adapters/tmux/tmux.ts";
import { hasCode, makeDir, realPath } from "../../../lib/basics/files.ts";
import { home, xdg } from "../../../lib/basics/paths.ts";
import { type Processes, readProcesses } from "../../../lib/basics/processes.ts";
import { joinPaths, searchPath } from "../../../lib/basics/programs.ts";
import { matcherFor, type Values, variablesWhere } from "../../../lib/rules/variables.ts";

const PREFIX = "claude-selftest-";
/** A socket's path is limited to about 100 bytes, which macOS's own temporary directory would use up. */
const MAX_TMPDIR_CHARS = 30;
/** What the user's programs may need in order to run at all, and the switch for how the kit reads processes. */
const isPassedOn = matcherFor(
  "LANG LC_* LOCALE_ARCHIVE LOCPATH LD_LIBRARY_PATH TERMINFO TERMINFO_DIRS CLAUDE_TMUX_PROCESSES".split(" "),
);

/** Makes the folder, with links to the programs under test, and returns its path. */
export function makeScratch(programs: Record<string, string>): string {
  const { TMPDIR = "" } = process.env;
  const parent = TMPDIR.startsWith("/") && TMPDIR.length <= MAX_TMPDIR_CHARS ? TMPDIR : "/tmp";
  const root = realPath(mkdtempSync(join(parent, PREFIX)));
  for (const name of ["bin", "tmp", "home/.claude"]) makeDir(join(root, name));
  for (const [name, path] of Object.entries(programs)) symlinkSync(path, join(root, "bin", name));
  return root;
}

function socketIn(root: string): string {
  return join(root, "tmux");
}

/** The whole environment of the process that runs the steps. */
export function scratchVariables(root: string): Values {
  const tmp = join(root, "tmp");
  return {
    ...variablesWhere(process.env, isPassedOn),
    HOME: join(root, "home"),
    // On macOS this also gives Claude Code another name for its entry in the Keychain.
    CLAUDE_CONFIG_DIR: join(root, "home/.claude"),
    // With TMUX_TMPDIR alone, tmux would fall back on the user's own server once the folder is deleted.
    TMUX: `${socketIn(root)},0,0`,
    PATH: joinPaths(join(root, "bin"), searchPath(), "/usr/bin:/bin"),
    SHELL: "/bin/sh",
    TERM: "xterm-256color",
    TMPDIR: tmp,
    XDG_RUNTIME_DIR: tmp,
    CLAUDE_CODE_TMPDIR: tmp,
    DENO_NO_UPDATE_CHECK: "1",
    // A source file needs the packages that Deno has fetched. A built file has them inside it.
    ...process.argv[1].endsWith(".ts") ? { DENO_DIR: denoCache() } : {},
  };
}

function denoCache(): string {
  const caches = process.platform === "darwin" ? join(home(), "Library/Caches") : xdg("XDG_CACHE_HOME", ".cache");
  return process.env.DENO_DIR || join(caches, "deno");
}

/** The folder that this process was started in. It throws in any other environment, where the steps would do harm. */
export function requireScratch(): string {
  const root = dirname(home());
  const isScratch = basename(root).startsWith(PREFIX) && currentSocket() === socketIn(root);
  if (!isScratch) throw new Error('This is a part of "claude-kit selftest" (run that)');
  return root;
}

/** Kills the folder's tmux server and all that runs under it, as a power cut would. */
export function killServerIn(root: string): void {
  const read = (): string[] => tmux(socketIn(root), [["list-sessions", "-F", "#{pid}"]]).split("\n").filter(Boolean);
  for (const pid of new Set(unlessNoServer(read))) killTree(Number(pid));
}

/** Kills a process and its descendants. After a gentler signal, Claude's hooks would write to the folder again. */
export function killTree(pid: number): void {
  for (const member of treeOf(pid, readProcesses())) {
    try {
      process.kill(member, "SIGKILL");
    } catch (error) {
      if (!hasCode(error, "ESRCH")) throw error;
    }
  }
}

function treeOf(pid: number, processes: Processes): number[] {
  return [pid, ...processes.children(pid).flatMap(({ id }) => treeOf(id.pid, processes))];
}

/** Ends what runs in the folder, and deletes it. */
export function removeScratch(root: string): void {
  try {
    killServerIn(root);
  } finally {
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  }
}
