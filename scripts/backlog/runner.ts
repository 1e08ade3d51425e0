/** Which runner is calling, and whether the runner that holds an item is still there. */
import { callingClaude } from "../../lib/adapters/claude/caller.ts";
import { accountOf } from "../../lib/adapters/claude/claude.ts";
import { readRegistry } from "../../lib/adapters/claude/registry.ts";
import { isRunning, readProcesses } from "../../lib/basics/processes.ts";
import { HOUR_MS } from "../../lib/rules/duration.ts";
import { isSameProcess } from "../../lib/rules/model.ts";
import type { Claim, Runner } from "./model.ts";

/** Nothing tells whether a runner that is only a name has died, so it loses its item after this long. */
const MAX_SILENCE_MS = 6 * HOUR_MS;

/** The runner with that name; by default the calling conversation, or "shell" outside Claude. */
export function currentRunner(name?: string): Runner {
  if (name) return { name };
  const { id, pid } = callingClaude();
  if (!id) return { name: "shell" };
  const caller = pid === undefined ? undefined : readProcesses().get(pid);
  return { name: id, claude: { account: accountOf(), process: caller?.id } };
}

/** Whether the claim is that runner's. A restart changes a conversation's process, and /clear a process's conversation. */
export function holdsClaim({ name, claude }: Runner, { runner }: Claim): boolean {
  return name === runner.name || isSameProcess(claude?.process, runner.claude?.process);
}

/** Whether the claim's runner has gone, so that another may take the item over. */
export function isAbandoned({ runner, seenAt }: Claim): boolean {
  const { name, claude } = runner;
  if (!claude) return Date.now() - seenAt > MAX_SILENCE_MS;
  if (isRunning(claude.process)) return false;
  const wasResumed = readRegistry(claude.account, readProcesses()).some(({ id }) => id === name);
  return !wasResumed;
}
