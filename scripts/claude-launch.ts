#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Opens a project's Claude in its own tmux session. */
import { mkdirSync } from "node:fs";
import process from "node:process";
import { callingClaude } from "../lib/adapters/claude/caller.ts";
import { isHookWired } from "../lib/adapters/claude/settings.ts";
import { type HostTarget, openOn, relay, splitHost } from "../lib/adapters/ssh.ts";
import { forgetFailedStarts } from "../lib/adapters/store/failed-starts.ts";
import {
  completeProjects,
  findProject,
  MAIN,
  namedClaudes,
  noSuchProject,
  type Project,
  projectNames,
  requireProject,
} from "../lib/adapters/store/projects.ts";
import { goToPane } from "../lib/adapters/tmux/tmux.ts";
import { type CommandArguments, formatFlags } from "../lib/basics/cli/arguments.ts";
import { confirm, hasTerminal } from "../lib/basics/cli/ask.ts";
import { UsageError, warn } from "../lib/basics/cli/errors.ts";
import { printLine, printText } from "../lib/basics/cli/output.ts";
import { arrowKeys } from "../lib/basics/cli/pick-with-arrows.ts";
import { pickRows } from "../lib/basics/cli/pick.ts";
import { plannedLaunchLine } from "../lib/basics/cli/revival-lines.ts";
import { runScript } from "../lib/basics/cli/script.ts";
import type { ExitStatus } from "../lib/basics/cli/subcommands.ts";
import { type Config, readConfig } from "../lib/basics/config.ts";
import { tilde } from "../lib/basics/paths.ts";
import { addressOf, type Place } from "../lib/rules/model.ts";
import { oneLine } from "../lib/rules/quote.ts";
import { observeAndRecord } from "../lib/workflows/observe/observe.ts";
import { launch, type Launched, type LaunchRequest, previewLaunch } from "../lib/workflows/revive/launch.ts";
import { createWorktree } from "./worktree/create.ts";

const HELP = `
Usage: claude-launch [project] [options] [-- claude options]

Opens a project in its own tmux session, and resumes its last conversation. The project is a name, such as
myapp for ~/myapp, a path, or host:project. With none, it is "main". If its Claude is running, you are taken there.

  --detach          return once Claude is up, without attaching
  --new             begin a new conversation
  --worktree NAME   make that worktree of the project, and open it as the project myapp@NAME
  --account NAME    use that account; the project then stays on it
  --anyway          start a lost conversation even if not as it was: with this shell's variables and today's command
  --pick            choose among projects and running sessions
  --dry-run         say what would be run

Examples:
  claude-launch myapp
  claude-launch ~/code/api --detach
  claude-launch myapp --new -- --model opus`;

const FLAGS = {
  detach: "boolean",
  new: "boolean",
  pick: "boolean",
  worktree: "string",
  account: "string",
  anyway: "boolean",
  "dry-run": "boolean",
} as const;

type Args = CommandArguments<typeof FLAGS>;

/** Someone who is about to see the pane needs only to be told if Claude exits at once. */
const ATTACH_WAIT_MS = 3000;

async function main(args: Args): Promise<ExitStatus> {
  checkWords(args);
  const config = await readConfig();
  const choice = args.flags.pick ? await pickProject(config) : args.words[0] ?? MAIN;
  if (typeof choice !== "string") return showPane(choice, args);
  const remote = splitHost(choice, config);
  if (remote) return await launchOnHost(remote, args);
  if (args.flags["dry-run"]) return await printPlan(choice, args, config);

  const project = await openProject(choice, args, config);
  const launched = await launchHere(project, args, config);
  warnOfGaps(project, launched, args);
  return reportAndAttach(project, launched, args);
}

function checkWords({ flags, words }: Args): void {
  const maxWords = flags.pick ? 0 : 1;
  if (words.length > maxWords) throw new UsageError('Too many arguments; Claude\'s own go after "--"');
  if (flags.account === "") throw new UsageError("The account's name is empty");
  if (words[0] === "") throw new UsageError("The project's name is empty");
}

function shouldAttach({ flags }: Args): boolean {
  if (flags.detach || flags["dry-run"]) return false;
  // A tmux key binding has no terminal either, but unlike Claude's Bash tool it acts for the person at the keyboard.
  const isFromKeyBinding = "TMUX" in process.env && !callingClaude().isPresent;
  return hasTerminal() || isFromKeyBinding;
}

/** The pane of a running Claude, or the name of a project that has none. */
async function pickProject(config: Config): Promise<Place | string> {
  if (!hasTerminal()) throw new UsageError("--pick needs a terminal");
  const running = namedClaudes(await observeAndRecord(), config).flatMap(({ project, place, claude }) => {
    if (!place) return [];
    return [{ value: place, cells: [project, `running in ${addressOf(place)}`, oneLine(claude.title ?? "", 40)] }];
  });
  const others = [...new Set([MAIN, ...projectNames(config)])]
    .filter((name) => !running.some(({ cells: [project] }) => project === name))
    .map((name) => ({ value: name, cells: [name, "", ""] }));
  const [choice] = await pickRows<Place | string>("Open which project?", [...running, ...others], arrowKeys());
  return choice;
}

function showPane(place: Place, args: Args): ExitStatus {
  return shouldAttach(args) ? goToPane(place) : printText(addressOf(place));
}

async function launchOnHost({ host, name }: HostTarget, args: Args): Promise<number> {
  const project = name || MAIN;
  const passedOn = args.passedOn.length ? ["--", ...args.passedOn] : [];
  const commandWith = (flags: Args["flags"]): string[] => [
    "claude-launch",
    project,
    ...formatFlags({ ...flags, pick: false }),
    ...passedOn,
  ];
  if (!shouldAttach(args)) return await relay(host, commandWith(args.flags));
  if (!process.env.TMUX) return openOn(host, commandWith(args.flags), `${host}:${name}`);

  // Inside tmux, the host's window may be open already and would then run nothing, so the launch comes first.
  const status = await relay(host, commandWith({ ...args.flags, detach: true }));
  if (status !== 0) return status;
  const opened = args.flags.worktree ? `${project}@${args.flags.worktree}` : project;
  return openOn(host, ["claude-launch", opened], `${host}:${opened}`);
}

async function printPlan(word: string, args: Args, config: Config): Promise<void> {
  const { flags } = args;
  const project = findProject(word, config);
  if (!project.exists && word !== MAIN) throw noSuchProject(word, project, config);
  if (flags.worktree !== undefined) return printLine(`${project.name}: would open the worktree ${flags.worktree}`);
  const step = await previewLaunch(requestFor(project, args), config);
  printLine(plannedLaunchLine(project, step));
}

/** The project to launch, once its directory, and its worktree if one was asked for, exist. */
async function openProject(word: string, { flags }: Args, config: Config): Promise<Project> {
  offerToCreate(word, config);
  const project = requireProject(word, config);
  if (flags.worktree === undefined) return project;
  const { path, problem } = await createWorktree({ name: flags.worktree, cwd: project.dir }, config);
  if (problem) warn(problem);
  return findProject(path, config);
}

function offerToCreate(word: string, config: Config): void {
  const project = findProject(word, config);
  if (project.exists || word === MAIN || !hasTerminal()) return;
  warn(noSuchProject(word, project, config).message);
  if (!confirm(`Create ${tilde(project.dir)}?`, "no")) throw new Error("Nothing was created");
  mkdirSync(project.dir, { recursive: true });
}

function requestFor(project: Project, { flags, passedOn }: Args): LaunchRequest {
  return { project, fresh: flags.new, account: flags.account, anyway: flags.anyway, args: passedOn, byPerson: true };
}

async function launchHere(project: Project, args: Args, config: Config): Promise<Launched> {
  const timeoutMs = shouldAttach(args) && hasTerminal() ? ATTACH_WAIT_MS : undefined;
  const launched = await launch({ ...requestFor(project, args), timeoutMs }, config);
  forgetFailedStarts(project.dir);
  return launched;
}

/** Warns of what the user may expect and did not get. */
function warnOfGaps({ name }: Project, { how }: Launched, { flags, passedOn }: Args): void {
  if (how === "found" && (flags.new || passedOn.length)) {
    warn(`"${name}" is already running, so ${flags.new ? "--new" : "the options"} did not apply (/exit it first)`);
  }
  if (how === "found" && flags.account) {
    warn(`"${name}" is already running, so --account did not apply ("claude-tmux move" changes its account)`);
  }
  if (how !== "found" && !isHookWired()) {
    warn('The session-track hook is not installed, so a restore may miss a /clear (run "claude-kit install")');
  }
}

function reportAndAttach({ name }: Project, launched: Launched, args: Args): number {
  const line = `${name}: ${describeLaunched(launched)}`;
  const attach = shouldAttach(args);
  // A user who is taken to the pane needs no line, except about a dialog.
  if (launched.kind === "at-dialog") printLine(line);
  if (attach && goToPane(launched.place) === 0) return 0;
  if (launched.kind !== "at-dialog") printLine(line);
  const failedToAttach = attach && hasTerminal();
  return launched.kind === "not-up-yet" || failedToAttach ? 1 : 0;
}

function describeLaunched(launched: Launched): string {
  const address = addressOf(launched.place);
  if (launched.kind === "at-dialog") return `waiting at the ${launched.dialog} in ${address}, for you to answer`;
  if (launched.kind === "not-up-yet") return `started in ${address}, but not up yet`;
  return `${launched.how === "found" ? "already running" : launched.how} in ${address}`;
}

if (import.meta.main) {
  await runScript({
    name: "claude-launch",
    help: HELP,
    flags: FLAGS,
    passesOn: true,
    complete: (words, flag) => flag || words.length ? [] : completeProjects(),
    main,
  });
}
