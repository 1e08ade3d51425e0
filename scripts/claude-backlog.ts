#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Chooses, claims, releases and records the items of a backlog, for the /backlog skill. The model does the coding. */
import { completeProjects } from "../lib/adapters/store/projects.ts";
import type { CommandArguments } from "../lib/basics/cli/arguments.ts";
import { UsageError, warn } from "../lib/basics/cli/errors.ts";
import { readInput } from "../lib/basics/cli/input.ts";
import { printText } from "../lib/basics/cli/output.ts";
import { runScript } from "../lib/basics/cli/script.ts";
import type { Subcommand, Subcommands } from "../lib/basics/cli/subcommands.ts";
import { type Config, readConfig, readConfigOrDefaults } from "../lib/basics/config.ts";
import { tilde } from "../lib/basics/paths.ts";
import { pastable } from "../lib/rules/quote.ts";
import { currentYmlDir, sourceNamedIn } from "./backlog/default-source.ts";
import type { Backlog, GivenBounds } from "./backlog/model.ts";
import { nextTick } from "./backlog/next.ts";
import { backlogName, existingProjectDir, openBacklog, openBacklogForWork } from "./backlog/open.ts";
import { failAttempt } from "./backlog/outcome.ts";
import { printTickAsJson, printTickAsText } from "./backlog/print-tick.ts";
import { readProjectRules } from "./backlog/project-rules.ts";
import { findSource } from "./backlog/project-source.ts";
import { currentRunner } from "./backlog/runner.ts";
import { withBacklog } from "./backlog/state.ts";
import { showAllBacklogs, showOneBacklog } from "./backlog/status.ts";
import {
  blockStep,
  doneStep,
  type ItemStep,
  releaseStep,
  RUNNER_STAGES,
  stageStep,
  testStep,
  withHeldItem,
} from "./backlog/steps.ts";
import { removeUnneededTimer, startKeptRun, stopBacklogRun, tickKeptRuns } from "./backlog/timer.ts";
import { ymlApproval } from "./backlog/yml-commands.ts";
import { approveCommands } from "./worktree/approval.ts";

const help = `
Usage: claude-backlog start [source] [--max-items N] [--until WHEN] [--project P] | stop [source]
       claude-backlog add <source> <text | -> | status [source] [--json] | approve [project] [--yes]
       claude-backlog next [source] [--json] [--max-items N] [--until WHEN] [--project P] [--continue]
       claude-backlog stage <source> implement | test | release
       claude-backlog test | release | done [source]
       claude-backlog fail | block <source> <reason | ->

A source is a Markdown checklist, or owner/repo for its issues with the label "backlog". In Claude, "/backlog
<source>" works through it. "start" does that too, and keeps it going through crashes and reboots, from a timer.
A project's name stands for its backlog: the one that is running, else that of its .backlog.yml, else the only one
that it has had, else its backlog.md.
The default source is the one that the project's .backlog.yml names; "approve" lets that file's commands run.

The steps, for the skill and for your own scripts:
  next      claim an item and print it, or print the item that you hold, at the stage that it has reached
  stage     note that the item has reached that stage
  test      run the test command
  release   test the commits, push them or open a pull request, and deploy
  done      mark the item as done, if its tests pass and it is released
  fail      count a failed attempt; the third blocks the item
  block     park the item, with the reason

  --max-items N   take at most N items in this run
  --until WHEN    take no item after WHEN: a time (7:00), a duration (8h, 1w) or a date (2026-03-14T07:00)
  --project P     where the work is done, if that is not the file's repository or the current one
  --continue      if the run has ended, do not begin another
  --runner NAME   who is asking (default: this conversation, or "shell")
  --item ID       act on that item, whoever holds it
  --yes           for "approve": do not ask
  --manager M     for "start": launchd, systemd or cron; also --no-linger

Examples:
  claude-backlog add ~/myapp/backlog.md "Cache the price list"
  claude-backlog start ~/myapp/backlog.md --until 7:00
  claude-backlog status myapp`;

const flags = {
  json: "boolean",
  "max-items": "string",
  until: "string",
  project: "string",
  continue: "boolean",
  runner: "string",
  item: "string",
  manager: "string",
  "no-linger": "boolean",
  yes: "boolean",
} as const;

type Flags = typeof flags;
type Args = CommandArguments<Flags>;

const MAX_TEXT_BYTES = 60_000;
const TAKES_SOURCE = { maxWords: 1 };

const subcommands: Subcommands<Flags> = {
  start: {
    ...TAKES_SOURCE,
    flags: ["max-items", "until", "project", "manager", "no-linger"],
    complete: completeProjectFlag,
    run: start,
  },
  stop: { ...TAKES_SOURCE, run: stop },
  add: { ...takesSourceAnd("the item's text"), run: add },
  status: { maxWords: 1, flags: ["json"], run: status },
  approve: { maxWords: 1, flags: ["yes"], complete: completeProjects, run: approve },
  next: {
    ...TAKES_SOURCE,
    flags: ["json", "max-items", "until", "project", "continue", "runner"],
    complete: completeProjectFlag,
    run: next,
  },
  stage: { ...takesSourceAnd("a stage"), ...onHeldItem(stageStep), complete: completeStage },
  test: { ...TAKES_SOURCE, ...onHeldItem(testStep) },
  release: { ...TAKES_SOURCE, ...onHeldItem(releaseStep) },
  done: { ...TAKES_SOURCE, ...onHeldItem(doneStep) },
  fail: { ...takesSourceAnd("a reason"), ...onHeldItem(failAttempt) },
  block: { ...takesSourceAnd("a reason"), ...onHeldItem(blockStep) },
  tick: { hidden: true, run: tick },
};

async function start({ words: [source], flags }: Args): Promise<number> {
  const backlog = await openGivenOrDefault(source, flags.project);
  return await startKeptRun(backlog, boundsIn(flags), { manager: flags.manager, noLinger: flags["no-linger"] });
}

async function stop({ words: [source] }: Args): Promise<void> {
  // A mistake in the settings must not keep a run from being stopped.
  const named = source === undefined ? undefined : await findSource(source, await readConfigOrDefaults());
  await stopBacklogRun(backlogName(named?.source ?? await sourceNamedIn(currentYmlDir())));
}

async function add({ words: [source, ...words] }: Args): Promise<void> {
  const text = await readTextArgument(words);
  const backlog = await openNamed(source, await readConfig());
  printText(await withBacklog(backlog.name, () => backlog.source.add(text)));
}

async function status({ words: [source], flags }: Args): Promise<number> {
  const config = await readConfig();
  if (!source) return await showAllBacklogs(config, flags);
  return await showOneBacklog(await openNamed(source, config), flags);
}

async function approve({ words: [project], flags }: Args): Promise<void> {
  const config = await readConfig();
  const dir = project === undefined ? currentYmlDir() : existingProjectDir(project, config);
  const { yml } = await readProjectRules(dir, config);
  const approval = ymlApproval({ dir, yml });
  if (!approval) return warn(`${tilde(dir)} has no commands to approve`);
  if (yml.deploy) warn('"deploy" runs in a scratch checkout; $BACKLOG_PROJECT_DIR is the folder of the project');
  if (!approveCommands(approval, flags)) throw new Error('Nothing was approved (without a terminal, add "--yes")');
  warn("Approved, for as long as they stay the same");
}

async function next({ words: [source], flags }: Args): Promise<void> {
  const backlog = await openGivenOrDefault(source, flags.project);
  const runner = currentRunner(flags.runner);
  const result = await nextTick(backlog, { runner, given: boundsIn(flags), continues: flags.continue });
  if (flags.json) printTickAsJson(backlog, result);
  else printTickAsText(backlog, result);
  if (result.state === "finished") await removeUnneededTimer();
}

async function runStep(step: ItemStep, { words: [source, ...words], flags }: Args): Promise<void> {
  const text = words.length ? await readTextArgument(words) : "";
  const list = await openGivenOrDefault(source);
  const selector = { runner: currentRunner(flags.runner), id: flags.item };
  printText(await withHeldItem(list, selector, (backlog, claim) => step(backlog, claim, text)));
}

async function tick(): Promise<number> {
  return await tickKeptRuns(await readConfig());
}

/** With no source, the project's `.backlog.yml` names the backlog, and the work is done in that project. */
async function openGivenOrDefault(source: string | undefined, project?: string): Promise<Backlog> {
  const config = await readConfig();
  if (source !== undefined) {
    const named = await findSource(source, config);
    return await openBacklogForWork(named.source, config, project ?? named.dir);
  }
  const dir = project === undefined ? currentYmlDir() : existingProjectDir(project, config);
  return await openBacklogForWork(await sourceNamedIn(dir), config, dir);
}

async function openNamed(word: string, config: Config): Promise<Backlog> {
  const { source, dir } = await findSource(word, config);
  return await openBacklog(source, config, dir);
}

function takesSourceAnd(text: string): Pick<Subcommand<Flags>, "minWords" | "maxWords" | "needs"> {
  return { minWords: 2, maxWords: Infinity, needs: `a source and ${text}` };
}

function onHeldItem(step: ItemStep): Pick<Subcommand<Flags>, "flags" | "run"> {
  return { flags: ["runner", "item"], run: (args) => runStep(step, args) };
}

function boundsIn(flags: Args["flags"]): GivenBounds {
  return { maxItems: flags["max-items"], until: flags.until };
}

/** The words after the source as one text, or standard input if they are just "-". */
async function readTextArgument(words: string[]): Promise<string> {
  const typed = words.join(" ");
  const given = typed === "-" ? await readInput("-", MAX_TEXT_BYTES) : typed;
  const text = pastable(given).trim();
  if (!text) throw new UsageError("The text after the source is empty");
  return text;
}

function completeProjectFlag(_words: string[], flag?: string): string[] | Promise<string[]> {
  return flag === "project" ? completeProjects() : [];
}

function completeStage(words: string[], flag?: string): string[] {
  return words.length === 1 && !flag ? RUNNER_STAGES : [];
}

if (import.meta.main) await runScript({ name: "claude-backlog", help, flags, subcommands });
