/** Runs the test and deploy commands of the config. */
import { closeSync, fstatSync } from "node:fs";
import process from "node:process";
import { withoutSessionVariables } from "../../lib/adapters/claude/claude.ts";
import { readWorktree } from "../../lib/adapters/store/worktrees.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { fileSize, openLog, readBytes } from "../../lib/basics/files.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { childProcess, searchPath } from "../../lib/basics/programs.ts";
import { portVariables } from "../worktree/setup-commands.ts";
import type { Backlog, Claim } from "./model.ts";
import { pathIn } from "./state.ts";

const SHOWN_BYTES = 4000;
/** Its standard input closes when we end, however we do, and the command's whole process group then ends too. */
const GUARD =
  'exec 3<&0; (read _ <&3; kill -KILL 0) & /bin/sh -c "$1" 3<&- </dev/null; status=$?; kill $!; exit $status';

/** Runs one of the two, if it is set. It throws, with the end of the output, unless the command succeeds. */
export async function runCommand(backlog: Backlog, claim: Claim, which: "test" | "deploy"): Promise<void> {
  const { [which]: command, timeoutMinutes } = backlog.settings;
  if (!command) return;
  const { dir } = claim.workspace!;
  const path = pathIn(backlog.name, "claims", `${claim.id}.log`);
  const env = {
    ...withoutSessionVariables(process.env),
    PATH: searchPath(),
    ...portVariables(readWorktree(dir)?.port),
    BACKLOG_ITEM: claim.item.title,
  };
  warn(`Running: ${command}`);
  const log = openLog(path);
  const from = fstatSync(log).size;
  const child = childProcess()
    .spawn("/bin/sh", ["-c", GUARD, "sh", command], { cwd: dir, env, detached: true, stdio: ["pipe", log, log] });
  const timer = setTimeout(() => child.stdin!.destroy(), Math.min(timeoutMinutes * 60_000, 2 ** 31 - 1));
  const status = await new Promise((resolve) => child.on("exit", resolve).on("error", resolve));
  clearTimeout(timer);
  closeSync(log);
  if (status === 0) return;
  const tail = new TextDecoder().decode(readBytes(path, Math.max(from, fileSize(path) - SHOWN_BYTES), SHOWN_BYTES));
  const how = status === null ? `was stopped after ${timeoutMinutes} minutes` : `failed with ${status}`;
  throw new Error(`The ${which} command ${how}; all of its output is in ${tilde(path)}\n${tail.trim()}`);
}
