/** The switcher in fzf, which calls this script back for its lines, its preview and its keys. */
import type { FzfView } from "../../lib/basics/cli/pick-with-fzf.ts";
import { rerunCommand } from "../../lib/basics/rerun.ts";
import { quoteShell } from "../../lib/rules/quote.ts";
import { LETTER_COMMANDS, ROW_ACTIONS } from "./switcher-actions.ts";
import { FOLDER_VARIABLE, SEARCH_FILE } from "./switcher-order.ts";

const KEYS = [
  ...["enter go", "^t message", "^o launch", "^e merge", "^s sleep", "^w wake", "^l sort"],
  ...["^r restart", "^x close", "alt-u update", "alt-g titles", "alt-d drop dead"],
];
const PROMPT = "Claude> ";
/** fzf keeps this many columns for its pointer and its scroll bar. */
const MARGIN_COLUMNS = 3;

/** How fzf shows the switcher in a terminal of that width. `folder` is for the files that its commands share. */
export function switcherFzfView(terminalColumns: number, folder: string): FzfView {
  const columns = terminalColumns - MARGIN_COLUMNS;
  const listCommand = callBack(`feed ${columns}`);
  // The command goes through the environment, since fzf would take a bracket in our path for the end of an action.
  const env = { CLAUDE_TMUX_SELF: rerunCommand("claude-tmux").map(quoteShell).join(" "), [FOLDER_VARIABLE]: folder };
  const options = [
    ...["--ansi", "-i", "--exact", "--no-sort", "--no-hscroll", "--ellipsis=", "--info=inline"],
    `--header=${header(columns)}`,
    `--preview=${callBack("preview {1}")}`,
    "--preview-window=down,50%,border-top",
    ...keyBindings(listCommand).map((binding) => `--bind=${binding}`),
  ];
  return { prompt: PROMPT, listCommand, exitKey: "ctrl-o", env, options };
}

/** The keys, on as few lines as they fit. */
function header(columns: number): string {
  const lines: string[] = [];
  for (const key of KEYS) {
    const longer = `${lines.at(-1)}  ${key}`;
    if (lines.length && longer.length <= columns) lines[lines.length - 1] = longer;
    else lines.push(key);
  }
  return lines.join("\n");
}

/** The shell command by which fzf runs one of this script's subcommands. */
function callBack(words: string): string {
  return `eval exec "$CLAUDE_TMUX_SELF" ${words}`;
}

function keyBindings(listCommand: string): string[] {
  // fzf ignores Ctrl-C only while a command runs, and can get to the signal after the command has died of it.
  const run = (action: string): string => `execute(trap 'sleep 0.3' INT; eval "$CLAUDE_TMUX_SELF" step ${action})`;
  const sort = `reload(${listCommand})+first`;
  const renew = `reload-sync(${listCommand} again)`;
  return [
    ...Object.entries(LETTER_COMMANDS).map(([letter, command]) => `alt-${letter}:${run(command)}+${renew}`),
    ...Object.entries(ROW_ACTIONS).map(([letter, action]) => `ctrl-${letter}:${run(`${action} {1}`)}+${renew}`),
    `ctrl-l:${sort}`,
    `alt-r:${sort}`,
    // Each load starts the next, which waits for a change. fzf's --listen would let any local user run commands.
    `load:reload-sync(${listCommand} changed)`,
    `change:unbind(/)+execute-silent(printf %s {q} > "$${FOLDER_VARIABLE}/${SEARCH_FILE}")`,
    // Users of the first release begin a search with a slash.
    "/:unbind(/)",
  ];
}
