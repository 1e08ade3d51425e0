#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Makes a git worktree that is ready to work in, and prints its path. It is also the WorktreeCreate hook. */
import process from "node:process";
import { callingClaude } from "../lib/adapters/claude/caller.ts";
import { openRepo } from "../lib/adapters/git/git.ts";
import type { CommandArguments } from "../lib/basics/cli/arguments.ts";
import { UsageError, warn } from "../lib/basics/cli/errors.ts";
import { printText } from "../lib/basics/cli/output.ts";
import { runScript } from "../lib/basics/cli/script.ts";
import type { ExitStatus } from "../lib/basics/cli/subcommands.ts";
import { type Config, readConfig } from "../lib/basics/config.ts";
import { adoptWorktree } from "./worktree/adopt.ts";
import { approveCommands } from "./worktree/approval.ts";
import { alertUser, readWorktreePayload, startTouchingSettings } from "./worktree/as-hook.ts";
import { type Created, createWorktree } from "./worktree/create.ts";
import { enterProject, placeForNew } from "./worktree/find.ts";
import { printWorktrees } from "./worktree/list.ts";
import { readRepoWorktreeSettings } from "./worktree/settings.ts";

const help = `
Usage: worktree-create <name | project@name> [--from REF | --pr N] [--setup]
       worktree-create --list [project] [--json] | --adopt PATH | --approve [project] [--yes]

Makes <repo>__worktrees/<name> on the branch of that name, sets it up, and prints its path. If the worktree is
there already, it finishes what is left to do. With no name it reads {"name": "…"} from standard input, as a hook.

  --from REF     where a new branch begins (default: HEAD)
  --pr N         check out a pull request; the name defaults to pr-N
  --setup        run the setup commands again
  --list         show each worktree's branch, port, changes, session and conflicts
  --adopt PATH   move a worktree out of .claude/worktrees/
  --approve      read and approve the commands in the repository's .claude/worktree.jsonc

Examples:
  cd "$(worktree-create fix-login)"
  worktree-create --pr 42`;

const flags = {
  from: "string",
  pr: "string",
  setup: "boolean",
  list: "boolean",
  json: "boolean",
  adopt: "string",
  approve: "boolean",
  yes: "boolean",
} as const;

type Arguments = CommandArguments<typeof flags>;

/** The flags that ask for something other than a new worktree, each with the flags that go with it. */
const OTHER_MODES: Record<string, string[]> = { list: ["json"], adopt: [], approve: ["yes"] };
const CREATION_FLAGS = ["from", "pr", "setup"];

async function main(args: Arguments): Promise<ExitStatus> {
  checkArguments(args);
  const { flags, words } = args;
  const config = await readConfig();
  if (flags.list || flags.approve) enterProject(words.at(0), config);
  if (flags.list) return await printWorktrees(config, { json: flags.json });
  if (flags.approve) return await approve(config, { yes: flags.yes });
  if (flags.adopt !== undefined) return report(await adoptWorktree(flags.adopt, config));

  const pr = flags.pr?.replace("#", "");
  const options = { from: flags.from, pr, setUpAgain: flags.setup };
  const name = words.at(0) ?? (pr && `pr-${pr}`);
  if (name === undefined) return await createFromStdin(options, config);
  return report(await createWorktree({ ...options, ...placeForNew(name, config) }, config));
}

function checkArguments({ flags, words }: Arguments): void {
  const mode = Object.keys(OTHER_MODES).find((flag) => flag in flags);
  const allowed = mode ? [mode, ...OTHER_MODES[mode]] : CREATION_FLAGS;
  const stray = Object.keys(flags).find((flag) => !allowed.includes(flag));
  if (stray) throw new UsageError(`--${stray} does not go with ${mode ? `--${mode}` : "a name"}`);
  if (words.length > (mode === "adopt" ? 0 : 1)) throw new UsageError("Too many arguments");
  if (flags.pr !== undefined && (flags.from || !/^#?\d+$/.test(flags.pr))) {
    throw new UsageError("--pr takes a number, and no --from");
  }
}

/** It exits 0 even if the setup failed: a hook that fails ends Claude's launch, and the worktree is still worth having. */
async function createFromStdin(options: { from?: string; setUpAgain?: boolean }, config: Config): Promise<void> {
  const { value: name, cwd, isHook } = readWorktreePayload("name");
  const caller = callingClaude();
  const created = await createWorktree({ ...options, name, cwd: caller.projectDir ?? cwd ?? process.cwd() }, config);
  report(created);
  if (!isHook) return;
  if (caller.pid) startTouchingSettings(created.path);
  if (created.problem) await alertUser(`Claude: ${name} is not set up`, created.problem);
}

function report({ path, problem }: Created): ExitStatus {
  if (problem) warn(problem);
  printText(path);
  return problem ? 1 : 0;
}

async function approve(config: Config, options: { yes?: boolean }): Promise<void> {
  const { approval } = await readRepoWorktreeSettings(openRepo(process.cwd()), config);
  if (!approval) return warn("The repository has no commands to approve");
  if (!approveCommands(approval, options)) throw new Error('Nothing was approved (without a terminal, add "--yes")');
  warn("Approved, for as long as they stay the same");
}

if (import.meta.main) await runScript({ name: "worktree-create", help, flags, main });
