/** The shell script that repeats a count for as long as nothing that the count rests on has changed. */
import { SECOND_MS } from "../../../lib/rules/duration.ts";
import { quoteShell } from "../../../lib/rules/quote.ts";

/** A count, and what it rests on. */
export interface CountBasis {
  line: string;
  /** Any change from this time on makes the count stale. */
  since: number;
  expiresAt: number;
  pids: number[];
  /** Files, and folders with the files directly in them. */
  presentPaths: string[];
  absentPaths: string[];
  /** A tmux command, and what it prints while the count holds. */
  tmux: { argv: string[]; output: string };
}

const TMUX_TIMEOUT_SECONDS = 2;
/** A shell reports a process that SIGKILL has ended with this status. */
const KILLED = 137;

/** The script prints the count and exits 0, or prints nothing and fails. A check that cannot be made fails too. */
export function countScript({ line, since, expiresAt, pids, presentPaths, absentPaths, tmux }: CountBasis): string {
  const words = (list: string[]): string => list.map(quoteShell).join(" ");
  const seconds = (ms: number): number => Math.floor(ms / SECOND_MS);
  // The find of both GNU and macOS reads this form.
  const sinceText = new Date(since).toISOString().replace("T", " ").replace(/\..*/, " UTC");
  return `# "claude-tmux count" writes this file, and runs it in place of a look at every conversation.
now=$(date +%s)
[ "$now" -ge ${seconds(since)} ] && [ "$now" -lt ${seconds(expiresAt)} ] || exit 1
for pid in ${pids.join(" ")}; do kill -0 "$pid" || exit 1; done
for path in ${words(absentPaths)}; do [ ! -e "$path" ] || exit 1; done
changed=$(find -H ${words(presentPaths)} -maxdepth 1 -newermt '${sinceText}') && [ -z "$changed" ] || exit 1
# A server that is stopped never answers, so the script waits for a timer, and the answer kills the timer.
sleep ${TMUX_TIMEOUT_SECONDS} >/dev/null &
timer=$!
if panes=$(${words(tmux.argv)}) && [ "$panes" = ${quoteShell(tmux.output.replace(/\n+$/, ""))} ]
then kill -KILL "$timer"
else kill "$timer"
fi >/dev/null &
asker=$!
wait "$timer"
case $? in
${KILLED}) echo ${quoteShell(line)} ;;
# The timer has run out. By the time of a late answer, another process may have its pid.
0) kill "$asker"; exit 1 ;;
*) exit 1 ;;
esac
`;
}
