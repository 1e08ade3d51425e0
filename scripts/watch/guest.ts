/** Tells whether a hook runs in a container, for the host. */
import { existsSync } from "node:fs";
import process from "node:process";
import { listPanes } from "../../lib/adapters/tmux/panes.ts";
import { realPath } from "../../lib/basics/files.ts";
import { readMounts } from "../../lib/basics/mounts.ts";
import { untrustedStatusPath } from "../../lib/basics/paths.ts";
import { findProgram } from "../../lib/basics/programs.ts";

const CONTAINER_MARKERS = ["/.dockerenv", "/run/.containerenv"];

/** Whether this process is a guest: in a container that mounts the host's `~/.claude-tmux` and runs no tmux. */
export function runsAsGuest(): boolean {
  const { DEVCONTAINER, REMOTE_CONTAINERS, TMUX } = process.env;
  const isContainer = DEVCONTAINER || REMOTE_CONTAINERS || CONTAINER_MARKERS.some(existsSync);
  if (!isContainer) return false;
  const statusDir = realPath(untrustedStatusPath());
  if (!readMounts().some(({ dir }) => dir === statusDir)) return false;
  const runsTmux = findProgram("tmux") && (TMUX || listPanes().length);
  return !runsTmux;
}
