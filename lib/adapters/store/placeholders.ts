/**
 * The placeholder: a `/bin/sh` script that holds a sleeping conversation's pane. It reads lines from the pane. A line
 * from the user has the kit wake the conversation, and a line from the kit names the start script to become. Claude
 * thus comes back in the same pane and under the same shell, and no process is signalled.
 */
import { renameSync, statSync } from "node:fs";
import { ifPresent, listDir, readText, removeFile, writeAtomic } from "../../basics/files.ts";
import { statePath } from "../../basics/paths.ts";
import type { Processes } from "../../basics/processes.ts";
import { SECOND_MS } from "../../rules/duration.ts";
import { isConversationId, type Pane } from "../../rules/model.ts";
import { quoteShell } from "../../rules/quote.ts";
import { CONFIRM_AFTER_MS } from "../../rules/record-changes.ts";

/** It begins the kit's part of a line. A shell that got the line in the placeholder's stead would run nothing. */
const MARK = "#claude-tmux:";
const COMMAND_LINE = /^\/bin\/sh .*\/claude-tmux\/asleep\/([\w-]+)\.sh$/s;

/** The last line of a placeholder's card, and the line that follows it at Enter. */
export const ASLEEP_LINE = "asleep: press Enter";
export const WAKING_LINE = "Waking…";

/** What a placeholder shows and runs. */
export interface Placeholder {
  /** Text with no escape in it. */
  card: string;
  /** The command that wakes the conversation, and the script that the command needs. */
  wake: string[];
  script: string;
  tmux: string;
}

function fileOf(id: string, extension: "sh" | "typed" | "closed"): string {
  return statePath("asleep", `${id}.${extension}`);
}

/** Writes a conversation's placeholder, and returns the path of the script. */
export function writePlaceholder(id: string, placeholder: Placeholder): string {
  removeFile(fileOf(id, "closed"));
  writeAtomic(fileOf(id, "sh"), scriptText(id, placeholder));
  return fileOf(id, "sh");
}

function scriptText(id: string, { card, wake, script, tmux }: Placeholder): string {
  const [typed, closed] = [fileOf(id, "typed"), fileOf(id, "closed")].map(quoteShell);
  return `
_server=\${TMUX%,*}; _server=\${_server##*,}
_mark=${quoteShell(MARK)}
show() { printf '%s\\n' ${quoteShell(card)}; }
keep() { [ -z "$1" ] || (umask 077; printf '%s\\n' "$1" >> ${typed}); }
# A runtime that had the terminal open would reset its modes on exit, under the Claude that it has started.
wake() {
  if [ -e ${quoteShell(script)} ]; then set -- ${wake.map(quoteShell).join(" ")}; else set -- claude-tmux wake ${id}; fi
  if command -v "$1" >/dev/null; then echo ${
    quoteShell(WAKING_LINE)
  }; else echo 'The kit is gone. Run: claude --resume ${id}'; fi
  (trap '' HUP; "$@" </dev/null >/dev/null 2>&1 &)
}
# A pane that closes while its server lives on was closed on purpose.
hang_up() {
  trap '' HUP
  (/bin/sleep ${CONFIRM_AFTER_MS / SECOND_MS}
    [ "$(${quoteShell(tmux)} display-message -p '#{pid}')" = "$_server" ] && : > ${closed}
  ) </dev/null >/dev/null 2>&1 &
  exit
}
trap hang_up HUP
# Ctrl-C goes back to the user's shell. With no shell, it would only close the pane.
[ "$PPID" = "$_server" ] && trap '' INT QUIT
show
while :; do
  IFS= read -r _line || { [ -t 0 ] || hang_up; keep "$_line"; continue; }
  keep "\${_line%"$_mark"*}"
  # The terminal has echoed the kit's line.
  case $_line in *"$_mark"*) printf '\\033[A\\033[2K' ;; esac
  case $_line in
    *"$_mark"end) exit 0 ;;
    *"$_mark"again) exec /bin/sh "$0" ;;
    *"$_mark"????????) trap - HUP INT QUIT; exec /bin/sh ${quoteShell(statePath("start"))}/"\${_line##*"$_mark"}.sh" ;;
    *) wake ;;
  esac
done
`;
}

/** The line that has a placeholder end, show its card again, or become the start script with that token. */
export function lineForPlaceholder(order: "end" | "again" | { token: string }): string {
  return `${MARK}${typeof order === "string" ? order : order.token}\n`;
}

/** The conversation whose placeholder has the pane's keyboard. */
export function sleeperIn({ pid, dead }: Pane, processes: Processes): string | undefined {
  const leader = dead ? undefined : processes.get(pid)?.foregroundGroup;
  return leader ? sleeperOfCommand(processes.argv(leader)) : undefined;
}

/** The words that run a conversation's placeholder. */
export function placeholderCommand(id: string): string[] {
  return ["/bin/sh", fileOf(id, "sh")];
}

/** The conversation whose placeholder these words run. */
export function sleeperOfCommand(words: string[]): string | undefined {
  return words.join(" ").match(COMMAND_LINE)?.[1];
}

/** When the pane of a conversation's placeholder was closed, if it was. */
export function whenPaneWasClosed(id: string): number | undefined {
  const modifiedAt = statSync(fileOf(id, "closed"), { throwIfNoEntry: false })?.mtimeMs;
  return modifiedAt && Math.round(modifiedAt);
}

/** Takes the lines that the user has typed at the placeholder. */
export function takeTyped(id: string): string {
  const taken = `${fileOf(id, "typed")}.taken`;
  ifPresent(() => renameSync(fileOf(id, "typed"), taken));
  const lines = readText(taken) ?? "";
  removeFile(taken);
  return lines.replace(/\n$/, "");
}

/** The conversations that have, or have had, a placeholder. */
export function placeholderIds(): string[] {
  return listDir(statePath("asleep")).map((name) => name.match(/^(.*)\.sh$/)?.[1]).filter(isConversationId);
}

export function removePlaceholder(id: string): void {
  for (const extension of ["sh", "typed", "closed"] as const) removeFile(fileOf(id, extension));
}
