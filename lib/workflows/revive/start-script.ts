/**
 * The script that starts Claude in a pane. It is a file for `/bin/sh`, so that no login shell parses the arguments.
 * The variables reach it through a named pipe, so that no key is ever on disk or in a list of processes.
 */
import { closeSync, constants, openSync, writeSync } from "node:fs";
import process from "node:process";
import { CLAUDE_VARIABLES, SESSION_VARIABLES } from "../../adapters/claude/variables.ts";
import { START_VARIABLE, startPath, writeStartFile } from "../../adapters/store/starts.ts";
import { findTmux } from "../../adapters/tmux/tmux.ts";
import { hasCode, readText, removeFile } from "../../basics/files.ts";
import { runChecked } from "../../basics/programs.ts";
import { waitFor } from "../../basics/wait.ts";
import { quoteShell } from "../../rules/quote.ts";
import type { ReadyStep } from "../../rules/recipe.ts";
import type { Inherited } from "../../rules/start-variables.ts";
import { isVariableName, LOGIN_VARIABLES, type NamePatterns, variablesWhere } from "../../rules/variables.ts";

const WRITE_TIMEOUT_MS = 10_000;

/** A script that is ready to be run. */
export interface StartScript extends Disposable {
  path: string;
  /** The script's process, which becomes Claude or its wrapper, once the script runs. */
  pid(): number | undefined;
  /** Hands over the variables, which the script waits for, and one more argument for Claude. */
  release(lastArgument?: string): Promise<void>;
}

/** Writes the script for a start. `token` names the start's files. */
export function makeStartScript(token: string, step: ReadyStep): StartScript {
  const path = startPath(token, "sh");
  writeStartFile(path, scriptText(step));
  runChecked("mkfifo", "-m", "600", `${path}.pipe`);
  const pipe = openSync(`${path}.pipe`, constants.O_RDWR | constants.O_NONBLOCK);
  return {
    path,
    pid: () => Number(readText(`${path}.pid`)) || undefined,
    release: (lastArgument = "") => writeAll(pipe, `_last=${quoteInOneLine(lastArgument)}; ${exportLine(token, step)}`),
    [Symbol.dispose]: () => {
      closeSync(pipe);
      for (const suffix of ["", ".pid", ".pipe"]) removeFile(path + suffix);
    },
  };
}

function scriptText({ revival, args, recipe }: ReadyStep): string {
  return [
    // A pane of our own would close, and take the error with it. In a user's shell the error stays anyway.
    `[ "$PPID" = "$(t=\${TMUX%,*}; echo "\${t##*,}")" ] &&`,
    `  ${quoteShell(findTmux())} set-option -p -t "$TMUX_PANE" remain-on-exit failed 2>/dev/null`,
    // Opened in this order, the pipe does not block the script if the starter has been killed.
    'exec 3<>"$0.pipe" 4<"$0.pipe" 3>&-',
    'echo $$ > "$0.pid"; /bin/rm -f "$0" "$0.pipe"',
    'IFS= read -r _exports <&4 || { echo "The start of Claude was interrupted" >&2; exit 1; }',
    "exec 4<&-",
    `cd ${quoteShell(revival.conversation.dir)} || exit`,
    "_newline='\n'; IFS=$_newline; set -f",
    "for _pair in $(/usr/bin/env); do",
    `  case \${_pair%%=*} in ''|[0-9]*|*[!A-Za-z0-9_]*) continue ;; ${keepingCases(recipe.variables.inherited)} esac`,
    '  command unset "${_pair%%=*}" 2>/dev/null',
    "done",
    'eval "$_exports"',
    `exec ${[...recipe.runs, ...args].map(quoteShell).join(" ")} \${_last:+"$_last"}\n`,
  ].join("\n");
}

/** The branches of a `case` that go on to the next of the pane's variables, and so keep this one. */
function keepingCases(inherited: Inherited): string {
  const drop = (patterns: NamePatterns): string => `${patterns.join("|")}) ;;`;
  const keep = (patterns: NamePatterns): string => `${patterns.join("|")}) continue ;;`;
  const always = `${drop([...SESSION_VARIABLES, "CLAUDE_CONFIG_DIR"])} ${keep(LOGIN_VARIABLES)}`;
  if (inherited === "all") return `${always} ${keep(["*"])}`;
  if (inherited === "others") return `${always} ${drop(CLAUDE_VARIABLES)} ${keep(["*"])}`;
  const names = inherited.only.filter(isVariableName);
  return names.length ? `${always} ${keep(names)}` : always;
}

/** One line for the script to evaluate. The kit's own directories go too, and its way to read processes, for the hooks. */
function exportLine(token: string, { revival, recipe }: ReadyStep): string {
  const forHooks = variablesWhere(process.env, (name) => name.startsWith("XDG_") || name === "CLAUDE_TMUX_PROCESSES");
  const own = { PATH: recipe.path, CLAUDE_CONFIG_DIR: revival.conversation.account, [START_VARIABLE]: token };
  const variables = variablesWhere({ ...forHooks, ...recipe.variables.env, ...own }, () => true);
  return `${
    Object.entries(variables).map(([name, value]) => `command export ${name}=${quoteInOneLine(value)}`).join("; ")
  }\n`;
}

function quoteInOneLine(value: string): string {
  return value.split("\n").map(quoteShell).join('"$_newline"');
}

/** A pipe holds only a few kilobytes on macOS. */
async function writeAll(pipe: number, text: string): Promise<void> {
  let rest = new TextEncoder().encode(text);
  const writeMore = (): boolean => {
    try {
      rest = rest.subarray(writeSync(pipe, rest));
    } catch (error) {
      if (!hasCode(error, "EAGAIN")) throw error;
    }
    return rest.length === 0;
  };
  if (!await waitFor(writeMore, WRITE_TIMEOUT_MS, 5)) throw new Error("its pane did not take its variables");
}
