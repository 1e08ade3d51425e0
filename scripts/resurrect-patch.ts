#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Makes the Claude panes of a tmux-resurrect save resume their conversations. */
import { readOptions } from "../lib/adapters/tmux/tmux.ts";
import { type Arguments, runScript } from "../lib/basics/cli/cli.ts";
import { UsageError, warn } from "../lib/basics/cli/errors.ts";
import { printTable } from "../lib/basics/cli/table.ts";
import { shortId } from "../lib/rules/targets.ts";
import { withClaude } from "./resurrect/lines.ts";
import { lastSave, patchSave } from "./resurrect/patch.ts";

const help = `
Usage: resurrect-patch [save file] [--dry-run]

Rewrites the Claude panes of a tmux-resurrect save, by default its "last", so that each resumes its current
conversation. No other line changes. The claude.tmux plugin does this at every save.

  --dry-run   only say what would change

Examples:
  resurrect-patch
  tmux set -g @resurrect-hook-post-save-layout 'resurrect-patch >/dev/null'`;

const flags = { "dry-run": "boolean" } as const;

async function main({ flags, words, rest }: Arguments<typeof command.flags>): Promise<void> {
  const [file, ...more] = [...words, ...rest];
  if (more.length) throw new UsageError("Give at most one save file");
  const patched = await patchSave(file ?? lastSave(), flags["dry-run"]);
  if (!patched.length) console.log("No Claude panes to patch");
  const done = flags["dry-run"] ? "would be patched" : "patched";
  await printTable(patched.map(({ address, id, changed }) => [address, shortId(id), changed ? done : "unchanged"]));
  const [processes, isLoaded] = readOptions("@resurrect-processes", "@resurrect-save-script-path");
  if (patched.length && isLoaded && !processes.includes("claude") && withClaude(processes) !== processes) {
    warn('tmux-resurrect will not start them until "claude" is in @resurrect-processes (claude.tmux adds it)');
  }
}

const command = { name: "resurrect-patch", help, flags };
if (import.meta.main) await runScript(command, main);
