/**
 * Settings that the installer offers: how long transcripts stay, who can reach a session, and whether work goes on
 * unasked. `--yes` agrees to none. Each has a question and a flag of its own, and a value that is there stays.
 */
import { DEFAULT_RETENTION_DAYS, RETENTION_PATH } from "../../lib/adapters/claude/retention.ts";
import { settingsFile } from "../../lib/adapters/claude/settings.ts";
import { confirm } from "../../lib/basics/cli/ask.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { realPath } from "../../lib/basics/files.ts";
import { configFile, tilde } from "../../lib/basics/paths.ts";
import { valueAt } from "../../lib/rules/json-path.ts";
import { type Change, makeChanges } from "./changes.ts";
import { configStep, pathInConfig } from "./companions/steps.ts";
import { changesToMake, type KitAccount, planInEach } from "./each-account.ts";
import { planEdits } from "./ledger.ts";
import { checkWritable, readUserJson } from "./user-files.ts";

const RAISED_RETENTION_DAYS = 3650;

/** What an account without `cleanupPeriodDays` should know. */
export const RETENTION_NOTICE =
  `Claude Code deletes a transcript after ${DEFAULT_RETENTION_DAYS} days without use (cleanupPeriodDays)`;

/** How to raise `cleanupPeriodDays` without a question. */
export const RETENTION_HINT = '"claude-kit install --keep-transcripts" makes that ten years';

/** The current account's `cleanupPeriodDays`, if it has one. */
export async function readRetention(): Promise<unknown> {
  return valueAt(await readUserJson(settingsFile()), RETENTION_PATH);
}

/** The change that raises the current account's `cleanupPeriodDays`; none if the account has a value. */
export async function planRetention(): Promise<Change[]> {
  const file = settingsFile();
  const days = await readRetention();
  if (days !== undefined) {
    if (days !== RAISED_RETENTION_DAYS) warn(`Leaving your cleanupPeriodDays of ${days} in ${tilde(file)}`);
    return [];
  }
  checkWritable(file);
  const change = planEdits({
    what: `set cleanupPeriodDays to ${RAISED_RETENTION_DAYS} in ${tilde(file)}`,
    purpose: "keeping transcripts",
    edits: [{ kind: "retention", file, path: RETENTION_PATH, value: RAISED_RETENTION_DAYS }],
  });
  return [{ ...change, key: `retention ${realPath(file)}` }];
}

/** Tells of the clean-up in each account that has not set its period, and with `asks`, asks whether to raise it. */
export async function offerRetention(accounts: KitAccount[], { asks }: { asks: boolean }): Promise<void> {
  const offers = await planInEach(accounts, async () => {
    if (await readRetention() !== undefined) return [];
    const notice = `${RETENTION_NOTICE}, unless ${tilde(settingsFile())} says otherwise`;
    const make = async (): Promise<void> => {
      if (!asks) return warn(`${notice}; ${RETENTION_HINT}`);
      await acceptIfWanted(`${notice}. Keep them for ten years?`, planRetention);
    };
    return [{ what: notice, key: realPath(settingsFile()), make }];
  });
  for (const offer of changesToMake(offers)) await offer.make();
}

/** A setting that the server profile offers. */
export interface OfferedSwitch {
  key: "remoteControl" | "continue";
  flag: "remote-control" | "continue";
  purpose: string;
  notice: string;
  question: string;
}

/** The settings that the server profile offers, each with the installer's flag that switches it on. */
export const SERVER_SWITCHES: OfferedSwitch[] = [{
  key: "remoteControl",
  flag: "remote-control",
  purpose: "Remote Control",
  notice: "With Remote Control, anyone signed in to your Claude account can drive these sessions from elsewhere",
  question: "Start Claude with it?",
}, {
  key: "continue",
  flag: "continue",
  purpose: "continuing turns",
  notice:
    'With "continue", a turn that a crash, a limit or a passing error has stopped goes on unasked, at its usual cost',
  question: "Switch it on?",
}];

async function readSwitch({ key }: OfferedSwitch): Promise<unknown> {
  return valueAt(await readUserJson(configFile()), await pathInConfig([key]));
}

/** The change that switches the setting on; none if the config has a value. */
export async function planSwitch(offered: OfferedSwitch): Promise<Change[]> {
  const value = await readSwitch(offered);
  if (value !== undefined) {
    if (value !== true) warn(`Leaving your ${offered.key} of ${value} in ${tilde(configFile())}`);
    return [];
  }
  checkWritable(configFile());
  const { what, edit } = await configStep([offered.key], true);
  return [planEdits({ what, purpose: offered.purpose, edits: [edit] })];
}

/** Tells of the setting if the config has no value for it, and with `asks`, asks whether to switch it on. */
export async function offerSwitch(offered: OfferedSwitch, { asks }: { asks: boolean }): Promise<void> {
  // The installer has warned already of a config that cannot be read.
  const isUnset = await readSwitch(offered).then((value) => value === undefined, () => false);
  if (!isUnset) return;
  if (!asks) return warn(`${offered.notice}; "claude-kit install --${offered.flag}" switches it on`);
  await acceptIfWanted(`${offered.notice}. ${offered.question}`, () => planSwitch(offered));
}

async function acceptIfWanted(question: string, plan: () => Promise<Change[]>): Promise<void> {
  if (confirm(question, "no")) await makeChanges(await plan());
}
