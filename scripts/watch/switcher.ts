/** The switcher: fzf if there is one, and else a numbered menu. */
import process from "node:process";
import { openOn, printRun, runOn, splitHost } from "../../lib/adapters/ssh.ts";
import { MAIN, namedClaudes, projectNames, requireProject } from "../../lib/adapters/store/projects.ts";
import { ownClient } from "../../lib/adapters/tmux/clients.ts";
import { goToPane } from "../../lib/adapters/tmux/tmux.ts";
import { ask } from "../../lib/basics/cli/ask.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import type { FzfView } from "../../lib/basics/cli/pick-with-fzf.ts";
import { type Choice, pick, searchable } from "../../lib/basics/cli/pick.ts";
import { type Config, readConfig } from "../../lib/basics/config.ts";
import { childProcess, findProgram } from "../../lib/basics/programs.ts";
import { rerunCommand } from "../../lib/basics/rerun.ts";
import { describeDelivery } from "../../lib/rules/delivery.ts";
import { oneLine, quoteShell } from "../../lib/rules/quote.ts";
import { notify } from "../../lib/workflows/message/notify.ts";
import { observeAndRecord } from "../../lib/workflows/observe/observe.ts";
import { launch } from "../../lib/workflows/revive/launch.ts";
import { hostRows, localRows } from "./gather-rows.ts";
import { goTo } from "./go.ts";
import { byUrgency, type ListRow, rowKey } from "./row.ts";
import { rowLabel, switcherLines } from "./show.ts";

const COMMANDS: Record<string, string> = { u: "update", g: "generate-summaries", d: "remove-dead" };
const HEADER = "enter go   ^t message   ^o launch   / search\nu update   g summaries   d remove dead   r reload";
const SENDER = "user";

type SwitcherChoice = { go: string } | "launch" | undefined;

const columns = (): number => process.stderr.columns || 80;

/** Shows the switcher, and does what is chosen in it. It returns the exit status. */
export async function runSwitcher(config: Config, client?: string): Promise<number> {
  const fzf = findProgram("fzf");
  // By the time of the choice, another client may be the latest.
  if (process.env.TMUX) client ??= ownClient()?.name;
  // Ctrl-C at one of our prompts is for that step, not for the list behind it.
  if (fzf) process.on("SIGINT", () => {});
  for (;;) {
    const choice = await choose(config);
    if (!choice) return 0;
    // A popup closes as we exit, and would take the reason with it.
    const status = await (choice === "launch" ? launchOne(client) : goToKey(choice.go, config, client))
      .catch((error) => void acknowledge(messageOf(error)));
    if (status !== undefined) return status;
  }
}

function acknowledge(text: string): void {
  warn(text);
  ask("Press Enter to go back.");
}

async function goToKey(key: string, config: Config, client?: string): Promise<number> {
  const host = splitHost(key, config)?.host;
  const rows = host ? await hostRows(host, config) : localRows(await observeAndRecord(), config);
  const row = rows.find((row) => rowKey(row) === key || row.state === "down");
  if (!row) throw new Error("That conversation has ended");
  return await goTo(row, config, client);
}

function fzfView(): FzfView {
  // The command goes through the environment, since fzf would take a bracket in our path for the end of an action.
  const env = { CLAUDE_TMUX_SELF: rerunCommand("claude-tmux").map(quoteShell).join(" ") };
  const call = (words: string): string => `eval exec "$CLAUDE_TMUX_SELF" ${words}`;
  const reload = `reload(${call(`feed ${columns() - 3}`)})`;
  const letters = "u,g,d,r,/";
  const actions = Object.entries(COMMANDS)
    .map(([key, command]) => [key, `execute(${call(`step ${command}`)})+${reload}`]).concat([["r", reload]]);
  const bindings = [
    ...actions.flatMap(([key, action]) => [`${key}:${action}`, `alt-${key}:${action}`]),
    `ctrl-t:execute(${call("step message {1}")})+${reload}`,
    // Once a search has begun, the letters are letters. Backspace in an empty search makes them keys again.
    `change:unbind(${letters})+change-prompt(Search> )`,
    `/:unbind(${letters})+change-prompt(Search> )`,
    `backward-eof:rebind(${letters})+change-prompt(Claude> )`,
  ];
  const options = [
    ..."--ansi -i --exact --no-sort --no-hscroll --ellipsis= --info=inline".split(" "),
    `--header=${HEADER}`,
    `--preview=${call("preview {1}")}`,
    "--preview-window=down,50%,border-top",
    ...bindings.map((binding) => `--bind=${binding}`),
  ];
  return { prompt: "Claude> ", listCommand: call(`feed ${columns() - 3}`), exitKey: "ctrl-o", env, options };
}

/** Prints fzf's lines: this machine's at once, and each host's as it answers. */
export async function feed(width: number, config: Config): Promise<void> {
  const print = async (unsorted: ListRow[]): Promise<void> => {
    const rows = byUrgency(unsorted);
    const lines = await switcherLines(rows, width, !process.env.NO_COLOR, config.hosts.length > 0);
    // Past the edge of the screen, so that a search also finds what was cut short.
    const whole = (row: ListRow): string => oneLine([rowLabel(row), row.branch, row.title, row.state].join(" "), 300);
    if (rows.length) {
      console.log(
        "%s",
        rows.map((row, index) => `${rowKey(row)}\t${lines[index]}   ${whole(row)}`).join("\n"),
      );
    }
  };
  const remote = config.hosts.map((host) => hostRows(host, config));
  await print(localRows(await observeAndRecord(), config));
  await Promise.all(remote.map((rows) => rows.then(print)));
}

async function choose(config: Config): Promise<SwitcherChoice> {
  const footer = "t N message   o launch   u update   g summaries   d remove dead   r reload";
  const view = searchable({ fzf: fzfView(), menu: { empty: "No conversations", footer } });
  for (;;) {
    const picked = await pick({ question: "Go to which?", choices: () => menuChoices(config), view });
    if (picked.kind === "none") return undefined;
    if (picked.kind === "chosen") return { go: picked.keys[0] };
    if (picked.kind === "pressed") return "launch";
    const [, letter, number] = picked.text.toLowerCase().match(/^([a-z]?) *(\d*)/) ?? [];
    const key = picked.shown[Number(number) - 1]?.key;
    if (letter === "q") return undefined;
    if (letter === "o") return "launch";
    if (letter === "t" && key) await step("message", key, config);
    else if (COMMANDS[letter]) await step(COMMANDS[letter], undefined, config);
  }
}

async function menuChoices(config: Config): Promise<Choice[]> {
  const remote = Promise.all(config.hosts.map((host) => hostRows(host, config)));
  const rows = byUrgency([...localRows(await observeAndRecord(), config), ...(await remote).flat()]);
  const lines = await switcherLines(rows, columns() - 5, !process.env.NO_COLOR);
  return rows.map((row, index) => ({ key: rowKey(row), label: lines[index] }));
}

/** Does what a key stands for, and leaves the result on the screen until it has been read. */
export async function step(command: string, key: string | undefined, config: Config): Promise<void> {
  try {
    if (command === "message") {
      if (!key || !await message(key, config)) return;
    } else {
      const [file, ...args] = rerunCommand("claude-tmux", command);
      const { status } = childProcess().spawnSync(file, args, { stdio: ["inherit", 2, 2] });
      if (command === "update" && status === 0) return;
    }
    ask("Press Enter to go back.");
  } catch (error) {
    acknowledge(messageOf(error));
  }
}

async function message(key: string, config: Config): Promise<boolean> {
  const remote = splitHost(key, config);
  const find = async () =>
    namedClaudes(await observeAndRecord(), config).find(({ id, claude }) =>
      key === (id ?? `pid-${claude.process.pid}`)
    );
  const name = remote?.host ?? (await find())?.project;
  if (!name) throw new Error("Only a Claude that is running, outside a container, can be sent a message");
  const text = ask(`Message for ${name} (or Enter for none):`);
  if (!text) return false;
  if (remote) {
    const run = await runOn(remote.host, ["notify-session", `--from=${SENDER}`, remote.name, "-"], 60_000, text);
    if (run.problem) throw new Error(`${remote.host}: ${run.problem}`);
    printRun(run);
    return true;
  }
  const target = await find();
  if (!target) throw new Error("That conversation has ended");
  const notified = await notify(target, { from: SENDER, message: text, timeoutMs: 5000 }, config);
  if (notified.status === "failed") warn(`Cannot notify "${name}": ${notified.reason}`);
  else console.error("%s", oneLine(describeDelivery(notified.status, name)));
  return true;
}

async function launchOne(client?: string): Promise<number | undefined> {
  const config = await readConfig();
  const names = [...new Set([MAIN, ...projectNames(config)])].filter((name) => name === oneLine(name));
  const picked = await pick({
    question: "Launch which?",
    choices: names.map((name) => ({ key: name, label: name })),
    view: searchable({
      fzf: { prompt: "Launch> ", takesText: true, options: ["--header=a project, a path or host:project"] },
      menu: { alsoTakes: "a project, a path or host:project" },
    }),
  });
  if (picked.kind !== "chosen" && picked.kind !== "typed") return undefined;
  const word = picked.kind === "chosen" ? picked.keys[0] : picked.text;
  const remote = splitHost(word, config);
  if (remote) return openOn(remote.host, ["claude-launch", remote.name || MAIN], word);
  const project = requireProject(word, config);
  return goToPane((await launch({ project, timeoutMs: 3000 }, config)).place, client);
}
