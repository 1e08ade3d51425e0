#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Shows every conversation, and takes the user to the one that needs them. */
import { relay, splitHost } from "../lib/adapters/ssh.ts";
import { completeProjects, namedClaudes } from "../lib/adapters/store/projects.ts";
import { type CommandArguments, formatFlags, parseTimeoutMs } from "../lib/basics/cli/arguments.ts";
import { hasTerminal } from "../lib/basics/cli/ask.ts";
import { UsageError, warn } from "../lib/basics/cli/errors.ts";
import { printJson, printLine, printText } from "../lib/basics/cli/output.ts";
import { runScript } from "../lib/basics/cli/script.ts";
import type { ExitStatus, Subcommand, Subcommands } from "../lib/basics/cli/subcommands.ts";
import { printTable } from "../lib/basics/cli/table.ts";
import { type Config, readConfig, readConfigOrDefaults } from "../lib/basics/config.ts";
import { parseDurationMs, SECOND_MS } from "../lib/rules/duration.ts";
import { counted } from "../lib/rules/text.ts";
import { continueUnasked } from "../lib/workflows/mail/continue-turn.ts";
import { observeAndRecord } from "../lib/workflows/observe/observe.ts";
import { sleepIdle } from "../lib/workflows/sleep/when-idle.ts";
import { readAllBacklogs, readOutcomes } from "./backlog/state.ts";
import { deliverDueAlerts } from "./watch/alerts.ts";
import { continueStopped } from "./watch/continue.ts";
import { printCount } from "./watch/count/count.ts";
import { type BacklogNews, gatherDigest } from "./watch/digest/gather.ts";
import { digestText } from "./watch/digest/show.ts";
import { findRow, rowOfCaller, rowOfProcess } from "./watch/find.ts";
import "./watch/follow-up.ts";
import { hostRows, localRows, observeRows, observeRowsWithHosts } from "./watch/gather-rows.ts";
import { goToRow, gotoWaiting } from "./watch/go.ts";
import { runWatchHook } from "./watch/hook.ts";
import { type LifecycleCommand, runLifecycle } from "./watch/lifecycle/commands.ts";
import { toListRow } from "./watch/list-json.ts";
import { markSeen } from "./watch/mark-seen.ts";
import { move } from "./watch/move.ts";
import { printPreview } from "./watch/preview.ts";
import { removeDead } from "./watch/remove-dead.ts";
import { byUrgency, hasClaude, type OverviewRow, rowKey } from "./watch/row.ts";
import { scanContainers } from "./watch/scan-containers.ts";
import { printSetup, setUpByHand } from "./watch/setup.ts";
import { overviewCells, pipedLine } from "./watch/show.ts";
import { generateSummaries } from "./watch/summaries.ts";
import { runSwitcherAction } from "./watch/switcher-actions.ts";
import { feedSwitcher } from "./watch/switcher-feed.ts";
import { runSwitcher } from "./watch/switcher.ts";
import { parseWanted } from "./watch/wait-rule.ts";
import { waitForStatus } from "./watch/wait.ts";
import { usualTarget } from "./worktree/merge/target.ts";

const help = `
Usage: claude-tmux <command>

▶ running a turn   ⏸ waiting for you   ✓ finished its turn   ! stopped before that   ☾ asleep   ✗ dead
• unseen: nobody has looked at its pane since its turn ended

  switch [name]           choose a conversation and go to it; a dead or sleeping one is started
  goto-waiting            go to the conversation that has waited longest, from there to the next, then to the unseen
  list [fzf]              list the conversations; --json for scripts, --local without other hosts
  count                   "⏸2 !1 •4 ▶3", for tmux's status bar
  digest                  what each conversation did and needs, most urgent first; --since 8h, --json
  seen <name…>            take the unseen mark off without a visit; --all
  wait <name>             wait until it has finished or needs you, or for --state S; --timeout T exits 124,
                          and a turn that ended in an error, a limit or an interruption exits 3
  continue <name…>        take up a turn that a crash, an error or a limit has stopped; --all, --dry-run
  sleep <name…>           end its Claude and keep its pane, unless it has work under way; --idle 2h takes only
                          those that have been unused for that long
  wake <name…>            bring it back, as Enter in its pane, a launch or a message does
  restart <name…>         sleep and wake; --outdated takes only those older than the installed Claude Code, and
                          --when-idle waits for the busy ones, for up to --timeout T
  close <name…>           /exit from outside; --force closes it whatever it is doing
                          These four also take --all and --dry-run.
  move <name>             take a conversation to --account A or to --dir D; --dry-run only says
  remove-dead             drop dead rows; --force also drops those that could be restored, --dry-run only says
  generate-summaries      have a model write titles for changed conversations; -f for all, --timeout T for each
  update                  scan, deliver notifications, and drop the dead rows that cannot be restored
  scan-processes          look through panes and devcontainers now, and write the state files
  update-summaries        read the titles again
  deliver-notifications   send the alerts that containers have left, and those for waits that fired no hook
  find-by-pid <pid>       print the id of the conversation that the process is, or runs under
  register-current        record the Claude that runs this command
  setup-hooks, install    print the hooks for settings.json

A time T is a number of seconds, or a duration such as 5m.

Examples:
  claude-tmux list --json | jq -r '.[] | select(.state == "waiting") | .project'
  claude-tmux digest --since 1d
  claude-tmux sleep --idle 2h
  claude-tmux restart --outdated --when-idle
  claude-tmux wait myapp --state finished --timeout 10m && make deploy`;

const flags = {
  json: "boolean",
  all: "boolean",
  local: "boolean",
  force: "boolean",
  "dry-run": "boolean",
  state: "string",
  timeout: "string",
  client: "string",
  account: "string",
  dir: "string",
  idle: "string",
  since: "string",
  outdated: "boolean",
  "when-idle": "boolean",
} as const;

type Flags = typeof flags;
type Args = CommandArguments<Flags>;

const DEFAULT_SUMMARY_TIMEOUT_SECONDS = 30;
const DEFAULT_DIGEST_PERIOD = "8h";

const subcommands: Subcommands<Flags> = {
  list: { flags: ["json", "local"], maxWords: 1, run: withConfig(list) },
  switch: { flags: ["client"], maxWords: 1, complete: completeName, run: withConfig(switchTo) },
  "goto-waiting": { flags: ["client"], run: withConfig((config, { flags }) => gotoWaiting(config, flags.client)) },
  digest: { flags: ["since", "json"], run: withConfig(digest) },
  seen: { flags: ["all"], maxWords: Infinity, complete: completeName, run: withConfig(seen) },
  count: { run: withConfig(printCount) },
  wait: { flags: ["state", "timeout"], minWords: 1, complete: completeName, run: withConfig(wait) },
  continue: { flags: ["all", "dry-run"], maxWords: Infinity, complete: completeName, run: continueNamed },
  sleep: lifecycle("sleep", ["idle"]),
  wake: lifecycle("wake", []),
  restart: lifecycle("restart", ["outdated", "when-idle", "timeout"]),
  close: lifecycle("close", ["force"]),
  move: { flags: ["account", "dir", "dry-run"], minWords: 1, complete: completeName, run: moveNamed },
  "remove-dead": { flags: ["force", "dry-run"], run: withConfig(removeDeadRows) },
  "generate-summaries": { flags: ["force", "timeout"], run: withConfig(writeTitles) },
  update: { run: withConfig(update) },
  "scan-processes": { run: withConfig(scanProcesses) },
  "update-summaries": { run: withConfig(readTitles) },
  "deliver-notifications": { run: withConfig(deliverNotifications) },
  "find-by-pid": { flags: ["json"], minWords: 1, run: withConfig(findByPid) },
  "register-current": { run: withConfig(registerCurrent) },
  "setup-hooks": { run: printSetup },
  install: { run: setUpByHand },

  // Claude Code calls this one. It takes any words, because a hook that only watches must exit 0.
  hook: { hidden: true, maxWords: Infinity, run: ({ words: [name = ""] }) => runWatchHook(name) },
  // fzf calls these three for the switcher, and the switcher on another machine calls "preview".
  feed: {
    hidden: true,
    minWords: 1,
    maxWords: 2,
    run: withConfig((config, { words: [columns, mode] }) => feedSwitcher(Number(columns), mode, config)),
  },
  preview: {
    hidden: true,
    maxWords: 1,
    run: withConfig((config, { words: [key = ""] }) => printPreview(key, usualTarget, config)),
  },
  step: {
    hidden: true,
    minWords: 1,
    maxWords: 2,
    run: withConfig((config, { words: [action, key] }) => runSwitcherAction(action, key, config)),
  },
  "scan-containers": { hidden: true, run: scanContainers },
};

/** Reads the user's settings, and then runs the subcommand. */
function withConfig(run: (config: Config, args: Args) => Promise<ExitStatus>): Subcommand<Flags>["run"] {
  return async (args) => await run(await readConfigOrDefaults(), args);
}

function lifecycle(command: LifecycleCommand, ownFlags: (keyof Flags)[]): Subcommand<Flags> {
  return {
    flags: ["all", "dry-run", ...ownFlags],
    maxWords: Infinity,
    complete: completeName,
    run: ({ words, flags }) => runLifecycle(command, words, flags),
  };
}

async function completeName(_words: string[], flag?: string): Promise<string[]> {
  return flag ? [] : await completeProjects();
}

async function list(config: Config, { flags, words: [format] }: Args): Promise<void> {
  if (format !== undefined && (format !== "fzf" || flags.json)) throw new UsageError('"list" takes "fzf" or --json');
  const rows = flags.local ? await observeRows(config, { marksOutdated: true }) : await observeRowsWithHosts(config);
  if (flags.json) printJson(rows.map(toListRow));
  else if (!rows.length) console.error('No conversations ("claude-launch <project>" starts one)');
  else if (format) printText(byUrgency(rows).map(pipedLine).join("\n"));
  else await printTable(rows.map(overviewCells));
}

async function switchTo(config: Config, { flags, words: [name] }: Args): Promise<number> {
  if (name === undefined) {
    if (!hasTerminal()) throw new UsageError('"switch" needs a terminal, or a name');
    return await runSwitcher(config, flags.client);
  }
  const remote = splitHost(name, config);
  const rows = remote ? await hostRows(remote.host, config) : await observeRows(config);
  const downHost = rows.find(({ status }) => status === "down");
  const row = downHost ?? await findRow(remote?.name ?? name, rows, config);
  return await goToRow(row, config, flags.client);
}

async function digest(config: Config, { flags: { since = DEFAULT_DIGEST_PERIOD, json } }: Args): Promise<void> {
  const periodMs = parseDurationMs(since);
  if (!periodMs) throw new UsageError(`--since takes a duration such as 8h or 2d, not "${since}"`);
  const gathered = await gatherDigest(Math.max(0, Date.now() - periodMs), backlogNews(), config);
  if (json) printJson(gathered);
  else printText(digestText(gathered, Date.now()));
}

function backlogNews(): BacklogNews[] {
  const { values, problems } = readAllBacklogs();
  for (const problem of problems) warn(problem);
  return values.flatMap(({ name: backlog }) =>
    readOutcomes(backlog).map(({ at, title, outcome, detail }) => ({
      backlog,
      at: Date.parse(at),
      title,
      outcome,
      detail,
    }))
  );
}

async function seen(config: Config, { flags, words }: Args): Promise<number> {
  if (!!flags.all === !!words.length) throw new UsageError('"seen" takes names, or --all');
  return await markSeen(words, config);
}

async function wait(config: Config, { flags, words: [name] }: Args): Promise<number> {
  const timeoutMs = parseTimeoutMs(flags.timeout, Infinity);
  const remote = splitHost(name, config);
  if (!remote) return await waitForStatus(name, { wanted: parseWanted(flags.state), timeoutMs }, config);
  // The host may have an older kit, which takes only a number of seconds.
  const timeout = flags.timeout && `${timeoutMs / SECOND_MS}`;
  return await relay(remote.host, [
    "claude-tmux",
    "wait",
    remote.name,
    ...formatFlags({ state: flags.state, timeout }),
  ]);
}

async function continueNamed({ flags: { all, "dry-run": dryRun }, words }: Args): Promise<number> {
  if (!!all === !!words.length) throw new UsageError('"continue" takes names, or --all');
  const config = await readConfigOrDefaults();
  const remote = words.length === 1 ? splitHost(words[0], config) : undefined;
  if (!remote) return await continueStopped(words, { dryRun }, config);
  return await relay(remote.host, ["claude-tmux", "continue", remote.name, ...formatFlags({ "dry-run": dryRun })]);
}

async function moveNamed({ flags: { account, dir, "dry-run": dryRun }, words: [name] }: Args): Promise<ExitStatus> {
  if (!account && !dir) throw new UsageError('"move" needs --account or --dir');
  if (account === "" || dir === "" || name === "") throw new UsageError("A name or a directory is empty");
  return await move(name, { account, dir, dryRun }, await readConfig());
}

async function removeDeadRows(config: Config, { flags: { force, "dry-run": dryRun } }: Args): Promise<void> {
  const world = await observeAndRecord({ dryRun });
  await removeDead(world, localRows(world, config), { force, dryRun, mayAsk: hasTerminal() });
}

async function writeTitles(config: Config, { flags }: Args): Promise<number> {
  const timeoutMs = parseTimeoutMs(flags.timeout, DEFAULT_SUMMARY_TIMEOUT_SECONDS);
  const rows = await observeRows(config);
  const ok = await generateSummaries(rows, { model: config.summaryModel, timeoutMs, force: flags.force });
  // A second look writes the new titles to the state files.
  await observeRows(config);
  return ok ? 0 : 1;
}

async function update(config: Config): Promise<void> {
  const rows = await scanRows(config);
  printRunningCount(rows);
  await deliverDueAlerts(rows, config);
  const world = await observeAndRecord();
  await continueUnasked(namedClaudes(world, config), config);
  await removeDead(world, rows);
  for (const { project } of await sleepIdle(config)) printLine(`Put ${project} to sleep`);
}

async function scanProcesses(config: Config): Promise<void> {
  printRunningCount(await scanRows(config));
}

async function readTitles(config: Config): Promise<void> {
  const titled = (await scanRows(config)).filter(({ title }) => title);
  printText(`Read ${counted(titled.length, "title")}`);
}

async function deliverNotifications(config: Config): Promise<void> {
  await deliverDueAlerts(await observeRows(config), config);
}

async function findByPid(config: Config, { flags, words: [pid] }: Args): Promise<void> {
  if (!/^\d+$/.test(pid)) throw new UsageError(`"${pid}" is not a process id`);
  const row = rowOfProcess(Number(pid), await observeRows(config));
  if (!row) throw new Error(`Cannot find a conversation for process ${pid} (see "claude-tmux list --json")`);
  if (flags.json) printJson(toListRow(row));
  else printText(rowKey(row));
}

/** Observing records every running Claude, so all that is left is to name the caller's. */
async function registerCurrent(config: Config): Promise<void> {
  const row = rowOfCaller(await observeRows(config));
  printLine(`Registered ${row.project} (${rowKey(row)}) in ${row.address ?? "no pane"}`);
}

/** This machine's rows, after a fresh scan of its containers. */
async function scanRows(config: Config): Promise<OverviewRow[]> {
  await scanContainers();
  return await observeRows(config);
}

function printRunningCount(rows: OverviewRow[]): void {
  const running = rows.filter(hasClaude);
  printText(`Found ${counted(running.length, "running conversation")}`);
}

if (import.meta.main) await runScript({ name: "claude-tmux", help, flags, subcommands });
