/**
 * The placeholder: a `/bin/sh` script that holds a sleeping conversation's pane. It reads lines from the pane. A line
 * from the user has the kit wake the conversation, and a line from the kit names the start script to become. Claude
 * thus comes back in the same pane and under the same shell, and no process is signalled.
 */
import { SECOND_MS } from "../../rules/duration.ts";
import { quoteShell } from "../../rules/quote.ts";
import { CONFIRM_AFTER_MS } from "../../rules/record-changes.ts";

/** It begins the kit's part of a line. A shell that got the line in the placeholder's stead would run nothing. */
const MARK = "#claude-tmux:";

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

/** Where a placeholder stores what is typed, marks that its pane was closed, and finds a start script. */
interface PlaceholderPaths {
  typed: string;
  closed: string;
  starts: string;
}

const BODY = `
_server=\${TMUX%,*}; _server=\${_server##*,}; _waker=''

keep() { [ -z "$1" ] || (umask 077; printf '%s\\n' "$1" >> "$_typed"); }

# Each line of a paste comes here, and one waker serves them all.
wake() {
  [ -n "$_waker" ] && kill -0 "$_waker" 2>/dev/null && return
  [ -e "$_script" ] || set -- claude-tmux wake "$_id"
  command -v "$1" >/dev/null || { echo "The kit is gone. Run: claude --resume $_id"; return; }
  echo "$_waking"
  # A runtime that had the terminal open would reset its modes on exit, under the Claude that it has started.
  _waker=$(trap '' HUP; "$@" </dev/null >/dev/null 2>&1 & echo $!)
}

become() {
  [ -e "$1" ] || return
  trap - HUP INT QUIT
  /bin/stty "$_modes"
  exec /bin/sh "$1"
}

leave() { /bin/stty "$_modes"; exit 0; }

# A pane that closes while its server lives on was closed on purpose.
hang_up() {
  trap '' HUP
  (/bin/sleep ${
  CONFIRM_AFTER_MS / SECOND_MS
}; [ "$("$_tmux" display-message -p '#{pid}')" = "$_server" ] && : > "$_closed") \\
    </dev/null >/dev/null 2>&1 &
  exit
}

trap hang_up HUP
# Ctrl-C goes back to the user's shell. With no shell, it would only close the pane.
if [ "$PPID" = "$_server" ]; then trap '' INT QUIT; printf '\\033[H\\033[2J'; else trap leave INT QUIT; fi
# Ctrl-S would stop the pane's output, and this script with it.
_modes=$(/bin/stty -g); /bin/stty -ixon
printf '%s\\n' "$_card"
while :; do
  IFS= read -r _line || { [ -t 0 ] || hang_up; keep "$_line"; continue; }
  keep "\${_line%"$_mark"*}"
  # The terminal has echoed the kit's line.
  case $_line in *"$_mark"*) printf '\\033[A\\033[2K' ;; esac
  case $_line in
    *"$_mark") ;;
    *"$_mark"end) leave ;;
    *"$_mark"again) become "$0" ;;
    *"$_mark"????????) become "$_starts/\${_line##*"$_mark"}.sh" ;;
    *) wake "$@" ;;
  esac
done
`;

/** The text of a conversation's placeholder. */
export function placeholderScript(id: string, { wake, ...shown }: Placeholder, paths: PlaceholderPaths): string {
  const values = { id, mark: MARK, waking: WAKING_LINE, ...shown, ...paths };
  const settings = Object.entries(values).map(([name, value]) => `_${name}=${quoteShell(value)}`);
  return [...settings, `set -- ${wake.map(quoteShell).join(" ")}`, BODY].join("\n");
}

/**
 * The lines that have a placeholder end, show its card again, or become the start script with that token.
 * The first only ends what the user was typing, since a terminal drops the end of a line that is too long.
 */
export function linesForPlaceholder(order: "end" | "again" | { token: string }): string {
  return `${MARK}\n${MARK}${typeof order === "string" ? order : order.token}\n`;
}
