/** `claude-kit selftest`: has the trials run in a throwaway home, reports what they found, and cleans up. */
import { basename } from "node:path";
import process from "node:process";
import { findClaude } from "../../../lib/adapters/claude/claude.ts";
import { findTmux } from "../../../lib/adapters/tmux/tmux.ts";
import { messageOf, warn } from "../../../lib/basics/cli/errors.ts";
import { printJson, printText } from "../../../lib/basics/cli/output.ts";
import { home, tilde } from "../../../lib/basics/paths.ts";
import { childProcess } from "../../../lib/basics/programs.ts";
import { rerunCommand } from "../../../lib/basics/rerun.ts";
import { versionOf } from "../../../lib/basics/versions.ts";
import { MAX_TIMER_MS } from "../../../lib/rules/duration.ts";
import { parseJsonAs } from "../../../lib/rules/shapes.ts";
import { VERSION } from "../../../lib/version.ts";
import { readScript } from "../../../lib/workflows/revive/prepare-start.ts";
import { ASSUMPTION_NAMES, isOutcome, type Outcome } from "./assumptions.ts";
import { noteLastRun } from "./last-run.ts";
import { linesOf, type PrivateWords, type ReportRow, summaryOf, toRow } from "./report.ts";
import { killTree, makeScratch, removeScratch, scratchVariables } from "./scratch.ts";

interface SelftestOptions {
  json?: boolean;
  /** The limit of each wait for Claude. */
  timeoutMs: number;
}

/** Why the trials ended. `signal` is there if this process was told to stop. */
interface Ending {
  reason: string;
  signal?: keyof typeof SIGNAL_STATUSES;
}

const SIGNAL_STATUSES = { SIGHUP: 129, SIGINT: 130, SIGQUIT: 131, SIGTERM: 143 };
/** A trial has a few waits, and the kit's own deadlines come on top. Past this, it counts as hung. */
const WAITS_PER_TRIAL = 4;
const TRIAL_ALLOWANCE_MS = 30_000;
/** A shell script that sets one of these would lead Claude out of the throwaway home, or away from the mock. */
const SETS_ACCOUNT = /^#![^\n]*sh\b.*?\b(HOME|CLAUDE_CONFIG_DIR|ANTHROPIC_\w+|CLAUDE_CODE_USE_\w+)=/s;

/** Runs the selftest, and returns the exit status: 0 only if every assumption held. */
export async function runSelftest({ json, timeoutMs }: SelftestOptions): Promise<number> {
  const startedAt = performance.now();
  const programs = { claude: findClaudeToTest(), tmux: findTmux() };
  const versions = readVersions();
  const show = (lines: string[]): void => json ? undefined : printText(lines.join("\n"));
  show([Object.entries(versions).map(([name, version]) => `${name} ${version}`).join(", ")]);

  const rows: ReportRow[] = [];
  const interrupted = nextSignal();
  const root = makeScratch(programs);
  const words = privateWords(root);
  const add = (outcome: Outcome): void => {
    const row = toRow(outcome, words);
    rows.push(row);
    show(linesOf(row));
  };
  const { reason, signal } = await superviseTrials({ root, timeoutMs, interrupted, onOutcome: add })
    .finally(() => removeScratch(root));
  if (signal) {
    warn("Interrupted, and cleaned up");
    return SIGNAL_STATUSES[signal];
  }
  for (const name of ASSUMPTION_NAMES.slice(rows.length)) add({ name, result: "not tried", detail: reason });

  const notHeld = rows.filter(({ result }) => result !== "held").map(({ name }) => name);
  const seconds = Math.ceil((performance.now() - startedAt) / 1000);
  show([summaryOf(rows, seconds)]);
  if (json) printJson({ ok: !notHeld.length, seconds, versions, assumptions: rows });
  try {
    noteLastRun({ claude: versions.claude, notHeld });
  } catch (error) {
    warn(`Cannot note this run for the doctor: ${messageOf(error)}`);
  }
  return notHeld.length ? 1 : 0;
}

function findClaudeToTest(): string {
  const program = findClaude();
  const variable = readScript(program).match(SETS_ACCOUNT)?.[1];
  if (!variable) return program;
  const wayOut = "put the folder of Claude Code's own executable first on PATH";
  throw new Error(`Cannot test ${tilde(program)}: it is a script that sets ${variable} (${wayOut})`);
}

function readVersions(): Record<"kit" | "claude" | "tmux" | "runtime" | "system", string> {
  const { bun, deno } = process.versions;
  // The rest of a kernel's release can name the company that built it.
  const [kernel] = process.getBuiltinModule("node:os").release().match(/^[\d.]*/) ?? [];
  return {
    kit: VERSION,
    claude: versionOf("claude") || "unknown",
    tmux: versionOf("tmux") || "unknown",
    runtime: bun ? `Bun ${bun}` : `Deno ${deno}`,
    system: `${process.platform} ${kernel} ${process.arch}`,
  };
}

function privateWords(root: string): PrivateWords {
  const host = process.getBuiltinModule("node:os").hostname();
  const { USER = "", LOGNAME = "" } = process.env;
  return { folders: [root, home()], names: [USER, LOGNAME, basename(home()), host, host.split(".")[0]] };
}

/** From now on, a signal no longer ends this process, so that it can clean up first. */
function nextSignal(): Promise<Ending> {
  const signals = Object.keys(SIGNAL_STATUSES) as (keyof typeof SIGNAL_STATUSES)[];
  return new Promise((resolve) => {
    for (const signal of signals) process.on(signal, () => resolve({ reason: "interrupted", signal }));
  });
}

interface Supervision {
  root: string;
  timeoutMs: number;
  interrupted: Promise<Ending>;
  onOutcome(outcome: Outcome): void;
}

/** Runs the trials in a process that inherits nothing, and kills that process once they have ended in any way. */
async function superviseTrials({ root, timeoutMs, interrupted, onOutcome }: Supervision): Promise<Ending> {
  const variables = Object.entries(scratchVariables(root)).map(([name, value]) => `${name}=${value}`);
  const command = rerunCommand("claude-kit", "selftest-trials", "--timeout", `${timeoutMs / 1000}`);
  // In a session of its own, the process survives whatever kills this one, and then cleans up by itself.
  const child = childProcess().spawn("/usr/bin/env", ["-i", ...variables, ...command], { cwd: root, detached: true });
  const ended = Promise.withResolvers<Ending>();
  let errors = "";
  let timer: ReturnType<typeof setTimeout> | undefined;
  const restartTimer = (): void => {
    clearTimeout(timer);
    const limitMs = Math.min(WAITS_PER_TRIAL * timeoutMs + TRIAL_ALLOWANCE_MS, MAX_TIMER_MS);
    timer = setTimeout(() => ended.resolve({ reason: "a trial hung" }), limitMs);
  };
  restartTimer();
  child.stderr.setEncoding("utf8").on("data", (text) => errors += text);
  child.on("error", ended.reject).on("close", () => ended.resolve({ reason: `the trials stopped: ${errors}` }));
  process.getBuiltinModule("node:readline").createInterface(child.stdout).on("line", (line) => {
    const outcome = parseJsonAs(isOutcome, line);
    if (!outcome) return;
    restartTimer();
    onOutcome(outcome);
    if (outcome.name === ASSUMPTION_NAMES.at(-1)) ended.resolve({ reason: "done" });
  });
  try {
    return await Promise.race([interrupted, ended.promise]);
  } finally {
    clearTimeout(timer);
    if (child.pid && child.exitCode === null && child.signalCode === null) killTree(child.pid);
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
  }
}
