#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Saves which conversation is in which pane, and brings back the state of any such moment. */
import { basename } from "node:path";
import type { CommandArguments } from "../lib/basics/cli/arguments.ts";
import { hasTerminal } from "../lib/basics/cli/ask.ts";
import { UsageError } from "../lib/basics/cli/errors.ts";
import { printJson, printLine } from "../lib/basics/cli/output.ts";
import { runScript } from "../lib/basics/cli/script.ts";
import type { ExitStatus, Subcommands } from "../lib/basics/cli/subcommands.ts";
import { printTable } from "../lib/basics/cli/table.ts";
import { isFailure } from "../lib/rules/revival-result.ts";
import { snapshotCells, snapshotItem } from "./snapshot/describe.ts";
import { findSnapshot, hasConversations, lastGoodSnapshot, snapshots } from "./snapshot/folder.ts";
import { pickSnapshot } from "./snapshot/pick.ts";
import { restoreSnapshot } from "./snapshot/restore.ts";
import { describeSave, saveSnapshot } from "./snapshot/save.ts";

const HELP = `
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

const FLAGS = { "dry-run": "boolean", json: "boolean" } as const;

type Args = CommandArguments<typeof FLAGS>;

const SUBCOMMANDS: Subcommands<typeof FLAGS> = {
  save: { run: save },
  restore: { flags: ["dry-run"], maxWords: 1, run: restore },
  list: { flags: ["json"], run: list },
  pick: { flags: ["dry-run"], run: pickAndRestore },
};

const NO_SNAPSHOT = 'There is no snapshot with a conversation in it ("claude-restore" needs none)';

async function save(): Promise<void> {
  printLine(describeSave(await saveSnapshot()));
}

async function restore({ flags, words }: Args): Promise<ExitStatus> {
  const name = words.at(0);
  const snapshot = name === undefined ? lastGoodSnapshot() : findSnapshot(name);
  if (!snapshot) throw new Error(NO_SNAPSHOT);
  // A user who names an earlier moment wants the conversations of that moment, and not what a /clear made of them.
  const follow = name === undefined || name === "latest";
  const results = await restoreSnapshot(snapshot, { follow, dryRun: flags["dry-run"] });
  return results.some(isFailure) ? 1 : 0;
}

async function list({ flags }: Args): Promise<void> {
  const all = [...snapshots()];
  if (flags.json) return printJson(all.map(snapshotItem));
  if (!all.length) return console.error('No snapshots ("claude-snapshot save" takes one)');
  await printTable(all.map((snapshot) => [basename(snapshot.path), ...snapshotCells(snapshot)]));
}

async function pickAndRestore({ flags }: Args): Promise<ExitStatus> {
  if (!hasTerminal()) throw new UsageError('"pick" needs a terminal');
  const all = [...snapshots()];
  if (!all.some(hasConversations)) throw new Error(NO_SNAPSHOT);
  const snapshot = await pickSnapshot(all);
  if (!snapshot) return 0;
  const results = await restoreSnapshot(snapshot, { follow: false, dryRun: flags["dry-run"] });
  return results.some(isFailure) ? 1 : 0;
}

if (import.meta.main) await runScript({ name: "claude-snapshot", help: HELP, flags: FLAGS, subcommands: SUBCOMMANDS });
