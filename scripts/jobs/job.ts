/** A job for launchd, systemd or cron. None of them runs the user's shell, so a job spells out its path and variables. */
import { existsSync } from "node:fs";
import { dirname, extname, join } from "node:path";
import process from "node:process";
import { readText, realPath } from "../../lib/basics/files.ts";
import { binDir, signature } from "../../lib/basics/manifest.ts";
import { home } from "../../lib/basics/paths.ts";
import { joinPaths, searchPath } from "../../lib/basics/programs.ts";
import type { Timetable } from "./timetable.ts";

/** A command and when to run it. A job with neither `everyMinutes` nor `timetable` runs at login. */
export interface Job {
  /** The name of the job's unit. */
  name: string;
  /** A key of `TEMPLATES`. */
  template: string;
  /** One of our commands, and its arguments. */
  command: string[];
  everyMinutes?: number;
  timetable?: Timetable;
  /** The timetable as the user typed it. */
  when?: string;
}

/** A plist or a unit. */
export interface JobFile {
  path: string;
  text: string;
}

/** Whether an installed job will run, and anything else that the user should know. */
export interface JobState {
  state: "active" | "inactive" | "unknown";
  detail: string;
}

/** launchd or systemd. */
export interface Manager {
  name: string;
  /** The program whose presence shows that the machine has this manager. */
  program: string;
  /** The job's files. The last file is the one that gets enabled. */
  files(job: Job): JobFile[];
  /** Has the job run from now on, once its files are written. */
  enable(job: Job): void | Promise<void>;
  /** Unloads the job, before its files are deleted. Nothing that the job started is ended. */
  disable(job: Job): void | Promise<void>;
  /** What the manager says of an installed job. */
  state(job: Job): JobState;
}

/** The variables that our commands read. No key or token is among them. */
const PASSED_ON =
  /^(CLAUDE|CLAUDE_CONFIG_DIR|CLAUDE_KEEP_HOME|CLAUDE_TMUX_PROCESSES|KEEP_\w+|TMUX_TMPDIR|XDG_(CONFIG|STATE|CACHE|DATA)_HOME)$/;

/** Whether the job runs only at login. Installing it does not run it. */
export function runsAtLogin({ everyMinutes, timetable }: Job): boolean {
  return !everyMinutes && !timetable;
}

/** The job's command line, with an absolute path for its program. */
export function jobCommandLine({ command: [name, ...args] }: Job): string[] {
  const program = findOurCommand(name);
  // systemd refuses a program whose path has a quote or a backslash, but takes any argument.
  const isPlainPath = /^[\w/.+-]+$/.test(program);
  return isPlainPath ? [program, ...args] : ["/bin/sh", program, ...args];
}

/** The installed copy of a command if there is one, or else the script beside the running one. */
function findOurCommand(name: string): string {
  const installed = join(binDir(), name);
  if (readText(installed)?.includes(signature(name))) return installed;
  const running = realPath(process.argv[1]);
  const sibling = join(dirname(running), name + extname(running));
  if (!existsSync(sibling)) throw new Error(`Cannot find ${name} (run "claude-kit install" first)`);
  return sibling;
}

/** The environment of every job. `defaultLocale` applies unless the user has a UTF-8 locale. */
export function jobEnvironment(defaultLocale: string): Record<string, string> {
  const { env } = process;
  const pathDirs = joinPaths(searchPath(), dirname(process.execPath)).split(":");
  const ownLocale = [env.LC_ALL, env.LANG].find((locale) => /\.utf-?8/i.test(locale ?? ""));
  const passedOn = Object.entries(env).filter(([name, value]) => value && PASSED_ON.test(name));
  return {
    HOME: home(),
    PATH: pathDirs.filter((dir) => existsSync(dir)).join(":"),
    LANG: ownLocale ?? defaultLocale,
    ...Object.fromEntries(passedOn),
  };
}

/** The user's id, which launchctl and loginctl take as an argument. */
export function currentUid(): string {
  return String(process.getuid?.());
}
