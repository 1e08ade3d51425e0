#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Makes sure that projects have a running Claude. For launchd, systemd and cron: it never attaches or asks. */
import { mkdirSync } from "node:fs";
import { completeProjects, findProject, MAIN, noSuchProject, type Project } from "../lib/adapters/store/projects.ts";
import { withBackoff } from "../lib/basics/backoff.ts";
import {
  type Arguments,
  type Command,
  messageOf,
  parseTimeoutMs,
  runScript,
  UsageError,
  warn,
} from "../lib/basics/cli/cli.ts";
import { readPrompt } from "../lib/basics/cli/input.ts";
import { type Config, readConfig } from "../lib/basics/config.ts";
import { readText, removeFile, writeAtomic } from "../lib/basics/files.ts";
import { withLock } from "../lib/basics/lock.ts";
import { statePath } from "../lib/basics/paths.ts";
import { waitFor } from "../lib/basics/wait.ts";
import { addressOf, type Claude, type Place } from "../lib/rules/model.ts";
import { oneLine } from "../lib/rules/quote.ts";
import { shortHash } from "../lib/rules/text.ts";
import { deliver } from "../lib/workflows/message/deliver.ts";
import { observe } from "../lib/workflows/observe/observe.ts";
import { describeLaunch, launch, type Launched } from "../lib/workflows/revive/launch.ts";

const help = `
Usage: ensure-session [project…] [options] [-- claude options]

Starts each project's Claude in tmux unless it is running, and prints nothing if all are. With no project, it
is "main". After two failed starts in a row, it waits a minute before the next, doubling up to an hour.

  --prompt TEXT     submit this as your own prompt; a running Claude gets the same prompt only once
  --prompt-file F   the same, from a file, or "-" for standard input
  --again           submit it even if this Claude has had it, as a timetable needs
  --timeout N       seconds to wait until Claude can take the prompt (default 60)
  --dry-run         say what would be run

Examples:
  ensure-session
  ensure-session main myapp
  ensure-session myapp --prompt "/backlog ~/myapp/backlog.md"`;

const flags = {
  prompt: "string",
  "prompt-file": "string",
  again: "boolean",
  timeout: "string",
  "dry-run": "boolean",
} as const;

async function main({ flags, words, rest }: Arguments<typeof command.flags>): Promise<number> {
  if (words.includes("")) throw new UsageError("A project's name is empty");
  const timeoutMs = parseTimeoutMs(flags.timeout, 60);
  const prompt = await readPrompt(flags.prompt, flags["prompt-file"]);
  const config = await readConfig();
  let failed = false;
  for (const word of words.length ? words : [MAIN]) {
    try {
      const project = openDirectory(word, config, !!flags["dry-run"]);
      if (flags["dry-run"]) console.log("%s", oneLine(await describeLaunch({ project, args: rest }, config)));
      else {
        const place = await ensure(project, rest, config);
        if (prompt) await promptOnce(project, place, prompt, timeoutMs, !!flags.again);
      }
    } catch (error) {
      warn(messageOf(error));
      failed = true;
    }
  }
  return Number(failed);
}

function openDirectory(word: string, config: Config, dryRun: boolean): Project {
  const project = findProject(word, config);
  if (!project.exists && word !== MAIN) throw noSuchProject(word, project, config);
  if (!project.exists && !dryRun) mkdirSync(project.dir, { recursive: true });
  return findProject(word, config);
}

async function ensure(project: Project, args: string[], config: Config): Promise<Place> {
  const around = (start: () => Promise<Launched>): Promise<Launched> =>
    withBackoff(project.dir, `"claude-launch ${project.name}" tries now`, start);
  const { how, state, dialog, place } = await launch({ project, args, around }, config);
  if (state === "starting") throw new Error(`"${project.name}" was started in ${addressOf(place)}, but is not up yet`);
  if (state === "waiting") {
    warn(`"${project.name}" is waiting at the ${dialog} in ${addressOf(place)}, for you to answer`);
  } else if (how !== "found") console.log("%s", oneLine(`${project.name}: ${how} in ${addressOf(place)}`));
  return place;
}

/** Submits the prompt, unless this run of Claude has had it. A timer can then call us as often as it likes. */
async function promptOnce(
  project: Project,
  place: Place,
  prompt: string,
  timeoutMs: number,
  again: boolean,
): Promise<void> {
  const key = `${shortHash(project.dir)}-${shortHash(prompt)}`;
  const marker = statePath("prompted", key);
  const inPane = (): Claude | undefined => observe().claudes.find(({ pane }) => pane?.place.paneId === place.paneId);
  await withLock(`prompt-${key}`, async () => {
    const claude = await waitFor(inPane, 1000);
    if (!claude) throw new Error("Claude has exited");
    const run = JSON.stringify(claude.process);
    if (!again && readText(marker) === run) return;
    writeAtomic(marker, run);
    const { status } = await deliver(claude, prompt, true, timeoutMs).catch((error) => {
      removeFile(marker);
      throw error;
    });
    console.log(
      "%s",
      oneLine(`${project.name}: prompt ${status === "unconfirmed" ? "sent, but unconfirmed" : status}`),
    );
  }, 2 * timeoutMs + 30_000).catch((error) => {
    throw new Error(`Cannot prompt "${project.name}": ${messageOf(error)}`);
  });
}

const command: Command<typeof flags> = {
  name: "ensure-session",
  help,
  flags,
  complete: (_, flag) => !flag && completeProjects(),
};
if (import.meta.main) await runScript(command, main);
