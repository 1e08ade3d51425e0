/** `deno task start`: from a fresh clone to a Claude in tmux. */
import { join, resolve } from "node:path";
import process from "node:process";
import { findClaude } from "../lib/adapters/claude/claude.ts";
import { findTmux } from "../lib/adapters/tmux/tmux.ts";
import { type CommandArguments, formatFlags } from "../lib/basics/cli/arguments.ts";
import { messageOf, warn } from "../lib/basics/cli/errors.ts";
import { runScript } from "../lib/basics/cli/script.ts";
import { childProcess } from "../lib/basics/programs.ts";
import { build, isBuilt } from "../scripts/kit/build.ts";
import { install } from "../scripts/kit/install.ts";

const help = `
Usage: deno task start [project] [options] [-- claude options]

Builds the kit, installs it after asking, and opens the project as claude-launch does.

  --yes      install without asking
  --detach   return once Claude is up, without attaching
  --new      begin a new conversation`;

const flags = { yes: "boolean", detach: "boolean", new: "boolean" } as const;

const ROOT = resolve(import.meta.dirname ?? "tools", "..");

type Args = CommandArguments<typeof flags>;

async function main({ flags, words, passedOn }: Args): Promise<number> {
  if (!hasTmuxAndClaude()) return 1;
  await buildIfStale();
  const agreed = await install(join(ROOT, "dist/claude-kit.js"), flags.yes ? "yes" : "ask", { noOffers: true });
  if (!agreed) warn("Nothing was installed; launching from the checkout");
  const launchFlags = formatFlags({ detach: flags.detach, new: flags.new });
  return runLauncher([...words, ...launchFlags, "--", ...passedOn]);
}

/** Warns of each missing program, so that the user can install both at once. */
function hasTmuxAndClaude(): boolean {
  let hasBoth = true;
  for (const find of [findTmux, findClaude]) {
    try {
      find();
    } catch (error) {
      warn(messageOf(error));
      hasBoth = false;
    }
  }
  return hasBoth;
}

async function buildIfStale(): Promise<void> {
  if (isBuilt(ROOT)) return;
  console.error("Building…");
  await build(ROOT);
}

function runLauncher(args: string[]): number {
  const { status } = childProcess().spawnSync(join(ROOT, "dist/claude-launch.js"), args, {
    stdio: "inherit",
    // A task runs in the checkout, but the user means a relative path from their own directory.
    cwd: process.env.INIT_CWD,
    env: { ...process.env, CLAUDE_TMUX_RUNTIME: process.execPath },
  });
  return status ?? 1;
}

await runScript({ name: "start", help, flags, passesOn: true, main });
