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
  splitWorktreeName,
} from "../lib/adapters/store/projects.ts";
import { goToPane } from "../lib/adapters/tmux/tmux.ts";
import { type CommandArguments, formatFlags, parseTimeoutMs } from "../lib/basics/cli/arguments.ts";
import { confirm, hasTerminal } from "../lib/basics/cli/ask.ts";
import { messageOf, UsageError, warn } from "../lib/basics/cli/errors.ts";
import { readPrompt } from "../lib/basics/cli/input.ts";
import { printLine, printText } from "../lib/basics/cli/output.ts";
import { arrowKeys } from "../lib/basics/cli/pick-with-arrows.ts";
import { pickRows } from "../lib/basics/cli/pick.ts";
import { plannedLaunchLine } from "../lib/basics/cli/revival-lines.ts";
import { runScript } from "../lib/basics/cli/script.ts";
import type { ExitStatus } from "../lib/basics/cli/subcommands.ts";
import { type Config, readConfig } from "../lib/basics/config.ts";
import { tilde } from "../lib/basics/paths.ts";
import type { DeliveryStatus } from "../lib/rules/delivery.ts";
import { addressOf, type Place } from "../lib/rules/model.ts";
import { oneLine, quoteShell } from "../lib/rules/quote.ts";
import { observeAndRecord } from "../lib/workflows/observe/observe.ts";
import { launch, type Launched, type LaunchRequest, previewLaunch } from "../lib/workflows/revive/launch.ts";
import { promptPane } from "../lib/workflows/revive/unattended.ts";
import { createWorktree } from "./worktree/create.ts";
import { checkoutOfProject } from "./worktree/find.ts";

const HELP = `
Usage: claude-launch [project] [options] [-- claude options]

Opens a project in its own tmux session, and resumes its last conversation. The project is a name, such as
myapp for ~/myapp, a path, or host:project. With none, it is "main". If its Claude is running, you are taken there.

  --detach          return once Claude is up, without attaching
  --new             begin a new conversation
  --another         begin a new conversation in a window of its own, beside any that is running
  --prompt TEXT     submit this as your own prompt, also if Claude is running already
  --prompt-file F   the same, from a file, or "-" for standard input
  --timeout T       how long to wait until Claude can take the prompt: seconds, or such as 5m (default 60)
  --worktree NAME   make that worktree of the project, and open it as the project myapp@NAME
  --account NAME    use that account; the project then stays on it
  --anyway          start a lost conversation even if not as it was: with this shell's variables and today's command
  --pick            choose among projects and running sessions
  --dry-run         say what would be run

Examples:
  claude-launch myapp
  claude-launch ~/code/api --detach
  claude-launch myapp --worktree fix-login --detach --prompt "Fix the login form"
  claude-launch myapp --another -- -n review
  claude-launch myapp --new -- --model opus`;

const FLAGS = {
  detach: "boolean",
  new: "boolean",
  another: "boolean",
  prompt: "string",
  "prompt-file": "string",
  timeout: "string",
  pick: "boolean",
  worktree: "string",
  account: "string",
  anyway: "boolean",
  "dry-run": "boolean",
} as const;

type Args = CommandArguments<typeof FLAGS>;

/** Someone who is about to see the pane needs only to be told if Claude exits at once. */
const ATTACH_WAIT_MS = 3000;
const PROMPT_TIMEOUT_SECONDS = 60;
const WAY_TO_START = "/exit it first, or give --another";

/** The prompt to submit, and how long to wait until Claude can take it. */
interface Prompt {
  text: string;
  timeoutMs: number;
}

/** A Claude that the user has picked. */
interface Running {
  project: string;
  dir: string;
  place: Place;
}

async function main(args: Args): Promise<ExitStatus> {
  checkWords(args);
  const prompt = await promptIn(args);
  const config = await readConfig();
  const choice = args.flags.pick ? await pickProject(config) : args.words[0] ?? MAIN;
  if (typeof choice !== "string" && !args.flags.another) return await useRunning(choice, prompt, args);
  const word = typeof choice === "string" ? choice : choice.dir;
  const remote = splitHost(word, config);
  if (remote) return await launchOnHost(remote, prompt, args);
  if (args.flags["dry-run"]) return await printPlan(word, prompt, args, config);

  const project = await openProject(word, args, config);
  const launched = await launchHere(project, prompt, args, config);
  warnOfGaps(project, launched, args);
  if (prompt) return await promptAndAttach(project.name, launched, prompt, args);
  return reportAndAttach(project, launched, args);
}

async function promptIn({ flags }: Args): Promise<Prompt | undefined> {
  const timeoutMs = parseTimeoutMs(flags.timeout, PROMPT_TIMEOUT_SECONDS);
  const text = await readPrompt(flags.prompt, flags["prompt-file"]);
  if (!text && flags.timeout !== undefined) throw new UsageError("--timeout goes with --prompt or --prompt-file");
  return text ? { text, timeoutMs } : undefined;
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

/** A running Claude, or the name of a project that has none. */
async function pickProject(config: Config): Promise<Running | string> {
  if (!hasTerminal()) throw new UsageError("--pick needs a terminal");
  const running = namedClaudes(await observeAndRecord(), config).flatMap(({ project, projectDir, place, claude }) => {
    if (!place) return [];
    const value = { project, dir: projectDir ?? claude.dir, place };
    return [{ value, cells: [project, `running in ${addressOf(place)}`, oneLine(claude.title ?? "", 40)] }];
  });
  const others = [...new Set([MAIN, ...projectNames(config)])]
    .filter((name) => !running.some(({ cells: [project] }) => project === name))
    .map((name) => ({ value: name, cells: [name, "", ""] }));
  const [choice] = await pickRows<Running | string>("Open which project?", [...running, ...others], arrowKeys());
  return choice;
}

async function useRunning({ project, place }: Running, prompt: Prompt | undefined, args: Args): Promise<ExitStatus> {
  if (prompt && !args.flags["dry-run"]) {
    return await promptAndAttach(project, { how: "found", kind: "up", place }, prompt, args);
  }
  return shouldAttach(args) ? goToPane(place) : printText(addressOf(place));
}

async function launchOnHost({ host, name }: HostTarget, prompt: Prompt | undefined, args: Args): Promise<number> {
  const project = name || MAIN;
  const passedOn = args.passedOn.length ? ["--", ...args.passedOn] : [];
  // The prompt's file is on this machine, so the text goes to the host on standard input.
  const commandWith = (flags: Args["flags"]): string[] => [
    "claude-launch",
    project,
    ...formatFlags({ ...flags, pick: false, prompt: undefined, "prompt-file": prompt && "-" }),
    ...passedOn,
  ];
  if (!shouldAttach(args)) return await relay(host, commandWith(args.flags), prompt?.text);
  if (!process.env.TMUX && !prompt) return openOn(host, commandWith(args.flags), `${host}:${name}`);

  // Inside tmux, the host's window may be open already and would then run nothing, so the launch comes first.
  const status = await relay(host, commandWith({ ...args.flags, detach: true }), prompt?.text);
  if (status !== 0) return status;
  const opened = args.flags.worktree ? `${project}@${args.flags.worktree}` : project;
  return openOn(host, ["claude-launch", opened], `${host}:${opened}`);
}

async function printPlan(word: string, prompt: Prompt | undefined, args: Args, config: Config): Promise<void> {
  const { flags } = args;
  const project = findProject(word, config);
  if (!project.exists && word !== MAIN) throw missingProject(word, project, config);
  if (flags.worktree !== undefined) {
    printLine(`${project.name}: would open the worktree ${flags.worktree}`);
  } else {
    const step = await previewLaunch(requestFor(project, args), config);
    printLine(plannedLaunchLine(project, step));
    if (prompt && step.kind === "found") refuseUnappliedOptions(project.name, args);
  }
  if (prompt) printLine(`${project.name}: would submit the prompt`);
}

/** The project to launch, once its directory, and its worktree if one was asked for, exist. */
async function openProject(word: string, { flags }: Args, config: Config): Promise<Project> {
  offerToCreate(word, config);
  const project = requireProject(word, config);
  if (flags.worktree === undefined) return project;
  const { path, problem } = await createWorktree({ name: flags.worktree, cwd: checkoutOfProject(project.dir) }, config);
  if (problem) warn(problem);
  return findProject(path, config);
}

/** The error for a project that is not there. For a missing worktree, it names the command that makes one. */
function missingProject(word: string, project: Project, config: Config): Error {
  const split = splitWorktreeName(word, config);
  if (!split) return noSuchProject(word, project, config);
  const command = ["claude-launch", word.slice(0, -split.name.length - 1), "--worktree", split.name];
  return new Error(
    `Cannot open "${word}": there is no such worktree ("${command.map(quoteShell).join(" ")}" makes it)`,
  );
}

function offerToCreate(word: string, config: Config): void {
  const project = findProject(word, config);
  if (project.exists || word === MAIN) return;
  // An empty folder called "api@fix" would hide that worktree for good.
  if (!hasTerminal() || splitWorktreeName(word, config)) throw missingProject(word, project, config);
  warn(noSuchProject(word, project, config).message);
  if (!confirm(`Create ${tilde(project.dir)}?`, "no")) throw new Error("Nothing was created");
  mkdirSync(project.dir, { recursive: true });
}

function requestFor(project: Project, { flags, passedOn }: Args): LaunchRequest {
  const { another, account, anyway } = flags;
  return { project, fresh: flags.new, another, account, anyway, args: passedOn, byPerson: true };
}

async function launchHere(project: Project, prompt: Prompt | undefined, args: Args, config: Config): Promise<Launched> {
  const timeoutMs = !prompt && shouldAttach(args) && hasTerminal() ? ATTACH_WAIT_MS : undefined;
  // A prompt from a file stays out of the list of processes.
  const asArgument = args.flags.prompt === undefined ? undefined : prompt?.text;
  const launched = await launch({ ...requestFor(project, args), prompt: asArgument, timeoutMs }, config);
  forgetFailedStarts(project.dir);
  return launched;
}

/** Warns of what the user may expect and did not get. */
function warnOfGaps({ name }: Project, { how }: Launched, { flags, passedOn }: Args): void {
  // With a prompt, these gaps are errors.
  const mayWarn = how === "found" && flags.prompt === undefined && flags["prompt-file"] === undefined;
  if (mayWarn && (flags.new || passedOn.length)) {
    warn(`"${name}" is already running, so ${flags.new ? "--new" : "the options"} did not apply (${WAY_TO_START})`);
  }
  if (mayWarn && flags.account) {
    warn(`"${name}" is already running, so --account did not apply ("claude-tmux move" changes its account)`);
  }
  if (how !== "found" && !isHookWired()) {
    warn('The session-track hook is not installed, so a restore may miss a /clear (run "claude-kit install")');
  }
}

/** A prompt that was meant for a new conversation, or for other options, must not go to the one that is running. */
function refuseUnappliedOptions(name: string, { flags, passedOn }: Args): void {
  const unapplied = (flags.new && "--new") || (flags.account && "--account") || (passedOn.length && "the options");
  if (unapplied) {
    throw new Error(`Cannot prompt "${name}": it is already running, without ${unapplied} (${WAY_TO_START})`);
  }
}

/** The user is taken to the pane only once Claude has the prompt, since a key of theirs would disturb a paste. */
async function promptAndAttach(name: string, launched: Launched, prompt: Prompt, args: Args): Promise<number> {
  if (launched.how === "found") refuseUnappliedOptions(name, args);
  const status = await submit(launched, prompt).catch((error) => {
    throw new Error(`Cannot prompt "${name}" in ${addressOf(launched.place)}: ${messageOf(error)}`);
  });
  printLine(`${name}: ${describeLaunched(launched)}`);
  printLine(`${name}: prompt ${status === "unconfirmed" ? "sent, but unconfirmed" : status}`);
  // The exit status says whether the prompt was submitted, so that a script's retry cannot double it.
  if (shouldAttach(args)) goToPane(launched.place);
  return 0;
}

async function submit(launched: Launched, { text, timeoutMs }: Prompt): Promise<DeliveryStatus | undefined> {
  const { place, hasPrompt } = launched;
  if (launched.kind === "at-dialog") {
    if (hasPrompt) return "queued";
    throw new Error(`it is waiting at the ${launched.dialog} (answer that, and give the prompt again)`);
  }
  const prompted = await promptPane({ place, prompt: text, timeoutMs, hasPrompt, shouldSend: () => true });
  return prompted.kind === "sent" ? prompted.status : undefined;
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
