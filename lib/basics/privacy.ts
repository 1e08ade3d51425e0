/**
 * macOS's privacy protection. It grants a folder to the program that is responsible for a process. That is the terminal
 * for a typed command, but the runtime for a job, and tmux for a server that a job started or that outlived its terminal.
 */
import { join } from "node:path";
import process from "node:process";
import { realPath } from "./files.ts";
import { home, isWithin, tilde } from "./paths.ts";
import { findProgram } from "./programs.ts";

const PROTECTED_IN_HOME = ["Desktop", "Documents", "Downloads", "Library/Mobile Documents", "Library/CloudStorage"];
const OTHER_DISKS = "/Volumes";

/** The protected folder that a directory is in, if any. */
export function protectedFolderOf(dir: string): string | undefined {
  const inHome = PROTECTED_IN_HOME.map((name) => join(realPath(home()), name));
  const disk = isWithin(dir, OTHER_DISKS) ? [dir.split("/", 3).join("/")] : [];
  return [...inHome, ...disk].find((folder) => isWithin(dir.toLowerCase(), folder.toLowerCase()));
}

/** What to grant. macOS knows a program by its real path, and not by Homebrew's link to it. */
export function privacyCure(): string {
  const programs = [findProgram("tmux") ?? [], process.execPath].flat().map((path) => tilde(realPath(path)));
  const grant = `give Full Disk Access to your terminal, ${programs.join(" and ")}`;
  return `${grant} in System Settings > Privacy & Security, and restart tmux; or move the project`;
}

/** Whether an error's text is that of EPERM, with which the protection refuses. A folder's mode gives EACCES. */
export function saysNotPermitted(text: string): boolean {
  return /EPERM|operation not permitted/i.test(text);
}
