/** The switcher in fzf, which calls this script back for its lines, its preview and its keys. */
import process from "node:process";
import { printText } from "../../lib/basics/cli/output.ts";
import type { FzfView } from "../../lib/basics/cli/pick-with-fzf.ts";
import type { Config } from "../../lib/basics/config.ts";
import { rerunCommand } from "../../lib/basics/rerun.ts";
import { oneLine, quoteShell } from "../../lib/rules/quote.ts";
import { hostRows, observeRows } from "./gather-rows.ts";
import { byUrgency, type OverviewRow, rowKey } from "./row.ts";
import { rowLabel, switcherLines } from "./show.ts";
import { STATE_WORDS } from "./state-words.ts";
import { LETTER_COMMANDS, ROW_ACTIONS } from "./switcher-actions.ts";

const HEADER = [
  "enter go   ^t message   ^o launch   / search",
  "^s sleep   ^w wake   ^r restart   ^x close",
  "u update   g summaries   d remove dead   r reload",
].join("\n");
const PROMPT = "Claude> ";
/** fzf keeps this many columns for its pointer and its scroll bar. */
const MARGIN_COLUMNS = 3;
const MAX_SEARCHED_CHARS = 300;

/** How fzf shows the switcher in a terminal of that width. */
export function switcherFzfView(terminalColumns: number): FzfView {
  const listCommand = callBack(`feed ${terminalColumns - MARGIN_COLUMNS}`);
  // The command goes through the environment, since fzf would take a bracket in our path for the end of an action.
  const env = { CLAUDE_TMUX_SELF: rerunCommand("claude-tmux").map(quoteShell).join(" ") };
  const options = [
    ...["--ansi", "-i", "--exact", "--no-sort", "--no-hscroll", "--ellipsis=", "--info=inline"],
    `--header=${HEADER}`,
    `--preview=${callBack("preview {1}")}`,
    "--preview-window=down,50%,border-top",
    ...keyBindings(`reload(${listCommand})`).map((binding) => `--bind=${binding}`),
  ];
  return { prompt: PROMPT, listCommand, exitKey: "ctrl-o", env, options };
}

/** The shell command by which fzf runs one of this script's subcommands. */
function callBack(words: string): string {
  return `eval exec "$CLAUDE_TMUX_SELF" ${words}`;
}

function keyBindings(reload: string): string[] {
  const runAndReload = (action: string): string => `execute(${callBack(`step ${action}`)})+${reload}`;
  const commands = Object.entries(LETTER_COMMANDS).map(([letter, command]) => [letter, runAndReload(command)]);
  const letterActions = [...commands, ["r", reload]];
  const plainKeys = [...letterActions.map(([letter]) => letter), "/"].join(",");
  const startSearch = `unbind(${plainKeys})+change-prompt(Search> )`;
  return [
    ...letterActions.flatMap(([letter, action]) => [`${letter}:${action}`, `alt-${letter}:${action}`]),
    ...Object.entries(ROW_ACTIONS).map(([letter, action]) => `ctrl-${letter}:${runAndReload(`${action} {1}`)}`),
    // Once a search has begun, the letters are ordinary text. Backspace in an empty search makes them keys again.
    `change:${startSearch}`,
    `/:${startSearch}`,
    `backward-eof:rebind(${plainKeys})+change-prompt(${PROMPT})`,
  ];
}

/** Prints fzf's lines: this machine's at once, and each host's when the host answers. */
export async function feedSwitcher(columns: number, config: Config): Promise<void> {
  const layout = { columns, hasColour: !process.env.NO_COLOR, hasFixedWidths: config.hosts.length > 0 };
  const print = async (unsorted: OverviewRow[]): Promise<void> => {
    const rows = byUrgency(unsorted);
    const labels = await switcherLines(rows, layout);
    const lines = rows.map((row, index) => `${rowKey(row)}\t${labels[index]}   ${searchedText(row)}`);
    if (lines.length) printText(lines.join("\n"));
  };
  const asked = config.hosts.map((host) => hostRows(host, config));
  await print(await observeRows(config, { marksOutdated: true }));
  await Promise.all(asked.map((answer) => answer.then(print)));
}

/** This text goes past the edge of the screen, so that a search also finds what the label had to cut short. */
function searchedText(row: OverviewRow): string {
  return oneLine([rowLabel(row), row.branch, row.title, STATE_WORDS[row.status]].join(" "), MAX_SEARCHED_CHARS);
}
