/** Finds out whether a directory can be read. A subprocess asks, because a hung mount never answers. */
import { statSync } from "node:fs";
import process from "node:process";
import { hasCode } from "./files.ts";
import { privacyCure, saysNotPermitted } from "./privacy.ts";
import { childProcess, findProgram, joinPaths, SYSTEM_DIRS } from "./programs.ts";

const TIMEOUT_MS = 3000;

/** `refusal` is there only if the system refuses the directory. It is a sentence with the way out. */
export interface Reach {
  reachable: boolean;
  refusal?: string;
}

/** Whether the directory can be read. */
export async function isReachable(dir: string): Promise<boolean> {
  return (await reach(dir)).reachable;
}

/** Tries to read the directory. */
export function reach(dir: string): Promise<Reach> {
  const ls = findProgram("ls", joinPaths(process.env.PATH, ...SYSTEM_DIRS)) ?? "ls";
  // The final dot needs the right to enter the directory too.
  const child = childProcess().spawn(ls, ["-f", "--", `${dir}/.`], {
    stdio: ["ignore", "ignore", "pipe"],
    env: { PATH: joinPaths(process.env.PATH, ...SYSTEM_DIRS), LC_ALL: "C" },
  });
  let complaint = "";
  child.stderr?.setEncoding("utf8").on("data", (text) => complaint += text);
  return new Promise((resolve) => {
    const timer = setTimeout(() => {
      child.kill("SIGKILL");
      child.stderr?.destroy();
      child.unref();
      resolve({ reachable: false });
    }, TIMEOUT_MS);
    const finish = (status: number | null): void => {
      clearTimeout(timer);
      resolve(status === 0 ? { reachable: true } : { reachable: false, refusal: refusalIn(complaint, dir) });
    };
    child.on("close", finish).on("error", () => finish(null));
  });
}

/** Why the system will not say what is at a path that is known not to hang. */
export function refusalOf(dir: string): string | undefined {
  try {
    statSync(dir);
  } catch (error) {
    if (hasCode(error, "EPERM")) return privacyRefusal(dir);
    if (hasCode(error, "EACCES")) return modeRefusal(dir);
  }
}

function refusalIn(complaint: string, dir: string): string | undefined {
  const reason = complaint.trim().split(": ").at(-1) ?? "";
  if (saysNotPermitted(reason)) return privacyRefusal(dir);
  return reason === "Permission denied" ? modeRefusal(dir) : undefined;
}

function privacyRefusal(dir: string): string {
  return `macOS's privacy protection refuses ${dir} (${privacyCure()})`;
}

function modeRefusal(dir: string): string {
  return `you may not read ${dir} (check the owner and mode of it and its parents)`;
}
