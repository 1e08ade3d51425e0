/** Runs the `test` and `deploy` commands of the settings. */
import { closeSync, fstatSync } from "node:fs";
import process from "node:process";
import { withoutSessionVariables } from "../../lib/adapters/claude/claude.ts";
import { readWorktree } from "../../lib/adapters/store/worktrees.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { fileSize, openLog, readBytes } from "../../lib/basics/files.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { childProcess, searchPath } from "../../lib/basics/programs.ts";
import { MAX_TIMER_MS, MINUTE_MS } from "../../lib/rules/duration.ts";
import { portVariables } from "../worktree/setup-commands.ts";
import { type Backlog, type Claim, workspaceOf } from "./model.ts";
import { claimPath } from "./state.ts";

const MAX_SHOWN_BYTES = 4000;
/**
 * Runs "$1", and kills its whole process group when standard input closes. That input is a pipe from us, so the
 * command cannot outlive this script, however the script ends.
 */
const GUARD =
  'exec 3<&0; (read _ <&3; kill -KILL 0) & /bin/sh -c "$1" 3<&- </dev/null; status=$?; kill $!; exit $status';

/** Runs that command in the item's workspace, if it is set. It throws, with the end of the output, if the command fails. */
export async function runItemCommand(backlog: Backlog, claim: Claim, which: "test" | "deploy"): Promise<void> {
  const { [which]: command, timeoutMinutes } = backlog.settings;
  if (!command) return;
  const logPath = claimPath(backlog.name, claim.id, "log");
  warn(`Running: ${command}`);
  const log = openLog(logPath);
  const outputStart = fstatSync(log).size;
  const status = await runGuarded(command, claim, { log, timeoutMs: timeoutMinutes * MINUTE_MS });
  closeSync(log);
  if (status === 0) return;
  const how = status === null ? `was stopped after ${timeoutMinutes} minutes` : `failed with ${status}`;
  const output = endOfOutput(logPath, outputStart);
  throw new Error(`The ${which} command ${how}; all of its output is in ${tilde(logPath)}\n${output}`);
}

/** The command's exit status, null if it was killed, or the error that kept it from starting. */
async function runGuarded(
  command: string,
  claim: Claim,
  { log, timeoutMs }: { log: number; timeoutMs: number },
): Promise<number | null | Error> {
  const { dir } = workspaceOf(claim);
  const env = {
    ...withoutSessionVariables(process.env),
    PATH: searchPath(),
    ...portVariables(readWorktree(dir)?.port),
    BACKLOG_ITEM: claim.item.title,
  };
  const args = ["-c", GUARD, "sh", command];
  const child = childProcess().spawn("/bin/sh", args, { cwd: dir, env, detached: true, stdio: ["pipe", log, log] });
  const timer = setTimeout(() => child.stdin?.destroy(), Math.min(timeoutMs, MAX_TIMER_MS));
  const status = await new Promise<number | null | Error>((resolve) => child.on("exit", resolve).on("error", resolve));
  clearTimeout(timer);
  return status;
}

function endOfOutput(logPath: string, outputStart: number): string {
  const offset = Math.max(outputStart, fileSize(logPath) - MAX_SHOWN_BYTES);
  return new TextDecoder().decode(readBytes(logPath, offset, MAX_SHOWN_BYTES)).trim();
}
