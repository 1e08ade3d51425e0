#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Shows every conversation that is running or can be restored. */
import { type Arguments, checkAction, printTable, runScript, UsageError } from "../lib/cli.ts";
import { readConfigOrDefaults } from "../lib/config.ts";
import { scan } from "../lib/observe.ts";
import { overview, type Row } from "../lib/overview.ts";
import { oneLine } from "../lib/quote.ts";
import { shortId } from "../lib/targets.ts";

const help = `
Usage: claude-tmux list [--json]

Lists conversations: ▶ running a turn, ⏸ waiting for you, ✓ finished its turn, ✗ dead, for claude-restore.

  --json   print an array with id, project, address, state, title, waitingFor, dir, pane and pid

Examples:
  claude-tmux list
  claude-tmux list --json | jq -r '.[] | select(.state == "waiting") | .project'`;

const flags = { json: "boolean" } as const;

const MARKS: Record<Row["state"], string> = { running: "▶", waiting: "⏸", finished: "✓", dead: "✗" };

async function main({ flags, words: [action, ...more] }: Arguments<typeof command.flags>): Promise<void> {
  checkAction(action, { list: "json" }, flags);
  if (more.length) throw new UsageError('"list" takes no arguments');
  const rows = overview(await scan(), await readConfigOrDefaults());
  if (flags.json) return console.log("%s", JSON.stringify(rows, null, 2));
  if (!rows.length) return console.error('No conversations ("claude-launch <project>" starts one)');
  printTable(rows.map(({ state, project, address, id, title, waitingFor }) => [
    `${MARKS[state]} ${state}`,
    project,
    address ?? "-",
    shortId(id ?? undefined),
    oneLine(title, 50) + (waitingFor ? ` (${waitingFor})` : ""),
  ]));
}

const command = { name: "claude-tmux", help, flags };
if (import.meta.main) await runScript(command, main);
