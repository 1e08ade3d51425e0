/**
 * Locks that a killed holder does not jam.
 *
 * A lock is a directory with one empty file, named for its holder. It is taken by renaming a prepared directory into
 * place, which fails while the lock has an entry. A dead holder's entry is removed by its name, so two waiters that
 * both find it dead cannot remove each other's.
 * The name is `<pid>-<hash of the process's id>-<serial>-<pid namespace>`. The first release wrote no namespace.
 * On Linux, a holder that reads processes through `ps` has another form of id, and adds `-ps`.
 */
import { existsSync, renameSync, rmdirSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import process from "node:process";
import type { ProcessId } from "../rules/model.ts";
import { shortHash } from "../rules/text.ts";
import { warn } from "./cli/errors.ts";
import { hasCode, ifPresent, listDir, makeDir, removeFile } from "./files.ts";
import { statePath } from "./paths.ts";
import { pidExists, type Processes, readProcesses, readProcLink } from "./processes.ts";
import { usesProc } from "./ps.ts";
import { waitFor } from "./wait.ts";

/** The lock stayed with another process for the whole wait. */
export class LockBusy extends Error {
  constructor(message: string, readonly lock: string) {
    super(message);
  }
}

/** A wait of this length is worth a word to the user. */
const NOTICE_AFTER_MS = 2000;
/** A holder in another pid namespace cannot be looked up. It is most likely a sandboxed hook, whose work is short. */
const UNSEEN_HOLDER_MS = 5000;
/** The hash in the name of a holder that could not find itself in the process table. */
const UNKNOWN_ID = "gone";
const PS_MARK = "-ps";

let ownName: string | undefined;
let serial = 0;

/** Runs `work` while holding the named lock. */
export async function withLock<T>(name: string, work: () => T | Promise<T>, timeoutMs = 10_000): Promise<T> {
  ownName ??= holderName(process.pid, readTable()?.get(process.pid)?.id);
  const holder = `${ownName}-${serial++}-${pidNamespace()}${isPsOnLinux() ? PS_MARK : ""}`;
  const lock = statePath("locks", name);
  const prepared = statePath("locks", `.${holder}`);
  // On some disks, making and deleting a directory takes longer than all the work, so holders pass one on.
  const spare = statePath("locks", ".spare");
  ifPresent(() => renameSync(spare, prepared));
  makeDir(prepared);
  writeFileSync(join(prepared, holder), "");
  if (!await waitToTake(prepared, lock, timeoutMs)) {
    remove(prepared, holder);
    const who = await describeHolder(lock);
    throw new LockBusy(`Cannot take the lock "${name}": ${who} still holds it (try again when it has ended)`, name);
  }
  try {
    return await work();
  } finally {
    if (existsSync(join(lock, holder))) release(lock, prepared, holder, spare);
  }
}

/** Whether a process that may be alive holds the named lock. */
export function isLockHeld(name: string): boolean {
  return listDir(statePath("locks", name)).some((holder) => isInOtherNamespace(holder) || !isDead(holder));
}

/** Waits for the lock, and says once who is in the way. False means that the time ran out. */
async function waitToTake(prepared: string, lock: string, timeoutMs: number): Promise<boolean> {
  const tryToTake = (): boolean => take(prepared, lock) || (evictDead(lock) && take(prepared, lock));
  if (await waitFor(tryToTake, Math.min(timeoutMs, NOTICE_AFTER_MS))) return true;
  if (timeoutMs <= NOTICE_AFTER_MS) return false;
  // The parallel steps of one command wait for each other too.
  const isAnothers = listDir(lock).some((holder) => !holder.startsWith(`${ownName}-`));
  if (isAnothers) warn(`Waiting for ${await describeHolder(lock)}, which holds the lock "${basename(lock)}"`);
  return await waitFor(tryToTake, timeoutMs - NOTICE_AFTER_MS) ?? false;
}

/** The holder's command, pid and time, as in "claude-restore (pid 412, since 09:30:05)". */
async function describeHolder(lock: string): Promise<string> {
  const [holder] = listDir(lock);
  if (!holder) return "another process";
  const taken = new Date(takenAt(lock));
  const day = taken.toDateString() === new Date().toDateString() ? "" : `${taken.toDateString()} `;
  const since = `since ${day}${taken.toTimeString().slice(0, 8)}`;
  const pid = parseInt(holder);
  if (isInOtherNamespace(holder)) return `a process in another pid namespace (pid ${pid} there, ${since})`;
  // An argument can hold a message or a key, so the only word shown is a name from the manifest.
  const { COMMANDS, HOOKS } = await import("./manifest.ts");
  const names = (readTable()?.argv(pid) ?? []).map((word) =>
    word.endsWith("/tmux-plugin/main.ts") ? "claude.tmux" : basename(word).replace(/\.[jt]s$/, "")
  );
  const command = names.find((name) => [...COMMANDS, ...HOOKS, "claude.tmux"].includes(name));
  return `${command ?? "a process"} (pid ${pid}, ${since})`;
}

/** The rename that takes a lock sets its change time. */
function takenAt(lock: string): number {
  return statSync(lock, { throwIfNoEntry: false })?.ctimeMs ?? Date.now();
}

/** A name for one run of a process, so that a later process with the same pid is not taken for the holder. */
function holderName(pid: number, id: ProcessId | undefined): string {
  return `${pid}-${shortHash(JSON.stringify(id ?? UNKNOWN_ID))}`;
}

/** The number of this process's pid namespace, or "" where the system shows none. */
function pidNamespace(): string {
  return readProcLink("self", "ns/pid")?.replace(/\D/g, "") ?? "";
}

function isPsOnLinux(): boolean {
  return process.platform === "linux" && !usesProc();
}

function isInOtherNamespace(holder: string): boolean {
  const theirs = holder.split("-")[3];
  const ours = pidNamespace();
  return !!theirs && !!ours && theirs !== ours;
}

function take(prepared: string, lock: string): boolean {
  try {
    renameSync(prepared, lock);
    return true;
  } catch (error) {
    if (hasCode(error, "ENOTEMPTY", "EEXIST")) return false;
    throw error;
  }
}

function release(lock: string, prepared: string, holder: string, spare: string): void {
  try {
    renameSync(lock, prepared);
    removeFile(join(prepared, holder));
    renameSync(prepared, spare);
  } catch {
    // A full disk can refuse a new name.
    for (const dir of [lock, prepared]) remove(dir, holder);
  }
}

/** Removes the entry of a holder that has died. False means that there was none. */
function evictDead(lock: string): boolean {
  const dead = listDir(lock).filter((holder) =>
    isInOtherNamespace(holder) ? Math.abs(Date.now() - takenAt(lock)) > UNSEEN_HOLDER_MS : isDead(holder)
  );
  if (!dead.length) return false;
  for (const holder of dead) remove(lock, holder);
  // A process that is killed while it waits leaves its prepared directory behind.
  for (const name of listDir(statePath("locks"))) {
    const waiter = name.match(/^\.(\d.*)/)?.[1];
    if (waiter && !isInOtherNamespace(waiter) && isDead(waiter)) remove(statePath("locks", name), waiter);
  }
  return true;
}

/** Whether the holder has certainly ended. */
function isDead(holder: string): boolean {
  const pid = parseInt(holder);
  if (!(pid > 0)) return true;
  const table = readTable();
  if (!table) return !pidExists(pid);
  const id = table.get(pid)?.id;
  if (!id) return true;
  const isBootHidden = usesProc() && !id.boot;
  const hasOtherFormOfId = holder.endsWith(PS_MARK) !== isPsOnLinux();
  if (isBootHidden || hasOtherFormOfId) return false;
  // A sandbox may have hidden the boot id, or the whole table, from the holder.
  const possibleIds = [id, { ...id, boot: undefined }, undefined];
  return !possibleIds.some((possible) => holder.startsWith(`${holderName(pid, possible)}-`));
}

/** The process table, unless it cannot be read. A table that lacks this very process proves nothing. */
function readTable(): Processes | undefined {
  try {
    const table = readProcesses();
    return table.get(process.pid) ? table : undefined;
  } catch {
    return undefined;
  }
}

function remove(dir: string, holder: string): void {
  try {
    removeFile(join(dir, holder));
    rmdirSync(dir);
  } catch (error) {
    // Another process got there first, or has already taken the emptied lock.
    if (!hasCode(error, "ENOENT", "ENOTEMPTY", "EEXIST")) throw error;
  }
}
