#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Sends a message to another project's Claude, and says what became of it. */
import { hostname } from "node:os";
import { dirname } from "node:path";
import process from "node:process";
import { printRun, runOn, splitHost } from "../lib/adapters/ssh.ts";
import { logMessage, readMessages } from "../lib/adapters/store/message-log.ts";
import {
  completeProjects,
  findProject,
  type NamedClaude,
  namedClaudes,
  projectName,
} from "../lib/adapters/store/projects.ts";
import {
  type Arguments,
  type Command,
  messageOf,
  parseTimeoutMs,
  printTable,
  runScript,
  table,
  UsageError,
  warn,
} from "../lib/basics/cli/cli.ts";
import { MOST_MESSAGE_BYTES, readInput } from "../lib/basics/cli/input.ts";
import { type Config, readConfigOrDefaults } from "../lib/basics/config.ts";
import { realPath } from "../lib/basics/files.ts";
import { isWithin, tilde } from "../lib/basics/paths.ts";
import { lineage, readProcesses } from "../lib/basics/processes.ts";
import { addressOf, type World } from "../lib/rules/model.ts";
import { oneLine, pastable, quoteShell } from "../lib/rules/quote.ts";
import { describe, isInProject, matching } from "../lib/rules/targets.ts";
import { didYouMean } from "../lib/rules/text.ts";
import { marked, notify, OUTCOMES } from "../lib/workflows/message/notify.ts";
import { expectReply } from "../lib/workflows/message/reply.ts";
import { observe } from "../lib/workflows/observe/observe.ts";

const help = `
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
  --timeout N   seconds to wait for an empty input box (default 30), and for the reply (default 600)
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
  wait: "boolean",
  timeout: "string",
  log: "boolean",
  json: "boolean",
} as const;

/** The message was sent, so this is not 1, which would be a reason to send it again. */
const NO_REPLY = 3;

type Given = Arguments<typeof flags>["flags"];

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
  const remote = splitHost(word, config);
  if (remote) {
    return await sendToHost(remote, flags.from ? from : `${hostname().split(".")[0]}:${from}`, message, flags);
  }
  const targets = flags.all
    ? all.filter((other) => other.place && (caller ? other !== caller : other.project !== from))
    : [findTarget(word, all, config)];
  if (!targets.length) throw new Error("Cannot notify anyone: no other session is running");
  if (flags.wait && targets[0] === caller) throw new Error("Cannot wait for a reply from the caller itself");

  const replies = targets.map(({ claude }) => flags.wait ? expectReply(claude, marked(from, message)) : undefined);
  const results = await Promise.all(targets.map(async (target, index) => {
    const { project, id = null, place } = target;
    const address = place ? addressOf(place) : null;
    const { status, via } = await notify(target, from, message, config, { asUser: flags["as-user"], timeoutMs });
    if (status !== "failed" && !flags.json) {
      (flags.wait ? console.error : console.log)(
        "%s",
        oneLine(OUTCOMES[status](`${project} (${address ?? "no pane"})`)),
      );
    }
    const result = { id, project, address, status, via: via ?? null };
    if (!flags.wait) return result;
    const reply = via && await replies[index]!(via, parseTimeoutMs(flags.timeout, 600))
      .catch((error) => warn(`No reply from "${project}": ${messageOf(error)}`));
    if (typeof reply === "string" && !flags.json) {
      console.log("%s", pastable(flags.all ? marked(project, reply) : reply));
    }
    return { ...result, reply: reply ?? null };
  }));
  if (flags.json) console.log("%s", JSON.stringify(results, null, 2));
  if (results.some(({ status }) => status === "failed")) return 1;
  return results.some((result) => "reply" in result && result.reply === null) ? NO_REPLY : 0;
}

async function sendToHost(
  { host, name }: { host: string; name: string },
  from: string,
  message: string,
  flags: Given,
): Promise<number> {
  const options = Object.entries({ ...flags, from }).map(([flag, value]) =>
    value === true ? `--${flag}` : `--${flag}=${value}`
  );
  const at = new Date().toISOString();
  const run = await runOn(host, ["notify-session", ...options, "--", name, "-"], Infinity, message);
  if (!run.started) throw new Error(`Cannot notify "${host}:${name}": ${run.problem}`);
  const status = run.problem ? "unconfirmed" : run.status === 1 || run.status === 2 ? "failed" : "relayed";
  await logMessage({ at, from, to: `${host}:${name}`, id: null, status, text: message }).catch((error) =>
    warn(messageOf(error))
  );
  if (!run.problem) {
    printRun(run);
    return run.status!;
  }
  warn(`Sent to "${host}:${name}", but unconfirmed: ${run.problem}`);
  if (flags.json) {
    console.log("%s", JSON.stringify([{ id: null, project: name, address: null, status, via: null }], null, 2));
  }
  return flags.wait ? NO_REPLY : 0;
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

const command: Command<typeof flags> = {
  name: "notify-session",
  help,
  flags,
  complete: (words, flag) => !flag && !words.length && completeProjects(),
};
if (import.meta.main) await runScript(command, main);
