/** LCM, a passive memory with a daemon. Each launch starts the daemon and has it catch up. */
import { readConfig } from "../../../lib/basics/config.ts";
import { withLock } from "../../../lib/basics/lock.ts";
import { configFile } from "../../../lib/basics/paths.ts";
import { childProcess, findProgram } from "../../../lib/basics/programs.ts";
import { HOUR_MS } from "../../../lib/rules/duration.ts";
import type { Companion } from "./companion.ts";
import { pathInConfig } from "./steps.ts";

/** The command that `wire lcm` adds to `warmUp` in the config. */
export const LCM_WARM_UP = "claude-kit warm-up lcm";

/** How LCM is wired. */
export const LCM: Companion = {
  program: "lcm",
  howToGet: 'npm install -g @lossless-claude/lcm, then "lcm install"',
  async plan() {
    const { warmUp } = await readConfig();
    if (warmUp.some(runsLcm)) return [];
    return [{
      what: "have each launch start LCM and catch it up",
      edit: { kind: "item", file: configFile(), path: await pathInConfig(["warmUp"]), value: LCM_WARM_UP },
    }];
  },
};

/** Whether a warm-up command, ours or the user's own, runs LCM. */
export function runsLcm(command: string): boolean {
  return /\blcm\b/.test(command);
}

/** Runs `lcm import`, which starts the daemon if none answers. Launches take turns, or two could each start a daemon. */
export function warmUpLcm(): Promise<number> {
  const lcm = findProgram("lcm");
  if (!lcm) throw new Error('Cannot find lcm ("claude-kit unwire lcm" stops this)');
  const runImport = (): number => childProcess().spawnSync(lcm, ["import"], { stdio: "inherit" }).status ?? 1;
  return withLock("lcm", runImport, HOUR_MS);
}
