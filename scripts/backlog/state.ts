/** What is stored of each backlog: its run, a file for each claim, and a log of outcomes. */
import { basename } from "node:path";
import { appendLog, listDir, readText, removeFile, tryJson, writeAtomic } from "../../lib/basics/files.ts";
import { withLock } from "../../lib/basics/lock.ts";
import { statePath, tilde } from "../../lib/basics/paths.ts";
import { shortHash } from "../../lib/rules/text.ts";
import type { Claim, Run, Stage } from "./model.ts";

export interface BacklogState {
  version: 1;
  name: string;
  dir: string;
  run?: Run;
}

export interface Logged {
  at: string;
  id: string;
  title: string;
  outcome: string;
  detail: string;
}

/** A path in that backlog's folder. */
export function pathIn(name: string, ...parts: string[]): string {
  return statePath("backlogs", `${basename(name).replace(/[^\w-]/g, "_").slice(0, 40)}-${shortHash(name)}`, ...parts);
}

function read<T extends { version: 1 }>(path: string): T | undefined {
  const text = readText(path);
  const value = tryJson<T>(text);
  if (text === undefined || value?.version === 1) return value;
  // To pass over it could be to do an item twice.
  throw new Error(`Cannot read ${tilde(path)}: it is damaged, or from a later version (upgrade, or delete it)`);
}

export function readBacklogState(name: string): BacklogState | undefined {
  return read(pathIn(name, "backlog.json"));
}

/** The names of the backlogs that have been worked on. */
export function knownBacklogs(): string[] {
  return listDir(statePath("backlogs")).sort()
    .flatMap((folder) => tryJson<BacklogState>(readText(statePath("backlogs", folder, "backlog.json")))?.name ?? []);
}

export function writeRun({ name, dir }: Pick<BacklogState, "name" | "dir">, run: Run): void {
  writeAtomic(pathIn(name, "backlog.json"), `${JSON.stringify({ version: 1, name, dir, run })}\n`);
}

export function readClaim(name: string, id: string): Claim | undefined {
  return read(pathIn(name, "claims", `${id}.json`));
}

export function readClaims(name: string): Claim[] {
  return listDir(pathIn(name, "claims")).filter((file) => /^\w+\.json$/.test(file))
    .flatMap((file) => readClaim(name, file.slice(0, -5)) ?? []).sort((a, b) => a.since - b.since);
}

/** Stores the claim, with these changes. */
export function saveClaim(name: string, claim: Claim, changes: Partial<Claim> = {}): void {
  writeAtomic(pathIn(name, "claims", `${claim.id}.json`), `${JSON.stringify(Object.assign(claim, changes))}\n`);
}

/** Stores that the claim has reached a stage. */
export function moveTo(name: string, claim: Claim, stage: Stage, changes: Partial<Claim> = {}): void {
  saveClaim(name, claim, { ...changes, stage, since: Date.now(), ticks: 0 });
}

export function removeClaim(name: string, { id }: Claim): void {
  for (const kind of ["json", "md", "log", "log.1"]) removeFile(pathIn(name, "claims", `${id}.${kind}`));
}

export function readLog(name: string): Logged[] {
  return (readText(pathIn(name, "outcomes.jsonl")) ?? "").split("\n").flatMap((line) => tryJson<Logged>(line) ?? []);
}

export function logOutcome(name: string, logged: Logged): void {
  appendLog(pathIn(name, "outcomes.jsonl"), JSON.stringify(logged));
}

/** For choosing an item, and for changing the list or the run. */
export function withBacklog<T>(name: string, work: () => T | Promise<T>): Promise<T> {
  return withLock(`backlog-${shortHash(name)}`, work, 300_000);
}

/** For a step of one item, which may be long. Inside `withBacklog`, it must not be waited for. */
export function withClaim<T>({ id }: Claim, waitMs: number, work: () => T | Promise<T>): Promise<T> {
  return withLock(`claim-${id}`, work, waitMs);
}
