/** Decides which account a launch uses. */

/** An account, or `undefined` for the default one. A wish that was not expressed has no such object. */
export interface Wish {
  account: string | undefined;
}

export interface AccountWishes {
  /** From `--account`. */
  flag?: Wish;
  /** From the project's settings. */
  setting?: Wish;
  /** From the caller's `CLAUDE_CONFIG_DIR`. */
  variable?: Wish;
  /** The caller is a Claude's tool, which has that variable without anyone having chosen it for this launch. */
  isInherited: boolean;
  /** The account of the project's last conversation. */
  lastUsed?: Wish;
}

/** The account. `isNamed` means that the caller chose it, so that not even a lost conversation leads elsewhere. */
export function chooseAccount(
  { flag, setting, variable, isInherited, lastUsed }: AccountWishes,
): Wish & { isNamed: boolean } {
  if (flag) return { ...flag, isNamed: true };
  if (setting) return { ...setting, isNamed: false };
  if (variable && !isInherited) return { ...variable, isNamed: true };
  return { account: (lastUsed ?? variable)?.account, isNamed: false };
}
