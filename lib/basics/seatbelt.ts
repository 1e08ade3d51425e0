/** macOS's sandbox. `sandbox-exec` replaces itself with its command, so only the kernel knows that it was there. */
import { findProgram, run } from "./programs.ts";

const TIMEOUT_MS = 5000;
/** With no operation named, `sandbox_check` gives 1 for a process that has any profile, and else 0. */
const SCRIPT = `function run(pids) {
  ObjC.bindFunction("sandbox_check", ["int", ["int", "void *", "int"]]);
  return pids.map(function (pid) { return $.sandbox_check(Number(pid), null, 0); }).join(" ");
}`;

/** Whether each process has a sandbox profile; `undefined` if this system cannot say. It can throw `NoAnswer`. */
export function readSeatbelts(pids: number[]): boolean[] | undefined {
  const osascript = findProgram("osascript");
  if (!osascript) return undefined;
  const argv = [osascript, "-l", "JavaScript", "-e", SCRIPT, ...pids.map(String)];
  const answers = run(argv, { timeoutMs: TIMEOUT_MS }).stdout.trim().split(" ");
  const isWhole = answers.length === pids.length && answers.every((answer) => /^[01]$/.test(answer));
  return isWhole ? answers.map((answer) => answer === "1") : undefined;
}
