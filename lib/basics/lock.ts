/**
 * Locks that a killed holder does not jam.
 *
 * A lock is a directory with one empty file, named for its holder. It is taken by renaming a prepared directory into
 * place, which fails while the lock has an entry. A dead holder's entry is removed by its name, so two waiters that
 * both find it dead cannot remove each other's.
 */
import { existsSync, renameSync, rmdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { shortHash } from "../rules/text.ts";
import { hasCode, ifPresent, listDir, makeDir, removeFile } from "./files.ts";
import { statePath } from "./paths.ts";
import { readProcesses } from "./processes.ts";
import { waitFor } from "./wait.ts";

/** The lock stayed with another process for the whole wait. */
export class LockBusy extends Error {}

let ownName: string | undefined;
let serial = 0;

/** Runs `work` while holding the named lock. */
export async function withLock<T>(name: string, work: () => T | Promise<T>, timeoutMs = 10_000): Promise<T> {
  ownName ??= holderName(process.pid);
  const holder = `${ownName}-${serial++}`;
  const lock = statePath("locks", name);
  const prepared = statePath("locks", `.${holder}`);
  // On some disks, making and deleting a directory takes longer than all the work, so holders pass one on.
  const spare = statePath("locks", ".spare");
  ifPresent(() => renameSync(spare, prepared));
  makeDir(prepared);
  writeFileSync(join(prepared, holder), "");
  const tryToTake = (): boolean => take(prepared, lock) || (evictDead(lock) && take(prepared, lock));
  if (!await waitFor(tryToTake, timeoutMs)) {
    remove(prepared, holder);
    const pid = parseInt(listDir(lock)[0]);
    throw new LockBusy(`Cannot take the lock "${name}": process ${pid} still holds it (try again when it has ended)`);
  }
  try {
    return await work();
  } finally {
    if (existsSync(join(lock, holder))) release(lock, prepared, holder, spare);
  }
}

/** A name for one run of a process, so that a later process with the same pid is not taken for the holder. */
function holderName(pid: number): string {
  return `${pid}-${shortHash(JSON.stringify(readProcesses().get(pid)?.id ?? "gone"))}`;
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
  const dead = listDir(lock).filter(isDead);
  if (!dead.length) return false;
  for (const holder of dead) remove(lock, holder);
  // A process that is killed while it waits leaves its prepared directory behind.
  for (const name of listDir(statePath("locks"))) {
    if (name.startsWith(".") && isDead(name.slice(1))) remove(statePath("locks", name), name.slice(1));
  }
  return true;
}

function isDead(holder: string): boolean {
  return !holder.startsWith(`${holderName(parseInt(holder))}-`);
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
