#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Searches past conversations and notes, and shows, resumes or forgets what it finds. */
import { fstatSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { completeProjects, findProject } from "../lib/adapters/store/projects.ts";
import { hasTerminal } from "../lib/basics/cli/ask.ts";
import { type Arguments, type Command, runScript } from "../lib/basics/cli/cli.ts";
import { UsageError, warn } from "../lib/basics/cli/errors.ts";
import { type Config, readConfig } from "../lib/basics/config.ts";
import { readText, removeFile } from "../lib/basics/files.ts";
import { logHook } from "../lib/basics/hook-log.ts";
import { expandHome } from "../lib/basics/paths.ts";
import { DAY_MS } from "../lib/rules/duration.ts";
import { counted } from "../lib/rules/text.ts";
import { listExports, markForgotten } from "./history/export-files.ts";
import { withExport } from "./history/export.ts";
import { askQmd, requestUpdate, serveRequests } from "./history/qmd.ts";
import { cachePath, deleteIndex, withIndex, withIndexLock } from "./history/search/database.ts";
import { pickerLine, pickHit } from "./history/search/pick.ts";
import { filesOf, type Filter, search } from "./history/search/query.ts";
import { resumeHit } from "./history/search/resume.ts";
import { formatAround, formatHit, hitAsJson } from "./history/search/show.ts";
import type { Database } from "./history/search/sqlite.ts";
import { toMatch } from "./history/search/words.ts";

const help = `
Usage: claude-recall <query> [--project P] [--since WHEN] [--limit N] [--json]
       claude-recall --show ID [query] | --resume <ID | query> | --pick [query] | --forget ID

Searches past conversations, ~/.claude/Clippings and your note folders. Every word must occur, and "a quoted
phrase" as it is. Nothing else is syntax. A query that begins with a dash goes after "--".

  --project P    only that project, with its worktrees
  --since WHEN   only from a date such as 2026-03-14, or from 12h, 7d or 4w ago
  --limit N      how many hits (default 10)
  --semantic     ask "qmd query" instead
  --show ID      print the turns around its hit for the query, or for your last search; --around N of them
  --resume       open that conversation, or the best hit; --dry-run says how
  --pick         search as you type, and resume what you choose
  --forget ID    take it out of the exports and the index, for good

Examples:
  claude-recall TICKET-4821
  claude-recall '"connection pool" timeout' --project api --since 30d`;

const flags = {
  project: "string",
  since: "string",
  limit: "string",
  json: "boolean",
  semantic: "boolean",
  show: "string",
  around: "string",
  resume: "boolean",
  "dry-run": "boolean",
  pick: "boolean",
  forget: "string",
  typing: "boolean",
  qmd: "boolean",
} as const;

type Given = Arguments<typeof flags>["flags"];

const MAX_QUERY = 1000;

async function main({ flags, words, rest }: Arguments<typeof command.flags>): Promise<number | void> {
  if (flags.qmd) return await serveRequests().catch((error) => logHook("claude-recall", error));
  const modes = ["semantic", "show", "resume", "pick", "forget"].filter((mode) => mode in flags);
  if (modes.length > 1) throw new UsageError(`--${modes[0]} does not go with --${modes[1]}`);
  if (flags["dry-run"] && !flags.resume) throw new UsageError("--dry-run goes with --resume");
  const query = [...words, ...rest].join(" ");
  if (query.length > MAX_QUERY) throw new UsageError(`A query is at most ${MAX_QUERY} characters`);
  const config = await readConfig();
  const filter = parseFilter(flags, config);
  // Under --pick, each key runs this again, and the index has caught up already.
  const read = <T>(work: (db: Database) => T): Promise<T> => withIndex(flags.typing ? undefined : config, work);
  if (flags.forget !== undefined) return await forget(await read((db) => named(db, flags.forget!)), config);
  if (flags.show !== undefined) return console.log("%s", await read((db) => show(db, flags.show!, query, flags)));
  if (flags.pick) return await pickOne(query, filter, flags, config);
  if (flags.typing) {
    const hits = await read((db) => search(db, query, { ...filter, partial: true }));
    return hits.length ? console.log("%s", hits.map(pickerLine).join("\n")) : undefined;
  }
  if (!toMatch(query)) {
    throw new UsageError(query ? "A query needs a letter or a digit" : "Give something to search for");
  }
  if (flags.semantic && (flags.project || flags.since)) throw new UsageError("qmd takes no --project or --since");
  if (flags.semantic) return askQmd(query, filter.limit, !!flags.json);
  if (flags.resume) {
    const id = await read((db) => filesOf(db, query, "")[0]?.id ?? search(db, query, filter).find(({ id }) => id)?.id);
    if (!id) throw new Error(`Cannot find a conversation for "${query}"`);
    return await resumeHit(id, config, !!flags["dry-run"]);
  }
  const hits = await read((db) => search(db, query, filter));
  writeFileSync(cachePath("query"), query);
  if (flags.json) console.log("%s", JSON.stringify(hits.map(hitAsJson), null, 2));
  else if (hits.length) {
    console.log(
      "%s",
      hits.map((hit) => formatHit(hit, fstatSync(1).isCharacterDevice())).join("\n"),
    );
  } else warn("Nothing found");
}

function count(flag: string, text: string | undefined, usual: number): number {
  if (text !== undefined && !/^\d{1,6}$/.test(text)) {
    throw new UsageError(`--${flag} takes a whole number, not "${text}"`);
  }
  return Number(text ?? usual);
}

function parseFilter({ project, since, limit, pick, typing }: Given, config: Config): Filter {
  const [, amount, unit] = since?.toLowerCase().match(/^(\d+) ?([hdw])$/) ?? [];
  const at = unit
    ? Date.now() - Number(amount) * { h: 1 / 24, d: 1, w: 7 }[unit as "d"] * DAY_MS
    : Date.parse(since?.match(/^\d{4}-\d\d-\d\d(?:T.*)?$/)?.[0].replace(/^.{10}$/, "$&T00:00") ?? "");
  if (since !== undefined && Number.isNaN(at)) {
    throw new UsageError(`--since takes a date such as 2026-03-14, or 12h, 7d or 4w, not "${since}"`);
  }
  return {
    project: project ? { name: project, dir: findProject(project, config).dir } : undefined,
    since: at || 0,
    limit: count("limit", limit, pick || typing ? 30 : 10),
  };
}

function named(db: Database, word: string): ReturnType<typeof filesOf> {
  const files = filesOf(db, word, resolve(expandHome(word)));
  if (!files.length) throw new Error(`Cannot find "${word}" (give the id, or a note's path, from a search)`);
  return files;
}

function show(db: Database, word: string, query: string, { around, typing }: Given): string {
  const [{ id, path }] = named(db, word);
  const [hit] = search(db, query || (readText(cachePath("query")) ?? ""), {
    only: id ?? path,
    limit: 1,
    partial: typing,
  });
  if (query && !hit && !typing) warn("It has no hit for that, so this is its beginning");
  return formatAround(hit?.path ?? path, hit?.passage ?? 0, count("around", around, 2));
}

async function pickOne(query: string, filter: Filter, flags: Given, config: Config): Promise<number | void> {
  if (!hasTerminal()) throw new UsageError("--pick needs a terminal");
  await withIndex(config, () => {});
  const options = (["project", "since", "limit"] as const).flatMap((flag) =>
    flags[flag] ? `--${flag}=${flags[flag]}` : []
  );
  const choice = await pickHit(query, filter, options);
  if (choice) return choice.startsWith("/") ? console.log("%s", choice) : await resumeHit(choice, config, false);
}

async function forget(files: ReturnType<typeof filesOf>, config: Config): Promise<void> {
  const [{ id }] = files;
  if (!id) throw new Error("That is a note of yours, not a conversation (delete the file to forget it)");
  const removed = await withExport(id, () => {
    markForgotten(id);
    const ours = [...listExports(id)].flatMap(([key, parts]) => key.split(".")[0] === id ? parts : []);
    const paths = new Set([...files.map(({ path }) => path), ...ours]);
    for (const path of paths) removeFile(path);
    return paths.size;
  });
  // SQLite would keep its words in free pages.
  await withIndexLock(deleteIndex);
  requestUpdate(config, true);
  console.log(`Forgot ${id}: ${counted(removed, "file")} deleted. Claude Code's own transcript is not touched.`);
}

const command: Command<typeof flags> = {
  name: "claude-recall",
  help,
  flags,
  complete: (_, flag) => flag === "project" && completeProjects(),
};
if (import.meta.main) await runScript(command, main);
