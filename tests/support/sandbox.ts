/**
 * A throwaway home with its own tmux server, the real Claude Code on a mock API, and the kit installed.
 *
 * A `Sandbox` has the methods of the files in sandbox/, where each class extends the one before it: home.ts (files and
 * commands), records.ts (stored state), tmux.ts (panes and terminals) and conversations.ts (Claude).
 */
import * as fs from "node:fs";
import { basename, join } from "node:path";
import process from "node:process";
import { findTmux } from "../../lib/adapters/tmux/tmux.ts";
import { listDir } from "../../lib/basics/files.ts";
import { startMockApi } from "../../scripts/kit/selftest/mock-api.ts";
import { LAUNCHCTL } from "./launchctl.ts";
import { IS_OLDER_CLAUDE, program, ROOT } from "./programs.ts";
import { SandboxConversations } from "./sandbox/conversations.ts";
import { describeFailedWaitsWith, isAlive, until } from "./sandbox/wait.ts";

export { isAlive, until };

/** The permission mode that Claude starts in when none is given. */
export const USUAL_MODE = IS_OLDER_CLAUDE ? "default" : "auto";

const LOGS = [".claude-tmux/hook.log", ".local/state/claude-tmux/plugin.log"];

/** Makes a sandbox. Hold it with `await using`, which ends its processes and deletes it. */
export async function sandbox(
  {
    install = true,
    claude = process.env.TEST_CLAUDE || program("claude"),
    runtime = process.env.TEST_RUNTIME || process.execPath,
  } = {},
) {
  // A socket's path is limited to about 100 bytes, which macOS's own temporary directory would use up.
  const root = fs.realpathSync(fs.mkdtempSync("/tmp/ctk-"));
  const box = new Sandbox(root, await startMockApi(), runtime);
  describeFailedWaitsWith(() => box.describe());
  for (const name of ["home", "bin", "tmp"]) fs.mkdirSync(join(root, name), { mode: 0o700 });
  linkPrograms(box, { claude, tmux: findTmux(), [basename(runtime, ".exe")]: runtime });
  // The real launchctl would load a test's jobs into the user's login session, whatever HOME says.
  if (process.platform === "darwin") box.fake("launchctl", LAUNCHCTL);
  box.write(".claude.json", box.onboarded());
  // A tmux server that the kit starts has none of Claude's variables, and no Claude of a test may run without them.
  const forClaude = Object.keys(box.env).filter((name) => /^(ANTHROPIC|CLAUDE_CODE)_/.test(name));
  const defaults = forClaude.map((name) => `export ${name}="\${${name}-${box.env[name]}}"\n`).join("");
  box.write(".bash_profile", `PS1='\\W$ '; PATH=${box.env.PATH}\n${defaults}`);
  if (install) await box.ok([join(ROOT, "dist/claude-kit.js"), "install", "--yes"]);
  return box;
}

function linkPrograms(box: Sandbox, pathsByName: Record<string, string>) {
  for (const [name, path] of Object.entries(pathsByName)) fs.symlinkSync(path, box.path(`../bin/${name}`));
}

/** All that a test can do in its sandbox. */
export class Sandbox extends SandboxConversations {
  /** The list, the logs and every screen, for the error of a wait that failed. */
  async describe() {
    const panes = await this.panes("#{pane_id}");
    const screens = await Promise.all(panes.map(async (pane) => `${pane}:\n${await this.screen(pane)}`));
    const { stdout, stderr } = await this.run(["claude-tmux", "list"]);
    const logs = LOGS.map((name) => this.read(name));
    return [stdout, stderr, ...logs, ...screens].join("\n").replace(/\s*\n/g, "\n");
  }

  async [Symbol.asyncDispose]() {
    const sockets = listDir(join(this.root, `tmp/tmux-${process.getuid?.()}`));
    for (const name of sockets) await this.killServer("-L", name);
    for (const { pid } of this.registered()) await this.kill(pid);
    this.api.close();
    // A hook that is still finishing can add a file meanwhile.
    await until("its home is deleted", async () => {
      const { code } = await this.run(["rm", "-rf", this.root], { cwd: "/" });
      return code === 0;
    });
  }
}
