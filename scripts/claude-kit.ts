#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Installs, checks and removes the kit, its companions, its jobs, and prompts on a timetable. */
import process from "node:process";
import { completeProjects, projectWord } from "../lib/adapters/store/projects.ts";
import { type CommandArguments, parseTimeoutMs } from "../lib/basics/cli/arguments.ts";
import { hasTerminal } from "../lib/basics/cli/ask.ts";
import { UsageError } from "../lib/basics/cli/errors.ts";
import { printJson, printText } from "../lib/basics/cli/output.ts";
import { runScript } from "../lib/basics/cli/script.ts";
import type { Completer, ExitStatus, Subcommands } from "../lib/basics/cli/subcommands.ts";
import { readConfig } from "../lib/basics/config.ts";
import { COMMANDS, HOOKS } from "../lib/basics/manifest.ts";
import { addSchedule, listSchedules, removeSchedules } from "./jobs/schedules.ts";
import { installServices, SERVICES, showServices, uninstallServices } from "./jobs/services.ts";
import { type Answer, propose } from "./kit/changes.ts";
import { warmUpLcm } from "./kit/companions/lcm.ts";
import { COMPANIONS, planUnwire, planWire } from "./kit/companions/wire.ts";
import { completionScript, SHELLS } from "./kit/completions.ts";
import { runDoctor } from "./kit/doctor/doctor.ts";
import { finishFirstRun, isFirstRun } from "./kit/first-run/first-run.ts";
import { OFFERS, setUp } from "./kit/first-run/setup.ts";
import { helpByTask } from "./kit/help.ts";
import { install, PROFILES } from "./kit/install.ts";
import { SERVER_SWITCHES } from "./kit/offers.ts";
import { handToOrigin } from "./kit/origin.ts";
import { runSelftestHook, runTrials } from "./kit/selftest/run-trials.ts";
import { runSelftest } from "./kit/selftest/selftest.ts";
import { showConfig } from "./kit/show-config.ts";
import { uninstall } from "./kit/uninstall.ts";

const help = `
Usage: claude-kit install [options] | uninstall | doctor [--json] | config [--json | --schema]
       claude-kit help
       claude-kit setup [tmux | status-line | restore | roots]…
       claude-kit selftest [--json] [--timeout T]
       claude-kit wire | unwire lcm | icm | qmd | specstory | rtk | sqz SERVER | clawband | compact-plus | starship
       claude-kit service install | uninstall | status [job…]
       claude-kit schedule add <project> (--at TIMES | --every N) (--prompt TEXT | --prompt-file F)
       claude-kit schedule ls | rm <name…>
       claude-kit completions bash | zsh | fish

"help" shows all the kit's commands by task, on one screen.

"install" puts the commands in ~/.local/bin and the hooks and skills in ~/.claude, and adds the hooks to
settings.json. Run it from the checkout, the package or dist/. It covers every account in the config.
  --only NAME…    just these scripts
  --link          symlinks to the checkout, in place of copies
  --profile P     laptop: restore at login. server: also main, the keeper's timer, lingering and LCM
  --status-line   make ours Claude's status line
  --worktrees     have Claude make and remove worktrees through ours
  --recall        offer a section for CLAUDE.md that has Claude search past conversations
  --keep-old      leave the tools that the kit replaces switched on
  --keep-transcripts   have Claude Code keep transcripts for ten years, not 30 days
  --remote-control     start Claude with Remote Control on
  --continue           have a turn go on by itself after a crash, a limit or a passing error

"setup" offers what the first run does: the tmux keys and count, the status line, restore at login, and the
roots of the projects that Claude Code knows. With --yes it takes each offer, or those that you name.

"uninstall" takes all that out again and keeps your data. "doctor" checks everything, and gives each fault's
cure. "config" prints the settings in force. "wire" connects another program that you have installed.

"selftest" tries your Claude Code, tmux and runtime in a throwaway home, with no account and no network, and says
which of the kit's assumptions held. --timeout is the limit of each wait: seconds, or such as 1m (default 15).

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
  --json        for "doctor", "selftest", "config", "status" and "ls"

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
  "keep-transcripts": "boolean",
  "remote-control": "boolean",
  continue: "boolean",
  schema: "boolean",
  json: "boolean",
  timeout: "string",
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

const SELFTEST_TIMEOUT_SECONDS = 15;

type Args = CommandArguments<typeof flags>;

const serviceCommands: Subcommands<typeof flags> = {
  install: {
    flags: ["manager", "no-linger", "dry-run", "interval", "projects", "yes"],
    maxWords: Infinity,
    complete: completeJobs,
    run: runServiceInstall,
  },
  uninstall: {
    flags: ["dry-run", "yes"],
    maxWords: Infinity,
    complete: completeJobs,
    run: ({ words, flags }) => uninstallServices(words, { dryRun: flags["dry-run"] }),
  },
  status: {
    flags: ["json"],
    maxWords: Infinity,
    complete: completeJobs,
    run: ({ words, flags }) => showServices(words, !!flags.json),
  },
};

const scheduleCommands: Subcommands<typeof flags> = {
  add: {
    flags: ["manager", "no-linger", "dry-run", "at", "every", "on", "name", "prompt", "prompt-file"],
    maxWords: Infinity,
    complete: (words, flag) => flag || words.length ? [] : completeProjects(),
    run: runScheduleAdd,
  },
  ls: {
    flags: ["json"],
    run: ({ flags }) => listSchedules(!!flags.json),
  },
  rm: {
    minWords: 1,
    maxWords: Infinity,
    needs: "the name of a schedule",
    run: ({ words }) => removeSchedules(words),
  },
};

const subcommands: Subcommands<typeof flags> = {
  install: {
    flags: [
      "yes",
      "dry-run",
      "only",
      "link",
      "profile",
      "status-line",
      "worktrees",
      "recall",
      "keep-old",
      "keep-transcripts",
      "remote-control",
      "continue",
    ],
    maxWords: Infinity,
    complete: (_, flag) => flag === "profile" ? Object.keys(PROFILES) : [...COMMANDS, ...HOOKS],
    run: runInstall,
  },
  help: { run: () => printText(helpByTask()) },
  setup: { flags: ["yes", "dry-run"], maxWords: Infinity, complete: () => Object.keys(OFFERS), run: runSetup },
  uninstall: { flags: ["yes", "dry-run"], run: runUninstall },
  doctor: { flags: ["json"], run: ({ flags }) => runDoctor({ json: flags.json }) },
  selftest: {
    flags: ["json", "timeout"],
    run: (args) => runSelftest({ json: args.flags.json, timeoutMs: timeoutOf(args) }),
  },
  "selftest-trials": { hidden: true, flags: ["timeout"], run: (args) => runTrials(timeoutOf(args)) },
  "selftest-hook": { hidden: true, run: runSelftestHook },
  config: { flags: ["json", "schema"], run: runConfig },
  wire: { flags: ["yes", "dry-run"], maxWords: 2, complete: completeFirstWord(COMPANIONS), run: runWire },
  unwire: { flags: ["yes", "dry-run"], maxWords: 2, complete: completeFirstWord(COMPANIONS), run: runUnwire },
  service: { group: serviceCommands },
  schedule: { group: scheduleCommands },
  completions: {
    maxWords: 1,
    complete: completeFirstWord(SHELLS),
    run: ({ words: [shell] }) => printText(completionScript(shell)),
  },
  // "wire lcm" writes this command into users' configs, so its name must stay.
  "warm-up": { hidden: true, maxWords: 1, run: warmUpLcm },
};

async function runInstall(args: Args): Promise<ExitStatus> {
  const { link, profile, worktrees, recall, "status-line": statusLine, "keep-old": keepOld } = args.flags;
  const { "keep-transcripts": keepTranscripts } = args.flags;
  const switches = SERVER_SWITCHES.filter(({ flag }) => args.flags[flag]);
  const only = scriptsNamed(args);
  const [, script, ...commandLine] = process.argv;
  const originStatus = handToOrigin(script, commandLine);
  if (originStatus !== undefined) return originStatus;
  const choices = { only, link, profile, worktrees, recall, statusLine, keepOld, keepTranscripts, switches };
  // Whoever gives an option has chosen already.
  const isGuided = isFirstRun() && hasTerminal() && !Object.keys(args.flags).length;
  const agreed = await install(script, answerOf(args), { ...choices, brief: isGuided });
  if (agreed && isGuided) await finishFirstRun(script, { asks: true });
  return agreed ? 0 : 1;
}

async function runSetup(args: Args): Promise<ExitStatus> {
  const succeeded = await setUp({ script: process.argv[1], answer: answerOf(args), names: args.words });
  return succeeded ? 0 : 1;
}

/** The names after `--only`, which spaces or commas separate. */
function scriptsNamed({ flags, words }: Args): string[] | undefined {
  if (flags.only !== undefined) return [flags.only, ...words].flatMap((names) => names.split(","));
  if (words.length) throw new UsageError(`Too many arguments: "install" takes "${words[0]}" only after --only`);
  return undefined;
}

async function runUninstall(args: Args): Promise<ExitStatus> {
  const agreed = await uninstall(answerOf(args));
  return agreed ? 0 : 1;
}

async function runConfig({ flags }: Args): Promise<void> {
  if (flags.schema) return printJson((await import("./kit/schema.ts")).configSchema());
  await showConfig(!!flags.json);
}

async function runWire(args: Args): Promise<ExitStatus> {
  const [name, argument] = args.words;
  const changes = await planWire(name, argument);
  const agreed = await propose(changes, answerOf(args), {
    heading: `To wire ${name}, this will:`,
    question: "Go on?",
    done: `${name} is wired`,
    nothing: `${name} is wired already`,
  });
  return agreed ? 0 : 1;
}

async function runUnwire(args: Args): Promise<ExitStatus> {
  const [name, argument] = args.words;
  const changes = planUnwire(name, argument);
  const agreed = await propose(changes, answerOf(args), {
    heading: `To unwire ${name}, this will:`,
    question: "Go on?",
    done: `${name} is unwired`,
    nothing: `"claude-kit wire" has done nothing for ${name}`,
  });
  return agreed ? 0 : 1;
}

async function runServiceInstall({ flags, words }: Args): Promise<ExitStatus> {
  const { manager, interval, "dry-run": dryRun, "no-linger": noLinger } = flags;
  const config = await readConfig();
  const projects = flags.projects?.split(",").map((word) => projectWord(word.trim(), config));
  return await installServices(words, { manager, interval, projects, dryRun, noLinger });
}

async function runScheduleAdd({ flags, words }: Args): Promise<ExitStatus> {
  if (words.length !== 1) throw new UsageError('"add" takes one project; the prompt follows --prompt');
  const { "dry-run": dryRun, "no-linger": noLinger, "prompt-file": promptFile } = flags;
  return await addSchedule(words[0], await readConfig(), { ...flags, dryRun, noLinger, promptFile });
}

function timeoutOf({ flags }: Args): number {
  return parseTimeoutMs(flags.timeout, SELFTEST_TIMEOUT_SECONDS);
}

function answerOf({ flags }: Args): Answer {
  if (flags["dry-run"]) return "dry run";
  return flags.yes ? "yes" : "ask";
}

function completeJobs(_words: string[], flag?: string): string[] | Promise<string[]> {
  if (flag === "projects") return completeProjects();
  return flag ? [] : Object.keys(SERVICES);
}

/** A completer that offers the table's keys for the first word only. */
function completeFirstWord(table: object): Completer {
  return (words) => words.length ? [] : Object.keys(table);
}

if (import.meta.main) await runScript({ name: "claude-kit", help, flags, subcommands });
