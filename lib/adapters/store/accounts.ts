/** Accounts: Claude Code's config directories, by name. `undefined` stands for the default one, `~/.claude`. */
import { isAbsolute } from "node:path";
import process from "node:process";
import type { Config } from "../../basics/config.ts";
import { readText, resolveExistingPart, writeAtomic } from "../../basics/files.ts";
import { statePath, tilde } from "../../basics/paths.ts";
import { accountDir, accountOf } from "../claude/claude.ts";

/** The name of the default account, unless the config gives it another. */
const DEFAULT_NAME = "default";

/** Whether both are one directory. */
export function isSameAccount(a: string | undefined, b: string | undefined): boolean {
  return a === b || resolveExistingPart(accountDir(a)) === resolveExistingPart(accountDir(b));
}

/**
 * The accounts that installing, checking and searching cover, each directory once: the default, those in the config, and
 * the caller's. Without `accounts` in the config, the user keeps accounts apart, and only the caller's is covered.
 */
export function coveredAccounts({ accounts }: Config): (string | undefined)[] {
  if (!accounts.size) return [accountOf()];
  const all = [undefined, ...accounts.values(), accountOf()];
  return all.filter((account, index) => all.findIndex((other) => isSameAccount(account, other)) === index);
}

/** Runs `work` with that account as the current one, also for the programs that it starts. Calls must not overlap. */
export async function inAccount<T>(account: string | undefined, work: () => T | Promise<T>): Promise<T> {
  const callers = process.env.CLAUDE_CONFIG_DIR;
  selectAccount(account);
  try {
    return await work();
  } finally {
    selectAccount(callers);
  }
}

function selectAccount(account: string | undefined): void {
  if (account === undefined) delete process.env.CLAUDE_CONFIG_DIR;
  else process.env.CLAUDE_CONFIG_DIR = account;
}

/** The account that a name in the config stands for. */
export function findAccount(name: string, { accounts }: Config): string | undefined {
  const names = [...accounts.keys(), DEFAULT_NAME];
  const match = names.includes(name) ? name : names.find((known) => known.toLowerCase() === name.toLowerCase());
  if (match === undefined) {
    const known = [...new Set(names)].join(", ");
    throw new Error(
      `Cannot use the account "${name}": the known ones are ${known} (add it to "accounts" in the config)`,
    );
  }
  const dir = accounts.get(match);
  // With CLAUDE_CONFIG_DIR set to its own default, Claude Code would look elsewhere for its login.
  return dir === accountDir(undefined) ? undefined : dir;
}

/** An account's name in the config, or else its directory. */
export function accountName(account: string | undefined, { accounts }: Config): string {
  for (const [name, dir] of accounts) {
    if (isSameAccount(dir, account)) return name;
  }
  return isSameAccount(account, undefined) ? DEFAULT_NAME : tilde(accountDir(account));
}

/** The accounts, other than the default, that have been in use. This list is quicker to read than the records. */
export function knownAccounts(): string[] {
  return readText(statePath("accounts"))?.split("\n").filter((line) => isAbsolute(line)) ?? [];
}

/** Adds accounts to `knownAccounts`. */
export function noteAccounts(accounts: (string | undefined | null)[]): void {
  const known = knownAccounts();
  const all = new Set([...known, ...accounts.flatMap((account) => account ?? [])]);
  if (all.size > known.length) writeAtomic(statePath("accounts"), `${[...all].join("\n")}\n`);
}
