/** qmd: its collections, and keeping its index behind our exports. */
import process from "node:process";
import type { Config } from "../../lib/basics/config.ts";
import { makeDir, readText, removeFile, writeAtomic } from "../../lib/basics/files.ts";
import { LockBusy, withLock } from "../../lib/basics/lock.ts";
import { statePath } from "../../lib/basics/paths.ts";
import { again, childProcess, findProgram, runAsync, runDetached, searchPath } from "../../lib/basics/programs.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { accountPath, historyPath } from "./export-files.ts";

const MISSING = 'Cannot find qmd (install it with "npm install -g @tobilu/qmd")';

/** In a project's directory, qmd could take that project's own index. */
const where = (): { cwd: string; env: typeof process.env } => ({
  cwd: "/",
  env: { ...process.env, PATH: searchPath(), PWD: "/" },
});

async function qmd(...args: string[]): Promise<void> {
  const run = await runAsync([findProgram("qmd")!, ...args], { ...where(), timeoutMs: 3_600_000 });
  if (!run.ok) throw new Error(`"qmd ${args[0]}" failed: ${oneLine((run.stderr || run.stdout).slice(-300))}`);
}

const hasCollection = (name: string): Promise<boolean> => qmd("collection", "show", name).then(() => true, () => false);

/** Has qmd catch up in the background. With `cleanup`, it also drops what it kept of files that are gone. */
export function requestUpdate({ history }: Config, cleanup = false): void {
  if (!history.qmd || !findProgram("qmd")) return;
  if (cleanup) writeAtomic(statePath("qmd-cleanup"), "");
  writeAtomic(statePath("qmd-due"), crypto.randomUUID());
  runDetached(again("--qmd"), { cwd: "/" });
}

/** Runs qmd until no request is left. If another process is doing so, that one sees to ours as well. */
export async function serveRequests(): Promise<void> {
  let failure: unknown;
  // A request can come between our last look and the release of the lock, so the look is made outside it.
  for (let done; readText(statePath("qmd-due")) !== done;) {
    const isOurs = await withLock("qmd", async () => {
      done = readText(statePath("qmd-due"));
      if (done === readText(statePath("qmd-done")) || !await hasCollection("specstory")) return;
      await catchUp().then(() => writeAtomic(statePath("qmd-done"), done!), (error) => failure = error);
    }, 0).then(() => true, (error) => error instanceof LockBusy ? false : Promise.reject(error));
    if (!isOurs) break;
  }
  if (failure) throw failure;
}

async function catchUp(): Promise<void> {
  const cleans = readText(statePath("qmd-cleanup")) !== undefined;
  removeFile(statePath("qmd-cleanup"));
  // "embed" never looks at the disk.
  await qmd("update");
  if (cleans) await qmd("cleanup");
  await qmd("embed");
}

/** Adds the two collections, unless they are there, and says whether history is in the default queries. */
export async function setUpQmd(excludeHistory: boolean): Promise<void> {
  if (!findProgram("qmd")) throw new Error(MISSING);
  const collections = [
    ["specstory", historyPath(), "Past Claude Code conversations: what was asked, tried and decided"],
    ["clippings", accountPath("Clippings"), "Findings saved on purpose: causes of bugs, decisions and notes"],
  ];
  await withLock("qmd", async () => {
    for (const [name, dir, context] of collections) {
      makeDir(dir);
      const isThere = await hasCollection(name);
      if (!isThere) await qmd("collection", "add", dir, "--name", name);
      await qmd("context", "add", `qmd://${name}`, context);
      console.log(`${name}: ${isThere ? "already there" : "added"}`);
    }
    if (excludeHistory) await qmd("collection", "exclude", "specstory");
    if (excludeHistory) {
      console.log('History is left out of default queries ("qmd collection include specstory" undoes that)');
    }
  }, 600_000);
}

/** Hands a question to `qmd query`, which prints the answer. */
export function askQmd(question: string, limit: number, json: boolean): number {
  const program = findProgram("qmd");
  if (!program) throw new Error(`${MISSING}, or search without --semantic`);
  const args = [
    "query",
    "-n",
    `${limit}`,
    ...json ? ["--json"] : [],
    ...question.startsWith("-") ? ["--"] : [],
    question,
  ];
  return childProcess().spawnSync(program, args, { ...where(), stdio: "inherit" }).status ?? 1;
}
