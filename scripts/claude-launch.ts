#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Opens a project's Claude in its own tmux session. */
import { mkdirSync } from "node:fs";
import process from "node:process";
import { isHookWired } from "../lib/adapters/claude/settings.ts";
import { openOn, relay, splitHost } from "../lib/adapters/ssh.ts";
import {
  completeProjects,
  findProject,
  MAIN,
  namedClaudes,
  noSuchProject,
  type Project,
  projectNames,
} from "../lib/adapters/store/projects.ts";
import { goToPane } from "../lib/adapters/tmux/tmux.ts";
import { forgetFailures } from "../lib/basics/backoff.ts";
import { confirm } from "../lib/basics/cli/ask.ts";
import {
  type Arguments,
  type Command,
  hasTerminal,
  runScript,
  table,
  UsageError,
  warn,
} from "../lib/basics/cli/cli.ts";
import { pickOne } from "../lib/basics/cli/menu.ts";
import { type Config, readConfig } from "../lib/basics/config.ts";
import { tilde } from "../lib/basics/paths.ts";
import { addressOf, type Place } from "../lib/rules/model.ts";
import { oneLine } from "../lib/rules/quote.ts";
import { scan } from "../lib/workflows/observe/observe.ts";
import { describeLaunch, launch, type Launched } from "../lib/workflows/revive/launch.ts";
import { createWorktree } from "./worktree/create.ts";

const help = `
Usage: claude-launch [project] [options] [-- claude options]

Opens a project in its own tmux session, and resumes its last conversation. The project is a name, such as
myapp for ~/myapp, a path, or host:project. With none, it is "main". If its Claude is running, you are taken there.

  --detach          return once Claude is up, without attaching
  --new             begin a new conversation
  --worktree NAME   make that worktree of the project, and open it as the project myapp@NAME
  --pick            choose among projects and running sessions
  --dry-run         say what would be run

Examples:
  claude-launch myapp
  claude-launch ~/code/api --detach
  claude-launch myapp --new -- --model opus`;

const flags = { detach: "boolean", new: "boolean", pick: "boolean", worktree: "string", "dry-run": "boolean" } as const;

/** Someone who is about to see the pane needs only to be told of an exit at once. */
const ATTACH_WAIT_MS = 3000;

async function main({ flags, words, rest }: Arguments<typeof command.flags>): Promise<number | void> {
  if (words.length > (flags.pick ? 0 : 1)) throw new UsageError('Too many arguments; Claude\'s own go after "--"');
  if (words[0] === "") throw new UsageError("The project's name is empty");
  const config = await readConfig();
  // A tmux key binding has no terminal either, but unlike Claude's Bash tool it acts for the person at the keyboard.
  const isWanted = hasTerminal() || ("TMUX" in process.env && !process.env.CLAUDECODE);
  const attach = isWanted && !flags.detach && !flags["dry-run"];
  const choice = flags.pick ? await pick(config) : words[0] ?? MAIN;
  if (typeof choice !== "string") return attach ? goToPane(choice) : console.log("%s", addressOf(choice));

  const remote = splitHost(choice, config);
  if (remote) {
    const options = Object.entries(flags).filter(([flag]) => flag !== "pick").map(([flag, value]) =>
      value === true ? `--${flag}` : `--${flag}=${value}`
    );
    const argv = ["claude-launch", remote.name || MAIN, ...options, ...rest.length ? ["--", ...rest] : []];
    if (attach && !process.env.TMUX) return openOn(remote.host, argv, choice);
    // Inside tmux its window may be open already, and would then run nothing.
    const status = await relay(remote.host, attach ? argv.toSpliced(2, 0, "--detach") : argv);
    const name = `${remote.name || MAIN}${flags.worktree ? `@${flags.worktree}` : ""}`;
    return status || !attach ? status : openOn(remote.host, ["claude-launch", name], `${remote.host}:${name}`);
  }
  let project = openDirectory(choice, config, !!flags["dry-run"]);
  if (flags.worktree !== undefined) {
    if (flags["dry-run"]) {
      return console.log("%s", oneLine(`${project.name}: would open the worktree ${flags.worktree}`));
    }
    const { path, problem } = await createWorktree({ name: flags.worktree, cwd: project.dir }, config);
    if (problem) warn(problem);
    project = findProject(path, config);
  }
  const request = {
    project,
    fresh: flags.new,
    args: rest,
    timeoutMs: attach && hasTerminal() ? ATTACH_WAIT_MS : undefined,
  };
  if (flags["dry-run"]) return console.log("%s", oneLine(await describeLaunch(request, config)));
  const launched = await launch(request, config);
  forgetFailures(project.dir);
  if (launched.how === "found" && (flags.new || rest.length)) {
    warn(
      `"${project.name}" is already running, so ${flags.new ? "--new" : "the options"} did not apply (/exit it first)`,
    );
  }
  if (launched.how !== "found" && !isHookWired()) {
    warn('The session-track hook is not installed, so a restore may miss a /clear (run "claude-kit install")');
  }
  const report = (): void => console.log("%s", oneLine(`${project.name}: ${outcome(launched)}`));
  if (launched.state === "waiting") report();
  if (attach && goToPane(launched.place) === 0) return 0;
  if (launched.state !== "waiting") report();
  return Number(launched.state === "starting" || (attach && hasTerminal()));
}

function outcome({ how, state, dialog, place }: Launched): string {
  if (state === "waiting") return `waiting at the ${dialog} in ${addressOf(place)}, for you to answer`;
  if (state === "starting") return `started in ${addressOf(place)}, but not up yet`;
  return `${how === "found" ? "already running" : how} in ${addressOf(place)}`;
}

/** The project, once its directory exists. Only the overseer's is made without asking. */
function openDirectory(word: string, config: Config, dryRun: boolean): Project {
  const project = findProject(word, config);
  if (project.exists || (dryRun && word === MAIN)) return project;
  const missing = noSuchProject(word, project, config);
  if (word !== MAIN) {
    if (dryRun || !hasTerminal()) throw missing;
    warn(missing.message);
    if (!confirm(`Create ${tilde(project.dir)}?`, false)) throw new Error("Nothing was created");
  }
  mkdirSync(project.dir, { recursive: true });
  return findProject(word, config);
}

async function pick(config: Config): Promise<Place | string> {
  if (!hasTerminal()) throw new UsageError("--pick needs a terminal");
  const live = namedClaudes(await scan(), config).filter(({ place }) => place);
  const idle = [...new Set([MAIN, ...projectNames(config)])].filter((name) =>
    !live.some(({ project }) => project === name)
  );
  const labels = table([
    ...live.map((
      { project, place, claude },
    ) => [project, `running in ${addressOf(place!)}`, oneLine(claude.title ?? "", 40)]),
    ...idle.map((name) => [name, "", ""]),
  ]);
  return await pickOne<Place | string>("Open which project?", [...live.map(({ place }) => place!), ...idle], labels);
}

const command: Command<typeof flags> = {
  name: "claude-launch",
  help,
  flags,
  complete: (words, flag) => !flag && !words.length && completeProjects(),
};
if (import.meta.main) await runScript(command, main);
