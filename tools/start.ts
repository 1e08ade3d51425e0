/** `deno task start`: from a fresh clone to a Claude in tmux. */
import { dirname, join } from "node:path";
import process from "node:process";
import { findClaude } from "../lib/adapters/claude/claude.ts";
import { findTmux } from "../lib/adapters/tmux/tmux.ts";
import { runScript } from "../lib/basics/cli/cli.ts";
import { messageOf, warn } from "../lib/basics/cli/errors.ts";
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

function isMissing(find: () => string): boolean {
  try {
    return !find();
  } catch (error) {
    warn(messageOf(error));
    return true;
  }
}

await runScript({ name: "start", help, flags }, async ({ flags, words, rest }) => {
  if ([findTmux, findClaude].filter(isMissing).length) return 1;
  const root = dirname(import.meta.dirname!);
  if (!isBuilt(root)) {
    console.error("Building…");
    await build(root);
  }
  const installed = await install(join(root, "dist/claude-kit.js"), flags.yes ? "yes" : "ask");
  if (!installed) warn("Nothing was installed; launching from the checkout");
  const args = [...words, ...(flags.detach ? ["--detach"] : []), ...(flags.new ? ["--new"] : []), "--", ...rest];
  return childProcess().spawnSync(join(root, "dist/claude-launch.js"), args, {
    stdio: "inherit",
    // A task runs in the checkout, but a relative path is meant from where the user stands.
    cwd: process.env.INIT_CWD,
    env: { ...process.env, CLAUDE_TMUX_RUNTIME: process.execPath },
  }).status ?? 1;
});
