#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Sends a message to another project's Claude, and says what became of it. */
import { splitHost } from "../lib/adapters/ssh.ts";
import { completeProjects, namedClaudes } from "../lib/adapters/store/projects.ts";
import { type CommandArguments, parseTimeoutMs } from "../lib/basics/cli/arguments.ts";
import { UsageError, warn } from "../lib/basics/cli/errors.ts";
import { MAX_MESSAGE_BYTES, readInput } from "../lib/basics/cli/input.ts";
import { runScript } from "../lib/basics/cli/script.ts";
import type { ExitStatus } from "../lib/basics/cli/subcommands.ts";
import { readConfigOrDefaults } from "../lib/basics/config.ts";
import type { World } from "../lib/rules/model.ts";
import { sleepingConversations } from "../lib/rules/plan.ts";
import { counted } from "../lib/rules/text.ts";
import { observe } from "../lib/workflows/observe/observe.ts";
import { withWoken } from "../lib/workflows/sleep/wake-named.ts";
import { cancelMail, printLog, printPending } from "./notify/mailbox.ts";
import { sendToHost } from "./notify/remote.ts";
import { answerRetry, type SendOptions, sendToAll } from "./notify/send.ts";
import { findSender } from "./notify/sender.ts";
import { everyoneElse, findReceiver, notRunningBy, withStarted } from "./notify/targets.ts";

const HELP = `
Usage: notify-session <target> <message | -> [options]
       notify-session --all <message | -> [options]
       notify-session --log | --pending [project] [--json]
       notify-session --cancel ID

Gives a running Claude the message "[from:<sender>] …", and prints what became of it: delivered, queued, held or
unconfirmed. A message waits on disk until it arrives, also through a crash, and exit status 1 means that it never
will. The target is a project, a tmux session, a conversation's name or id, a pane id, or host:project. "-" reads
the message, of up to 1 MB, from standard input. A target that is asleep is woken.

  --from NAME   the sender (default: $CLAUDE_SESSION_NAME, or else the project that you call from)
  --all         send to every other session that is awake
  --as-user     paste it into the input box, as your own prompt
  --after-turn  keep it for a turn of its own, after the next finished turn
  --start       launch the project if no Claude runs there
  --key K       send it only once, however often this command is run
  --wait        print the reply; exit 3 if none comes
  --timeout T   how long to wait for an empty input box (default 30s), and for the reply (default 10m)
  --log         show who told whom what, and what became of it
  --pending     list the messages that have not arrived, with their ids
  --cancel ID   withdraw one of those
  --json        print JSON

Examples:
  notify-session myapp "The API has moved to /v2"
  git diff | notify-session review -
  notify-session --all --from ci "main is red"
  notify-session myapp --as-user --after-turn "Now update the docs"`;

const FLAGS = {
  from: "string",
  all: "boolean",
  "as-user": "boolean",
  "after-turn": "boolean",
  start: "boolean",
  key: "string",
  pending: "boolean",
  cancel: "string",
  wait: "boolean",
  timeout: "string",
  log: "boolean",
  json: "boolean",
} as const;

type Args = CommandArguments<typeof FLAGS>;

async function main({ flags, words }: Args): Promise<ExitStatus> {
  if (flags.log || flags.pending || flags.cancel !== undefined) return await manageMail(words, flags);
  const options = sendOptions(flags);
  const { target, message } = await readTargetAndMessage(words, flags);
  const config = await readConfigOrDefaults();
  const world = observe();
  const running = namedClaudes(world, config);
  const sender = findSender(flags.from, running, world, config);
  if (target === undefined) {
    warnOfSleepers(world);
    return await sendToAll(everyoneElse(sender, running), sender, message, options, config);
  }

  const remote = splitHost(target, config);
  if (remote) return await sendToHost(remote, sender, message, options);
  // The first try may have been accepted by a Claude that has crashed since.
  const stopped = options.key === undefined ? [] : notRunningBy(target, world, config);
  const retryStatus = options.start ? undefined : await answerRetry(stopped, sender, message, options);
  if (retryStatus !== undefined) return retryStatus;
  const awake = await withWoken(target, world, config);
  const candidates = options.start ? await withStarted(target, awake, config) : awake;
  return await sendToAll([await findReceiver(target, candidates, config)], sender, message, options, config);
}

/** One message must not start a hundred Claudes, so --all leaves the sleeping ones, and says so. */
function warnOfSleepers(world: World): void {
  const count = sleepingConversations(world).length;
  if (count) warn(`--all leaves out ${counted(count, "sleeping conversation")}; a message by name wakes one`);
}

function sendOptions(flags: Args["flags"]): SendOptions {
  if (flags.key === "") throw new UsageError("The key is empty");
  if (flags.start && flags.all) throw new UsageError("--start takes one project, not --all");
  return {
    asUser: flags["as-user"],
    afterTurn: flags["after-turn"],
    start: flags.start,
    key: flags.key,
    wait: flags.wait,
    json: flags.json,
    namesReplies: flags.all,
    timeoutMs: flags.timeout === undefined ? undefined : parseTimeoutMs(flags.timeout, 0),
  };
}

/** With --all there is no target, and every word belongs to the message. */
async function readTargetAndMessage(
  words: string[],
  { all }: Args["flags"],
): Promise<{ target?: string; message: string }> {
  const target = all ? undefined : words[0];
  const messageWords = all ? words : words.slice(1);
  if (!messageWords.length) throw new UsageError(all ? "Give a message" : "Give a target and a message");
  const typed = messageWords.join(" ");
  const message = typed === "-" ? await readInput("-", MAX_MESSAGE_BYTES) : typed;
  if (!message.trim()) throw new UsageError("The message is empty");
  return { target, message };
}

async function manageMail(words: string[], { log, pending, cancel, json }: Args["flags"]): Promise<void> {
  const modes = [log, pending, cancel !== undefined].filter(Boolean);
  if (modes.length > 1) throw new UsageError("Give only one of --log, --pending and --cancel");
  if (cancel !== undefined) {
    if (words.length) throw new UsageError("--cancel takes one id");
    return await cancelMail(cancel);
  }
  if (words.length > 1) throw new UsageError(`--${log ? "log" : "pending"} takes at most a project`);
  await (log ? printLog : printPending)({ project: words[0], json });
}

if (import.meta.main) {
  await runScript({
    name: "notify-session",
    help: HELP,
    flags: FLAGS,
    complete: (words, flag) => flag || words.length ? [] : completeProjects(),
    main,
  });
}
