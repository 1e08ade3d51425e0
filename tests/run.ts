/** `deno task test [deno | bun] [word…]`: runs the test files, or those whose names have a word, on both runtimes. */
import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { listDir, readText } from "../lib/files.ts";
import { findTmux } from "../lib/tmux.ts";
import { leaveRoot, prepare, program, ROOT } from "./support/programs.ts";

const COMMANDS: Record<string, (file: string, report: string) => string[]> = {
  deno: (file, report) => [process.execPath, "test", "-A", "--no-check", `--junit-path=${report}`, file],
  bun: (
    file,
    report,
  ) => [program("bun"), "test", "--timeout=300000", "--reporter=junit", `--reporter-outfile=${report}`, file],
};

findTmux();
await prepare("claude", "oldClaude", "bun", "qmd");
leaveRoot();

const args = process.argv.slice(2);
const named = args.filter((arg) => arg in COMMANDS);
const words = args.filter((arg) => !named.includes(arg));
const files = listDir(join(ROOT, "tests")).sort()
  .filter((name) => name.endsWith(".test.ts") && (!words.length || words.some((word) => name.includes(word))));
const jobs = files.flatMap((file) =>
  (named.length ? named : Object.keys(COMMANDS)).map((runtime) => ({ runtime, file }))
);
const total = { passed: 0, failed: 0, skipped: 0 };

async function runFile({ runtime, file }: typeof jobs[number]) {
  const home = mkdtempSync(join(tmpdir(), "ctk-run-"));
  const report = join(home, "report.xml");
  const command = COMMANDS[runtime](`./tests/${file}`, report);
  const env = [
    `HOME=${home}`,
    `TMUX_TMPDIR=${home}`,
    `PATH=${process.env.PATH}`,
    `TEST_CLAUDE=${process.env.TEST_CLAUDE ?? ""}`,
    "NO_COLOR=1",
    "DENO_NO_UPDATE_CHECK=1",
  ];
  const started = performance.now();
  const child = spawn("/usr/bin/env", ["-i", ...env, ...command], { cwd: ROOT, stdio: ["ignore", "pipe", "pipe"] });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (text) => output += text);
  const code = await new Promise((resolve) => child.on("close", resolve));
  const count = (tag: string) => (readText(report) ?? "").split(new RegExp(`<${tag}\\b`)).length - 1;
  const [broken, skipped] = [count("(?:failure|error)"), count("skipped")];
  const passed = count("testcase") - broken - skipped;
  // A file that cannot load, or that has no tests, is a failure too.
  const failed = broken || Number(code !== 0 || passed + skipped === 0);
  rmSync(home, { recursive: true });
  if (failed) console.log("%s", output);
  const seconds = ((performance.now() - started) / 1000).toFixed(0);
  console.log(
    `${failed ? "FAIL" : "ok  "} ${runtime.padEnd(4)} ${file}: ${passed} of ${passed + failed} (${seconds} s)`,
  );
  total.passed += passed;
  total.failed += failed;
  total.skipped += skipped;
}

const queue = jobs.values();
await Promise.all(Array.from({ length: Math.min(4, availableParallelism()) }, async () => {
  for (const job of queue) await runFile(job);
}));
if (total.skipped) console.log(`${total.skipped} skipped: see what tests need in docs/development.md`);
console.log(`${total.passed} passed, ${total.failed} failed`);
process.exit(total.failed || !total.passed ? 1 : 0);
