/** Our entries in Claude Code's `settings.json`: the hooks and the status line. */
import {
  commandHook,
  hookGroup,
  hookListPath,
  STATUS_LINE_PATH,
  statusLineCommandIn,
  statusLineEntry,
  whyHooksCannotBeAdded,
} from "../../lib/adapters/claude/settings-entries.ts";
import {
  type HookEntry,
  hooksIn,
  isCommandFor,
  isJointCommand,
  settingsFile,
} from "../../lib/adapters/claude/settings.ts";
import { isSameAccount } from "../../lib/adapters/store/accounts.ts";
import { realPath } from "../../lib/basics/files.ts";
import { setJsonValue } from "../../lib/basics/jsonc.ts";
import { HOOKS, JOINT_WIRINGS, type Wiring, WIRINGS, WORKTREE_WIRINGS } from "../../lib/basics/manifest.ts";
import { home, tilde } from "../../lib/basics/paths.ts";
import { quoteShell, splitShell } from "../../lib/rules/quote.ts";
import type { Change } from "./changes.ts";
import type { Edit } from "./edits.ts";
import { installedPath, whatIsAt } from "./installed-files.ts";
import { checkLedger, recordAndApply } from "./ledger.ts";
import {
  checkWritable,
  isSameJson,
  readEditableJson,
  readUserJson,
  removeHooks,
  rewriteUserFile,
} from "./user-files.ts";

/** Without an interval, an idle session would never learn that another session has begun to wait. */
const STATUS_REFRESH_SECONDS = 5;
const STATUS_LINE = "the status line";

/** What an installation wants in the settings. */
export interface SettingsRequest {
  wirings: Wiring[];
  /** Every program that the joint hook stands for is wanted. */
  isWhole?: boolean;
  /** The hooks that an earlier change of the same installation will have removed. */
  removedHooks: object[];
  statusLine: boolean;
}

/** The path of a command line's program, with `~` or `$HOME` expanded. */
export function programOf(command: string): string {
  const [program = ""] = splitShell(command);
  return program.replace(/^(~|\$HOME|\$\{HOME\})(?=\/)/, home);
}

/** Whether the settings have our status line, from any folder named `hooks`. */
export function isOurStatusLine(settings: unknown): boolean {
  return /\/hooks\/status-line(\.[jt]s)?$/.test(programOf(statusLineCommandIn(settings)));
}

/** The edit that makes our status line Claude's. */
export function statusLineEdit(): Edit {
  const value = statusLineEntry(quoteShell(installedPath("status-line")), STATUS_REFRESH_SECONDS);
  return { kind: "value", file: settingsFile(), path: STATUS_LINE_PATH, value };
}

/** The change that adds the entries that the settings lack. It throws if the file could not take them. */
export async function planSettings(request: SettingsRequest): Promise<Change[]> {
  const file = settingsFile();
  const settings = await readUserJson(file);
  const missing = missingWirings(settings, request);
  const superseded = hooksIn(settings).filter((entry) => isSuperseded(entry, request));
  const addsStatusLine = request.statusLine && !isOurStatusLine(settings);
  const entries = [...new Set([...missing, ...superseded].map(({ event }) => event))];
  const changesHooks = entries.length > 0;
  if (addsStatusLine) {
    checkLedger();
    entries.push(STATUS_LINE);
  }
  if (!entries.length) return [];
  checkWritable(file);
  const make = async (): Promise<void> => {
    if (changesHooks) await changeHooks(request);
    if (addsStatusLine) await recordAndApply(STATUS_LINE, [statusLineEdit()]);
  };
  const verb = superseded.length ? "join our entries in" : "add entries to";
  return [{ what: `${verb} ${tilde(file)}: ${entries.join(", ")}`, key: realPath(file), make }];
}

function missingWirings(settings: unknown, request: SettingsRequest): Wiring[] {
  const file = tilde(settingsFile());
  const obstacle = whyHooksCannotBeAdded(settings, request.wirings.map(({ event }) => event));
  if (obstacle) throw new Error(`Cannot change ${file}: ${obstacle}`);
  const isRemoved = ({ hook }: HookEntry): boolean => request.removedHooks.some((removed) => isSameJson(removed, hook));
  const staying = hooksIn(settings).filter((entry) => !isRemoved(entry) && !isSuperseded(entry, request));
  const missing = new Set<Wiring>();
  for (const wiring of request.wirings) {
    const joint = WIRINGS.includes(wiring) ? JOINT_WIRINGS.find(({ event }) => event === wiring.event) : undefined;
    const present = staying.filter(({ event }) => event === wiring.event);
    if (present.some(({ command }) => isCommandFor(command, wiring) || (joint && isJointCommand(command)))) continue;
    if (wiring.alone && present.length) {
      throw new Error(`Cannot add ${wiring.hook}: ${file} has another ${wiring.event} hook (take it out first)`);
    }
    missing.add(request.isWhole && joint ? joint : wiring);
  }
  return [...missing];
}

/** Whether the joint hook takes an entry's place. An entry that is not exactly as the installer writes it stays. */
function isSuperseded({ event, matcher, hook }: HookEntry, { wirings, isWhole }: SettingsRequest): boolean {
  const isEntryOf = (wiring: Wiring): boolean =>
    wiring.event === event && wiring.matcher === matcher && isSameJson(hookFor(wiring), hook);
  return !!isWhole && wirings.some((wiring) => WIRINGS.includes(wiring) && isEntryOf(wiring));
}

function hookFor({ hook, args, async }: Wiring): object {
  const program = quoteShell(installedPath(hook));
  return commandHook(args ? `${program} ${args}` : program, { async });
}

/**
 * Reads the settings again, since Claude may have changed them while we were asking the user.
 * The new entries come before the old ones go, so a running Claude has a hook for each event throughout.
 */
async function changeHooks(request: SettingsRequest): Promise<void> {
  const file = settingsFile();
  const missing = missingWirings(await readUserJson(file), { ...request, removedHooks: [] });
  let text = readEditableJson(file);
  for (const wiring of missing) {
    text = await setJsonValue(text, [...hookListPath(wiring.event), -1], hookGroup(hookFor(wiring), wiring.matcher));
  }
  rewriteUserFile(file, text);
  await removeHooks(file, (entry) => isSuperseded(entry, request));
}

/** The change that takes the installer's hooks out of the settings. A shared file may run the hooks of any of `accounts`. */
export async function planHookRemoval(accounts: (string | undefined)[]): Promise<Change[]> {
  const file = settingsFile();
  const isOurs = (entry: HookEntry): boolean => isInstallersHook(entry, accounts);
  const ours = hooksIn(await readUserJson(file)).filter(isOurs);
  if (!ours.length) return [];
  const events = [...new Set(ours.map(({ event }) => event))];
  const what = `take our entries out of ${tilde(file)}: ${events.join(", ")}`;
  return [{ what, key: realPath(file), make: () => removeHooks(file, isOurs) }];
}

/** A hook that runs one of our programs from another place was added by the user, and stays. */
function isInstallersHook({ command }: HookEntry, accounts: (string | undefined)[]): boolean {
  const wirings = [...WIRINGS, ...JOINT_WIRINGS, ...WORKTREE_WIRINGS].filter((wiring) => isCommandFor(command, wiring));
  return wirings.some(({ hook }) =>
    isInstalledPath(programOf(command), hook, accounts) && whatIsAt(hook) !== "foreign"
  );
}

function isInstalledPath(path: string, name: string, accounts: (string | undefined)[]): boolean {
  if (!HOOKS.includes(name)) return path === installedPath(name);
  const dir = path.match(`^(/.*)/hooks/${name}$`)?.[1];
  return dir !== undefined && accounts.some((account) => isSameAccount(account, dir));
}
