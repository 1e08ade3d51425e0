/** One run of the keeper: it brings back, through the usual plan, every kept conversation that is down. */
import { basename, dirname } from "node:path";
import process from "node:process";
import { findTranscript, lastDirectory } from "../../lib/adapters/claude/transcript.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import { printText } from "../../lib/basics/cli/output.ts";
import { revivalLines } from "../../lib/basics/cli/revival-lines.ts";
import { listDir } from "../../lib/basics/files.ts";
import { withLock } from "../../lib/basics/lock.ts";
import { availableMemory } from "../../lib/basics/memory.ts";
import { expandHome } from "../../lib/basics/paths.ts";
import { findProgram, isReachable, runDetached } from "../../lib/basics/programs.ts";
import type { Conversation, World } from "../../lib/rules/model.ts";
import type { Step } from "../../lib/rules/plan.ts";
import { isFailure, type RevivalResult } from "../../lib/rules/revival-result.ts";
import { shortId } from "../../lib/rules/targets.ts";
import { observeForStart } from "../../lib/workflows/observe/observe.ts";
import { conversationFromSaved } from "../../lib/workflows/revive/from-saved.ts";
import { carryOutAll } from "../../lib/workflows/revive/revive-many.ts";
import { carryOut, inspectAndPlan } from "../../lib/workflows/revive/revive.ts";
import { type Kept, readKept, store, withRemoteControl } from "./kept.ts";
import type { KeptRow } from "./list-format.ts";
import { describeBackoff, note } from "./start-history.ts";

/** One of claude-session-keeper's settings. */
function setting(name: string, usual: number): number {
  const text = process.env[name]?.trim() || String(usual);
  if (!(Number(text) >= 0)) throw new Error(`${name} must be a number, not "${text}"`);
  return Number(text);
}

/** Tells the user, also through their own command, since nobody reads a timer's output. */
function report(message: string): void {
  warn(message);
  const command = process.env.KEEP_NOTIFY_CMD;
  if (!command) return;
  const program = command.includes("/") ? findProgram(basename(command), dirname(command)) : undefined;
  runDetached(program ? [program, message] : ["/bin/sh", "-c", `${command} "$1"`, "sh", message]);
}

/** False means that a conversation failed to start or is backing off, or that a line could not be read. */
export function tick(dryRun: boolean): Promise<boolean> {
  return withLock("keep", async () => {
    const world = await observeForStart({ dryRun });
    const { kept, ok } = readKept(world);
    if (setting("KEEP_AUTO_MIGRATE_RENAMED", 1)) await Promise.all(kept.map(followRename));
    if (!dryRun) await store(kept);
    const wanted = [...Map.groupBy(kept.filter(({ row }) => !row.paused), ({ row }) => row.id).values()]
      .map(([first]) => first);
    if (!wanted.length) console.log("Nothing to restore");
    const steps = await Promise.all(wanted.map((one) => planKept(one, world)));
    if (!dryRun) tellOfBypass(wanted.filter((_, index) => startsWithoutBypass(steps[index])));
    const lineFor = await revivalLines(steps, wanted.map(({ row }) => [row.name, shortId(row.id)]));
    const results = await carryOutAll(steps, {
      dryRun,
      carryOutStep: (step, index) => start(wanted[index], step, dryRun),
      onResult: (result, index) => printText(lineFor(result, index)),
    });
    return ok && !results.some(isFailure);
  }, 600_000);
}

/** If a row's directory is gone, and its conversation went on in one beside it, the directory was renamed. */
async function followRename({ row, claude, notes }: Kept): Promise<void> {
  if (claude || row.paused) return;
  const transcript = findTranscript({ ...row, account: notes.account });
  const last = transcript && lastDirectory(transcript);
  if (!last || last === row.dir || dirname(last) !== dirname(row.dir) || !await isReachable(last)) return;
  if (listDir(dirname(row.dir)).includes(basename(row.dir))) return;
  warn(`${row.name} follows its directory from ${row.dir} to ${last}`);
  row.dir = last;
}

/** Whether the pane that a conversation had is in the row's tmux session. A second row there has a number added. */
function isInOwnSession({ place }: Conversation, { name }: KeptRow): boolean {
  return [name, name.replace(/\+\d+$/, "")].includes(place?.session ?? "");
}

async function planKept({ row, notes }: Kept, world: World): Promise<Step> {
  // With no directory given, nothing looks at one that may be hung.
  const known = await conversationFromSaved({ id: row.id, at: 0, account: notes.account }, world);
  const conversation = { ...known, dir: row.dir, options: withRemoteControl(known.options, row) };
  const session = isInOwnSession(conversation, row) ? undefined : row.name.replace(/[.:]/g, "_");
  const program = process.env.CLAUDE ? expandHome(process.env.CLAUDE) : undefined;
  return await inspectAndPlan({ conversation, session, program, chosen: true }, world, Infinity, (latest) => ({
    ...latest,
    effort: row.effort ? { value: row.effort, offset: 0 } : latest.effort,
    permissionMode: notes.bypass ? { value: "bypassPermissions", offset: 0 } : latest.permissionMode,
  }));
}

function startsWithoutBypass(step: Step): boolean {
  return step.kind === "start" && step.revival.conversation.permissionMode?.value !== "bypassPermissions";
}

function tellOfBypass(starting: Kept[]): void {
  const rows = starting.filter(({ notes }) => !notes.told).map(({ row }) => row);
  if (!rows.length) return;
  report(
    `Unlike claude-session-keeper, this keeper does not add bypass mode, so ${
      rows.map(({ name }) => name).join(", ")
    } will start without it ("claude-keep add <name> --bypass" asks for it at the next start)`,
  );
  for (const { id } of rows) note(id, { told: true });
}

async function start({ row, notes }: Kept, step: Step, dryRun: boolean): Promise<RevivalResult> {
  if (step.kind !== "start") return await carryOut(step, { dryRun });
  const backoff = describeBackoff(row.name, notes, Date.now());
  if (backoff && !dryRun && !notes.starts!.reported) {
    note(row.id, { starts: { ...notes.starts!, reported: true } });
    report(`${row.name}: ${backoff}`);
  }
  if (backoff) throw new Error(backoff);
  const [free, least] = [Math.floor(availableMemory() / 2 ** 20), setting("KEEP_RESTORE_MEM_MIN", 400)];
  if (free < least) return { kind: "deferred", reason: `low memory (${free} MiB free, and a start needs ${least})` };
  if (dryRun) return await carryOut(step, { dryRun });
  const timeoutMs = setting("KEEP_DRIVE_TIMEOUT", 180) * 1000;
  const starts = { count: (notes.starts?.count ?? 0) + 1, at: Date.now() };
  // Counted first: the same lack of memory that kills Claude can kill us.
  note(row.id, { starts });
  const outcome = await carryOut(step, { timeoutMs }).catch((error) => {
    note(row.id, { starts: { ...starts, error: messageOf(error) } });
    throw error;
  });
  if (outcome.kind === "not-up-yet") {
    note(row.id, { starts: { ...starts, error: "Claude was started, but is not up yet" } });
  } else note(row.id, { bypass: undefined });
  return outcome;
}
