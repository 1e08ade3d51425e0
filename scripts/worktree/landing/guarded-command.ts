/** Runs a test or deploy command that cannot outlive this script, and that has a time limit. */
import { closeSync, fstatSync } from "node:fs";
import { warn } from "../../../lib/basics/cli/errors.ts";
import { fileSize, openLog, readBytes } from "../../../lib/basics/files.ts";
import { tilde } from "../../../lib/basics/paths.ts";
import { childProcess, type Environment } from "../../../lib/basics/programs.ts";
import { MAX_TIMER_MS, MINUTE_MS } from "../../../lib/rules/duration.ts";

const MAX_SHOWN_BYTES = 4000;
/**
 * Runs "$1", and kills its whole process group when standard input closes. That input is a pipe from us, so the
 * command cannot outlive this script, however the script ends.
 */
const GUARD =
  'exec 3<&0; (read _ <&3; kill -KILL 0) & /bin/sh -c "$1" 3<&- </dev/null; status=$?; kill $!; exit $status';

export interface GuardedCommand {
  /** What the user calls it: "test" or "deploy". */
  name: string;
  command: string;
  cwd: string;
  env: Environment;
  logPath: string;
  timeoutMinutes: number;
}

/** The command ran and failed. The message ends with the end of its output. */
export class CommandFailed extends Error {
  constructor(message: string, readonly command: string) {
    super(message);
  }
}

/** Runs the command, and throws `CommandFailed` unless it succeeds. */
export async function runGuarded(request: GuardedCommand): Promise<void> {
  const { name, command, logPath, timeoutMinutes } = request;
  warn(`Running: ${command}`);
  const log = openLog(logPath);
  const outputStart = fstatSync(log).size;
  const status = await waitForExit(request, log);
  closeSync(log);
  if (status === 0) return;
  const how = status === null ? `was stopped after ${timeoutMinutes} minutes` : `failed with ${status}`;
  const output = endOfOutput(logPath, outputStart);
  const message = `The ${name} command ${how}; all of its output is in ${tilde(logPath)}\n${output}`;
  throw new CommandFailed(message.trimEnd(), command);
}

/** The command's exit status, null if it was killed, or the error that kept it from starting. */
async function waitForExit({ command, cwd, env, timeoutMinutes }: GuardedCommand, log: number): Promise<unknown> {
  const child = childProcess()
    .spawn("/bin/sh", ["-c", GUARD, "sh", command], { cwd, env, detached: true, stdio: ["pipe", log, log] });
  const timer = setTimeout(() => child.stdin?.destroy(), Math.min(timeoutMinutes * MINUTE_MS, MAX_TIMER_MS));
  const status = await new Promise((done) => child.on("exit", done).on("error", done));
  clearTimeout(timer);
  return status;
}

function endOfOutput(logPath: string, outputStart: number): string {
  const from = Math.max(outputStart, fileSize(logPath) - MAX_SHOWN_BYTES);
  return new TextDecoder().decode(readBytes(logPath, from, MAX_SHOWN_BYTES)).trim();
}
