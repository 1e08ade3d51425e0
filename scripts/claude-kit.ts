#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Installs, checks and removes the kit, its companions, its jobs, and prompts on a timetable. */
import process from "node:process";
import { completeProjects, projectWord } from "../lib/adapters/store/projects.ts";
import { type Arguments, checkAction, type Command, runScript } from "../lib/basics/cli/cli.ts";
import { UsageError } from "../lib/basics/cli/errors.ts";
import { readConfig } from "../lib/basics/config.ts";
import { COMMANDS, HOOKS } from "../lib/basics/manifest.ts";
import { addSchedule, listSchedules, removeSchedules } from "./jobs/schedules.ts";
import { installServices, SERVICES, showServices, uninstallServices } from "./jobs/services.ts";
import { type Answer, propose } from "./kit/changes.ts";
import { COMPANIONS, planUnwire, planWire, warmUpLcm } from "./kit/companions.ts";
import { completionScript, SHELLS } from "./kit/completions.ts";
import { doctor } from "./kit/doctor/doctor.ts";
import { install, PROFILES } from "./kit/install.ts";
import { handToOrigin } from "./kit/installed-files.ts";
import { configSchema } from "./kit/schema.ts";
import { showConfig } from "./kit/show-config.ts";
import { uninstall } from "./kit/uninstall.ts";

const help = `
Usage: claude-kit install [options] | uninstall | doctor [--json] | config [--json | --schema]
       claude-kit wire | unwire lcm | icm | qmd | specstory | rtk | sqz SERVER | clawband | compact-plus | starship
       claude-kit service install | uninstall | status [job…]
       claude-kit schedule add <project> (--at TIMES | --every N) (--prompt TEXT | --prompt-file F)
       claude-kit schedule ls | rm <name…>
       claude-kit completions bash | zsh | fish

"install" puts the commands in ~/.local/bin and the hooks and skills in ~/.claude, and adds the hooks to
settings.json. Run it from the checkout, the package or dist/, once for each CLAUDE_CONFIG_DIR that you use.
  --only NAME…    just these scripts
  --link          symlinks to the checkout, in place of copies
  --profile P     laptop: restore at login. server: also main, the keeper's timer, lingering and LCM
  --status-line   make ours Claude's status line
  --worktrees     have Claude make and remove worktrees through ours
  --recall        offer a section for CLAUDE.md that has Claude search past conversations
  --keep-old      leave the tools that the kit replaces switched on

"uninstall" takes all that out again and keeps your data. "doctor" checks everything, and gives each fault's
cure. "config" prints the settings in force. "wire" connects another program that you have installed.

"service" looks after these jobs, or all four, under launchd or systemd. With neither, it prints lines for cron.
  restore, ensure-session   at login; --projects A,B are the ones to start (default main)
  keep, snapshot            every 5 and every 15 minutes, or every --interval N

"schedule" sends a project a prompt, starting its Claude if need be.
  --at 9:00,17:30   at these local times
  --every 30m       or this often, counted from midnight
  --on mon-fri      only on these days
  --name NAME       what "rm" will call it

  --yes         do not ask first
  --dry-run     only say what would change
  --manager M   launchd, systemd or cron, in place of the one that is found
  --no-linger   do not have systemd run the jobs while you are logged out
  --json        for "doctor", "config", "status" and "ls"

Examples:
  deno run -A scripts/claude-kit.ts install --profile laptop
  claude-kit doctor
  claude-kit schedule add myapp --at 7:30 --on mon-fri --prompt "Sum up yesterday's commits"`;

const flags = {
  yes: "boolean",
  "dry-run": "boolean",
  "status-line": "boolean",
  worktrees: "boolean",
  recall: "boolean",
  only: "string",
  link: "boolean",
  profile: "string",
  "keep-old": "boolean",
  schema: "boolean",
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

const INNER = {
  service: { install: `${INSTALLING} interval projects yes`, uninstall: "dry-run yes", status: "json" },
  schedule: { add: `${INSTALLING} at every on name prompt prompt-file`, ls: "json", rm: "" },
};
const ASKING = "yes dry-run";
const ACTIONS = {
  install: `${ASKING} only link profile status-line worktrees recall keep-old`,
  uninstall: ASKING,
  doctor: "json",
  config: "json schema",
  wire: ASKING,
  unwire: ASKING,
  service: Object.values(INNER.service).join(" "),
  schedule: Object.values(INNER.schedule).join(" "),
  completions: "",
  "warm-up": "",
};
const MAX_WORDS: Record<string, number> = { wire: 2, unwire: 2, completions: 1, "warm-up": 1 };

async function main({ flags, words: [word, ...more] }: Arguments<typeof command.flags>): Promise<number | void> {
  const action = checkAction(word, ACTIONS, flags);
  if (action === "service") return await service(more, flags);
  if (action === "schedule") return await schedule(more, flags);
  const only = flags.only === undefined
    ? undefined
    : [flags.only, ...more.splice(0)].flatMap((names) => names.split(","));
  if (more.length > (MAX_WORDS[action] ?? 0)) throw new UsageError(`Too many arguments for "${action}"`);
  const answer = flags["dry-run"] ? "dry run" : flags.yes ? "yes" : "ask";
  if (action === "doctor") return await doctor(!!flags.json);
  if (action === "config" && flags.schema) return console.log("%s", JSON.stringify(configSchema(), null, 2));
  if (action === "config") return await showConfig(!!flags.json);
  if (action === "completions") return console.log("%s", completionScript(more[0]));
  if (action === "warm-up") return await warmUpLcm();
  if (action === "uninstall") return Number(!await uninstall(answer));
  if (action !== "install") return Number(!await wiring(action, more, answer));
  const choices = { ...flags, only, statusLine: flags["status-line"], keepOld: flags["keep-old"] };
  const [, script, ...args] = process.argv;
  return handToOrigin(script, args) ?? Number(!await install(script, answer, choices));
}

async function wiring(action: "wire" | "unwire", [name, argument]: string[], answer: Answer): Promise<boolean> {
  const changes = action === "wire" ? await planWire(name, argument) : planUnwire(name, argument);
  return await propose(changes, answer, {
    heading: `To ${action} ${name}, this will:`,
    question: "Go on?",
    done: `${name} is ${action}d`,
    nothing: action === "wire" ? `${name} is wired already` : `"claude-kit wire" has done nothing for ${name}`,
  });
}

async function service([word, ...jobs]: string[], flags: Given): Promise<number | void> {
  const action = checkAction(word, INNER.service, flags);
  const options = { ...flags, dryRun: flags["dry-run"], noLinger: flags["no-linger"] };
  if (action === "status") return showServices(jobs, !!flags.json);
  if (action === "uninstall") return await uninstallServices(jobs, options);
  const config = await readConfig();
  const projects = flags.projects?.split(",").map((word) => projectWord(word.trim(), config));
  return await installServices(jobs, { ...options, projects });
}

async function schedule([word, ...words]: string[], flags: Given): Promise<number | void> {
  const action = checkAction(word, INNER.schedule, flags);
  if (action === "ls") return listSchedules(!!flags.json);
  if (action === "rm" && !words.length) throw new UsageError('"rm" takes the name of a schedule');
  if (action === "rm") return await removeSchedules(words);
  if (words.length !== 1) throw new UsageError('"add" takes one project; the prompt follows --prompt');
  const options = { dryRun: flags["dry-run"], noLinger: flags["no-linger"], promptFile: flags["prompt-file"] };
  return await addSchedule(words[0], await readConfig(), { ...flags, ...options });
}

function complete([action, inner, ...more]: string[], flag?: string): string[] | Promise<string[]> {
  if (flag === "projects" || (!flag && action === "schedule" && inner === "add" && !more.length)) {
    return completeProjects();
  }
  if (flag === "only" || (!flag && action === "install")) return [...COMMANDS, ...HOOKS];
  if (flag) return flag === "profile" ? Object.keys(PROFILES) : [];
  if (inner) return action === "service" ? Object.keys(SERVICES) : [];
  return Object.keys({ ...INNER, wire: COMPANIONS, unwire: COMPANIONS, completions: SHELLS }[action] ?? {});
}

const command: Command<typeof flags> = { name: "claude-kit", help, flags, actions: ACTIONS, complete };
if (import.meta.main) await runScript(command, main);
