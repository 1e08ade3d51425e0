#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Shows every conversation, and takes the user to the one that needs them. */
import { relay, splitHost } from "../lib/adapters/ssh.ts";
import { completeProjects } from "../lib/adapters/store/projects.ts";
import { parseTimeoutMs } from "../lib/basics/cli/arguments.ts";
import { hasTerminal } from "../lib/basics/cli/ask.ts";
import { type Arguments, checkAction, type Command, runScript } from "../lib/basics/cli/cli.ts";
import { UsageError } from "../lib/basics/cli/errors.ts";
import { type Config, readConfigOrDefaults } from "../lib/basics/config.ts";
import { makeDir } from "../lib/basics/files.ts";
import { untrustedStatusPath } from "../lib/basics/paths.ts";
import { oneLine } from "../lib/rules/quote.ts";
import { counted } from "../lib/rules/text.ts";
import { observeAndRecord } from "../lib/workflows/observe/observe.ts";
import { alertOfWait, deliverBreadcrumbs } from "./watch/alerts.ts";
import { scanContainers } from "./watch/containers.ts";
import { findRow, ownRow, rowOfProcess, waitForState } from "./watch/find.ts";
import { hostRows, localRows } from "./watch/gather-rows.ts";
import { goTo, gotoWaiting } from "./watch/go.ts";
import { runHook } from "./watch/hook.ts";
import { preview } from "./watch/preview.ts";
import { byUrgency, type ListRow, rowKey } from "./watch/row.ts";
import { printSetup } from "./watch/setup.ts";
import { countLine, listLines, pipedLine } from "./watch/show.ts";
import { generateSummaries } from "./watch/summaries.ts";
import { feed, runSwitcher, step } from "./watch/switcher.ts";
import { removeDead } from "./watch/tidy.ts";

const help = `
Usage: claude-tmux <command>

▶ running a turn   ⏸ waiting for you   ✓ finished its turn   ✗ dead

  switch [name]           choose a conversation and go to it; a dead one is restored
  goto-waiting            go to the one that has waited longest, and from there to the next
  list [fzf]              list them; --json for scripts, --local without other hosts
  count                   "⏸2 ▶3", for tmux's status bar
  wait <name>             wait until it has finished or needs you, or for --state S; --timeout N exits 124
  remove-dead             tidy the list; --force also drops those that could be restored, --dry-run only says
  generate-summaries      have a model write titles for those that changed; -f for all, --timeout N for each
  update                  scan, tidy and deliver notifications
  scan-processes          look through panes and devcontainers now, and write the state files
  update-summaries        read the titles again
  deliver-notifications   send the alerts that containers have left, and tell of waits that no hook did
  find-by-pid <pid>       print the id of the conversation that the process is, or runs under
  register-current        record the Claude that runs this command
  setup-hooks, install    print the hooks for settings.json
  hook <on-start | on-prompt | on-stop | on-notification | on-session-end>

Examples:
  claude-tmux list --json | jq -r '.[] | select(.state == "waiting") | .project'
  claude-tmux wait myapp --state finished --timeout 600 && make deploy`;

const flags = {
  json: "boolean",
  local: "boolean",
  force: "boolean",
  "dry-run": "boolean",
  state: "string",
  timeout: "string",
  client: "string",
} as const;

type Given = Arguments<typeof flags>["flags"];

interface Action {
  flags?: string;
  /** The least and the most words that it takes. */
  words?: [number, number];
  run(config: Config, words: string[], flags: Given): void | number | Promise<void | number>;
}

const look = async (config: Config): Promise<ListRow[]> => localRows(await observeAndRecord(), config);

const ACTIONS: Record<string, Action> = {
  list: { flags: "json local", words: [0, 1], run: list },
  switch: { flags: "client", words: [0, 1], run: switchTo },
  "goto-waiting": { flags: "client", run: (config, _, { client }) => gotoWaiting(config, client) },
  count: { run: async (config) => console.log(countLine(await look(config))) },
  wait: { flags: "state timeout", words: [1, 1], run: wait },
  "remove-dead": {
    flags: "force dry-run",
    async run(config, _, { force, "dry-run": dryRun }) {
      const world = await observeAndRecord({ dryRun });
      await removeDead(world, localRows(world, config), force ? "drop" : hasTerminal() ? "ask" : "keep", dryRun);
    },
  },
  "generate-summaries": {
    flags: "force timeout",
    async run(config, _, { force, timeout }) {
      const ok = await generateSummaries(await look(config), config, !!force, parseTimeoutMs(timeout, 30));
      await look(config);
      return Number(!ok);
    },
  },
  update: {
    async run(config) {
      const rows = await scanAll(config);
      await deliver(rows, config);
      await removeDead(await observeAndRecord(), rows, "keep");
    },
  },
  "scan-processes": { run: async (config) => void await scanAll(config) },
  "update-summaries": {
    async run(config) {
      await scanContainers();
      console.log(`Read ${counted((await look(config)).filter(({ title }) => title).length, "title")}`);
    },
  },
  "deliver-notifications": { run: async (config) => deliver(await look(config), config) },
  "find-by-pid": {
    flags: "json",
    words: [1, 1],
    async run(config, [pid], { json }) {
      if (!/^\d+$/.test(pid)) throw new UsageError(`"${pid}" is not a process id`);
      const row = rowOfProcess(Number(pid), await look(config));
      if (!row) throw new Error(`Cannot find a conversation for process ${pid} (see "claude-tmux list --json")`);
      console.log("%s", json ? JSON.stringify(row, null, 2) : rowKey(row));
    },
  },
  "register-current": {
    async run(config) {
      const row = ownRow(await look(config));
      console.log("%s", oneLine(`Registered ${row.project} (${rowKey(row)}) in ${row.address ?? "no pane"}`));
    },
  },
  "setup-hooks": { run: printSetup },
  install: {
    run() {
      for (const folder of ["sessions", "notifications"]) makeDir(untrustedStatusPath(folder));
      printSetup();
    },
  },
};

const KNOWN = Object.fromEntries(Object.entries(ACTIONS).map(([name, { flags }]) => [name, flags ?? ""]));

/** What the switcher and the list run for themselves. */
const INNER: Record<string, Action> = {
  feed: { words: [1, 1], run: (config, [width]) => feed(Number(width), config) },
  preview: { words: [0, 1], run: (config, [key = ""]) => preview(key, config) },
  step: { words: [1, 2], run: (config, [command, key]) => step(command, key, config) },
  "scan-containers": { run: scanContainers },
};

async function main({ flags, words: [name, ...words] }: Arguments<typeof command.flags>): Promise<number | void> {
  if (name === "hook") return await runHook(words[0] ?? "", words[1]);
  const action = Object.hasOwn(INNER, name) ? INNER[name] : ACTIONS[checkAction(name, KNOWN, flags)];
  const [least, most] = action.words ?? [0, 0];
  if (words.length < least) throw new UsageError(`"${name}" needs an argument`);
  if (words.length > most) throw new UsageError(`"${name}" does not take "${words[most]}"`);
  return await action.run(await readConfigOrDefaults(), words, flags);
}

async function list(config: Config, [format]: string[], { json, local }: Given): Promise<void> {
  if (format !== undefined && (format !== "fzf" || json)) throw new UsageError('"list" takes "fzf" or --json');
  const remote = Promise.all((local ? [] : config.hosts).map((host) => hostRows(host, config)));
  const rows = [...await look(config), ...(await remote).flat()];
  if (json) return console.log("%s", JSON.stringify(rows, null, 2));
  if (!rows.length) return console.error('No conversations ("claude-launch <project>" starts one)');
  console.log("%s", (format ? byUrgency(rows).map(pipedLine) : await listLines(rows)).join("\n"));
}

async function switchTo(config: Config, [word]: string[], { client }: Given): Promise<number> {
  if (word === undefined) {
    if (!hasTerminal()) throw new UsageError('"switch" needs a terminal, or a name');
    return await runSwitcher(config, client);
  }
  const remote = splitHost(word, config);
  const rows = remote ? await hostRows(remote.host, config) : await look(config);
  const row = rows.find(({ state }) => state === "down") ?? await findRow(remote?.name ?? word, rows, config);
  return await goTo(row, config, client);
}

function wait(config: Config, [word]: string[], { state, timeout }: Given): Promise<number> {
  const timeoutMs = parseTimeoutMs(timeout, Infinity);
  const remote = splitHost(word, config);
  if (!remote) return waitForState(word, state, timeoutMs, config);
  const options = [...state ? [`--state=${state}`] : [], ...timeout ? [`--timeout=${timeout}`] : []];
  return relay(remote.host, ["claude-tmux", "wait", remote.name, ...options]);
}

async function scanAll(config: Config): Promise<ListRow[]> {
  await scanContainers();
  const rows = await look(config);
  console.log(`Found ${counted(rows.filter(({ state }) => state !== "dead").length, "running conversation")}`);
  return rows;
}

async function deliver(rows: ListRow[], config: Config): Promise<void> {
  await deliverBreadcrumbs(rows, config);
  for (const row of rows.filter(({ container }) => !container)) await alertOfWait(row, config);
}

const command: Command<typeof flags> = {
  name: "claude-tmux",
  help,
  flags,
  actions: KNOWN,
  complete: ([action], flag) => !flag && ["switch", "wait"].includes(action) && completeProjects(),
};
if (import.meta.main) await runScript(command, main);
