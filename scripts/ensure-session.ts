#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Makes sure that projects have a running Claude. For launchd, systemd and cron: it never attaches or asks. */
import {
  completeProjects,
  findProject,
  MAIN,
  noSuchProject,
  type Project,
  requireProject,
} from "../lib/adapters/store/projects.ts";
import { type CommandArguments, parseTimeoutMs } from "../lib/basics/cli/arguments.ts";
import { messageOf, UsageError, warn } from "../lib/basics/cli/errors.ts";
import { readPrompt } from "../lib/basics/cli/input.ts";
import { printLine } from "../lib/basics/cli/output.ts";
import { plannedLaunchLine } from "../lib/basics/cli/revival-lines.ts";
import { runScript } from "../lib/basics/cli/script.ts";
import { type Config, readConfig } from "../lib/basics/config.ts";
import { readText, removeFile, writeAtomic } from "../lib/basics/files.ts";
import { withLock } from "../lib/basics/lock.ts";
import { statePath } from "../lib/basics/paths.ts";
import { addressOf, type Claude, type Place } from "../lib/rules/model.ts";
import { shortHash } from "../lib/rules/text.ts";
import { previewLaunch } from "../lib/workflows/revive/launch.ts";
import { launchUnattended, type Prompted, promptPane } from "../lib/workflows/revive/unattended.ts";

const HELP = `
Usage: ensure-session [project…] [options] [-- claude options]

Starts each project's Claude in tmux unless it is running, and prints nothing if all are. With no project, it
is "main". After two failed starts in a row, it waits a minute before the next, doubling up to an hour.

  --prompt TEXT     submit this as your own prompt; a running Claude gets the same prompt only once
  --prompt-file F   the same, from a file, or "-" for standard input
  --again           submit it even if this Claude has had it, as a timetable needs
  --timeout T       how long to wait until Claude can take the prompt: seconds, or such as 5m (default 60)
  --dry-run         say what would be run

Examples:
  ensure-session
  ensure-session main myapp
  ensure-session myapp --prompt "/backlog ~/myapp/backlog.md"`;

const FLAGS = {
  prompt: "string",
  "prompt-file": "string",
  again: "boolean",
  timeout: "string",
  "dry-run": "boolean",
} as const;

const DEFAULT_TIMEOUT_SECONDS = 60;
/** Another run can hold a prompt's lock for two timeouts, and this much longer to type and confirm the prompt. */
const TYPING_ALLOWANCE_MS = 30_000;

interface PromptToSend {
  prompt: string;
  timeoutMs: number;
  /** Send the prompt even if this Claude has had it. */
  again?: boolean;
}

async function main({ flags, words, passedOn }: CommandArguments<typeof FLAGS>): Promise<number> {
  if (words.includes("")) throw new UsageError("A project's name is empty");
  const timeoutMs = parseTimeoutMs(flags.timeout, DEFAULT_TIMEOUT_SECONDS);
  const prompt = await readPrompt(flags.prompt, flags["prompt-file"]);
  const config = await readConfig();
  return await forEachProject(words, async (word) => {
    if (flags["dry-run"]) return await printPlan(word, passedOn, config);
    const project = requireProject(word, config);
    const place = await ensureRunning(project, passedOn, config);
    if (prompt) await promptOnce(project, place, { prompt, timeoutMs, again: flags.again });
  });
}

/** Does the work for each project, also after a failure for another, and returns the exit status. */
async function forEachProject(words: string[], work: (word: string) => Promise<void>): Promise<number> {
  let status = 0;
  for (const word of words.length ? words : [MAIN]) {
    try {
      await work(word);
    } catch (error) {
      warn(messageOf(error));
      status = 1;
    }
  }
  return status;
}

async function printPlan(word: string, args: string[], config: Config): Promise<void> {
  const project = findProject(word, config);
  if (!project.exists && word !== MAIN) throw noSuchProject(word, project, config);
  printLine(plannedLaunchLine(project, await previewLaunch({ project, args }, config)));
}

async function ensureRunning(project: Project, args: string[], config: Config): Promise<Place> {
  const launched = await launchUnattended({ project, args }, config);
  const address = addressOf(launched.place);
  if (launched.kind === "not-up-yet") throw new Error(`"${project.name}" was started in ${address}, but is not up yet`);
  if (launched.kind === "at-dialog") {
    warn(`"${project.name}" is waiting at the ${launched.dialog} in ${address}, for you to answer`);
  } else if (launched.how !== "found") {
    printLine(`${project.name}: ${launched.how} in ${address}`);
  }
  return launched.place;
}

/** Submits the prompt, unless this run of Claude has had it. A timer can then call this script as often as it likes. */
async function promptOnce(project: Project, place: Place, toSend: PromptToSend): Promise<void> {
  const key = `${shortHash(project.dir)}-${shortHash(toSend.prompt)}`;
  const send = (): Promise<Prompted> => promptAndMark(place, toSend, statePath("prompted", key));
  const lockTimeoutMs = 2 * toSend.timeoutMs + TYPING_ALLOWANCE_MS;
  const prompted = await withLock(`prompt-${key}`, send, lockTimeoutMs).catch((error) => {
    throw new Error(`Cannot prompt "${project.name}": ${messageOf(error)}`);
  });
  if (prompted.kind !== "sent") return;
  printLine(`${project.name}: prompt ${prompted.status === "unconfirmed" ? "sent, but unconfirmed" : prompted.status}`);
}

/** The marker names the process that has had the prompt. It is written first, so that a kill cannot cause a repeat. */
async function promptAndMark(
  place: Place,
  { prompt, timeoutMs, again }: PromptToSend,
  marker: string,
): Promise<Prompted> {
  let hasMarked = false;
  const shouldSend = (claude: Claude): boolean => {
    const receiver = JSON.stringify(claude.process);
    if (!again && readText(marker) === receiver) return false;
    writeAtomic(marker, receiver);
    hasMarked = true;
    return true;
  };
  try {
    return await promptPane({ place, prompt, timeoutMs, shouldSend });
  } catch (error) {
    if (hasMarked) removeFile(marker);
    throw error;
  }
}

if (import.meta.main) {
  await runScript({
    name: "ensure-session",
    help: HELP,
    flags: FLAGS,
    passesOn: true,
    complete: (_, flag) => flag ? [] : completeProjects(),
    main,
  });
}
