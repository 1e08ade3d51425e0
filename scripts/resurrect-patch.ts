#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Makes the Claude panes of a tmux-resurrect save resume their conversations. */
import { readOptions } from "../lib/adapters/tmux/tmux.ts";
import type { CommandArguments } from "../lib/basics/cli/arguments.ts";
import { UsageError, warn } from "../lib/basics/cli/errors.ts";
import { printText } from "../lib/basics/cli/output.ts";
import { runScript } from "../lib/basics/cli/script.ts";
import { printTable } from "../lib/basics/cli/table.ts";
import { shortId } from "../lib/rules/targets.ts";
import { type PatchedPane, patchSave } from "./resurrect/patch.ts";
import { withClaudeListed } from "./resurrect/processes-option.ts";
import { lastSave } from "./resurrect/save-file.ts";

const HELP = `
Usage: resurrect-patch [save file] [--dry-run]

Rewrites the Claude panes of a tmux-resurrect save, by default its "last", so that each resumes its current
conversation. No other line changes. The claude.tmux plugin does this at every save.

  --dry-run   only say what would change

Examples:
  resurrect-patch
  tmux set -g @resurrect-hook-post-save-layout 'resurrect-patch >/dev/null'`;

const FLAGS = { "dry-run": "boolean" } as const;

async function main({ flags, words }: CommandArguments<typeof FLAGS>): Promise<void> {
  if (words.length > 1) throw new UsageError("Give at most one save file");
  const dryRun = flags["dry-run"];
  const patched = await patchSave(words[0] ?? lastSave(), { dryRun });
  if (!patched.length) return printText("No Claude panes to patch");
  await printPatched(patched, { dryRun });
  warnIfClaudeIsNotListed();
}

async function printPatched(patched: PatchedPane[], { dryRun }: { dryRun?: boolean }): Promise<void> {
  const outcome = dryRun ? "would be patched" : "patched";
  await printTable(patched.map(({ address, id, changed }) => [address, shortId(id), changed ? outcome : "unchanged"]));
}

function warnIfClaudeIsNotListed(): void {
  const [processes, resurrectScript] = readOptions("@resurrect-processes", "@resurrect-save-script-path");
  const isResurrectLoaded = resurrectScript !== "";
  // The user may have listed Claude in another form, such as "~claude".
  const isListed = processes.includes("claude") || withClaudeListed(processes) === processes;
  if (isResurrectLoaded && !isListed) {
    warn('tmux-resurrect will not start them until "claude" is in @resurrect-processes (claude.tmux adds it)');
  }
}

if (import.meta.main) await runScript({ name: "resurrect-patch", help: HELP, flags: FLAGS, main });
