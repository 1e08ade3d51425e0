/** Finds the account that a launch uses, and the conversations that it could resume. */
import { statSync } from "node:fs";
import { basename, dirname } from "node:path";
import { callingClaude } from "../../adapters/claude/caller.ts";
import { accountOf } from "../../adapters/claude/claude.ts";
import { findTranscript, transcriptsIn } from "../../adapters/claude/transcript.ts";
import { accountName, findAccount, isSameAccount, knownAccounts } from "../../adapters/store/accounts.ts";
import type { Project } from "../../adapters/store/projects.ts";
import { warn } from "../../basics/cli/errors.ts";
import type { Config } from "../../basics/config.ts";
import { ifPresent } from "../../basics/files.ts";
import { folderIdOf, isMissing } from "../../basics/folders.ts";
import { tilde } from "../../basics/paths.ts";
import { chooseAccount, type Wish } from "../../rules/choose-account.ts";
import { type Candidate, latestFirst } from "../../rules/launch-plan.ts";
import { type Conversation, isAsleep, type World } from "../../rules/model.ts";
import { quoteShell } from "../../rules/quote.ts";
import { blankConversation } from "../../rules/record-changes.ts";
import { movedTo } from "../../rules/session-changes.ts";
import { isInProject, shortId } from "../../rules/targets.ts";
import { withSessionChanges } from "../observe/follow-folder.ts";
import { canResume } from "../observe/keep-transcripts.ts";

/** The account for a launch. `flag` is the name that the user gave, and `setting` the one in the project's settings. */
export function launchAccount(
  { name, dir }: Project,
  { flag, setting }: { flag?: string; setting?: string },
  world: World,
  config: Config,
): Wish & { isNamed: boolean } {
  const named = (word: string | undefined): Wish | undefined =>
    word ? { account: findAccount(word, config) } : undefined;
  const lastUsed = lastUsedAccount(dir, world, config);
  const chosen = chooseAccount({
    flag: named(flag),
    setting: named(setting),
    variable: accountOf() ? { account: accountOf() } : undefined,
    isInherited: callingClaude().isPresent,
    lastUsed,
  });
  const isRunning = world.claudes.some((claude) => claude.pane && claude.dir === dir);
  if (lastUsed && !isRunning && !isSameAccount(lastUsed.account, chosen.account)) {
    const [last, now] = [lastUsed, chosen].map(({ account }) => accountName(account, config));
    const wayOut = `"claude-tmux move ${name} --account ${now}" brings it along`;
    warn(`The last conversation of "${name}" is on the account ${last}, not on ${now} (${wayOut})`);
  }
  return chosen;
}

/** Our records know best. Without any, an account whose hooks are not ours still has its transcripts. */
function lastUsedAccount(dir: string, world: World, config: Config): Wish | undefined {
  const [latest] = latestFirst(recordedIn(dir, world), world.now);
  if (latest) return { account: latest.account };
  const accounts = new Set([undefined, ...config.accounts.values(), ...knownAccounts()]);
  const newest = [...accounts].flatMap((account) => {
    const [transcript] = transcriptsIn(account, dir);
    return transcript ? [{ account, at: transcript.changedAt }] : [];
  });
  return newest.sort((a, b) => b.at - a.at)[0];
}

/** The records of a directory, with those that it had under an earlier name, and those that were lost after a `/cd`. */
function recordedIn(dir: string, world: World): Candidate[] {
  const folderId = folderIdOf(dir);
  return world.conversations.flatMap((stored) => {
    const latest = stored.ended?.how === "lost" ? withSessionChanges(stored, findTranscript(stored)) : stored;
    const wasRenamed = !!folderId && latest.folderId === folderId && latest.dir !== dir && isMissing(latest.dir);
    const record = wasRenamed ? movedTo(latest, dir) : latest;
    return isInProject(record, dir) ? [{ record, at: record.activeAt }] : [];
  });
}

const MAX_ORPHANS = 3;

/** Names the conversations of missing folders that this one may have been, as after a move to another disk. */
export function offerOrphans({ dir }: Project, world: World): void {
  const bornAt = ifPresent(() => statSync(dir).birthtimeMs) ?? Infinity;
  const mayBeOurs = (record: Conversation): boolean =>
    basename(record.dir) === basename(dir) ||
    (dirname(record.dir) === dirname(dir) && !record.folderId && bornAt < record.activeAt);
  const orphans = world.conversations.filter((record) =>
    mayBeOurs(record) && isMissing(record.dir) && canResume(record)
  );
  const byDir = Map.groupBy(orphans.toSorted((a, b) => b.activeAt - a.activeAt), (record) => record.dir);
  for (const [missing, [{ id }]] of [...byDir].slice(0, MAX_ORPHANS)) {
    const command = `claude-tmux move ${shortId(id)} --dir ${quoteShell(dir)}`;
    warn(`${tilde(missing)} is gone, and has a conversation. If this is that folder, "${command}" brings it here`);
  }
}

/** A directory's conversations, latest first: those that we recorded, and the newest in Claude's own history. */
export function pastConversations(
  dir: string,
  { account, isNamed }: Wish & { isNamed: boolean },
  world: World,
): Conversation[] {
  // Only a lost conversation may take a launch into another account.
  const isInReach = ({ record }: Candidate): boolean =>
    isSameAccount(record.account, account) || (!isNamed && record.ended?.how === "lost");
  const candidates = recordedIn(dir, world).filter(isInReach);

  const recordWith = (id: string): Conversation | undefined => world.conversations.find((record) => record.id === id);
  const untracked = transcriptsIn(account, dir).find(({ id }) => !recordWith(id)?.tracked);
  if (untracked) {
    const record = recordWith(untracked.id) ?? blankConversation({ id: untracked.id, dir, account }, world.now);
    // A history that was copied here is all new by its files' times, so it never outranks a lost conversation.
    const hasLostOne = candidates.some(({ record }) => record.tracked && record.ended?.how === "lost");
    if (record.dir === dir) candidates.push({ record, at: hasLostOne ? 0 : untracked.changedAt });
  }
  // A sleeping conversation is still open, and comes first as a running one would.
  return latestFirst(candidates, world.now).toSorted((a, b) => Number(isAsleep(b)) - Number(isAsleep(a)));
}
