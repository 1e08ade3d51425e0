/** The switcher: fzf if there is one, and else a numbered menu. */
import { mkdirSync } from "node:fs";
import process from "node:process";
import { openOn, printRun, runOn, splitHost } from "../../lib/adapters/ssh.ts";
import { findProject, MAIN, namedClaudes, noSuchProject, projectNames } from "../../lib/adapters/store/projects.ts";
import { ownClient } from "../../lib/adapters/tmux/clients.ts";
import { goToPane } from "../../lib/adapters/tmux/tmux.ts";
import { ask } from "../../lib/basics/cli/ask.ts";
import { messageOf, warn } from "../../lib/basics/cli/cli.ts";
import { runFzf } from "../../lib/basics/cli/fzf.ts";
import { type Config, readConfig } from "../../lib/basics/config.ts";
import { again, childProcess, findProgram } from "../../lib/basics/programs.ts";
import { oneLine, quoteShell } from "../../lib/rules/quote.ts";
import { notify, OUTCOMES } from "../../lib/workflows/message/notify.ts";
import { scan } from "../../lib/workflows/observe/observe.ts";
import { launch } from "../../lib/workflows/revive/launch.ts";
import { hostRows, localRows } from "./gather-rows.ts";
import { goTo } from "./go.ts";
import { byUrgency, keyOf, type Row } from "./row.ts";
import { nameOf, switcherLines } from "./show.ts";

const COMMANDS: Record<string, string> = { u: "update", g: "generate-summaries", d: "remove-dead" };
const HEADER = "enter go   ^t message   ^o launch   / search\nu update   g summaries   d remove dead   r reload";
const SENDER = "user";

type Choice = { go: string } | "launch" | undefined;

const columns = (): number => process.stderr.columns || 80;

/** Shows the switcher, and does what is chosen in it. It returns the exit status. */
export async function runSwitcher(config: Config, client?: string): Promise<number> {
  const fzf = findProgram("fzf");
  // By the time of the choice, another client may be the latest.
  if (process.env.TMUX) client ??= ownClient()?.name;
  // Ctrl-C at one of our prompts is for that step, not for the list behind it.
  if (fzf) process.on("SIGINT", () => {});
  for (;;) {
    const choice = fzf ? withFzf(fzf) : await withMenu(config);
    if (!choice) return 0;
    // A popup closes as we exit, and would take the reason with it.
    const status = await (choice === "launch" ? launchOne(fzf, client) : goToKey(choice.go, config, client))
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
  const rows = host ? await hostRows(host, config) : localRows(await scan(), config);
  const row = rows.find((row) => keyOf(row) === key || row.state === "down");
  if (!row) throw new Error("That conversation has ended");
  return await goTo(row, config, client);
}

function withFzf(fzf: string): Choice {
  // The command goes through the environment, since fzf would take a bracket in our path for the end of an action.
  process.env.CLAUDE_TMUX_SELF = again().map(quoteShell).join(" ");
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
  const [pressed, line] = runFzf(fzf, { command: call(`feed ${columns() - 3}`) }, [
    ..."--ansi -i --exact --no-sort --no-hscroll --ellipsis= --info=inline --expect=ctrl-o".split(" "),
    "--prompt=Claude> ",
    `--header=${HEADER}`,
    `--preview=${call("preview {1}")}`,
    "--preview-window=down,50%,border-top",
    ...bindings.map((binding) => `--bind=${binding}`),
  ]);
  return pressed === "ctrl-o" ? "launch" : line ? { go: line.split("\t")[0] } : undefined;
}

/** Prints fzf's lines: this machine's at once, and each host's as it answers. */
export async function feed(width: number, config: Config): Promise<void> {
  const print = async (unsorted: Row[]): Promise<void> => {
    const rows = byUrgency(unsorted);
    const lines = await switcherLines(rows, width, !process.env.NO_COLOR, config.hosts.length > 0);
    // Past the edge of the screen, so that a search also finds what was cut short.
    const whole = (row: Row): string => oneLine([nameOf(row), row.branch, row.title, row.state].join(" "), 300);
    if (rows.length) {
      console.log(
        "%s",
        rows.map((row, index) => `${keyOf(row)}\t${lines[index]}   ${whole(row)}`).join("\n"),
      );
    }
  };
  const remote = config.hosts.map((host) => hostRows(host, config));
  await print(localRows(await scan(), config));
  await Promise.all(remote.map((rows) => rows.then(print)));
}

async function withMenu(config: Config): Promise<Choice> {
  for (;;) {
    const remote = Promise.all(config.hosts.map((host) => hostRows(host, config)));
    const rows = byUrgency([...localRows(await scan(), config), ...(await remote).flat()]);
    const lines = await switcherLines(rows, columns() - 5, !process.env.NO_COLOR);
    console.error(
      "%s",
      lines.map((line, index) => `${String(index + 1).padStart(3)} ${line}`).join("\n") || "No conversations",
    );
    console.error("\nt N message   o launch   u update   g summaries   d remove dead   r reload");
    const [, letter, number] =
      ask("Go to which? (its number, or Enter for none)")?.toLowerCase().match(/^([a-z]?) *(\d*)/) ?? [];
    const row = rows[Number(number) - 1];
    if (letter === "q" || (!letter && !number)) return undefined;
    if (letter === "o") return "launch";
    if (!letter && row) return { go: keyOf(row) };
    if (letter === "t" && row) await step("message", keyOf(row), config);
    else if (COMMANDS[letter]) await step(COMMANDS[letter], undefined, config);
  }
}

/** Does what a key stands for, and leaves the result on the screen until it has been read. */
export async function step(command: string, key: string | undefined, config: Config): Promise<void> {
  try {
    if (command === "message") {
      if (!key || !await message(key, config)) return;
    } else {
      const [file, ...args] = again(command);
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
    namedClaudes(await scan(), config).find(({ id, claude }) => key === (id ?? `pid-${claude.process.pid}`));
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
  const { status } = await notify(target, SENDER, text, config, { timeoutMs: 5000 });
  if (status !== "failed") console.error("%s", oneLine(OUTCOMES[status](name)));
  return true;
}

async function launchOne(fzf: string | undefined, client?: string): Promise<number | undefined> {
  const config = await readConfig();
  const names = [...new Set([MAIN, ...projectNames(config)])].filter((name) => name === oneLine(name));
  let word: string | undefined;
  if (fzf) {
    const text = names.map((name) => `${name}\t${name}\n`).join("");
    const options = [
      "--print-query",
      "--prompt=Launch> ",
      "--header=a project, a path or host:project",
      "--bind=esc:clear-query+abort",
    ];
    const [typed, line] = runFzf(fzf, { text }, options);
    word = line?.split("\t")[0] || typed;
  } else word = ask(`${names.join("  ")}  Launch which?`);
  if (!word) return undefined;
  const remote = splitHost(word, config);
  if (remote) return openOn(remote.host, ["claude-launch", remote.name || MAIN], word);
  if (word === MAIN) mkdirSync(findProject(word, config).dir, { recursive: true });
  const project = findProject(word, config);
  if (!project.exists) throw noSuchProject(word, project, config);
  return goToPane((await launch({ project, timeoutMs: 3000 }, config)).place, client);
}
