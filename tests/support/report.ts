/** Reads a run's JUnit report, and decides what counts as a failure. */

/** The only tests that CI may skip: those that need something which `.ci/run` cannot install. */
export const ALLOWED_SKIPS = [
  { title: /^the real Starship /, reason: "Debian 12 has no Starship, and conda-forge's needs micromamba" },
  {
    title: /^on a disk with no |^a sandboxed waiter |^Claudes in a container |^with ~\/\.claude-tmux mounted/,
    reason: "it needs Linux's user namespaces, which macOS lacks and some containers forbid",
  },
  { title: /^without tmux, /, reason: "tmux is in a folder that the kit always searches, such as Homebrew's" },
  { title: /^with npm and too old a Bun, /, reason: "a runtime is in a folder that the kit always searches" },
  {
    title: /^an upgrade from the first release /,
    reason: 'it needs commit 57b05f2, which a shallow clone or a package lacks; "git fetch --unshallow" gets it',
  },
  {
    title: / \(Linux only\)$/,
    reason: "only Linux has namespaces, and shows another process's environment",
    only: "darwin",
  },
  { title: /^systemd (accepts|reads back) /, reason: "macOS has no systemd", only: "darwin" },
];

const ENTITIES = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

/** The titles of a report's tests, by result. */
export function readReport(xml) {
  const results = { passed: [], failed: [], skipped: [] };
  for (const testCase of xml.split("<testcase ").slice(1)) {
    const escaped = testCase.match(/(?:^|\s)name="([^"]*)"/)[1];
    const title = escaped.replace(/&(amp|lt|gt|quot|apos);/g, (_, name) => ENTITIES[name]);
    if (/<(failure|error)\b/.test(testCase)) results.failed.push(title);
    else if (/<skipped\b/.test(testCase)) results.skipped.push(title);
    else results.passed.push(title);
  }
  return results;
}

/** A line for each failure of a file. A file that cannot load, or that has no tests, is one failure. */
export function failuresOf({ passed, failed, skipped }, exitCode) {
  if (failed.length) return failed;
  if (exitCode !== 0) return [`no test failed, but the exit status was ${exitCode}`];
  return passed.length + skipped.length ? [] : ["it has no tests"];
}

/** The line that names a skipped test, and whether the skip fails the run. */
export function rateSkip(title, { isCi, platform }) {
  const allowed = ALLOWED_SKIPS.find((skip) => skip.title.test(title) && (skip.only ?? platform) === platform);
  if (allowed) return { fails: false, line: `${title} (${allowed.reason})` };
  if (isCi) return { fails: true, line: `${title} (CI may skip only what tests/support/report.ts lists)` };
  return { fails: false, line: `${title} (a program is missing: see docs/development.md)` };
}
