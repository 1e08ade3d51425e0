#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Lands a worktree: it rebases the branch, tests it, fast-forwards the target, and removes the worktree. */
import { openRepo, requireFullGit, tryGit } from "../lib/adapters/git/git.ts";
import type { CommandArguments } from "../lib/basics/cli/arguments.ts";
import { messageOf, UsageError, warn } from "../lib/basics/cli/errors.ts";
import { runScript } from "../lib/basics/cli/script.ts";
import type { ExitStatus } from "../lib/basics/cli/subcommands.ts";
import { readConfig } from "../lib/basics/config.ts";
import { composed } from "../lib/basics/paths.ts";
import { linkedAdminDir } from "./worktree/admin.ts";
import { completeWorktrees, lookUp, matchWorktree, requireWorktree } from "./worktree/find.ts";
import { askClaude, isForClaude } from "./worktree/merge/ask.ts";
import { mergeWorktree } from "./worktree/merge/merge.ts";
import { tidyRemoved } from "./worktree/removal/tidy.ts";

const help = `
Usage: worktree-merge [name | project@name] [--into BRANCH] [--squash] [--pr] [--keep] [--ask] [--dry-run]

Rebases a worktree's branch on its target, runs the tests, fast-forwards the target, closes the worktree's idle
Claude, and removes the worktree and its branch. With no name, it lands the worktree that you are in. After
uncommitted work, a busy Claude, a conflict or a failed test, it exits 1 and everything is as it was.

  --into BRANCH  the target (default: the branch that the worktree began from)
  --squash       land the branch as one commit
  --pr           push the branch and open a pull request instead; nothing else ever pushes
  --keep         leave the worktree, its branch and its Claude
  --ask          hand a conflict or a failed test to the worktree's Claude
  --dry-run      only say what would be done

The test command is "worktrees.test" in the config, or else "backlog.test".

Examples:
  worktree-merge fix-login
  worktree-merge myapp@fix-login --squash --ask`;

const FLAGS = {
  into: "string",
  squash: "boolean",
  pr: "boolean",
  keep: "boolean",
  ask: "boolean",
  "dry-run": "boolean",
} as const;

async function main({ flags, words }: CommandArguments<typeof FLAGS>): Promise<ExitStatus> {
  if (words.length > 1) throw new UsageError("Too many arguments");
  if (words[0] === "" || flags.into === "") throw new UsageError("The name is empty");
  requireFullGit("a merge");
  const options = { ...flags, dryRun: flags["dry-run"] };
  const config = await readConfig();
  const lookup = await lookUp(words.at(0) ?? currentCheckout(), config);
  const finished = options.dryRun ? [] : await tidyRemoved(lookup.repo, lookup.settings);
  // An earlier merge of this very worktree was killed while it removed the worktree.
  if (matchWorktree(lookup, finished)) return;

  const found = requireWorktree(lookup, "merge");
  try {
    await mergeWorktree(found, options);
  } catch (error) {
    if (!flags.ask || !isForClaude(error)) throw error;
    warn(error.message);
    await askClaude(found, error, config).catch((failure) => warn(`Cannot ask its Claude: ${messageOf(failure)}`));
    return 1;
  }
}

function currentCheckout(): string {
  const { ok, stdout } = tryGit(".", ["rev-parse", "--show-toplevel"]);
  const top = composed(stdout.replace(/\n$/, ""));
  if (!ok || linkedAdminDir(top) === openRepo(top).gitDir) {
    throw new UsageError("Give a name, or run this in a worktree");
  }
  return top;
}

if (import.meta.main) {
  await runScript({ name: "worktree-merge", help, flags: FLAGS, complete: completeWorktrees, main });
}
