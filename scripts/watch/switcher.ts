/** The switcher: a list of the conversations in fzf or, without fzf, in a numbered menu. */
import process from "node:process";
import { splitHost } from "../../lib/adapters/ssh.ts";
import { ownClient } from "../../lib/adapters/tmux/clients.ts";
import { usableFzf } from "../../lib/basics/cli/pick-with-fzf.ts";
import { type Choice, pick, searchable } from "../../lib/basics/cli/pick.ts";
import type { Config } from "../../lib/basics/config.ts";
import { hostRows, observeRows, observeRowsWithHosts } from "./gather-rows.ts";
import { goToRow } from "./go.ts";
import { byUrgency, type OverviewRow, rowKey } from "./row.ts";
import { switcherLines } from "./show.ts";
import { LETTER_COMMANDS, pickAndLaunch, ROW_ACTIONS, runSwitcherAction, showFailure } from "./switcher-actions.ts";
import { searchedText } from "./switcher-feed.ts";
import { switcherFzfView } from "./switcher-fzf.ts";
import { openSwitcherFolder } from "./switcher-order.ts";

const MENU = {
  empty: "No conversations",
  alsoTakes: "a search",
  footer: "t N message   e N merge   s N sleep   w N wake   r N restart   x N close\n" +
    "o launch   u update   g titles   d drop dead   r reload",
};
/** The menu keeps this many columns for its numbers. */
const MENU_MARGIN_COLUMNS = 5;

/** What the user wants. A `key` is a row's. */
type Intent =
  | { kind: "go"; key: string }
  | { kind: "action"; action: string; key?: string }
  | { kind: "search"; text: string }
  | { kind: "launch" | "reload" | "quit" };

/** Shows the switcher until the user goes somewhere or leaves, and returns the exit status. */
export async function runSwitcher(config: Config, givenClient?: string): Promise<number> {
  // By the time of the choice, another client may be the latest.
  const client = givenClient ?? (process.env.TMUX ? ownClient()?.name : undefined);
  // Ctrl-C at one of our prompts ends that action, and must not end the list behind it.
  if (usableFzf()) process.on("SIGINT", () => {});
  let search = "";
  for (;;) {
    const intent = await askForIntent(search, config);
    search = intent.kind === "search" ? intent.text : "";
    // A popup closes when this script exits, so a failure is shown inside the loop.
    const status = await actOn(intent, config, client).catch(showFailure);
    if (status !== undefined) return status;
  }
}

async function askForIntent(search: string, config: Config): Promise<Intent> {
  using folder = openSwitcherFolder();
  const columns = process.stderr.columns || 80;
  const picked = await pick({
    question: "Go to which?",
    choices: () => menuChoices(columns, search, config),
    view: searchable({ fzf: switcherFzfView(columns, folder.path), menu: MENU }),
  });
  if (picked.kind === "none") return { kind: "quit" };
  if (picked.kind === "chosen") return { kind: "go", key: picked.keys[0] };
  if (picked.kind === "pressed") return { kind: "launch" };
  return parseMenuAnswer(picked.text, picked.shown);
}

async function menuChoices(terminalColumns: number, search: string, config: Config): Promise<Choice[]> {
  const matches = (row: OverviewRow): boolean => searchedText(row).toLowerCase().includes(search);
  const rows = byUrgency(await observeRowsWithHosts(config)).filter(matches);
  const layout = { columns: terminalColumns - MENU_MARGIN_COLUMNS, hasColour: !process.env.NO_COLOR };
  const labels = await switcherLines(rows, layout);
  return rows.map((row, index) => ({ key: rowKey(row), label: labels[index] }));
}

/** In the numbered menu, a letter stands for each of fzf's keys, and "t 3" sends a message to line 3. A word is a search. */
function parseMenuAnswer(text: string, shown: Choice[]): Intent {
  const answer = text.toLowerCase();
  const [, letter, number] = answer.match(/^([a-z]) *(\d*)$/) ?? [];
  if (!letter) return { kind: "search", text: answer };
  if (letter === "q") return { kind: "quit" };
  if (letter === "o") return { kind: "launch" };
  if (ROW_ACTIONS[letter] && number) {
    return { kind: "action", action: ROW_ACTIONS[letter], key: shown[Number(number) - 1]?.key };
  }
  const action = LETTER_COMMANDS[letter];
  return action ? { kind: "action", action } : { kind: "reload" };
}

/** Returns the exit status, or `undefined` to show the list again. */
async function actOn(intent: Intent, config: Config, client?: string): Promise<number | undefined> {
  if (intent.kind === "quit") return 0;
  if (intent.kind === "go") return await goToKey(intent.key, config, client);
  if (intent.kind === "launch") return await pickAndLaunch(client);
  if (intent.kind === "action") await runSwitcherAction(intent.action, intent.key, config);
  return undefined;
}

async function goToKey(key: string, config: Config, client?: string): Promise<number> {
  const host = splitHost(key, config)?.host;
  const rows = host ? await hostRows(host, config) : await observeRows(config);
  const row = rows.find((row) => rowKey(row) === key || row.status === "down");
  if (!row) throw new Error("That conversation has ended");
  return await goToRow(row, config, client);
}
