/** Sets up qmd's collections, keeps its index in step with the exports, and hands it questions. */
import process from "node:process";
import { printText } from "../../lib/basics/cli/output.ts";
import type { Config } from "../../lib/basics/config.ts";
import { makeDir, readText, removeFile, writeAtomic } from "../../lib/basics/files.ts";
import { LockBusy, withLock } from "../../lib/basics/lock.ts";
import { statePath } from "../../lib/basics/paths.ts";
import { childProcess, type Environment, findProgram, runAsync, searchPath } from "../../lib/basics/programs.ts";
import { defineTask } from "../../lib/basics/rerun.ts";
import { HOUR_MS, MINUTE_MS } from "../../lib/rules/duration.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { accountPath, historyPath } from "./export-files.ts";

const MISSING = 'Cannot find qmd (install it with "npm install -g @tobilu/qmd")';
const HISTORY_COLLECTION = "specstory";
const RUN_TIMEOUT_MS = HOUR_MS;
const SETUP_LOCK_TIMEOUT_MS = 10 * MINUTE_MS;

/** State files: the id of the latest request, the id of the latest that was served, and a wish for `qmd cleanup`. */
const REQUESTED_FILE = "qmd-due";
const SERVED_FILE = "qmd-done";
const CLEANUP_FILE = "qmd-cleanup";

const serveInBackground = defineTask("update-qmd", serveRequests);

/** Has qmd catch up in the background. With `cleanup`, qmd also drops what it kept of files that are gone. */
export function requestQmdUpdate({ history }: Config, { cleanup = false } = {}): void {
  if (!history.qmd || !findProgram("qmd")) return;
  if (cleanup) writeAtomic(statePath(CLEANUP_FILE), "");
  writeAtomic(statePath(REQUESTED_FILE), crypto.randomUUID());
  serveInBackground();
}

/** Runs qmd until no request is left. If another process holds the lock, that process serves our request too. */
async function serveRequests(): Promise<void> {
  const latestRequest = (): string | undefined => readText(statePath(REQUESTED_FILE));
  let attempted: string | undefined;
  let failure: unknown;
  const serveLatest = async (): Promise<void> => {
    attempted = latestRequest();
    if (attempted !== undefined) await serveRequest(attempted).catch((error) => failure = error);
  };
  try {
    // A request can arrive just before the lock is released, so the check for one is made outside the lock.
    while (latestRequest() !== attempted) await withLock("qmd", serveLatest, 0);
  } catch (error) {
    if (!(error instanceof LockBusy)) throw error;
  }
  if (failure) throw failure;
}

async function serveRequest(request: string): Promise<void> {
  if (request === readText(statePath(SERVED_FILE)) || !await hasCollection(HISTORY_COLLECTION)) return;
  const wantsCleanup = readText(statePath(CLEANUP_FILE)) !== undefined;
  removeFile(statePath(CLEANUP_FILE));
  // "qmd embed" never looks at the disk, so "qmd update" must come first.
  await runQmd("update");
  if (wantsCleanup) await runQmd("cleanup");
  await runQmd("embed");
  writeAtomic(statePath(SERVED_FILE), request);
}

/** Adds the collections for History and Clippings, unless qmd has them. */
export async function setUpQmd({ excludeHistory }: { excludeHistory?: boolean }): Promise<void> {
  if (!findProgram("qmd")) throw new Error(MISSING);
  await withLock("qmd", async () => {
    await addCollection(
      HISTORY_COLLECTION,
      historyPath(),
      "Past Claude Code conversations: what was asked, tried and decided",
    );
    await addCollection(
      "clippings",
      accountPath("Clippings"),
      "Findings saved on purpose: causes of bugs, decisions and notes",
    );
    if (!excludeHistory) return;
    await runQmd("collection", "exclude", HISTORY_COLLECTION);
    printText(`History is left out of default queries ("qmd collection include ${HISTORY_COLLECTION}" undoes that)`);
  }, SETUP_LOCK_TIMEOUT_MS);
}

async function addCollection(name: string, dir: string, description: string): Promise<void> {
  makeDir(dir);
  const exists = await hasCollection(name);
  if (!exists) await runQmd("collection", "add", dir, "--name", name);
  await runQmd("context", "add", `qmd://${name}`, description);
  printText(`${name}: ${exists ? "already there" : "added"}`);
}

function hasCollection(name: string): Promise<boolean> {
  return runQmd("collection", "show", name).then(() => true, () => false);
}

/** Hands a question to `qmd query`, which prints the answer. It returns qmd's exit status. */
export function askQmd(question: string, { limit, json }: { limit: number; json?: boolean }): number {
  const program = findProgram("qmd");
  if (!program) throw new Error(`${MISSING}, or search without --semantic`);
  const args = ["query", "-n", String(limit)];
  if (json) args.push("--json");
  if (question.startsWith("-")) args.push("--");
  args.push(question);
  return childProcess().spawnSync(program, args, { ...outsideAnyProject(), stdio: "inherit" }).status ?? 1;
}

async function runQmd(...args: string[]): Promise<void> {
  const program = findProgram("qmd");
  if (!program) throw new Error(MISSING);
  const options = { ...outsideAnyProject(), timeoutMs: RUN_TIMEOUT_MS };
  const { ok, stdout, stderr } = await runAsync([program, ...args], options);
  if (!ok) throw new Error(`"qmd ${args[0]}" failed: ${oneLine((stderr || stdout).slice(-300))}`);
}

/** In a project's directory, qmd could use that project's own index. */
function outsideAnyProject(): { cwd: string; env: Environment } {
  return { cwd: "/", env: { ...process.env, PATH: searchPath(), PWD: "/" } };
}
