/** What `ps` says about processes. It is the only source on macOS, and it joins a process's arguments with spaces. */
import { statSync } from "node:fs";
import process from "node:process";
import { NoAnswer, requireProgram, run } from "./programs.ts";

/** One line of `ps`. */
export interface PsRow {
  pid: number;
  parent: number;
  group: number;
  foregroundGroup: number;
  /** In UTC, as in "Sat Mar 14 12:00:00 2020". Claude Code's registry has the same text. */
  start: string;
  /** Empty if the arguments cannot be read, as for a process that is exiting. */
  command: string;
}

const COLUMNS = ["pid", "ppid", "pgid", "tpgid", "stat", "lstart", "args"].flatMap((name) => ["-o", `${name}=`]);
const LINE = /^ *(\d+) +(\d+) +(\d+) +(-?\d+) +(\S+) +(\w+ \w+ +\d+ [\d:]+ \d+) +(.*)/s;
/** In place of arguments that it cannot read, macOS prints "(name)" and Linux prints "[name]". */
const ONLY_A_NAME = /^(\(.*\)|\[.*\])$/;
const INTERPRETER = /(^|\/)(node|bun|(ba|da|z)?sh)$/;
const MAX_WORDS_IN_PATH = 8;

/** Whether this system's `/proc` is read. `CLAUDE_TMUX_PROCESSES=ps` makes Linux do without it, as macOS must. */
export function usesProc(): boolean {
  return process.platform === "linux" && process.env.CLAUDE_TMUX_PROCESSES !== "ps";
}

/** The live processes: all of them, or the one with that pid. */
export function readPsRows(pid?: number): PsRow[] {
  const { ok, stdout, stderr } = ps(...pid === undefined ? ["-A"] : ["-p", `${pid}`], "-ww", ...COLUMNS);
  // For a pid that has ended, ps exits 1 in silence. When its sysctl fails, macOS's ps complains and exits 0.
  const hasEnded = pid !== undefined && !ok && !stderr.trim();
  if (!stdout.trim() && !hasEnded) throw new NoAnswer("ps", `Cannot list processes: ${stderr.trim()}`);
  return parsePsRows(stdout);
}

function ps(...args: string[]): ReturnType<typeof run> {
  const env = { LC_ALL: "", LC_TIME: "C", LC_CTYPE: process.platform === "darwin" ? "UTF-8" : "C.UTF-8", TZ: "UTC" };
  // On macOS a package's ps may come first on the PATH, and only Apple's may read every process.
  const program = process.platform === "darwin" ? "/bin/ps" : requireProgram("ps");
  return run([program, ...args], { env });
}

/** The rows in the output of `ps`, without zombies. */
export function parsePsRows(output: string): PsRow[] {
  return output.split("\n").flatMap((line) => {
    const match = line.match(LINE);
    if (!match || match[5].startsWith("Z")) return [];
    const [pid, parent, group, foregroundGroup] = match.slice(1, 5).map(Number);
    // macOS writes a tab and a line break in octal.
    const command = match[7].replace(ONLY_A_NAME, "").replaceAll("\\011", "\t").replaceAll("\\012", "\n");
    return [{ pid, parent, group, foregroundGroup, start: match[6], command }];
  });
}

/** A command's words. It is split at every space, except within the path of its program or of an interpreter's script. */
export function wordsOfCommand(command: string, isFile: (path: string) => boolean = isRegularFile): string[] {
  if (!command) return [];
  const [program, ...rest] = withWholePath(command.split(" "), isFile);
  return [program, ...INTERPRETER.test(program) ? withWholePath(rest, isFile) : rest];
}

/** Joins the first words if only together they name a file, as with ".../Application Support/fnm/bin/claude". */
function withWholePath(words: string[], isFile: (path: string) => boolean): string[] {
  if (!words[0]?.startsWith("/")) return words;
  for (let count = 2; count <= Math.min(words.length, MAX_WORDS_IN_PATH); count++) {
    const last = words[count - 1];
    if (/^[-/]./.test(last)) break;
    const path = words.slice(0, count).join(" ");
    if (last.includes("/") && isFile(path) && !isFile(words[0])) return [path, ...words.slice(count)];
  }
  return words;
}

function isRegularFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    // A path that is too long, or that is refused, is no program that we could run.
    return false;
  }
}

/** The variables that `ps` shows for a process. A value is taken to run up to the next ` NAME=`. */
export function variablesShownByPs(pid: number): Record<string, string> {
  const show = (flags: string): string => ps(flags, "-o", "args=", "-p", `${pid}`).stdout.replace(/\n$/, "");
  const command = show("ww");
  const withVariables = show("eww");
  // The arguments are cut off first, because a prompt can say "ANTHROPIC_MODEL=…" too.
  if (!command || !withVariables.startsWith(command)) return {};
  const pairs = withVariables.slice(command.length).matchAll(/ ([A-Za-z_]\w*)=(.*?)(?= [A-Za-z_]\w*=|$)/gs);
  return Object.fromEntries([...pairs].map(([, name, value]) => [name, value]));
}
