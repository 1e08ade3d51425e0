/**
 * `deno task test [deno | bun] [word…]` runs every test file, or each whose path has one of the words, on both runtimes.
 * `deno task test:unit [word…]` runs only `tests/unit`, on this runtime, with no tmux, download or build.
 * `npm test` (`--quick`) runs `tests/unit` and the stories in `QUICK`. If tmux stays missing, it leaves the stories out.
 * `--install-missing` installs tmux and the like without a question.
 * `TEST_CLAUDE=/path/to/claude` runs the tests on another version of Claude Code, older or newer.
 * `TEST_TMUX=3.2a` runs them on that tmux from conda-forge, and `TEST_TMUX=/path/to/tmux` on any other.
 * `TEST_RUNTIME=/path/to/bun` runs the kit, but not the tests themselves, on another Bun or Deno.
 * `TEST_PATH=/some/bin` puts that folder's git or fzf before the system's.
 * `TEST_PROCESSES=ps` has the kit read processes as it must on macOS.
 * The words `@tmux` and `@processes` stand for the files in `SETS`. With `--vary`, as in CI, the two runs of those
 * files differ in tmux or in process reader, and some long files run only on Bun: see support/variants.ts.
 */
import { spawn } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import process from "node:process";
import { messageOf, setScriptName, warn } from "../lib/basics/cli/errors.ts";
import { listDir, readText } from "../lib/basics/files.ts";
import { offerMissing } from "../tools/system-packages.ts";
import { leaveRoot, prepare, prepareTmux, program, ROOT, RUNTIME, systemPrograms } from "./support/programs.ts";
import { failuresOf, rateSkip, readReport } from "./support/report.ts";
import { QUICK, SETS, TMUX_VERSIONS, variantFor, withoutRepeats } from "./support/variants.ts";

const RUNTIMES = ["deno", "bun"];
const MAX_PARALLEL_JOBS = 4;
/** These are fetched only for a run with a test file that names them. */
const LARGE_PROGRAMS = ["oldClaude", "oldestClaude", "qmd"];
const FLAGS = ["--unit", "--vary", "--quick", "--install-missing"];
/** The variables that reach the tests. */
const PASSED_ON = /^(TEST|CRASH|NO_LOSS)_/;

async function main(args) {
  const named = args.filter((arg) => RUNTIMES.includes(arg));
  const given = args.filter((arg) => !named.includes(arg) && !FLAGS.includes(arg));
  const isQuick = args.includes("--quick") && !given.length;
  const words = (isQuick ? ["unit/", ...QUICK] : given).flatMap((arg) => SETS[arg] ?? arg);
  const missing = args.includes("--unit") ? [] : findMissing(args);
  if (missing.length && (!isQuick || process.env.CI)) {
    throw new Error(`Cannot run the tests without ${missing.join(", ")}`);
  }
  const unitOnly = args.includes("--unit") || missing.length > 0;
  const chosen = unitOnly ? unitJobs([RUNTIME], words) : allJobs(named.length ? named : RUNTIMES, words);
  const varies = args.includes("--vary");
  const jobs = varies ? withoutRepeats(chosen) : chosen;
  const variesTmux = varies && !process.env.TEST_TMUX && jobs.some(({ name }) => SETS["@tmux"].includes(name));
  const tmuxes = variesTmux ? prepareOldestAndNewestTmux() : {};
  if (!unitOnly) await prepareMachine(jobs);
  const total = await runAll(jobs.map((job) => ({ ...job, variant: varies ? variantFor(job, tmuxes) : {} })));
  if (variesTmux && !tmuxes.oldest) {
    console.log("Left out: the runs on the oldest and the newest tmux, which need micromamba and conda-forge");
  }
  const leftOut = chosen.length - jobs.length;
  if (leftOut) console.log(`Left out: the Deno runs of ${leftOut} long files, which ".ci/run deno" makes`);
  if (missing.length) console.log(`Left out: every test with the real Claude Code, for want of ${missing.join(", ")}`);
  else if (isQuick) console.log('Left out: most end-to-end files, which "npm run test:all" or "deno task test" runs');
  // A long log is often cut to its end, so the end names every failure again.
  for (const failure of total.failures) console.log("%s", `Failed: ${failure}`);
  if (total.skipped) console.log(`${total.skipped} skipped`);
  console.log(`${total.passed} passed, ${total.failures.length} failed`);
  process.exit(total.failures.length || !total.passed ? 1 : 0);
}

/** The system's programs that the end-to-end tests need and that are still missing after an offer to install them. */
function findMissing(args) {
  const needed = [...systemPrograms(), "ps"].filter((name) => name !== "tmux" || !process.env.TEST_TMUX);
  return offerMissing(needed, { agreed: args.includes("--install-missing") });
}

/** The paths of the oldest and the newest tmux that can be installed here. */
function prepareOldestAndNewestTmux() {
  // As root, this script runs a second time with no network, and takes the first run's answer.
  process.env.PREPARED_TMUXES ??= JSON.stringify({
    oldest: prepareFirstTmux(TMUX_VERSIONS),
    newest: prepareFirstTmux(TMUX_VERSIONS.toReversed()),
  });
  return JSON.parse(process.env.PREPARED_TMUXES);
}

function prepareFirstTmux(versions) {
  for (const version of versions) {
    const file = prepareTmux(version);
    if (file) return file;
  }
}

function prepareChosenTmux(versionOrPath) {
  const file = versionOrPath.includes("/") ? resolve(versionOrPath) : prepareTmux(versionOrPath);
  if (file && existsSync(file)) return file;
  throw new Error(`Cannot find TEST_TMUX (${versionOrPath}): give a path, or with micromamba a version on conda-forge`);
}

/** Fetches and builds what the jobs need, and then gives up root. */
async function prepareMachine(jobs) {
  if (process.env.TEST_TMUX) process.env.TEST_TMUX = prepareChosenTmux(process.env.TEST_TMUX);
  const sources = jobs.flatMap(({ files }) => files).map((file) => readText(join(ROOT, "tests", file))).join("\n");
  const wanted = LARGE_PROGRAMS.filter((name) => sources.includes(`program("${name}")`));
  await prepare("claude", "bun", ...wanted);
  leaveRoot();
  for (const name of ["TEST_TMUX", "TEST_RUNTIME", "TEST_PATH", "TEST_PROCESSES"]) {
    if (process.env[name]) console.log("%s", `Testing with ${name}=${process.env[name]}`);
  }
  if (process.env.TEST_CLAUDE) await announceClaudeVersion(process.env.TEST_CLAUDE);
}

/** Prints the version of another Claude Code, and passes it on to the tests, which expect less of an older one. */
async function announceClaudeVersion(claude) {
  const home = mkdtempSync(join(tmpdir(), "ctk-run-"));
  const { output } = await runIsolated(["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", claude, "--version"], home);
  rmSync(home, { recursive: true });
  const version = output.match(/^\d+(\.\d+)+/m)?.[0];
  if (!version) throw new Error(`Cannot get the version of TEST_CLAUDE (${claude}): ${output}`);
  console.log(`Testing with Claude Code ${version}`);
  process.env.TEST_CLAUDE_VERSION = version;
}

function filesOf(tier, words) {
  return listDir(join(ROOT, "tests", tier))
    .filter((name) => name.endsWith(".test.ts"))
    .map((name) => `${tier}/${name}`)
    .filter((file) => !words.length || words.some((word) => file.includes(word)))
    .sort();
}

/** The unit tests share one process on each runtime. */
function unitJobs(runtimes, words) {
  const files = filesOf("unit", words);
  return files.length ? runtimes.map((runtime) => ({ runtime, name: "unit", files })) : [];
}

function allJobs(runtimes, words) {
  const endToEnd = filesOf("e2e", words)
    .flatMap((file) => runtimes.map((runtime) => ({ runtime, name: file, files: [file] })));
  return [...unitJobs(runtimes, words), ...endToEnd];
}

async function runAll(jobs) {
  const total = { passed: 0, skipped: 0, failures: [] };
  const queue = jobs.values();
  const work = async () => {
    for (const job of queue) {
      const { passed, skipped, failures } = await runJob(job);
      total.passed += passed;
      total.skipped += skipped;
      total.failures.push(...failures);
    }
  };
  // A job spends much of its time waiting for Claude, so there is one more than there are cores.
  await Promise.all(Array.from({ length: Math.min(MAX_PARALLEL_JOBS, availableParallelism() + 1) }, work));
  return total;
}

/** Runs a job's files in a throwaway home, prints the result, and returns the counts and a line for each failure. */
async function runJob(job) {
  const home = mkdtempSync(join(tmpdir(), "ctk-run-"));
  const reportFile = join(home, "report.xml");
  const startedAt = performance.now();
  const { code, output } = await runIsolated(testCommand(job, reportFile), home, job.variant);
  const seconds = Math.round((performance.now() - startedAt) / 1000);
  const report = readReport(readText(reportFile) ?? "");
  rmSync(home, { recursive: true });

  const broken = failuresOf(report, code);
  if (broken.length) console.log("%s", output);
  const skips = report.skipped.map((title) => rateSkip(title, { isCi: !!process.env.CI, platform: process.platform }));
  const failures = [...broken, ...skips.filter(({ fails }) => fails).map(({ line }) => line)];
  const passed = report.passed.length;
  const label = `${job.runtime.padEnd(4)} ${job.name}${describeVariant(job.variant)}`;
  console.log(`${failures.length ? "FAIL" : "ok  "} ${label}: ${passed} of ${passed + failures.length} (${seconds} s)`);
  for (const { line } of skips) console.log("%s", `     skipped: ${line}`);
  return { passed, skipped: skips.length, failures: failures.map((failure) => `${label}: ${failure}`) };
}

function describeVariant({ TEST_TMUX, TEST_PROCESSES }) {
  if (TEST_TMUX) return ` on ${basename(dirname(dirname(TEST_TMUX)))}`;
  return TEST_PROCESSES ? ` with ${TEST_PROCESSES}` : "";
}

function testCommand({ runtime, files }, reportFile) {
  const paths = files.map((file) => `./tests/${file}`);
  const executable = runtime === RUNTIME ? process.execPath : program(runtime);
  if (runtime === "deno") return [executable, "test", "-A", "--no-check", `--junit-path=${reportFile}`, ...paths];
  return [executable, "test", "--timeout=300000", "--reporter=junit", `--reporter-outfile=${reportFile}`, ...paths];
}

/** Runs a command in an environment that is built from nothing. */
async function runIsolated(command, home, variant = {}) {
  const given = Object.entries(process.env).filter(([name, value]) => PASSED_ON.test(name) && value);
  const settings = { ...variant, ...Object.fromEntries(given) };
  const env = [
    `HOME=${home}`,
    `TMUX_TMPDIR=${home}`,
    `PATH=${pathWithTmux(settings.TEST_TMUX, home)}`,
    ...Object.entries(settings).map(([name, value]) => `${name}=${value}`),
    "NO_COLOR=1",
    "DENO_NO_UPDATE_CHECK=1",
  ];
  const child = spawn("/usr/bin/env", ["-i", ...env, ...command], { cwd: ROOT, stdio: ["ignore", "pipe", "pipe"] });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (text) => output += text);
  const code = await new Promise((resolve) => child.on("close", resolve));
  return { code, output };
}

/** The chosen tmux gets a folder of its own, since the one that it comes in has other programs too. */
function pathWithTmux(tmux, home) {
  if (!tmux) return process.env.PATH;
  const dir = join(home, "chosen-tmux");
  mkdirSync(dir);
  symlinkSync(tmux, join(dir, "tmux"));
  return `${dir}:${process.env.PATH}`;
}

setScriptName("test");
await main(process.argv.slice(2)).catch((error) => {
  warn(messageOf(error));
  process.exit(1);
});
