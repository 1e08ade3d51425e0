#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Brings back every conversation that was lost, and leaves closed ones closed. */
import process from "node:process";
import { findTranscript, summarise } from "../lib/adapters/claude/transcript.ts";
import { completeProjects, findProject, namedClaudes, namedRecord } from "../lib/adapters/store/projects.ts";
import type { CommandArguments } from "../lib/basics/cli/arguments.ts";
import { hasTerminal } from "../lib/basics/cli/ask.ts";
import { UsageError, warn } from "../lib/basics/cli/errors.ts";
import { printText } from "../lib/basics/cli/output.ts";
import { arrowKeys } from "../lib/basics/cli/pick-with-arrows.ts";
import { pickRows } from "../lib/basics/cli/pick.ts";
import { revivalLines } from "../lib/basics/cli/revival-lines.ts";
import { runScript } from "../lib/basics/cli/script.ts";
import type { ExitStatus } from "../lib/basics/cli/subcommands.ts";
import { printTable } from "../lib/basics/cli/table.ts";
import { type Config, readConfigOrDefaults } from "../lib/basics/config.ts";
import type { Conversation, World } from "../lib/rules/model.ts";
import { lostConversations, type Revival, type Step } from "../lib/rules/plan.ts";
import { oneLine } from "../lib/rules/quote.ts";
import type { FullStep } from "../lib/rules/recipe.ts";
import { isFailure, type RevivalResult } from "../lib/rules/revival-result.ts";
import { isStartOfId, matchTargets, targetCells } from "../lib/rules/targets.ts";
import { didYouMean } from "../lib/rules/text.ts";
import { continueRunning } from "../lib/workflows/mail/continue-running.ts";
import { observeForStart } from "../lib/workflows/observe/observe.ts";
import { closeEnded } from "../lib/workflows/revive/close.ts";
import {
  type Batch,
  carryOutAll,
  planAll,
  planWithinLimits,
  stepCells,
  withinMemory,
} from "../lib/workflows/revive/revive-many.ts";

const HELP = `
Usage: claude-restore [project…] [options]

Brings back the conversations that were lost to a crash, a kill or a reboot, each into its own pane, as it was
started. Nothing has to be saved first, and no turn starts unless you have asked for one. One lost more than
7 days ago, or outside tmux, is only offered: start it by its id, or with --pick. One that is asleep stays so, and
those that memory has no room for are left asleep. It exits 1 if any failed to start.

  --dry-run   say what would be run
  --asleep    rebuild every pane at once, and start no Claude: Enter in a pane wakes its conversation
  --continue  also take up each turn that a crash, an error or a limit has stopped
  --pick      choose which to bring back
  --anyway    start the named ones even if not as they were: with this shell's variables and today's command
  --forget    close the named conversations, so that they are no longer due; their transcripts stay

Examples:
  claude-restore
  claude-restore myapp api
  claude-restore 3f2a9c1e`;

const FLAGS = {
  "dry-run": "boolean",
  pick: "boolean",
  forget: "boolean",
  anyway: "boolean",
  continue: "boolean",
  asleep: "boolean",
} as const;

type Args = CommandArguments<typeof FLAGS>;

async function main(args: Args): Promise<ExitStatus> {
  checkArguments(args);
  const dryRun = args.flags["dry-run"];
  const config = await readConfigOrDefaults();
  const world = await observeForStart({ dryRun });
  const lost = selectLost(args, world, config);
  if (args.flags.forget) return await forget(lost, config, { dryRun });

  const steps = await planSteps(lost, args, world, config);
  const carryOutStep = restoresAll(args) ? withinMemory(world, { dryRun }) : undefined;
  const results = await restore(steps, config, { dryRun, carryOutStep });
  if (args.flags.continue && !args.flags.pick) await continueThoseRunning(args, world, config);
  if (!dryRun && steps.some(({ kind }) => kind === "start")) sayHowToGetThere();
  return results.some(isFailure) || world.problems.length ? 1 : 0;
}

/** After a crash the user is in a plain terminal, where nothing that came back shows. */
function sayHowToGetThere(): void {
  if (hasTerminal() && !process.env.TMUX) warn('"claude-tmux switch" takes you to them');
}

function checkArguments({ flags, words }: Args): void {
  if (words.some((word) => word.startsWith("--"))) {
    throw new UsageError("A conversation comes back with the options that it had");
  }
  if (flags.pick && !hasTerminal()) throw new UsageError("--pick needs a terminal");
  if (flags.forget && (flags.pick || !words.length)) throw new UsageError("--forget takes projects or ids");
  if (flags.forget && flags.continue) throw new UsageError("--forget and --continue exclude each other");
  const rival = (["continue", "anyway", "forget"] as const).find((flag) => flags[flag]);
  if (flags.asleep && rival) throw new UsageError(`--asleep and --${rival} exclude each other`);
  if (flags.anyway && (flags.forget || !(words.length || flags.pick))) {
    throw new UsageError("--anyway takes projects or ids, or goes with --pick");
  }
}

/** What the user names or picks starts, whatever `restoreAwake` and the free memory say. */
function restoresAll({ flags, words }: Args): boolean {
  return !words.length && !flags.pick;
}

/** The lost conversations that the words name, or all of them if there are no words. */
function selectLost({ flags, words }: Args, world: World, config: Config): Conversation[] {
  const lost = lostConversations(world);
  if (!words.length) return lost;
  const known = world.conversations.map((conversation) => namedRecord(conversation, config));
  const ids = words.flatMap((word) => {
    const project = findProject(word, config);
    const found = matchTargets(word, project.dir, known);
    if (found.length || project.exists) return found.map(({ id }) => id);
    const hint = didYouMean(word, known.map(({ project }) => project));
    throw new Error(`Cannot restore "${word}": no such project or conversation is known${hint}`);
  });
  // The keeper, a snapshot and a search can each be stopped from starting a closed conversation.
  const closed = flags.anyway ? world.conversations.filter(({ ended }) => ended?.how === "closed") : [];
  return [...lost.filter(({ id }) => ids.includes(id)), ...closed.filter((one) => isNamedById(one, words))];
}

function isNamedById({ id }: Conversation, words: string[]): boolean {
  return words.some((word) => isStartOfId(word, id));
}

/** A conversation that the user names by its id, or picks, starts even if it would otherwise only be offered. */
async function planSteps(
  lost: Conversation[],
  args: Args,
  world: World,
  config: Config,
): Promise<FullStep[]> {
  const { flags, words } = args;
  const wishes: Partial<Revival> = {
    anyway: flags.anyway,
    continues: flags.continue ? "all" : undefined,
    leftAsleep: flags.asleep ? "" : undefined,
  };
  const revivals = lost.map((conversation) => ({ ...wishes, conversation, chosen: isNamedById(conversation, words) }));
  if (restoresAll(args)) return await planWithinLimits(revivals, world, config);
  const steps = await planAll(revivals, world, config);
  if (!flags.pick || !steps.length) return steps;
  const picked = await pickConversations(steps, config);
  return await planAll(picked.map((conversation) => ({ ...wishes, conversation, chosen: true })), world, config);
}

function pickConversations(steps: Step[], config: Config): Promise<Conversation[]> {
  const rows = steps.map((step) => {
    const { conversation } = step.revival;
    const title = oneLine(summarise(findTranscript(conversation)).title ?? "", 30);
    const reason = "reason" in step ? `(${step.reason})` : "";
    return { value: conversation, cells: [...stepCells(step, config), title, reason], ticked: !("reason" in step) };
  });
  return pickRows("Restore which? (space ticks, enter starts)", rows, arrowKeys({ many: true }));
}

async function restore(steps: FullStep[], config: Config, batch: Batch): Promise<RevivalResult[]> {
  if (!steps.length) printText("Nothing to restore");
  const lineFor = await revivalLines(steps, steps.map((step) => stepCells(step, config)));
  return await carryOutAll(steps, { ...batch, onResult: (result, index) => printText(lineFor(result, index)) });
}

/** An earlier restore may have brought a conversation back, and left its turn as it was. */
async function continueThoseRunning({ flags, words }: Args, world: World, config: Config): Promise<void> {
  const running = namedClaudes(world, config);
  const named = words.flatMap((word) => matchTargets(word, findProject(word, config).dir, running));
  const chosen = words.length ? [...new Set(named)] : running;
  const reports = await Promise.all(chosen.map((one) => continueRunning(one, "all", { dryRun: flags["dry-run"] })));
  await printTable(
    reports.filter(({ wasStopped }) => wasStopped).map(({ named, outcome }) => [...targetCells(named), outcome]),
  );
}

async function forget(lost: Conversation[], config: Config, { dryRun }: { dryRun?: boolean }): Promise<void> {
  if (!lost.length) return printText("Nothing to forget");
  if (!dryRun) {
    for (const conversation of lost) await closeEnded(conversation, "forgotten");
  }
  const outcome = dryRun ? "would be forgotten" : "forgotten";
  await printTable(lost.map((conversation) => [...targetCells(namedRecord(conversation, config)), outcome]));
}

if (import.meta.main) {
  await runScript({
    name: "claude-restore",
    help: HELP,
    flags: FLAGS,
    complete: (_, flag) => flag ? [] : completeProjects(),
    main,
  });
}
