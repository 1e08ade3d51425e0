#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Removes a git worktree without losing work. It is also the WorktreeRemove hook. */
import { resolve } from "node:path";
import { listWorktrees, openRepo } from "../lib/adapters/git/git.ts";
import { type Arguments, type Command, runScript } from "../lib/basics/cli/cli.ts";
import { messageOf, UsageError } from "../lib/basics/cli/errors.ts";
import { readConfig } from "../lib/basics/config.ts";
import { readPayload, tellUser } from "./worktree/as-hook.ts";
import { findTarget, removeMerged, removeWorktree } from "./worktree/remove.ts";
import { bringBack } from "./worktree/trash.ts";

const help = `
Usage: worktree-remove <name | path> [--force] [--dry-run]
       worktree-remove --merged [--dry-run] | --undo DIR

Removes a worktree, unless it has uncommitted work or another Claude. Its branch stays, except a worktree-*
one that is merged or pushed. With no name it reads {"worktree_path": "…"} from standard input, as a hook.

  --force      save the worktree first, and print the command that brings it back
  --merged     remove every worktree whose branch is merged
  --undo DIR   bring back one that --force saved
  --dry-run    only say what would be removed

Examples:
  worktree-remove fix-login
  worktree-remove --merged --dry-run`;

const flags = { force: "boolean", merged: "boolean", undo: "string", "dry-run": "boolean" } as const;

async function main({ flags, words: given, rest }: Arguments<typeof command.flags>): Promise<number | void> {
  const words = [...given, ...rest];
  const options = { force: flags.force, dryRun: flags["dry-run"] };
  if (words.length > (flags.merged || flags.undo ? 0 : 1)) throw new UsageError("Too many arguments");
  if (words[0] === "") throw new UsageError("The name is empty");
  if (flags.merged && flags.force) throw new UsageError("--merged does not go with --force");
  if (flags.undo !== undefined) {
    if (Object.keys(flags).length > 1) throw new UsageError("--undo goes with no other option");
    return console.log("%s", await bringBack(resolve(flags.undo)));
  }
  if (flags.merged) return Number(!await removeMerged(await readConfig(), options));
  const { value, isHook } = words.length ? { value: words[0], isHook: false } : await readPayload("worktree_path");
  try {
    await removeWorktree(await findTarget(value, await readConfig()), options);
  } catch (error) {
    if (isHook) await tellUser("worktree-remove", "Claude: the worktree was kept", messageOf(error));
    throw error;
  }
}

const command: Command<typeof flags> = {
  name: "worktree-remove",
  help,
  flags,
  complete: (_, flag) =>
    !flag && listWorktrees(openRepo(".")).flatMap(({ branch, isMain }) => branch && !isMain ? branch : []),
};
if (import.meta.main) await runScript(command, main);
