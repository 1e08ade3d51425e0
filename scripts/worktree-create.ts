#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Makes a git worktree that is ready to work in, and prints its path. It is also the WorktreeCreate hook. */
import process from "node:process";
import { openRepo } from "../lib/adapters/git/git.ts";
import { type Arguments, runScript } from "../lib/basics/cli/cli.ts";
import { UsageError, warn } from "../lib/basics/cli/errors.ts";
import { type Config, readConfig } from "../lib/basics/config.ts";
import { again, runDetached } from "../lib/basics/programs.ts";
import { nudge, readPayload, tellUser } from "./worktree/as-hook.ts";
import { adoptWorktree, type Created, createWorktree } from "./worktree/create.ts";
import { printWorktrees } from "./worktree/list.ts";
import { approve, readSettings } from "./worktree/settings.ts";

const help = `
Usage: worktree-create <name> [--from REF | --pr N] [--setup]
       worktree-create --list [--json] | --adopt PATH | --approve [--yes]

Makes <repo>__worktrees/<name> on the branch of that name, sets it up, and prints its path. If it is there
already, it finishes what is left to do. With no name it reads {"name": "…"} from standard input, as a hook.

  --from REF     where a new branch begins (default: HEAD)
  --pr N         check out a pull request; the name defaults to pr-N
  --setup        run the setup commands again
  --list         show each worktree's branch, port, changes and session
  --adopt PATH   move one out of .claude/worktrees/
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
  nudge: "string",
} as const;

/** The flags that go with each way of calling it. */
const MODES = { list: "json", adopt: "", approve: "yes", nudge: "" };

async function main({ flags, words: given, rest }: Arguments<typeof command.flags>): Promise<number | void> {
  const words = [...given, ...rest];
  const [mode, allowed] = Object.entries(MODES).find(([mode]) => mode in flags) ?? ["", "from pr setup"];
  const stray = Object.keys(flags).find((flag) => flag !== mode && !allowed.split(" ").includes(flag));
  if (stray) throw new UsageError(`--${stray} does not go with ${mode ? `--${mode}` : "a name"}`);
  if (words.length > (mode ? 0 : 1)) throw new UsageError("Too many arguments");
  const { from, pr } = flags;
  if (pr !== undefined && (from || !/^#?\d+$/.test(pr))) throw new UsageError("--pr takes a number, and no --from");
  if (flags.nudge) return await nudge(flags.nudge);
  const config = await readConfig();
  if (flags.list) return await printWorktrees(config, !!flags.json);
  if (flags.approve) return await approveCommands(config, !!flags.yes);
  if (flags.adopt !== undefined) return report(await adoptWorktree(flags.adopt, config));

  const request = { from, pr: pr?.replace("#", ""), setUpAgain: flags.setup };
  const name = words[0] ?? (pr && `pr-${request.pr}`);
  if (name !== undefined) return report(await createWorktree({ ...request, name, cwd: process.cwd() }, config));
  const { value, cwd, isHook } = await readPayload("name");
  const created = await createWorktree({
    ...request,
    name: value,
    cwd: process.env.CLAUDE_PROJECT_DIR || cwd || process.cwd(),
  }, config);
  // A hook that fails ends the launch, and the worktree is still worth having.
  report(created);
  if (!isHook) return;
  if (process.env.CLAUDE_PID) runDetached(again("--nudge", created.path), { cwd: "/" });
  if (created.problem) await tellUser("worktree-create", `Claude: ${value} is not set up`, created.problem);
}

function report({ path, problem }: Created): number {
  if (problem) warn(problem);
  console.log("%s", path);
  return Number(!!problem);
}

async function approveCommands(config: Config, yes: boolean): Promise<void> {
  const settings = await readSettings(openRepo(process.cwd()), config);
  if (!approve(settings, yes)) throw new Error('Nothing was approved (without a terminal, add "--yes")');
  warn(settings.approval ? "Approved, for as long as they stay the same" : "The repository has no commands to approve");
}

const command = { name: "worktree-create", help, flags };
if (import.meta.main) await runScript(command, main);
