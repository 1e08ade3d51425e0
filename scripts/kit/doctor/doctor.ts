/** `claude-kit doctor`: runs every check, and prints each finding with its cure. It changes nothing. */
import { messageOf } from "../../../lib/basics/cli/errors.ts";
import { oneLine } from "../../../lib/rules/quote.ts";
import { companions } from "./companions.ts";
import { fault, type Finding, type Findings } from "./finding.ts";
import { hooks, predecessors, settings } from "./hooks.ts";
import { config, inbox, timers, tmuxOptions, versions } from "./machine.ts";
import { history, index, stores } from "./stores.ts";

const CHECKS: Record<string, () => Findings | Promise<Findings>> = {
  versions,
  settings,
  config,
  hooks,
  predecessors,
  tmux: tmuxOptions,
  timers,
  inbox,
  stores,
  companions,
  index,
  history,
};
const MARKS = { ok: "✓", warning: "!", fault: "✗" };

/** It returns the exit status: 1 if there is a fault. */
export async function doctor(json: boolean): Promise<number> {
  const all: (Finding & { check: string })[] = [];
  for (const [check, run] of Object.entries(CHECKS)) {
    const found = await Promise.try(run).catch((error) => [fault(messageOf(error), "mend that, and run this again")]);
    for (const finding of found.flatMap((one) => one || [])) {
      // Several checks read the same file.
      if (finding.level !== "ok" && all.some(({ message }) => message === finding.message)) continue;
      all.push({ check, ...finding });
      const { level, message, cure } = finding;
      if (!json) {
        console.log(
          "%s",
          `${MARKS[level]} ${check.padEnd(12)} ${oneLine(message)}${
            cure ? `\n${"→".padStart(16)} ${oneLine(cure)}` : ""
          }`,
        );
      }
    }
  }
  if (json) console.log("%s", JSON.stringify(all, null, 2));
  return Number(all.some(({ level }) => level === "fault"));
}
