#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Brings back every conversation that was lost, and leaves closed ones closed. */
import { findTranscript, summarise } from "../lib/adapters/claude/transcript.ts";
import { updateRecord } from "../lib/adapters/store/conversations.ts";
import { completeProjects, findProject, namedRecord } from "../lib/adapters/store/projects.ts";
import {
  type Arguments,
  type Command,
  hasTerminal,
  printTable,
  runScript,
  table,
  UsageError,
} from "../lib/basics/cli/cli.ts";
import { pickMany } from "../lib/basics/cli/menu.ts";
import { type Config, readConfigOrDefaults } from "../lib/basics/config.ts";
import type { Conversation, World } from "../lib/rules/model.ts";
import { lostConversations, type Step } from "../lib/rules/plan.ts";
import { oneLine } from "../lib/rules/quote.ts";
import { describe, matching } from "../lib/rules/targets.ts";
import { didYouMean } from "../lib/rules/text.ts";
import { scanSettled } from "../lib/workflows/observe/observe.ts";
import { performAll, planAll } from "../lib/workflows/revive/revive-many.ts";

const help = `
Usage: claude-restore [project…] [options]

Brings back the conversations that were lost to a crash, a kill or a reboot, each into its own pane, as it was
started. Nothing has to be saved first, and nothing is sent to the model. One lost more than 7 days ago, or
outside tmux, is only offered: start it by its id, or with --pick. It exits 1 if any failed to start.

  --dry-run   say what would be run
  --pick      choose which to bring back
  --forget    close the named conversations, so that they are no longer due; their transcripts stay

Examples:
  claude-restore
  claude-restore myapp api
  claude-restore 3f2a9c1e`;

const flags = { "dry-run": "boolean", pick: "boolean", forget: "boolean" } as const;

async function main({ flags, words, rest }: Arguments<typeof command.flags>): Promise<number | void> {
  if (rest.length) throw new UsageError("A conversation comes back with the options that it had");
  if (flags.pick && !hasTerminal()) throw new UsageError("--pick needs a terminal");
  if (flags.forget && (flags.pick || !words.length)) throw new UsageError("--forget takes projects or ids");
  const dryRun = !!flags["dry-run"];
  const config = await readConfigOrDefaults();
  const world = await scanSettled(dryRun);
  const lost = select(words, world, config);
  if (flags.forget) return await forget(lost, dryRun, config);
  const isNamed = ({ id }: Conversation): boolean => words.some((word) => word.length >= 8 && id.startsWith(word));
  let steps = await planAll(lost.map((one) => ({ conversation: one, chosen: isNamed(one) })), world, config);
  if (flags.pick && steps.length) {
    const picked = await pick(steps, config);
    steps = await planAll(picked.map((conversation) => ({ conversation, chosen: true })), world, config);
  }
  if (!steps.length) console.log("Nothing to restore");
  return Number(!await performAll(steps, config, { dryRun }) || world.problems.length > 0);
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

async function forget(lost: Conversation[], dryRun: boolean, config: Config): Promise<void> {
  const ended = { how: "closed", reason: "forgotten", at: Date.now() } as const;
  for (const { id } of dryRun ? [] : lost) await updateRecord(id, (now) => now?.ended && { ...now, ended });
  if (!lost.length) console.log("Nothing to forget");
  printTable(lost.map((one) => [...describe(namedRecord(one, config)), dryRun ? "would be forgotten" : "forgotten"]));
}

const command: Command<typeof flags> = {
  name: "claude-restore",
  help,
  flags,
  complete: (_, flag) => !flag && completeProjects(),
};
if (import.meta.main) await runScript(command, main);
