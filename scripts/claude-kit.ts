#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Installs the kit, its jobs for launchd and systemd, and prompts on a timetable. */
import process from "node:process";
import { type Arguments, checkAction, runScript, UsageError } from "../lib/cli.ts";
import { readConfig } from "../lib/config.ts";
import { install } from "../lib/kit/install.ts";
import { projectWord } from "../lib/projects.ts";
import { addSchedule, listSchedules, removeSchedules } from "../lib/service/schedules.ts";
import { installServices, showServices, uninstallServices } from "../lib/service/services.ts";

const help = `
Usage: claude-kit install [--yes] [--dry-run] [--status-line] [--worktrees] [--recall]
       claude-kit service install | uninstall | status [job…]
       claude-kit schedule add <project> (--at TIMES | --every N) (--prompt TEXT | --prompt-file F)
       claude-kit schedule ls | rm <name…>

"install" puts the commands in ~/.local/bin and the hooks and the skills in ~/.claude, and adds the hooks to
settings.json, keeping the rest of it and a backup. Run it from the checkout or from dist/, once for each
CLAUDE_CONFIG_DIR that you use. --status-line also makes ours Claude's status line, in place of any other.
--worktrees has Claude make and remove worktrees through ours, and offers a section for CLAUDE.md.
--recall offers one that has Claude search past conversations.

"service" looks after these jobs, or all four, under launchd or systemd. With neither, it prints lines for cron.
  restore, ensure-session   at login; --projects A,B are the ones to start (default main)
  keep, snapshot            every 5 and every 15 minutes, or every --interval N

"schedule" sends a project a prompt, starting its Claude if need be.
  --at 9:00,17:30   at these local times
  --every 30m       or this often, counted from midnight
  --on mon-fri      only on these days
  --name NAME       what "rm" will call it

  --manager M   launchd, systemd or cron, in place of the one that is found
  --no-linger   do not have systemd run the jobs while you are logged out
  --dry-run     only say what would change
  --json        for "status" and "ls"

Examples:
  deno run -A scripts/claude-kit.ts install
  claude-kit service install
  claude-kit schedule add myapp --at 7:30 --on mon-fri --prompt "Sum up yesterday's commits"`;

const flags = {
  yes: "boolean",
  "dry-run": "boolean",
  "status-line": "boolean",
  worktrees: "boolean",
  recall: "boolean",
  json: "boolean",
  manager: "string",
  "no-linger": "boolean",
  interval: "string",
  projects: "string",
  at: "string",
  every: "string",
  on: "string",
  name: "string",
  prompt: "string",
  "prompt-file": "string",
} as const;

type Given = Arguments<typeof flags>["flags"];

const INSTALLING = "manager no-linger dry-run";

async function main({ flags, words: [word, ...more] }: Arguments<typeof command.flags>): Promise<number | void> {
  const any = Object.keys(flags).join(" ");
  const action = checkAction(
    word,
    { install: "yes dry-run status-line worktrees recall", service: any, schedule: any },
    flags,
  );
  if (action === "service") return await service(more, flags);
  if (action === "schedule") return await schedule(more, flags);
  if (more.length) throw new UsageError('"install" takes no arguments');
  const answer = flags["dry-run"] ? "dry run" : flags.yes ? "yes" : "ask";
  return await install(process.argv[1], answer, { ...flags, statusLine: flags["status-line"] }) ? 0 : 1;
}

async function service([word, ...jobs]: string[], flags: Given): Promise<number | void> {
  const known = { install: `${INSTALLING} interval projects yes`, uninstall: "dry-run yes", status: "json" };
  const action = checkAction(word, known, flags);
  const options = { ...flags, dryRun: flags["dry-run"], noLinger: flags["no-linger"] };
  if (action === "status") return showServices(jobs, !!flags.json);
  if (action === "uninstall") return await uninstallServices(jobs, options);
  const config = await readConfig();
  const projects = flags.projects?.split(",").map((word) => projectWord(word.trim(), config));
  return await installServices(jobs, { ...options, projects });
}

async function schedule([word, ...words]: string[], flags: Given): Promise<number | void> {
  const known = { add: `${INSTALLING} at every on name prompt prompt-file`, ls: "json", rm: "" };
  const action = checkAction(word, known, flags);
  if (action === "ls") return listSchedules(!!flags.json);
  if (action === "rm" && !words.length) throw new UsageError('"rm" takes the name of a schedule');
  if (action === "rm") return await removeSchedules(words);
  if (words.length !== 1) throw new UsageError('"add" takes one project; the prompt follows --prompt');
  const options = { dryRun: flags["dry-run"], noLinger: flags["no-linger"], promptFile: flags["prompt-file"] };
  return await addSchedule(words[0], await readConfig(), { ...flags, ...options });
}

const command = { name: "claude-kit", help, flags };
if (import.meta.main) await runScript(command, main);
