/** Plans and makes changes in each account. Where there are several, an account that fails does not stop the others. */
import { accountName, coveredAccounts, inAccount } from "../../lib/adapters/store/accounts.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import type { Config } from "../../lib/basics/config.ts";
import type { Change } from "./changes.ts";

/** An account in one run of the installer or the uninstaller. */
export interface KitAccount {
  /** Its `CLAUDE_CONFIG_DIR`; `undefined` for the default account. */
  dir: string | undefined;
  name: string;
  isOnlyOne: boolean;
  /** A step failed, so the account's remaining steps are left out. */
  hasFailed: boolean;
}

/** A change to the files of one account or, without `account`, to those that all accounts use. */
export interface AccountChange extends Change {
  account?: KitAccount;
}

/** The accounts that this run covers. */
export function kitAccounts(config: Config): KitAccount[] {
  const dirs = coveredAccounts(config);
  return dirs.map((dir) => ({ dir, name: accountName(dir, config), isOnlyOne: dirs.length === 1, hasFailed: false }));
}

/** Runs a step in each account that has not failed, and joins the results. */
export async function collectFromEach<T>(
  accounts: KitAccount[],
  step: (account: KitAccount) => T[] | Promise<T[]>,
): Promise<T[]> {
  const results: T[] = [];
  for (const account of accounts) results.push(...await attempt(account, () => step(account)) ?? []);
  return results;
}

/** Plans in each account. Each change will be made in the account that it was planned in. */
export function planInEach(
  accounts: KitAccount[],
  plan: (account: KitAccount) => Change[] | Promise<Change[]>,
): Promise<AccountChange[]> {
  return collectFromEach(accounts, async (account) => {
    const changes = await plan(account);
    return changes.map((change) => ({ ...change, account, make: () => attempt(account, change.make) }));
  });
}

async function attempt<T>(account: KitAccount, step: () => T | Promise<T>): Promise<T | undefined> {
  if (account.hasFailed) return undefined;
  try {
    return await inAccount(account.dir, step);
  } catch (error) {
    if (account.isOnlyOne) throw error;
    account.hasFailed = true;
    warn(`Skipping the account ${account.name}: ${messageOf(error)}`);
  }
}

/** The changes without those of the accounts that have failed, and with each shared file changed once. */
export function changesToMake(changes: AccountChange[]): AccountChange[] {
  const possible = changes.filter(({ account }) => !account?.hasFailed);
  return possible.filter(({ key }, index) => !key || possible.findIndex((other) => other.key === key) === index);
}

/** The change, with the account's name in its line if there are several accounts. */
export function withAccountName(change: Change, { name, isOnlyOne }: KitAccount): Change {
  return isOnlyOne ? change : { ...change, what: `${change.what} (account ${name})` };
}

/** Ends the run with an error if any account has failed. */
export function throwIfAnyFailed(accounts: KitAccount[], action: string): void {
  const names = accounts.filter(({ hasFailed }) => hasFailed).map(({ name }) => name);
  if (names.length) throw new Error(`Cannot ${action} for ${names.join(", ")} (fix the above, and ${action} again)`);
}
