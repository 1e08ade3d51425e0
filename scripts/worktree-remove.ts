#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Removes a git worktree without losing work. It is also the WorktreeRemove hook. */
import { resolve } from "node:path";
import type { CommandArguments } from "../lib/basics/cli/arguments.ts";
import { messageOf, UsageError } from "../lib/basics/cli/errors.ts";
import { printText } from "../lib/basics/cli/output.ts";
import { runScript } from "../lib/basics/cli/script.ts";
import type { ExitStatus } from "../lib/basics/cli/subcommands.ts";
import { readConfig } from "../lib/basics/config.ts";
import { alertUser, readWorktreePayload, showToUser } from "./worktree/as-hook.ts";
import { completeWorktrees, enterProject, lookUp, matchWorktree, requireWorktree } from "./worktree/find.ts";
import { removeMerged } from "./worktree/removal/merged.ts";
import { type RemoveOptions, removeWorktree } from "./worktree/removal/remove.ts";
import { KEEP_LEFTOVERS_DAYS } from "./worktree/removal/saved.ts";
import { tidyRemoved } from "./worktree/removal/tidy.ts";
import { undoRemoval } from "./worktree/removal/undo.ts";

const help = `
Usage: worktree-remove <name | project@name | path> [--force] [--dry-run]
       worktree-remove --merged [project] [--dry-run] | --undo DIR

Removes a worktree, unless it has uncommitted work or another Claude. Whatever is not proved to exist elsewhere,
or to be build output, is kept in .removed/ for ${KEEP_LEFTOVERS_DAYS} days. The branch stays, except a worktree-* branch that is
merged or pushed. With no name it reads {"worktree_path": "…"} from standard input, as a hook.

  --force      save the worktree first, close its idle Claude, and print the command that brings it back
  --merged     remove every worktree whose branch is merged
  --undo DIR   bring back a worktree from .removed/
  --dry-run    only say what would be removed

Examples:
  worktree-remove fix-login
  worktree-remove --merged --dry-run`;

const flags = { force: "boolean", merged: "boolean", undo: "string", "dry-run": "boolean" } as const;

type Arguments = CommandArguments<typeof flags>;

async function main(args: Arguments): Promise<ExitStatus> {
  checkArguments(args);
  const { flags, words } = args;
  const options = { force: flags.force, dryRun: flags["dry-run"] };
  if (flags.undo !== undefined) return printText(await undoRemoval(resolve(flags.undo)));
  if (flags.merged) return await removeMergedIn(words.at(0), options);
  if (words.length) return await removeNamed(words[0], options);
  await removeFromStdin(options);
}

function checkArguments({ flags, words }: Arguments): void {
  if (words.length > (flags.undo ? 0 : 1)) throw new UsageError("Too many arguments");
  if (words[0] === "") throw new UsageError("The name is empty");
  if (flags.merged && flags.force) throw new UsageError("--merged does not go with --force");
  if (flags.undo !== undefined && Object.keys(flags).length > 1) {
    throw new UsageError("--undo goes with no other option");
  }
}

async function removeMergedIn(project: string | undefined, options: RemoveOptions): Promise<ExitStatus> {
  const config = await readConfig();
  enterProject(project, config);
  return await removeMerged(config, options) ? 0 : 1;
}

async function removeNamed(word: string, options: RemoveOptions): Promise<void> {
  const lookup = await lookUp(word, await readConfig());
  const finished = options.dryRun ? [] : await tidyRemoved(lookup.repo, lookup.settings);
  // An earlier removal of this very worktree was killed.
  if (matchWorktree(lookup, finished)) return;
  await removeWorktree(requireWorktree(lookup, "remove"), options);
}

async function removeFromStdin(options: RemoveOptions): Promise<void> {
  const { value: path, isHook } = readWorktreePayload("worktree_path");
  if (!isHook) return await removeNamed(path, options);
  try {
    await removeNamed(path, { ...options, sayKept: showToUser });
  } catch (error) {
    await alertUser("Claude: the worktree was kept", messageOf(error));
    throw error;
  }
}

if (import.meta.main) await runScript({ name: "worktree-remove", help, flags, complete: completeWorktrees, main });
