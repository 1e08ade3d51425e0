#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Sends a message to another project's Claude, and says what became of it. */
import { splitHost } from "../lib/adapters/ssh.ts";
import { readMessages } from "../lib/adapters/store/message-log.ts";
import { completeProjects, namedClaudes } from "../lib/adapters/store/projects.ts";
import { type CommandArguments, parseTimeoutMs } from "../lib/basics/cli/arguments.ts";
import { UsageError, warn } from "../lib/basics/cli/errors.ts";
import { MAX_MESSAGE_BYTES, readInput } from "../lib/basics/cli/input.ts";
import { printJson } from "../lib/basics/cli/output.ts";
import { runScript } from "../lib/basics/cli/script.ts";
import type { ExitStatus } from "../lib/basics/cli/subcommands.ts";
import { printTable } from "../lib/basics/cli/table.ts";
import { readConfigOrDefaults } from "../lib/basics/config.ts";
import { oneLine } from "../lib/rules/quote.ts";
import { observe } from "../lib/workflows/observe/observe.ts";
import { sendToHost } from "./notify/remote.ts";
import { type SendOptions, sendToAll } from "./notify/send.ts";
import { findSender } from "./notify/sender.ts";
import { everyoneElse, findReceiver } from "./notify/targets.ts";

const HELP = `
Usage: notify-session <target> <message | -> [options]
       notify-session --all <message | -> [options]
       notify-session --log [project] [--json]

Gives a running Claude the message "[from:<sender>] …", and prints what became of it: delivered, queued, held or
unconfirmed. It exits 1 only if nothing was sent. The target is a project, a tmux session, a conversation's name
or id, a pane id, or host:project. "-" reads the message, of up to 1 MB, from standard input.

  --from NAME   the sender (default: the project that you call from)
  --all         send to every other session
  --as-user     paste it into the input box, as your own prompt
  --wait        print the reply; exit 3 if none comes
  --timeout T   how long to wait for an empty input box (default 30s), and for the reply (default 10m)
  --log         show who told whom what, and when
  --json        print JSON

Examples:
  notify-session myapp "The API has moved to /v2"
  git diff | notify-session review -
  notify-session --all --from ci "main is red"`;

const FLAGS = {
  from: "string",
  all: "boolean",
  "as-user": "boolean",
  wait: "boolean",
  timeout: "string",
  log: "boolean",
  json: "boolean",
} as const;

type Args = CommandArguments<typeof FLAGS>;

async function main({ flags, words }: Args): Promise<ExitStatus> {
  if (flags.log) return await printLog(words, flags);
  const options = sendOptions(flags);
  const { target, message } = await readTargetAndMessage(words, flags);
  const config = await readConfigOrDefaults();
  const world = observe();
  const running = namedClaudes(world, config);
  const sender = findSender(flags.from, running, world, config);

  const remote = target === undefined ? undefined : splitHost(target, config);
  if (remote) return await sendToHost(remote, sender, message, options);
  const targets = target === undefined ? everyoneElse(sender, running) : [await findReceiver(target, running, config)];
  return await sendToAll(targets, sender, message, options, config);
}

function sendOptions(flags: Args["flags"]): SendOptions {
  return {
    asUser: flags["as-user"],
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

async function printLog(words: string[], { json }: Args["flags"]): Promise<void> {
  if (words.length > 1) throw new UsageError("--log takes at most a project");
  const [project] = words;
  const { messages, problems } = readMessages();
  for (const problem of problems) warn(problem);
  const shown = messages.filter(({ from, to }) => project === undefined || from === project || to === project);
  if (json) return printJson(shown);
  // The Swedish form of a local time is 2026-03-14 09:15:00.
  const localTime = (at: string): string => new Date(at).toLocaleString("sv");
  await printTable(
    shown.map(({ at, from, to, status, text }) => [localTime(at), `${from} → ${to}`, status, oneLine(text, 200)]),
  );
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
