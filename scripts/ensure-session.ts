#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Makes sure that projects have a running Claude. For launchd, systemd and cron: it never attaches or asks. */
import { endsWithPrompt } from "../lib/adapters/claude/prompt-argument.ts";
import { readRecord } from "../lib/adapters/store/conversations.ts";
import { completeProjects, findProject, MAIN, noSuchProject, requireProject } from "../lib/adapters/store/projects.ts";
import { type CommandArguments, parseTimeoutMs } from "../lib/basics/cli/arguments.ts";
import { messageOf, UsageError, warn } from "../lib/basics/cli/errors.ts";
import { readPrompt } from "../lib/basics/cli/input.ts";
import { printLine } from "../lib/basics/cli/output.ts";
import { plannedLaunchLine } from "../lib/basics/cli/revival-lines.ts";
import { runScript } from "../lib/basics/cli/script.ts";
import { type Config, readConfig } from "../lib/basics/config.ts";
import { readText, writeAtomic } from "../lib/basics/files.ts";
import { withLock } from "../lib/basics/lock.ts";
import { statePath } from "../lib/basics/paths.ts";
import { readProcesses } from "../lib/basics/processes.ts";
import { addressOf, type Claude, isSameProcess } from "../lib/rules/model.ts";
import { shortHash } from "../lib/rules/text.ts";
import { type Launched, type LaunchRequest, previewLaunch } from "../lib/workflows/revive/launch.ts";
import { START_TIMEOUT_MS } from "../lib/workflows/revive/revive.ts";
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
/** Another run can hold a prompt's lock for its launch and two timeouts, and this much longer to type and confirm the prompt. */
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
    // A prompt from a file stays out of the list of processes.
    const request = { project, args: passedOn, prompt: flags.prompt === undefined ? undefined : prompt };
    if (prompt) await ensureAndPromptOnce(request, { prompt, timeoutMs, again: flags.again }, config);
    else await ensureRunning(request, config);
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

async function ensureRunning(request: LaunchRequest, config: Config): Promise<Launched> {
  const { project } = request;
  const launched = await launchUnattended(request, config);
  const address = addressOf(launched.place);
  if (launched.kind === "not-up-yet") throw new Error(`"${project.name}" was started in ${address}, but is not up yet`);
  if (launched.kind === "at-dialog") {
    warn(`"${project.name}" is waiting at the ${launched.dialog} in ${address}, for you to answer`);
  } else if (launched.how !== "found") {
    printLine(`${project.name}: ${launched.how} in ${address}`);
  }
  return launched;
}

/** Submits the prompt, unless this run of Claude has had it. A timer can then call this script as often as it likes. */
async function ensureAndPromptOnce(request: LaunchRequest, toSend: PromptToSend, config: Config): Promise<void> {
  const { project } = request;
  const key = `${shortHash(project.dir)}-${shortHash(toSend.prompt)}`;
  // The lock covers the launch too, since the launch may be what gives the prompt.
  const launchAndSend = async (): Promise<Prompted> => {
    const launched = await ensureRunning(request, config);
    return await promptAndMark(launched, toSend, statePath("prompted", key)).catch((error) => {
      throw new Error(`Cannot prompt "${project.name}": ${messageOf(error)}`);
    });
  };
  const lockTimeoutMs = 2 * (START_TIMEOUT_MS + toSend.timeoutMs) + TYPING_ALLOWANCE_MS;
  const prompted = await withLock(`prompt-${key}`, launchAndSend, lockTimeoutMs);
  if (prompted.kind !== "sent") return;
  printLine(`${project.name}: prompt ${prompted.status === "unconfirmed" ? "sent, but unconfirmed" : prompted.status}`);
}

/** The marker names the process that has had the prompt. It is written first, so that a kill cannot cause a repeat. */
async function promptAndMark(
  { place, hasPrompt }: Launched,
  { prompt, timeoutMs, again }: PromptToSend,
  marker: string,
): Promise<Prompted> {
  let marked: Claude | undefined;
  const shouldSend = (claude: Claude): boolean => {
    if (!hasPrompt && !again && hasHad(claude, prompt, readText(marker))) return false;
    writeAtomic(marker, sentMark(claude));
    marked = claude;
    return true;
  };
  try {
    return await promptPane({ place, prompt, timeoutMs, hasPrompt, shouldSend });
  } catch (error) {
    if (marked) writeAtomic(marker, failedMark(marked));
    throw error;
  }
}

/** A run that was killed during its launch has left no mark, but Claude's command line shows the prompt. */
function hasHad(claude: Claude, prompt: string, mark: string | undefined): boolean {
  if (mark === failedMark(claude)) return false;
  return mark === sentMark(claude) || endsWithPrompt(readProcesses().argv(claude.process.pid), prompt);
}

/** A Claude that was woken or restarted goes on with the run that it had. */
function sentMark({ id, process }: Claude): string {
  const record = id ? readRecord(id) : undefined;
  const firstProcess = isSameProcess(record?.process, process) ? record?.firstProcess : undefined;
  return JSON.stringify(firstProcess ?? process);
}

function failedMark(claude: Claude): string {
  return JSON.stringify({ failed: claude.process });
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
