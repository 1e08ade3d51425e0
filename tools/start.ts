/** `npm start`: from a fresh clone to a Claude in tmux. tools/run.sh has found or fetched the runtime. */
import { join, resolve } from "node:path";
import process from "node:process";
import { findClaude } from "../lib/adapters/claude/claude.ts";
import { type CommandArguments, formatFlags } from "../lib/basics/cli/arguments.ts";
import { ask, hasTerminal } from "../lib/basics/cli/ask.ts";
import { messageOf, warn } from "../lib/basics/cli/errors.ts";
import { runScript } from "../lib/basics/cli/script.ts";
import { childProcess, findProgram } from "../lib/basics/programs.ts";
import { ownRuntime } from "../lib/basics/versions.ts";
import { build, isBuilt } from "../scripts/kit/build.ts";
import { finishFirstRun, isFirstRun } from "../scripts/kit/first-run/first-run.ts";
import { install } from "../scripts/kit/install.ts";
import { offerMissing } from "./system-packages.ts";
import { withoutTaskVariables } from "./task-environment.ts";

const help = `
Usage: npm start -- [project] [options] [-- claude options]
       bun run start …  |  deno task start …

Builds the kit, installs it after asking, and opens the project as claude-launch does. The first run also offers
what "claude-kit setup" does. Without Claude Code, it shows the demo and installs nothing.

  --yes               install without asking, and take none of the offers
  --install-missing   install tmux, if it is missing, without asking
  --detach            return once Claude is up, without attaching
  --new               begin a new conversation`;

const flags = { yes: "boolean", "install-missing": "boolean", detach: "boolean", new: "boolean" } as const;

const ROOT = resolve(import.meta.dirname ?? "tools", "..");

type Args = CommandArguments<typeof flags>;

async function main({ flags, words, passedOn }: Args): Promise<number> {
  // A task runs in the checkout, but the user means a relative path from their own directory.
  const cwd = process.env.INIT_CWD;
  leaveTaskEnvironment();
  // A script that gives --detach counts on a running Claude, so the demo is no answer for it.
  if (!findProgram("claude") && !flags.detach) return showDemo(flags);
  const hasTmux = !offerMissing(["tmux"], { agreed: flags["install-missing"] }).length;
  if (!hasClaude() || !hasTmux) return 1;
  await buildIfStale();
  await installKit(flags);
  const launchFlags = formatFlags({ detach: flags.detach, new: flags.new });
  return runVisibly([join(ROOT, "dist/claude-launch.js"), ...words, ...launchFlags, "--", ...passedOn], cwd);
}

function leaveTaskEnvironment(): void {
  const kept = withoutTaskVariables(process.env);
  for (const name of Object.keys(process.env)) {
    if (kept[name] === undefined) delete process.env[name];
    else process.env[name] = kept[name];
  }
}

/** Warns if Claude Code is missing. */
function hasClaude(): boolean {
  try {
    findClaude();
    return true;
  } catch (error) {
    warn(messageOf(error));
    return false;
  }
}

function showDemo(flags: Args["flags"]): number {
  warn("Claude Code is not installed, so here is the demo, which needs no account and installs nothing of the kit");
  const runtimeFlags = ownRuntime().name === "bun" ? ["--no-env-file"] : ["run", "-A", "-q"];
  const demoFlags = formatFlags({ "install-missing": flags["install-missing"] });
  const status = runVisibly([process.execPath, ...runtimeFlags, join(ROOT, "tests/demo.ts"), ...demoFlags], ROOT);
  warn('For your own work, install Claude Code ("npm install -g @anthropic-ai/claude-code") and run this again');
  return status;
}

async function buildIfStale(): Promise<void> {
  if (isBuilt(ROOT)) return;
  console.error("Building…");
  await build(ROOT);
}

async function installKit({ yes, detach }: Args["flags"]): Promise<void> {
  const script = join(ROOT, "dist/claude-kit.js");
  const isFirst = isFirstRun();
  const agreed = await install(script, yes ? "yes" : "ask", { noOffers: true, brief: true });
  if (!agreed) return warn("Nothing was installed; launching from the checkout");
  if (!isFirst) return;
  const asks = !yes && hasTerminal();
  await finishFirstRun(script, { asks });
  // tmux is about to cover the screen.
  if (asks && !detach) ask("Press Enter to open Claude in tmux.");
}

function runVisibly([program, ...args]: string[], cwd: string | undefined): number {
  const env = { ...process.env, CLAUDE_TMUX_RUNTIME: process.execPath };
  const { status } = childProcess().spawnSync(program, args, { stdio: "inherit", cwd, env });
  return status ?? 1;
}

await runScript({ name: "start", help, flags, passesOn: true, main });
