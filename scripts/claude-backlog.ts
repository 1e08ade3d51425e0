#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Chooses, claims, releases and records the items of a backlog, for the /backlog skill. The model does the coding. */
import { existsSync } from "node:fs";
import { completeProjects } from "../lib/adapters/store/projects.ts";
import { type Arguments, checkAction, type Command, runScript } from "../lib/basics/cli/cli.ts";
import { UsageError } from "../lib/basics/cli/errors.ts";
import { readInput } from "../lib/basics/cli/input.ts";
import { readConfig } from "../lib/basics/config.ts";
import { pastable } from "../lib/rules/quote.ts";
import { next } from "./backlog/next.ts";
import { backlogName, checkProject, isFile, openBacklog } from "./backlog/open.ts";
import { currentRunner } from "./backlog/runner.ts";
import { printStatus, printTick } from "./backlog/show.ts";
import { knownBacklogs, withBacklog } from "./backlog/state.ts";
import { BY_HAND, runItemStep, STEPS } from "./backlog/steps.ts";
import { dropTimer, start, stop, tickAll } from "./backlog/timer.ts";

const help = `
Usage: claude-backlog start <source> [--max-items N] [--until WHEN] [--project P] | stop <source>
       claude-backlog add <source> <text | -> | status [source] [--json]
       claude-backlog next <source> [--json] [--max-items N] [--until WHEN] [--project P] [--continue]
       claude-backlog stage <source> implement | test | release
       claude-backlog test | release | done <source>
       claude-backlog fail | block <source> <reason | ->

A source is a Markdown checklist, or owner/repo for its issues with the label "backlog". In Claude, "/backlog
<source>" works through it. "start" does that too, and keeps it going through crashes and reboots, from a timer.

  next      claim an item and print it; until it has ended, the same one, at the stage that it has reached
  stage     note that the item has reached that stage
  test      run the test command
  release   test the commits, push them or open a pull request, and deploy
  done      tick the item, if its tests pass and it is released
  fail      count a failed attempt; the third blocks the item
  block     park the item, with the reason

  --max-items N   take no more than that in this run
  --until WHEN    or none after 7:00, 8h or 2026-03-14T07:00
  --project P     where the work is done, if that is not the file's repository or the current one
  --continue      this is a later tick: if the run has ended, begin no other
  --runner NAME   who is asking (default: this conversation, or "shell")
  --item ID       act on that item, whoever holds it
  --manager M     for "start": launchd, systemd or cron; also --no-linger

Examples:
  claude-backlog add ~/myapp/backlog.md "Cache the price list"
  claude-backlog start ~/myapp/backlog.md --until 7:00
  claude-backlog status`;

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
} as const;

const HELD = "runner item";
const ACTIONS = {
  next: "json max-items until project continue runner",
  stage: HELD,
  test: HELD,
  release: HELD,
  done: HELD,
  fail: HELD,
  block: HELD,
  add: "",
  status: "json",
  start: "max-items until project manager no-linger",
  stop: "",
  tick: "",
};
const TEXTS: Record<string, string> = { stage: "a stage", fail: "a reason", block: "a reason", add: "the item's text" };
const MAX_TEXT_BYTES = 60_000;

async function main({ flags, words, rest }: Arguments<typeof command.flags>): Promise<number | void> {
  const [first, source, ...more] = [...words, ...rest];
  const action = checkAction(first, ACTIONS, flags);
  const text = await readWords(action, more);
  const config = await readConfig();
  if (action === "tick") return Number(!await tickAll(config));
  if (action === "status") {
    const backlogs = (source ? [source] : knownBacklogs().filter((name) => !isFile(name) || existsSync(name))).map((
      word,
    ) => openBacklog(word, config));
    return Number(!await printStatus(backlogs, !!flags.json, !!source));
  }
  if (!source) throw new UsageError("Give a source: a Markdown file, or owner/repo");
  if (action === "stop") return await stop(backlogName(source));
  const backlog = openBacklog(source, config, flags.project);
  if (action === "add") return console.log("%s", await withBacklog(backlog.name, () => backlog.source.add(text)));
  checkProject(backlog);
  const given = { maxItems: flags["max-items"], until: flags.until };
  if (action === "start") return await start(backlog, given, { manager: flags.manager, noLinger: flags["no-linger"] });
  const runner = currentRunner(flags.runner);
  if (action !== "next") {
    return console.log("%s", await runItemStep(backlog, STEPS[action], text, { runner, id: flags.item }));
  }
  const tick = await next(backlog, { runner, given, continues: !!flags.continue });
  printTick(backlog, tick, !!flags.json);
  if (tick.state === "finished") await dropTimer();
}

/** The text that follows the source, for an action that takes one. */
async function readWords(action: string, words: string[]): Promise<string> {
  if (!TEXTS[action] && words.length) throw new UsageError("Too many arguments");
  const text = pastable(words.join() === "-" ? await readInput("-", MAX_TEXT_BYTES) : words.join(" ")).trim();
  if (TEXTS[action] && !text) throw new UsageError(`"${action}" takes a source and ${TEXTS[action]}`);
  return text;
}

const command: Command<typeof flags> = {
  name: "claude-backlog",
  help,
  flags,
  actions: ACTIONS,
  complete: (words, flag) =>
    flag === "project" ? completeProjects() : words[0] === "stage" && words.length === 2 && BY_HAND,
};
if (import.meta.main) await runScript(command, main);
