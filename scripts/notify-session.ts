#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Sends a message to another project's Claude, and says what became of it. */
import { dirname } from "node:path";
import process from "node:process";
import {
  type Arguments,
  messageOf,
  parseTimeoutMs,
  printTable,
  runScript,
  table,
  UsageError,
  warn,
} from "../lib/cli.ts";
import { type Config, readConfigOrDefaults } from "../lib/config.ts";
import { deliver, type Receipt, type Status } from "../lib/deliver.ts";
import { realPath } from "../lib/files.ts";
import { MOST_MESSAGE_BYTES, readInput } from "../lib/input.ts";
import { logMessage, readMessages, withinLimit } from "../lib/messages.ts";
import { addressOf, type World } from "../lib/model.ts";
import { didYouMean } from "../lib/names.ts";
import { observe } from "../lib/observe.ts";
import { isWithin, tilde } from "../lib/paths.ts";
import { lineage, readProcesses } from "../lib/processes.ts";
import { findProject, type NamedClaude, namedClaudes, projectName } from "../lib/projects.ts";
import { oneLine, quoteShell } from "../lib/quote.ts";
import { describe, isInProject, matching } from "../lib/targets.ts";

const help = `
Usage: notify-session <target> <message | -> [options]
       notify-session --all <message | -> [options]
       notify-session --log [project] [--json]

Gives a running Claude the message "[from:<sender>] …", and prints what became of it: delivered, queued, held or
unconfirmed. It exits 1 only if nothing was sent. The target is a project, a tmux session, a conversation's name
or id, or a pane id. "-" reads the message, of up to 1 MB, from standard input.

  --from NAME   the sender (default: the project that you call from)
  --all         send to every other session
  --as-user     paste it into the input box, as your own prompt
  --timeout N   seconds that a paste waits for an empty input box (default 30)
  --log         show who told whom what, and when
  --json        print JSON

Examples:
  notify-session myapp "The API has moved to /v2"
  git diff | notify-session review -
  notify-session --all --from ci "main is red"`;

const flags = {
  from: "string",
  all: "boolean",
  "as-user": "boolean",
  timeout: "string",
  log: "boolean",
  json: "boolean",
} as const;

const OUTCOMES: Record<Status, (to: string) => string> = {
  delivered: (to) => `delivered to ${to}`,
  queued: (to) => `queued for ${to}, behind a turn or a dialog`,
  held: (to) => `held for approval by ${to}; to let it take messages, set "acceptMessages" and launch it again`,
  unconfirmed: (to) => `sent to ${to}, but unconfirmed: its transcript does not show the message`,
};

async function main({ flags, words: given, rest }: Arguments<typeof command.flags>): Promise<number | void> {
  const words = [...given, ...rest];
  if (flags.log) return showLog(words, !!flags.json);
  const timeoutMs = parseTimeoutMs(flags.timeout, 30);
  const word = flags.all ? "" : words.shift();
  if (word === undefined || !words.length) throw new UsageError(`Give ${flags.all ? "" : "a target and "}a message`);
  const message = await readMessage(words);
  const config = await readConfigOrDefaults();
  const world = observe();
  const all = namedClaudes(world, config);
  const caller = findCaller(all);
  const from = oneLine((flags.from ?? caller?.project ?? senderHere(all, world, config)).replace(/[[\]]/g, ""), 64);
  if (!from) throw new UsageError("The sender's name is empty");
  const targets = flags.all
    ? all.filter((other) => other.place && (caller ? other !== caller : other.project !== from))
    : [findTarget(word, all, config)];
  if (!targets.length) throw new Error("Cannot notify anyone: no other session is running");

  const results = await Promise.all(targets.map(async ({ claude, project, dir, id = null, place }) => {
    const at = new Date().toISOString();
    const address = place ? addressOf(place) : null;
    const send = (): Promise<Receipt> => deliver(claude, `[from:${from}] ${message}`, !!flags["as-user"], timeoutMs);
    const receipt = await withinLimit(from, dir, config.messagesPerHour, send)
      .catch((error) => warn(`Cannot notify "${project}": ${messageOf(error)}`));
    const status = receipt?.status ?? "failed";
    if (receipt && !flags.json) {
      console.log("%s", oneLine(OUTCOMES[receipt.status](`${project} (${address ?? "no pane"})`)));
    }
    // The message has gone, so a failure to log it must not look like a reason to send it again.
    await logMessage({ at, from, to: project, id, status, text: message }).catch((error) => warn(messageOf(error)));
    return { id, project, address, status, via: receipt?.via ?? null };
  }));
  if (flags.json) console.log("%s", JSON.stringify(results, null, 2));
  return Number(results.some(({ status }) => status === "failed"));
}

async function readMessage(words: string[]): Promise<string> {
  const message = words.join(" ") === "-" ? await readInput("-", MOST_MESSAGE_BYTES) : words.join(" ");
  if (!message.trim()) throw new UsageError("The message is empty");
  return message;
}

/** The Claude whose tool this is, or whose pane this is. */
function findCaller(all: NamedClaude[]): NamedClaude | undefined {
  const pids = lineage(process.pid, readProcesses());
  return all.find(({ claude }) => pids.includes(claude.process.pid)) ??
    all.find(({ id }) => id && id === process.env.CLAUDE_CODE_SESSION_ID) ??
    all.find(({ place }) => place && place.paneId === process.env.TMUX_PANE);
}

/** From a shell: the project whose session it is in, else the one that it stands in. */
function senderHere(all: NamedClaude[], world: World, config: Config): string {
  const session = world.panes.find(({ place }) => place.paneId === process.env.TMUX_PANE)?.place.session;
  const neighbour = all.find(({ place }) => session?.startsWith(config.sessionPrefix) && place?.session === session);
  if (neighbour) return neighbour.project;
  const roots = config.roots.map(realPath);
  const cwd = process.cwd();
  for (let dir = cwd; dir !== "/" && !roots.includes(dir); dir = dirname(dir)) {
    const known = world.conversations.find((conversation) => conversation.dir === dir);
    if (known || roots.includes(dirname(dir))) return projectName(known ?? { dir }, config);
  }
  return roots.some((root) => isWithin(root, cwd)) ? "shell" : projectName({ dir: cwd }, config);
}

function findTarget(word: string, all: NamedClaude[], config: Config): NamedClaude {
  const project = word ? findProject(word, config) : undefined;
  const found = matching(word, project?.dir, all);
  // The word names a project, and what runs is only in another directory of that name.
  const isNamesake = project?.exists && found[0]?.project === word && !isInProject(found[0], project.dir);
  if (found.length === 1 && !isNamesake) return found[0];
  if (found.length) {
    const why = found.length > 1 ? "it is ambiguous" : `no Claude is running in ${tilde(project!.dir)}`;
    const lines = table(found.map((one) => [one.place?.paneId ?? "-", ...describe(one), oneLine(one.name ?? "", 40)]));
    throw new Error(
      `Cannot notify "${word}": ${why}; give the pane id or the id of one of these\n  ${lines.join("\n  ")}`,
    );
  }
  const hint = project?.exists
    ? ` (try "claude-launch ${quoteShell(word)}")`
    : didYouMean(word, all.map(({ project }) => project)) || ' (see "claude-tmux list")';
  throw new Error(`Cannot notify "${word}": no Claude is running there${hint}`);
}

function showLog(words: string[], json: boolean): void {
  if (words.length > 1) throw new UsageError("--log takes at most a project");
  const messages = readMessages().filter(({ from, to }) => !words.length || [from, to].includes(words[0]));
  if (json) return console.log("%s", JSON.stringify(messages, null, 2));
  const localTime = (at: string): string => new Date(at).toLocaleString("sv");
  printTable(
    messages.map(({ at, from, to, status, text }) => [localTime(at), `${from} → ${to}`, status, oneLine(text, 200)]),
  );
}

const command = { name: "notify-session", help, flags };
if (import.meta.main) await runScript(command, main);
