/** Decides which tmux and which process reader each run of a test file gets. */

/** The versions of tmux on conda-forge that the kit supports, oldest first. */
export const TMUX_VERSIONS = ["3.2a", "3.4", "3.5a", "3.6a"];

/** The end-to-end files that depend most on tmux's version, and on how processes are read. */
export const SETS = {
  "@tmux": ["tmux-versions", "tmux-conf", "alerts", "plugin", "headline", "quote"].map(endToEndFile),
  "@processes": ["launch", "track", "restore", "snapshot", "watch"].map(endToEndFile),
};

function endToEndFile(name) {
  return `e2e/${name}.test.ts`;
}

/**
 * The variables for one run of a file. Each file runs once on each runtime anyway, so letting those two runs differ
 * takes no more time. `tmuxes` has the paths of the oldest and the newest tmux, where those could be installed.
 */
export function variantFor({ runtime, name }, tmuxes) {
  const tmux = runtime === "deno" ? tmuxes.oldest : tmuxes.newest;
  if (tmux && SETS["@tmux"].includes(name)) return { TEST_TMUX: tmux };
  if (runtime === "bun" && SETS["@processes"].includes(name)) return { TEST_PROCESSES: "ps" };
  return {};
}
