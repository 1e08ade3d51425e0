#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Exports conversations as Markdown. It is also the hook that does so after each turn. */
import { readFileSync } from "node:fs";
import process from "node:process";
import { accountOf } from "../lib/adapters/claude/claude.ts";
import { parseHookEvent } from "../lib/adapters/claude/hook-event.ts";
import { findTranscript, isMessage, linesBackwards, textOf } from "../lib/adapters/claude/transcript.ts";
import { hasTerminal } from "../lib/basics/cli/ask.ts";
import { type Arguments, runScript } from "../lib/basics/cli/cli.ts";
import { redirectWarnings, UsageError } from "../lib/basics/cli/errors.ts";
import { readConfig } from "../lib/basics/config.ts";
import { logHook } from "../lib/basics/hook-log.ts";
import { tilde } from "../lib/basics/paths.ts";
import { waitFor } from "../lib/basics/wait.ts";
import { counted } from "../lib/rules/text.ts";
import { moveOutliers } from "./history/documents.ts";
import { historyPath } from "./history/export-files.ts";
import { requestUpdate, serveRequests, setUpQmd } from "./history/qmd.ts";
import { allSources, sourcesAt } from "./history/sources.ts";
import { exportAll } from "./history/sync.ts";

const help = `
Usage: specstory-sync [--all]
       specstory-sync --outliers [--yes]
       specstory-sync --setup-qmd [--exclude-history]

Writes what is new in each conversation to ~/.claude/History, as Markdown, and has qmd index it if that is set
up. With a hook's event on standard input, it does so for that conversation only, and prints nothing.

  --all               every conversation, whatever is on standard input
  --outliers          list files there that are too large for qmd, and offer to move them aside
  --setup-qmd         add qmd's "specstory" and "clippings" collections
  --exclude-history   and leave "specstory" out of qmd's default queries

Examples:
  specstory-sync --all
  specstory-sync --setup-qmd`;

const flags = {
  all: "boolean",
  outliers: "boolean",
  yes: "boolean",
  "setup-qmd": "boolean",
  "exclude-history": "boolean",
  qmd: "boolean",
} as const;

/** Claude writes its last reply to the transcript a moment after it fires Stop. */
const REPLY_WAIT_MS = 2000;

async function main({ flags, words }: Arguments<typeof command.flags>): Promise<number | void> {
  if (words.length) throw new UsageError("It takes no arguments");
  if (flags.yes && !flags.outliers) throw new UsageError("--yes goes with --outliers");
  if (flags["exclude-history"] && !flags["setup-qmd"]) throw new UsageError("--exclude-history goes with --setup-qmd");
  if (flags.qmd) return await serveRequests().catch(log);
  const input = Object.keys(flags).length || hasTerminal() ? "" : readFileSync(0, "utf8");
  if (input.trim()) return await runAsHook(input).catch(log);
  const config = await readConfig();
  if (flags.outliers) return await moveOutliers(!!flags.yes) ? requestUpdate(config, true) : undefined;
  if (flags["setup-qmd"]) return await setUpQmd(!!flags["exclude-history"]).then(() => requestUpdate(config));
  const { written, failed } = await exportAll(allSources(), config, true);
  requestUpdate(config);
  console.log("%s", `${counted(written, "export")} written in ${tilde(historyPath())}`);
  return Number(failed.length > 0);
}

async function runAsHook(input: string): Promise<void> {
  redirectWarnings(log);
  const event = parseHookEvent(input, process.env);
  // With a settings file that cannot be read, an excluded project would be exported.
  const config = await readConfig();
  const find = (): string | undefined => findTranscript({ ...event, account: accountOf() });
  const hasReply = (): boolean => {
    const last = find() && linesBackwards(find()!).find(({ entry }) => isMessage(entry))?.entry;
    if (!last || last.type !== "assistant" || !event.reply!.trim().endsWith(textOf(last).trim())) return false;
    // The turn before may have ended with the same words.
    const turn = linesBackwards(find()!).find(({ entry }) => entry.type === "user")?.entry.promptId;
    return !turn || !event.promptId || turn === event.promptId;
  };
  if (event.reply) await waitFor(hasReply, REPLY_WAIT_MS, 50);
  const { written } = await exportAll(sourcesAt(find() ?? ""), config);
  if (written) requestUpdate(config);
}

function log(error: unknown): void {
  logHook("specstory-sync", error);
}

const command = { name: "specstory-sync", help, flags };
if (import.meta.main) await runScript(command, main);
