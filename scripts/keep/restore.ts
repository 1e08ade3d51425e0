/** One run of the keeper: it brings back every kept conversation that is down, through the usual plan. */
import { basename, dirname } from "node:path";
import { findTranscript, lastDirectory } from "../../lib/adapters/claude/transcript.ts";
import { namedClaudes } from "../../lib/adapters/store/projects.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { printLine, printText } from "../../lib/basics/cli/output.ts";
import { revivalLines } from "../../lib/basics/cli/revival-lines.ts";
import { type Config, readConfigOrDefaults } from "../../lib/basics/config.ts";
import { listDir } from "../../lib/basics/files.ts";
import { withLock } from "../../lib/basics/lock.ts";
import { composed } from "../../lib/basics/paths.ts";
import { isReachable } from "../../lib/basics/reach.ts";
import { MINUTE_MS } from "../../lib/rules/duration.ts";
import type { Conversation, World } from "../../lib/rules/model.ts";
import type { Step } from "../../lib/rules/plan.ts";
import type { FullStep } from "../../lib/rules/recipe.ts";
import type { RevivalResult } from "../../lib/rules/revival-result.ts";
import { shortId } from "../../lib/rules/targets.ts";
import { continueUnasked } from "../../lib/workflows/mail/continue-turn.ts";
import { noteDrafts } from "../../lib/workflows/observe/note-drafts.ts";
import { observeForStart } from "../../lib/workflows/observe/observe.ts";
import { conversationFromSaved } from "../../lib/workflows/revive/from-saved.ts";
import { carryOutAll } from "../../lib/workflows/revive/revive-many.ts";
import { inspectAndPlan } from "../../lib/workflows/revive/revive.ts";
import { sleepIdle } from "../../lib/workflows/sleep/when-idle.ts";
import { type Kept, readKept, storeKept } from "./kept.ts";
import type { KeptRow } from "./list-format.ts";
import { updateNotes } from "./notes.ts";
import { sendKeeperNotice } from "./notices.ts";
import { keepRemoteControlUp } from "./reconnect.ts";
import { withRemoteControl } from "./remote-control.ts";
import { carryOutKept } from "./start.ts";
import { followsRenames, keeperProgram } from "./variables.ts";

const LOCK_TIMEOUT_MS = 10 * MINUTE_MS;

/** What a run did. `hasProblems` means that a line of the list or a file of notes could not be used. */
export interface KeeperRun {
  results: RevivalResult[];
  hasProblems: boolean;
}

/** Starts every kept conversation that is down and not paused, and prints a line for each conversation. */
export function restoreKept({ dryRun }: { dryRun?: boolean }): Promise<KeeperRun> {
  return withLock("keep", async () => {
    const world = await observeForStart({ dryRun });
    const { kept: listed, hasProblems } = readKept(world);
    const kept = followsRenames() ? await Promise.all(listed.map(followRename)) : listed;
    if (!dryRun) await storeKept(kept);

    const wanted = wantedOnce(kept);
    const config = await readConfigOrDefaults();
    const steps = await Promise.all(wanted.map((one) => planKept(one, world, config)));
    if (!dryRun) explainMissingBypass(wanted.filter((_, index) => startsWithoutBypass(steps[index])));
    const results = await carryOutAndPrint(wanted, steps, { dryRun });
    const running = namedClaudes(world, config).filter(({ claude }) => wanted.some((one) => one.claude === claude));
    if (!dryRun) await continueUnasked(running, config);
    if (!dryRun) await lookAfterRunning(wanted, world, config);
    return { results, hasProblems };
  }, LOCK_TIMEOUT_MS);
}

async function lookAfterRunning(wanted: Kept[], world: World, config: Config): Promise<void> {
  await noteDrafts(world);
  for (const kept of wanted) await keepRemoteControlUp(kept);
  for (const { project } of await sleepIdle(config)) printLine(`Put ${project} to sleep`);
}

async function followRename(kept: Kept): Promise<Kept> {
  const dir = await renamedDirectory(kept);
  if (!dir) return kept;
  warn(`${kept.row.name} follows its directory from ${kept.row.dir} to ${dir}`);
  return { ...kept, row: { ...kept.row, dir } };
}

/** If a row's directory is gone, and its conversation went on in a sibling directory, the directory was renamed. */
async function renamedDirectory({ row, claude, notes }: Kept): Promise<string | undefined> {
  if (claude || row.paused) return undefined;
  const transcript = findTranscript({ ...row, account: notes.account });
  const lastDir = transcript && lastDirectory(transcript);
  if (!lastDir || lastDir === row.dir) return undefined;
  const parent = dirname(row.dir);
  if (dirname(lastDir) !== parent || !await isReachable(lastDir)) return undefined;
  const isStillThere = listDir(parent).map(composed).includes(composed(basename(row.dir)));
  return isStillThere ? undefined : lastDir;
}

/** The rows that are not paused. Of several rows for one conversation, the first counts. */
function wantedOnce(kept: Kept[]): Kept[] {
  const active = kept.filter(({ row }) => !row.paused);
  return [...Map.groupBy(active, ({ row }) => row.id).values()].map(([first]) => first);
}

async function planKept(kept: Kept, world: World, config: Config): Promise<FullStep> {
  const { row, notes } = kept;
  // The row's directory is left out here, because reading a hung mount would block the run.
  const known = await conversationFromSaved({ id: row.id, at: 0, account: notes.account }, world);
  const conversation = {
    ...known,
    dir: row.dir,
    folderId: followsRenames() && known.dir === row.dir ? known.folderId : undefined,
    options: withRemoteControl(known.options, row),
  };
  const revival = { conversation, session: sessionToMoveTo(conversation, row), program: keeperProgram(), chosen: true };
  return await inspectAndPlan(revival, world, config, (latest) => withKeptSettings(latest, kept));
}

/** The row's tmux session, unless the conversation's old pane is in it. A second row there has "+2" after its name. */
function sessionToMoveTo({ place }: Conversation, { name }: KeptRow): string | undefined {
  const isInOwnSession = [name, name.replace(/\+\d+$/, "")].includes(place?.session ?? "");
  // tmux makes the same change to a session's name.
  return isInOwnSession ? undefined : name.replace(/[.:]/g, "_");
}

function withKeptSettings(conversation: Conversation, { row, notes }: Kept): Conversation {
  return {
    ...conversation,
    effort: row.effort ? { value: row.effort, offset: 0 } : conversation.effort,
    permissionMode: notes.bypass ? { value: "bypassPermissions", offset: 0 } : conversation.permissionMode,
  };
}

function startsWithoutBypass(step: Step): boolean {
  return step.kind === "start" && step.revival.conversation.permissionMode?.value !== "bypassPermissions";
}

/** claude-session-keeper started every row in bypass mode, so the user is told once for each row that it wrote. */
function explainMissingBypass(starting: Kept[]): void {
  const rows = starting.filter(({ notes, whyReadOnly }) => !notes.told && !whyReadOnly).map(({ row }) => row);
  if (!rows.length) return;
  const names = rows.map(({ name }) => name).join(", ");
  sendKeeperNotice(
    `Unlike claude-session-keeper, this keeper does not add bypass mode, so ${names} will start without it ` +
      '("claude-keep add <name> --bypass" asks for it at the next start)',
  );
  for (const { id } of rows) updateNotes(id, { told: true });
}

async function carryOutAndPrint(
  wanted: Kept[],
  steps: FullStep[],
  { dryRun }: { dryRun?: boolean },
): Promise<RevivalResult[]> {
  if (!wanted.length) printText("Nothing to restore");
  const lineFor = await revivalLines(steps, wanted.map(({ row }) => [row.name, shortId(row.id)]));
  return await carryOutAll(steps, {
    dryRun,
    carryOutStep: (step, index) => carryOutKept(wanted[index], step, { dryRun }),
    onResult: (result, index) => printText(lineFor(result, index)),
  });
}
