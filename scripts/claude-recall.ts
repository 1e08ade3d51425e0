#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Searches past conversations and notes, and shows, resumes or forgets what it finds. */
import { fstatSync, writeFileSync } from "node:fs";
import { completeProjects, findProject } from "../lib/adapters/store/projects.ts";
import { type CommandArguments, formatFlags } from "../lib/basics/cli/arguments.ts";
import { hasTerminal } from "../lib/basics/cli/ask.ts";
import { UsageError, warn } from "../lib/basics/cli/errors.ts";
import { printJson, printText } from "../lib/basics/cli/output.ts";
import { runScript } from "../lib/basics/cli/script.ts";
import type { ExitStatus } from "../lib/basics/cli/subcommands.ts";
import { type Config, readConfig } from "../lib/basics/config.ts";
import { readText } from "../lib/basics/files.ts";
import { applyExclusions } from "./history/excluded-exports.ts";
import { forgetExports } from "./history/forget.ts";
import { askQmd } from "./history/qmd.ts";
import { cachePath, withIndex, withUpdatedIndex } from "./history/search/database.ts";
import { pickHit } from "./history/search/pick.ts";
import { bestConversationFor, requireIndexedFiles, type SearchFilter, searchIndex } from "./history/search/query.ts";
import { resumeHit } from "./history/search/resume.ts";
import { formatHit, formatHitForFzf, formatPassages, hitAsJson } from "./history/search/show.ts";
import { parseSince } from "./history/search/since.ts";
import type { Database } from "./history/search/sqlite.ts";
import { toMatch } from "./history/search/words.ts";

const HELP = `
Usage: claude-recall [query] [--project P] [--since WHEN] [--limit N] [--json]
       claude-recall --show ID [query] | --resume <ID | query> | --pick [query] | --forget ID

Searches past conversations, ~/.claude/Clippings and your note folders. Every word must occur, and "a quoted
phrase" as it is. Nothing else is syntax. A query that begins with a dash goes after "--". With no query, it lists your
latest conversations.

  --project P    only that project, with its subfolders and worktrees
  --since WHEN   only from a date such as 2026-03-14, or from 30m, 12h, 7d or 4w ago
  --limit N      how many hits (default 10)
  --semantic     ask "qmd query" instead
  --show ID      print the turns around its hit for the query, or for your last search; --around N of them
  --resume       open that conversation, or the best hit; --dry-run says how
  --pick         search as you type, and resume what you choose
  --forget ID    take it out of the exports and the index, for good

Examples:
  claude-recall TICKET-4821
  claude-recall --since 1d
  claude-recall '"connection pool" timeout' --project api --since 30d`;

const FLAGS = {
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
  // Under --pick, fzf calls this script with --typing at each key. The index is up to date by then.
  typing: "boolean",
} as const;

/** Flags that each choose what the script does. They are not subcommands, because any word may begin a query. */
const MODES = ["semantic", "show", "resume", "pick", "forget"];
const MAX_QUERY_CHARS = 1000;
const DEFAULT_LIMIT = 10;
const DEFAULT_PICKER_LIMIT = 30;
const DEFAULT_AROUND = 2;
/** The file beside the index from which --show takes the last search. */
const LAST_QUERY_FILE = "query";

type Args = CommandArguments<typeof FLAGS>;

interface Request {
  query: string;
  filter: SearchFilter;
  flags: Args["flags"];
  config: Config;
}

async function main({ flags, words }: Args): Promise<ExitStatus> {
  checkFlags(flags);
  const query = joinQuery(words);
  const config = await readConfig();
  const request = { query, filter: parseFilter(flags, config), flags, config };

  if (!flags.typing) await applyExclusions(config);
  if (flags.forget !== undefined) return await forgetExports(flags.forget, config);
  if (flags.show !== undefined) return await showTurns(flags.show, request);
  if (flags.pick) return await pickAndResume(request);
  if (flags.typing) return await printHitsForFzf(request);

  checkSearchable(request);
  if (flags.semantic) return searchByMeaning(request);
  if (flags.resume) return await resumeBestHit(request);
  await printHits(request);
}

function checkFlags(flags: Args["flags"]): void {
  const [mode, otherMode] = MODES.filter((name) => name in flags);
  if (otherMode) throw new UsageError(`--${mode} does not go with --${otherMode}`);
  if (flags["dry-run"] && !flags.resume) throw new UsageError("--dry-run goes with --resume");
}

function joinQuery(words: string[]): string {
  const query = words.join(" ").trimStart();
  if (query.length > MAX_QUERY_CHARS) throw new UsageError(`A query is at most ${MAX_QUERY_CHARS} characters`);
  return query;
}

function checkSearchable({ query, flags }: Request): void {
  if (!query && (flags.semantic || flags.resume)) throw new UsageError("Give something to search for");
  if (query && !toMatch(query)) throw new UsageError("A query needs a letter or a digit");
}

function parseFilter({ project, since, limit, pick, typing }: Args["flags"], config: Config): SearchFilter {
  const earliest = since === undefined ? 0 : parseSince(since, Date.now());
  if (earliest === undefined) {
    throw new UsageError(`--since takes a date such as 2026-03-14, or 30m, 12h, 7d or 4w, not "${since}"`);
  }
  return {
    project: project ? { word: project, ...findProject(project, config) } : undefined,
    since: earliest,
    limit: parseCount("limit", limit) ?? (pick || typing ? DEFAULT_PICKER_LIMIT : DEFAULT_LIMIT),
  };
}

function parseCount(flag: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (!/^\d{1,6}$/.test(text)) throw new UsageError(`--${flag} takes a whole number, not "${text}"`);
  return Number(text);
}

async function printHits({ query, filter, flags, config }: Request): Promise<void> {
  const hits = await withUpdatedIndex(config, (db) => searchIndex(db, query, filter));
  writeFileSync(cachePath(LAST_QUERY_FILE), query);
  if (flags.json) return printJson(hits.map(hitAsJson));
  if (!hits.length) return warn("Nothing found");
  const colour = fstatSync(1).isCharacterDevice();
  printText(hits.map((hit) => formatHit(hit, { colour })).join("\n"));
}

async function printHitsForFzf({ query, filter }: Request): Promise<void> {
  const hits = await withIndex((db) => searchIndex(db, query, { ...filter, isTyping: true }));
  if (hits.length) printText(hits.map(formatHitForFzf).join("\n"));
}

async function showTurns(idOrPath: string, { query, flags, config }: Request): Promise<void> {
  // fzf asks for a preview also when its list is empty.
  if (flags.typing && !idOrPath) return;
  const around = parseCount("around", flags.around) ?? DEFAULT_AROUND;
  const formatTurns = (db: Database): string => {
    const [{ id, path }] = requireIndexedFiles(db, idOrPath);
    const wanted = query || flags.typing ? query : readText(cachePath(LAST_QUERY_FILE));
    const filter = { only: id ?? path, limit: 1, isTyping: flags.typing };
    const [hit] = wanted === undefined ? [] : searchIndex(db, wanted, filter);
    if (query && !hit && !flags.typing) warn("It has no hit for that, so this is its beginning");
    return formatPassages(hit ?? { path, passage: 0 }, around);
  };
  printText(flags.typing ? await withIndex(formatTurns) : await withUpdatedIndex(config, formatTurns));
}

async function pickAndResume({ query, filter, flags, config }: Request): Promise<ExitStatus> {
  if (!hasTerminal()) throw new UsageError("--pick needs a terminal");
  await withUpdatedIndex(config, () => {});
  const { project, since, limit } = flags;
  const picked = await pickHit(query, filter, formatFlags({ project, since, limit }));
  if (picked.kind === "conversation") return await resumeHit(picked.id, config);
  if (picked.kind === "note") printText(picked.path);
}

async function resumeBestHit({ query, filter, flags, config }: Request): Promise<ExitStatus> {
  const id = await withUpdatedIndex(config, (db) => bestConversationFor(db, query, filter));
  if (!id) throw new Error(`Cannot find a conversation for "${query}"`);
  return await resumeHit(id, config, { dryRun: flags["dry-run"] });
}

function searchByMeaning({ query, filter, flags }: Request): ExitStatus {
  if (flags.project || flags.since) throw new UsageError("qmd takes no --project or --since");
  return askQmd(query, { limit: filter.limit, json: flags.json });
}

if (import.meta.main) {
  await runScript({
    name: "claude-recall",
    help: HELP,
    flags: FLAGS,
    complete: (_, flag) => flag === "project" ? completeProjects() : [],
    main,
  });
}
