/** `claude-tmux move`: takes a conversation to another account or another folder. */
import { existsSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { accountDir } from "../../lib/adapters/claude/claude.ts";
import { allSources } from "../../lib/adapters/claude/transcript-files.ts";
import { findTranscript, projectFolder, transcriptsIn } from "../../lib/adapters/claude/transcript.ts";
import { accountName, coveredAccounts, findAccount, isSameAccount } from "../../lib/adapters/store/accounts.ts";
import { updateRecord } from "../../lib/adapters/store/conversations.ts";
import { launchSettings } from "../../lib/adapters/store/launch-settings.ts";
import { findProject, namedRecord, projectName, projectWord } from "../../lib/adapters/store/projects.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { printLine } from "../../lib/basics/cli/output.ts";
import type { ExitStatus } from "../../lib/basics/cli/subcommands.ts";
import type { Config } from "../../lib/basics/config.ts";
import { realPath } from "../../lib/basics/files.ts";
import { expandHome, tilde } from "../../lib/basics/paths.ts";
import { latestFirst } from "../../lib/rules/launch-plan.ts";
import { type Claude, claudeOf, type Conversation, type Ending, isAsleep, type World } from "../../lib/rules/model.ts";
import { quoteShell } from "../../lib/rules/quote.ts";
import type { ReadyStep } from "../../lib/rules/recipe.ts";
import { describeResult, isFailure } from "../../lib/rules/revival-result.ts";
import { movedTo } from "../../lib/rules/session-changes.ts";
import { isStartOfId, matchTargets, shortId } from "../../lib/rules/targets.ts";
import { withFolderId } from "../../lib/workflows/observe/follow-folder.ts";
import { canResume, putBackTranscript } from "../../lib/workflows/observe/keep-transcripts.ts";
import { readLatest } from "../../lib/workflows/observe/latest-settings.ts";
import { observe, observeForStart } from "../../lib/workflows/observe/observe.ts";
import { withClaim } from "../../lib/workflows/revive/claim.ts";
import { closeClaude, whyNotClose } from "../../lib/workflows/revive/close.ts";
import { conversationFromSaved } from "../../lib/workflows/revive/from-saved.ts";
import { planAll } from "../../lib/workflows/revive/revive-many.ts";
import { carryOut } from "../../lib/workflows/revive/revive.ts";
import { copyConversation, moveConversation } from "./move-files.ts";

export interface MoveRequest {
  /** The name of an account. */
  account?: string;
  dir?: string;
  dryRun?: boolean;
}

/** Moves the conversation that a word names. It resumes one that was running, or that changes its account. */
export async function move(word: string, request: MoveRequest, config: Config): Promise<ExitStatus> {
  const world = await observeForStart({ dryRun: request.dryRun });
  const before = readLatest(await findConversation(word, world, config)).conversation;
  const after = atDestination(before, request, config);
  const name = projectName(before, config);
  const where = describePlace(after, request, config);
  if (after.dir === before.dir && isSameAccount(after.account, before.account)) {
    return printLine(`${name}: already ${where}`);
  }

  const claude = claudeOf(before.id, world);
  const resumes = !!claude || (request.account !== undefined && !isAsleep(before));
  const step = resumes ? await planStart(after, world, config) : undefined;
  const reason = claude && whyNotClose(claude, { isMove: true });
  if (reason) throw new Error(`Cannot move "${name}": its Claude ${reason}`);
  if (request.dryRun) return printLine(`${name}: would move ${shortId(before.id)}, and it would be ${where}`);

  // The claim keeps a timer from starting the conversation in its old place meanwhile.
  await withClaim(before.id, () => closeAndMove(before, after, claude));
  printLine(`${name}: ${shortId(before.id)} is now ${where}`);
  warnOfSetting(after, config);
  if (!step) return printLine(`"claude-launch ${quoteShell(projectWord(after.dir, config))}" resumes it`);
  const result = await carryOut(step);
  printLine(`${projectName(after, config)}: ${describeResult(result, step, { alwaysSayWhere: true })}`);
  return isFailure(result) ? 1 : 0;
}

/** A project's running conversation, or else its latest. A folder that is gone can be named too. */
async function findConversation(word: string, world: World, config: Config): Promise<Conversation> {
  const { dir } = findProject(word, config);
  const named = world.conversations.map((record) => ({ ...namedRecord(record, config), record }));
  const found = matchTargets(word, dir, named).map(({ record }) => record);
  const running = found.filter(({ ended }) => !ended);
  const isAmbiguous = running.length > 1 || (!running.length && new Set(found.map(({ dir }) => dir)).size > 1);
  if (isAmbiguous) {
    const choices = (running.length ? running : found).map(({ id, dir }) => `${shortId(id)} in ${tilde(dir)}`);
    throw new Error(`Cannot move "${word}": it could be ${choices.slice(0, 5).join(", or ")} (give the id)`);
  }
  const resumable = found.filter(canResume).map((record) => ({ record, at: record.activeAt }));
  const recorded = running[0] ?? latestFirst(resumable, world.now)[0];
  return recorded ?? await findUnrecorded(word, dir, world, config);
}

async function findUnrecorded(word: string, dir: string, world: World, config: Config): Promise<Conversation> {
  for (const account of coveredAccounts(config)) {
    const [newest] = transcriptsIn(account, dir);
    const id = newest?.id ?? allSources(account).find(({ id }) => isStartOfId(word, id))?.id;
    if (id) return { ...await conversationFromSaved({ id, at: 0, account }, world), account };
  }
  throw new Error(`Cannot move "${word}": no such conversation is known ("claude-recall" finds an id)`);
}

function atDestination(conversation: Conversation, request: MoveRequest, config: Config): Conversation {
  const account = request.account === undefined ? conversation.account : findAccount(request.account, config);
  if (!existsSync(accountDir(account))) {
    const login = `CLAUDE_CONFIG_DIR=${quoteShell(accountDir(account))} claude`;
    throw new Error(`Cannot use the account "${request.account}": its folder is not there (log in first: ${login})`);
  }
  if (request.dir === undefined) return { ...conversation, account };
  const dir = realPath(resolve(expandHome(request.dir)));
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory()) throw new Error(`There is no directory ${tilde(dir)}`);
  return { ...withFolderId(movedTo(conversation, dir)), account };
}

function describePlace({ account, dir }: Conversation, request: MoveRequest, config: Config): string {
  const onAccount = request.account === undefined ? [] : [`on the account ${accountName(account, config)}`];
  return [...request.dir === undefined ? [] : [`in ${tilde(dir)}`], ...onAccount].join(", ");
}

/** The start is planned before anything is closed, so that a conversation which could not come back is left running. */
async function planStart(after: Conversation, world: World, config: Config): Promise<ReadyStep> {
  // Bypass mode in a conversation that was closed was chosen for work that is over.
  const conversation = after.ended?.how === "closed"
    ? { ...after, place: undefined, permissionMode: { offset: Number.MAX_SAFE_INTEGER } }
    : after;
  const without = { ...world, claudes: world.claudes.filter(({ id }) => id !== after.id) };
  const [step] = await planAll([{ conversation, chosen: true }], without, config);
  if (step.kind === "start") return step;
  const reason = "reason" in step ? step.reason : "it runs in the background";
  throw new Error(`Cannot move "${projectName(after, config)}", since it could not be resumed: ${reason}`);
}

async function closeAndMove(before: Conversation, after: Conversation, claude: Claude | undefined): Promise<void> {
  const closed = claude && await closeClaude(claude, { isMove: true });
  if (closed?.kind === "stays") throw new Error(`Cannot move ${shortId(before.id)}: its Claude ${closed.reason}`);
  if (claudeOf(before.id, observe())) throw new Error(`Cannot move ${shortId(before.id)}: it has just been started`);
  // If the move is cut short from here on, a restore brings the conversation back.
  const ended: Ending | undefined = claude ? { how: "lost", reason: "stopped", at: Date.now() } : before.ended;
  await updateRecord(before.id, (record) => record && { ...record, ended });

  putBackTranscript(before);
  const transcript = moveFiles(before, after);
  const lastEnding = ended ?? { how: "closed", reason: "exited", at: before.activeAt };
  // The launch in the new folder takes the conversation that was active last.
  await updateRecord(before.id, () => ({ ...after, transcript, ended: lastEnding, activeAt: Date.now() }));
}

/** The transcript's new path; `undefined` if the conversation has had no prompt. */
function moveFiles(before: Conversation, after: Conversation): string | undefined {
  const transcript = findTranscript(before);
  if (!transcript) return undefined;
  const target = join(projectFolder(after.account, after.dir), `${before.id}.jsonl`);
  // Accounts can share their transcripts through a link.
  const [from, to] = [before, after].map(({ account }) => realPath(join(accountDir(account), "projects")));
  if (from === to) moveConversation(transcript, target);
  else copyConversation(transcript, target);
  return target;
}

function warnOfSetting(conversation: Conversation, config: Config): void {
  const name = projectName(conversation, config);
  const { account } = launchSettings({ name, dir: conversation.dir }, config);
  if (!account || isSameAccount(findAccount(account, config), conversation.account)) return;
  warn(
    `The config still gives "${name}" the account ${account}, which a launch uses once you have closed this conversation`,
  );
}
