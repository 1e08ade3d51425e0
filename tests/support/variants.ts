/** Decides which runs of a test file CI makes, and which tmux and process reader each gets. */

/** The versions of tmux on conda-forge that the kit supports, oldest first. */
export const TMUX_VERSIONS = ["3.2a", "3.4", "3.5a", "3.6a"];

/** The end-to-end files that depend most on tmux's version, and on how processes are read. */
export const SETS = {
  "@tmux": ["tmux-versions", "tmux-conf", "alerts", "plugin", "headline", "quote", "sleep", "own-sessions", "unseen"]
    .map(endToEndFile),
  "@processes": ["launch", "track", "restore", "snapshot", "watch", "sleep-restore"].map(endToEndFile),
};

/** The end-to-end files of `npm test`, which need nothing from the system but git and tmux. */
export const QUICK = ["headline", "overseer"].map(endToEndFile);

/** Long files that test what a feature decides more than how a runtime runs it. */
export const BUN_ONLY_IN_CI = [
  "backlog-claude",
  "backlog-github",
  "bytecode",
  "continue",
  "digest",
  "each-account",
  "faults",
  "first-run",
  "joint-hook",
  "keep",
  "launch-prompt",
  "mail-crashes",
  "mailbox",
  "manual",
  "no-loss",
  "overseer",
  "restart",
  "restore-again",
  "shells",
  "sleep-races",
  "sleep-reasons",
  "start-command",
  "start-environment",
  "switcher",
  "upgrade",
  "while-it-runs",
  "worktree-claude",
].map(endToEndFile);

/** The jobs without each Deno run of those files that has a Bun run beside it. */
export function withoutRepeats(jobs) {
  const onBun = jobs.filter(({ runtime }) => runtime === "bun").map(({ name }) => name);
  const isRepeat = ({ runtime, name }) => runtime === "deno" && BUN_ONLY_IN_CI.includes(name) && onBun.includes(name);
  return jobs.filter((job) => !isRepeat(job));
}

function endToEndFile(name) {
  return `e2e/${name}.test.ts`;
}

/**
 * The variables for one run of a file. A file in `SETS` runs on each runtime anyway, so letting those two runs differ
 * takes no more time. `tmuxes` has the paths of the oldest and the newest tmux, where those could be installed.
 */
export function variantFor({ runtime, name }, tmuxes) {
  const tmux = runtime === "deno" ? tmuxes.oldest : tmuxes.newest;
  if (tmux && SETS["@tmux"].includes(name)) return { TEST_TMUX: tmux };
  if (runtime === "bun" && SETS["@processes"].includes(name)) return { TEST_PROCESSES: "ps" };
  return {};
}
