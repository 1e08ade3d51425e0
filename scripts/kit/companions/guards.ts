/** The companions that see each shell command before it runs: RTK rewrites it, and clawband may block it. */
import { GUARD_EVENT, hookListPath, shellGuardGroup } from "../../../lib/adapters/claude/settings-entries.ts";
import { hooksIn, settingsFile } from "../../../lib/adapters/claude/settings.ts";
import { run } from "../../../lib/basics/programs.ts";
import { quoteShell } from "../../../lib/rules/quote.ts";
import { readUserJson } from "../user-files.ts";
import type { Companion, WiringStep } from "./companion.ts";
import { variableSteps } from "./steps.ts";

/** Matches the command line of RTK's hook, whoever added it. */
export const RTK_HOOK = /\brtk['"]? hook claude|rtk-rewrite\.sh/;

/** Matches the command line of clawband's hook, whoever added it. */
export const CLAWBAND_HOOK = /\bclawband['"]?$/;

/** How RTK is wired. */
export const RTK: Companion = {
  program: "rtk",
  howToGet: "brew install rtk",
  note:
    'A session that entered a worktree by "claude -w" or EnterWorktree refuses the git commands that RTK rewrites. ' +
    'Use "claude-launch --worktree" or worktree-create instead.',
  probe: ["gain"],
  async plan({ programPath }) {
    // Two unrelated programs are named rtk too.
    const { ok } = run([programPath, "gain"]);
    if (!ok) throw new Error('This rtk is not Rust Token Killer: "rtk gain" fails');
    return await guardSteps(`${quoteShell(programPath)} hook claude`, { own: RTK_HOOK, other: CLAWBAND_HOOK });
  },
};

/** How clawband is wired. */
export const CLAWBAND: Companion = {
  program: "clawband",
  howToGet: "brew install jamessoubry/clawband/clawband",
  note: "In bypass mode only its deny tier blocks: what it would ask about, such as git reset --hard, runs.",
  probe: ["verify"],
  plan: ({ programPath }) => guardSteps(quoteShell(programPath), { own: CLAWBAND_HOOK, other: RTK_HOOK }),
};

/** The steps that add one guard's hook. `own` matches that hook, and `other` matches the other guard's. */
async function guardSteps(command: string, { own, other }: { own: RegExp; other: RegExp }): Promise<WiringStep[]> {
  const file = settingsFile();
  const present = hooksIn(await readUserJson(file)).filter(({ event }) => event === GUARD_EVENT);
  const isPresent = (pattern: RegExp): boolean => present.some((entry) => pattern.test(entry.command));
  const steps: WiringStep[] = [];
  if (!isPresent(own)) {
    steps.push({
      what: `add the hook ${command}`,
      edit: { kind: "item", file, path: hookListPath(GUARD_EVENT), value: shellGuardGroup(command) },
    });
  }
  // clawband sees through the prefix that RTK gives a command only when this variable is set.
  if (isPresent(other)) steps.push(...await variableSteps("RTK_ENABLED", "1"));
  return steps;
}
