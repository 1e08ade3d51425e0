/** Counts the other conversations that need the user, in every account. */
import { accountOf } from "../../lib/adapters/claude/claude.ts";
import { waitingEntries } from "../../lib/adapters/claude/registry.ts";
import { knownAccounts } from "../../lib/adapters/store/accounts.ts";
import type { ClaudeStatus } from "../../lib/rules/model.ts";
import { readStateFiles } from "../../scripts/watch/state-files.ts";

export interface Others {
  waiting: number;
  /** Those whose last turn was stopped by an error, a limit or a crash. */
  stopped: number;
}

/** The state files say which have stopped, since a look at every transcript would take too long. */
export function countOthers(ownId: string | undefined): Others {
  const stoppedIds = [...readStateFiles()].filter(([, text]) => /^OUTCOME=/m.test(text)).map(([id]) => id);
  const entries = waitingEntries([undefined, accountOf(), ...knownAccounts()], stoppedIds)
    .filter(({ id, parkedJobId }) => id !== ownId && !parkedJobId);
  const countWith = (wanted: ClaudeStatus): number =>
    new Set(entries.filter(({ status }) => status === wanted).map(({ id }) => id)).size;
  return { waiting: countWith("waiting"), stopped: countWith("idle") };
}
