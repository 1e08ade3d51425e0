#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Brings back every conversation that was lost, and leaves closed ones closed. */
import { type Arguments, hasTerminal, messageOf, runScript, table, UsageError } from "../lib/cli.ts";
import { type Config, readConfigOrDefaults } from "../lib/config.ts";
import { withLock } from "../lib/lock.ts";
import { pickMany } from "../lib/menu.ts";
import { addressOf, type Conversation, type World } from "../lib/model.ts";
import { didYouMean, sessionName } from "../lib/names.ts";
import { scan } from "../lib/observe.ts";
import { lostConversations, parallelStarts, type Step } from "../lib/plan.ts";
import { availableMemory } from "../lib/processes.ts";
import { findProject, namedRecord, projectName } from "../lib/projects.ts";
import { oneLine, pastable, quoteShell } from "../lib/quote.ts";
import { carryOut, plan } from "../lib/revive.ts";
import { describe, matching, shortId } from "../lib/targets.ts";
import { findTranscript, summarise } from "../lib/transcript.ts";

const help = `
Usage: claude-restore [project…] [options]

Brings back the conversations that were lost to a crash, a kill or a reboot, each into its own pane, as it was
started. Nothing has to be saved first, and nothing is sent to the model. One lost more than 7 days ago, or
outside tmux, is only offered: start it by its id, or with --pick. It exits 1 if any failed to start.

  --dry-run   say what would be run
  --pick      choose which to bring back

Examples:
  claude-restore
  claude-restore myapp api
  claude-restore 3f2a9c1e`;

const flags = { "dry-run": "boolean", pick: "boolean" } as const;

const LOCK_TIMEOUT_MS = 600_000;

async function main({ flags, words, rest }: Arguments<typeof command.flags>): Promise<number> {
  if (rest.length) throw new UsageError("A conversation comes back with the options that it had");
  if (flags.pick && !hasTerminal()) throw new UsageError("--pick needs a terminal");
  const dryRun = !!flags["dry-run"];
  const config = await readConfigOrDefaults();
  const world = await scan(dryRun);
  const lost = select(words, world, config);
  const isNamed = ({ id }: Conversation): boolean => words.some((word) => word.length >= 8 && id.startsWith(word));
  let steps = await planAll(lost, isNamed, world, config);
  if (flags.pick && steps.length) steps = await planAll(await pick(steps, config), () => true, world, config);
  if (!steps.length) console.log("Nothing to restore");

  const labels = table(steps.map(({ wish }) => describe(namedRecord(wish.conversation, config)).concat("|")));
  let failed = world.problems.length > 0;
  const queue = steps.entries();
  const work = async (): Promise<void> => {
    for (const [index, step] of queue) {
      const outcome = await perform(step, dryRun).catch((error) => {
        failed = true;
        return `failed: ${messageOf(error)}`;
      });
      console.log("%s", labels[index].slice(0, -1) + pastable(outcome).replaceAll("\n", " | "));
    }
  };
  const workAll = (): Promise<void[]> => Promise.all(Array.from({ length: parallelStarts(availableMemory()) }, work));
  // One restore at a time, or two would each spend the same free memory.
  await (dryRun ? work() : withLock("restore", workAll, LOCK_TIMEOUT_MS));
  return Number(failed);
}

/** The lost conversations that the words name; all of them if there are no words. */
function select(words: string[], world: World, config: Config): Conversation[] {
  const lost = lostConversations(world);
  if (!words.length) return lost;
  const all = world.conversations.map((conversation) => namedRecord(conversation, config));
  const ids = words.flatMap((word) => {
    const project = findProject(word, config);
    const found = matching(word, project.dir, all);
    if (found.length || project.exists) return found.map(({ id }) => id);
    const hint = didYouMean(word, all.map(({ project }) => project));
    throw new Error(`Cannot restore "${word}": no such project or conversation is known${hint}`);
  });
  return lost.filter(({ id }) => ids.includes(id));
}

function planAll(
  conversations: Conversation[],
  isChosen: (conversation: Conversation) => boolean,
  world: World,
  config: Config,
): Promise<Step[]> {
  return Promise.all(conversations.map((conversation) => {
    const session = conversation.place
      ? undefined
      : sessionName(config.sessionPrefix, projectName(conversation, config));
    return plan({ conversation, session, chosen: isChosen(conversation) }, world, config.restoreWithinDays);
  }));
}

function pick(steps: Step[], config: Config): Promise<Conversation[]> {
  const conversations = steps.map(({ wish }) => wish.conversation);
  const labels = table(steps.map((step, index) => [
    ...describe(namedRecord(conversations[index], config)),
    oneLine(summarise(findTranscript(conversations[index])).title ?? "", 30),
    "reason" in step ? `(${step.reason})` : "",
  ]));
  const ticked = steps.map(({ kind }) => kind === "start");
  return pickMany("Restore which? (space ticks, enter starts)", conversations, labels, ticked);
}

async function perform(step: Step, dryRun: boolean): Promise<string> {
  const { id, place } = step.wish.conversation;
  if (step.kind === "skip") return `skipped: ${step.reason}`;
  if (step.kind === "offer") return `not started: ${step.reason} ("claude-restore ${shortId(id)}" starts it)`;
  if (step.kind !== "start") {
    return `already running${"claude" in step && step.claude.background ? " in the background" : ""}`;
  }
  if (dryRun) return `would run: claude ${step.args.map(quoteShell).join(" ")}`;
  const outcome = await carryOut(step);
  if (outcome.state === "running") return "already running";
  if (outcome.state === "closed") return "skipped: it was closed";
  const address = addressOf(outcome.place);
  const moved = place && address === addressOf(place) ? "" : ` in ${address}`;
  if (outcome.state === "starting") throw new Error(`Claude was started${moved}, but is not up yet`);
  if (outcome.state === "waiting") return `waiting at the ${outcome.dialog}${moved}, for you to answer`;
  return step.fresh ? `started fresh${moved}: it never had a prompt` : `restored${moved}`;
}

const command = { name: "claude-restore", help, flags };
if (import.meta.main) await runScript(command, main);
