/** What the switcher's keys do, apart from going to a conversation. */
import { existsSync } from "node:fs";
import { dirname, extname, join } from "node:path";
import process from "node:process";
import { type HostTarget, openOn, printRun, runOn, splitHost } from "../../lib/adapters/ssh.ts";
import { MAIN, type NamedClaude, projectAndWorktreeNames, requireProject } from "../../lib/adapters/store/projects.ts";
import { goToPane } from "../../lib/adapters/tmux/tmux.ts";
import { formatFlags } from "../../lib/basics/cli/arguments.ts";
import { ask, confirm } from "../../lib/basics/cli/ask.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import { pick, searchable } from "../../lib/basics/cli/pick.ts";
import { type Config, readConfig } from "../../lib/basics/config.ts";
import { realPath } from "../../lib/basics/files.ts";
import { childProcess, requireProgram } from "../../lib/basics/programs.ts";
import { rerunCommand } from "../../lib/basics/rerun.ts";
import { describeDelivery } from "../../lib/rules/delivery.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { notify } from "../../lib/workflows/mail/notify.ts";
import { observeAndRecord } from "../../lib/workflows/observe/observe.ts";
import { launch } from "../../lib/workflows/revive/launch.ts";
import { withWoken } from "../../lib/workflows/sleep/wake-named.ts";
import { hostRows, observeRows } from "./gather-rows.ts";
import { localKey, type OverviewRow, rowKey } from "./row.ts";
import { isInWorktree } from "./worktree-changes.ts";

/** The subcommand that Alt with each letter runs. The numbered menu takes the letter alone. */
export const LETTER_COMMANDS: Record<string, string> = { u: "update", g: "generate-summaries", d: "remove-dead" };

/** What Ctrl with each letter does to the selected row. In the numbered menu, the row's number follows the letter. */
export const ROW_ACTIONS: Record<string, string> = {
  t: "message",
  e: "merge",
  s: "sleep",
  w: "wake",
  r: "restart",
  x: "close",
};

/** Each of these subcommands costs money or drops something. */
const QUESTIONS: Record<string, string> = {
  update: "Send what is due, and drop the dead rows that cannot be restored?",
  "generate-summaries": "Send the changed conversations to a model for titles? That costs money.",
  "remove-dead": "Drop the dead rows that cannot be restored?",
};

const SENDER = "user";
const LOCAL_MESSAGE_TIMEOUT_MS = 5000;
const REMOTE_MESSAGE_TIMEOUT_MS = 60_000;
const LAUNCH_TIMEOUT_MS = 3000;

/** Runs an action on the row with that key, or a subcommand. The result stays on the screen until it has been read. */
export async function runSwitcherAction(action: string, key: string | undefined, config: Config): Promise<void> {
  try {
    if (!Object.values(ROW_ACTIONS).includes(action)) {
      if (!QUESTIONS[action] || confirm(QUESTIONS[action], "no")) runOwnSubcommand(action);
      return;
    }
    if (!key) return;
    if (action === "message") return await askAndSendMessage(key, config);
    if (action === "merge") return await askAndMerge(key, config);
    if (action !== "close" || await confirmClose(key, config)) runOwnSubcommand(action, key);
  } catch (error) {
    showFailure(error);
  }
}

/** Shows an error until the user has read it. */
export function showFailure(error: unknown): void {
  warn(messageOf(error));
  waitForEnter();
}

function waitForEnter(): void {
  ask("Press Enter to go back.");
}

function runOwnSubcommand(name: string, ...keys: string[]): void {
  const [program, ...args] = rerunCommand("claude-tmux", name, ...keys);
  // Under fzf, only stderr is sure to be the terminal.
  const { status } = childProcess().spawnSync(program, args, { stdio: ["inherit", 2, 2] });
  const listShowsResult = (name === "update" || keys.length > 0) && status === 0;
  if (!listShowsResult) waitForEnter();
}

async function requireRow(key: string, config: Config): Promise<OverviewRow> {
  const row = (await observeRows(config)).find((row) => rowKey(row) === key);
  if (!row) throw new Error("That conversation has ended");
  return row;
}

async function confirmClose(key: string, config: Config): Promise<boolean> {
  const name = splitHost(key, config) ? "it" : (await requireRow(key, config)).project;
  return confirm(`Close ${name}? Its transcript stays.`, "no");
}

/** Shows what `worktree-merge` would do, and runs it if the user agrees. */
async function askAndMerge(key: string, config: Config): Promise<void> {
  if (splitHost(key, config)) throw new Error("Cannot merge on another host (run worktree-merge there)");
  const row = await requireRow(key, config);
  if (!isInWorktree(row)) throw new Error(`Cannot merge ${row.project}: it is not a worktree on this machine`);
  const program = mergeProgram();
  // Run inside the worktree, the merge would warn that the current directory has gone.
  const merge = (...flags: string[]): boolean =>
    childProcess().spawnSync(program, [row.dir, ...flags], { cwd: "/", stdio: ["inherit", 2, 2] }).status === 0;
  if (merge("--dry-run")) {
    if (!confirm(`Merge ${row.project}, close its Claude and remove the worktree?`, "no")) return;
    merge();
  }
  waitForEnter();
}

/** The script beside this one is of the same release. */
function mergeProgram(): string {
  const self = realPath(process.argv[1]);
  const sibling = join(dirname(self), `worktree-merge${extname(self)}`);
  return existsSync(sibling) ? sibling : requireProgram("worktree-merge");
}

async function askAndSendMessage(key: string, config: Config): Promise<void> {
  const remote = splitHost(key, config);
  const local = remote ? undefined : await findRunning(key, config);
  const name = remote?.host ?? local?.project;
  if (!name) throw new Error("Only a Claude that is running, outside a container, can be sent a message");
  const text = ask(`Message for ${name} (or Enter for none):`);
  if (!text) return;
  const status = remote
    ? (await hostRows(remote.host, config)).find((row) => rowKey(row) === key)?.status
    : local?.claude.status;
  const isInTurn = status === "busy" || status === "waiting";
  const afterTurn = isInTurn && confirm("It is in a turn. Make this your prompt after that turn?", "no");
  if (remote) await sendToHost(remote, text, { afterTurn });
  else await sendHere(key, text, { afterTurn }, config);
  waitForEnter();
}

async function findRunning(key: string, config: Config): Promise<NamedClaude | undefined> {
  const running = await withWoken(key, await observeAndRecord(), config);
  return running.find(({ id, claude }) => localKey({ id, pid: claude.process.pid }) === key);
}

async function sendToHost(
  { host, name }: HostTarget,
  text: string,
  { afterTurn }: { afterTurn: boolean },
): Promise<void> {
  const flags = formatFlags({ from: SENDER, "after-turn": afterTurn, "as-user": afterTurn });
  const run = await runOn(host, ["notify-session", ...flags, name, "-"], REMOTE_MESSAGE_TIMEOUT_MS, text);
  if (run.problem) throw new Error(`${host}: ${run.problem}`);
  printRun(run);
}

async function sendHere(
  key: string,
  message: string,
  { afterTurn }: { afterTurn: boolean },
  config: Config,
): Promise<void> {
  // The conversation may have ended while the user typed.
  const target = await findRunning(key, config);
  if (!target) throw new Error("That conversation has ended");
  const notice = { from: SENDER, message, afterTurn, asUser: afterTurn, timeoutMs: LOCAL_MESSAGE_TIMEOUT_MS };
  const notified = await notify(target, notice, config);
  if (notified.status === "failed") warn(`Cannot notify "${target.project}": ${notified.reason}`);
  else console.error("%s", oneLine(describeDelivery(notified, target.project)));
}

/** Launches a project that the user picks, and goes to it. It returns the exit status, or nothing if none is picked. */
export async function pickAndLaunch(client?: string): Promise<number | undefined> {
  const config = await readConfig();
  const word = await pickProject(config);
  if (word === undefined) return undefined;
  const remote = splitHost(word, config);
  if (remote) return openOn(remote.host, ["claude-launch", remote.name || MAIN], word);
  const { place } = await launch({ project: requireProject(word, config), timeoutMs: LAUNCH_TIMEOUT_MS }, config);
  return goToPane(place, client);
}

async function pickProject(config: Config): Promise<string | undefined> {
  const names = [...new Set([MAIN, ...projectAndWorktreeNames(config)])].filter((name) => name === oneLine(name));
  const alsoTakes = "a project, a path or host:project";
  const picked = await pick({
    question: "Launch which?",
    choices: names.map((name) => ({ key: name, label: name })),
    view: searchable({
      fzf: { prompt: "Launch> ", takesText: true, options: [`--header=${alsoTakes}`] },
      menu: { alsoTakes },
    }),
  });
  if (picked.kind === "chosen") return picked.keys[0];
  return picked.kind === "typed" ? picked.text : undefined;
}
