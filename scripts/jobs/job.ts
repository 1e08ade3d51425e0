/** A job for launchd, systemd or cron, and what it needs spelt out because none of them has the user's shell. */
import { existsSync } from "node:fs";
import { dirname, extname, join } from "node:path";
import process from "node:process";
import { readText, realPath } from "../../lib/basics/files.ts";
import { binDir, signature } from "../../lib/basics/manifest.ts";
import { home } from "../../lib/basics/paths.ts";
import { joinPaths, searchPath } from "../../lib/basics/programs.ts";
import type { Timetable } from "./timetable.ts";

export interface Job {
  /** The name of its unit. */
  name: string;
  /** The name of its template. */
  template: string;
  /** One of our commands, and its arguments. */
  command: string[];
  /** With neither of these, it runs at login. */
  everyMinutes?: number;
  timetable?: Timetable;
}

/** launchd or systemd. */
export interface Manager {
  name: string;
  /** The text of each of the job's files, by path. */
  files(job: Job): Record<string, string>;
  /** Has the manager take the job's files, once they are written. */
  enable(job: Job): void | Promise<void>;
  /** Has it drop the job, before the files are deleted. Nothing that the job started is ended. */
  disable(job: Job): void | Promise<void>;
  /** What the manager says of an installed job. */
  state(job: Job): { active: boolean; detail: string };
}

/** The settings that our commands read. No key or token is among them. */
const PASSED_ON =
  /^(CLAUDE|CLAUDE_CONFIG_DIR|CLAUDE_KEEP_HOME|KEEP_\w+|TMUX_TMPDIR|XDG_(CONFIG|STATE|CACHE|DATA)_HOME)$/;

/** The job's command line: the installed copy if there is one, or else the script beside this one. */
export function argvOf({ command: [name, ...args] }: Job): string[] {
  const installed = join(binDir(), name);
  const self = realPath(process.argv[1]);
  const program = readText(installed)?.includes(signature(name))
    ? installed
    : join(dirname(self), name + extname(self));
  if (!existsSync(program)) throw new Error(`Cannot find ${name} (run "claude-kit install" first)`);
  // systemd refuses a program whose path has a quote or a backslash, but takes any argument.
  return [.../^[\w/.+-]+$/.test(program) ? [] : ["/bin/sh"], program, ...args];
}

/** The environment of every job. */
export function jobEnvironment(usualLocale: string): Record<string, string> {
  const { env } = process;
  return {
    HOME: home(),
    PATH: joinPaths(searchPath(), dirname(process.execPath)).split(":").filter((dir) => existsSync(dir)).join(":"),
    LANG: [env.LC_ALL, env.LANG].find((locale) => /\.utf-?8/i.test(locale ?? "")) ?? usualLocale,
    ...Object.fromEntries(Object.entries(env).filter(([name, value]) => value && PASSED_ON.test(name))),
  };
}
