#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Saves which conversation is in which pane, and brings back the state of any such moment. */
import { basename } from "node:path";
import { hasTerminal } from "../lib/basics/cli/ask.ts";
import { type Arguments, checkAction, type Command, runScript } from "../lib/basics/cli/cli.ts";
import { UsageError } from "../lib/basics/cli/errors.ts";
import { printTable } from "../lib/basics/cli/table.ts";
import { oneLine } from "../lib/rules/quote.ts";
import { findSnapshot, lastGoodSnapshot, snapshots } from "./snapshot/folder.ts";
import { breakdown, describeSnapshot, pickSnapshot } from "./snapshot/pick.ts";
import { restoreSnapshot } from "./snapshot/restore.ts";
import { saveSnapshot } from "./snapshot/save.ts";

const help = `
Usage: claude-snapshot save
       claude-snapshot restore [snapshot] [--dry-run]
       claude-snapshot list [--json]
       claude-snapshot pick [--dry-run]

A snapshot holds the running conversations, and the windows and panes of their tmux server. The last 100 are kept.

  save      take one, unless nothing has changed
  restore   bring back the newest that is not empty, or the one with that name or path
  list      show them, newest first
  pick      choose one to restore, with a preview

Examples:
  claude-snapshot restore --dry-run
  claude-snapshot restore 20260314-091500
  claude-snapshot restore ~/.tmux/claude-sessions/claude_save.txt`;

const flags = { "dry-run": "boolean", json: "boolean" } as const;

const ACTIONS = { save: "", restore: "dry-run", list: "json", pick: "dry-run" };

async function main({ flags, words: [word, ...names] }: Arguments<typeof command.flags>): Promise<number | void> {
  const action = checkAction(word, ACTIONS, flags);
  if (names.length > Number(action === "restore")) throw new UsageError(`Too many arguments for "${action}"`);
  if (action === "save") return console.log("%s", oneLine(await saveSnapshot()));
  if (action === "list") return list(!!flags.json);
  if (action === "pick" && !hasTerminal()) throw new UsageError('"pick" needs a terminal');
  const newest = names.length ? findSnapshot(names[0]) : lastGoodSnapshot();
  if (!newest) throw new Error('There is no snapshot with a conversation in it ("claude-restore" needs none)');
  const snapshot = action === "pick" ? await pickSnapshot([...snapshots()]) : newest;
  if (!snapshot) return;
  const follow = action === "restore" && (names[0] ?? "latest") === "latest";
  return Number(!await restoreSnapshot(snapshot, { follow, dryRun: flags["dry-run"] }));
}

async function list(json: boolean): Promise<void> {
  const all = [...snapshots()];
  if (!json && !all.length) return console.error('No snapshots ("claude-snapshot save" takes one)');
  if (!json) return await printTable(all.map((snapshot) => [basename(snapshot.path), ...describeSnapshot(snapshot)]));
  const items = all.map((snapshot) => ({
    name: basename(snapshot.path),
    path: snapshot.path,
    time: new Date(snapshot.at),
    count: snapshot.conversations.length,
    sessions: Object.fromEntries(breakdown(snapshot)),
  }));
  console.log("%s", JSON.stringify(items, null, 2));
}

const command: Command<typeof flags> = {
  name: "claude-snapshot",
  help,
  flags,
  actions: ACTIONS,
};
if (import.meta.main) await runScript(command, main);
