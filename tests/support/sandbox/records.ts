/** Reads what Claude Code and the kit have written in a sandbox: transcripts, the registry and our records. */
import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import { parseEntry, textOf } from "../../../lib/adapters/claude/transcript.ts";
import { listDir, readText } from "../../../lib/basics/files.ts";
import { readProcesses } from "../../../lib/basics/processes.ts";
import type { Conversation } from "../../../lib/rules/model.ts";
import { parseJson } from "../../../lib/rules/shapes.ts";
import { SandboxHome } from "./home.ts";

/** The config directories that tests give to Claude Code. */
const ACCOUNTS = [".claude", ".claude-work"];
const RECORDS = ".local/state/claude-tmux/conversations";

/** A file of Claude Code's registry, as Claude Code wrote it. */
interface RegistryFile {
  pid: number;
  procStart: string;
  sessionId: string;
  cwd: string;
  kind: string;
  status?: string;
  tmux?: string;
}

/** A sandbox's stored state. It is read with none of the kit's checks, so that tests can judge those checks. */
export class SandboxRecords extends SandboxHome {
  /** The paths of all that is in this folder of each account. */
  #pathsInAccounts(folder: string) {
    const dirs = ACCOUNTS.map((account) => this.path(`${account}/${folder}`));
    return dirs.flatMap((dir) => listDir(dir).map((name) => `${dir}/${name}`));
  }

  transcriptPath(id: string) {
    return this.#pathsInAccounts("projects").map((dir) => `${dir}/${id}.jsonl`).find((path) => existsSync(path));
  }

  /** A conversation's transcript, or "" if it has none yet. */
  transcript(id: string) {
    const path = this.transcriptPath(id);
    if (!path) return "";
    return readText(path) ?? "";
  }

  /** The prompts and messages that the conversation holds, in order, whether they began a turn or joined one. */
  received(id: string): string[] {
    return this.transcript(id).split("\n").flatMap((line) => {
      const entry = parseEntry(line);
      const isReceived = entry?.attachment?.type === "queued_command" || (entry?.type === "user" && entry.origin);
      return isReceived ? [textOf(entry)] : [];
    });
  }

  /** The live entries of Claude Code's own registry. */
  registered() {
    const entries = this.#pathsInAccounts("sessions")
      .filter((path) => path.endsWith(".json"))
      .flatMap((path) => parseJson(readText(path)) ?? []) as RegistryFile[];
    const processes = readProcesses();
    // A pid alone may be another process's, as in an entry from a container.
    return entries.filter(({ pid, procStart }) => processes.get(pid)?.id.start === procStart);
  }

  /** The sorted ids of the conversations in Claude Code's registry. */
  liveIds() {
    return this.registered().map(({ sessionId }) => sessionId).sort();
  }

  /** A process's arguments, without its program. */
  argv(pid: number) {
    return readProcesses().argv(pid).slice(1);
  }

  /** The environment that a process was started with. */
  environment(pid: number) {
    return readProcesses().environment(pid) ?? assert.fail(`Cannot read the environment of ${pid}`);
  }

  /** The kit's record of a conversation. */
  record(id: string) {
    return parseJson(this.read(`${RECORDS}/${id}.json`)) as Conversation | undefined;
  }

  /** Overwrites the fields that `change` returns. */
  editRecord(id: string, change: (record: Conversation) => object) {
    const record = this.record(id) ?? assert.fail(`There is no record of ${id}`);
    this.write(`${RECORDS}/${id}.json`, { ...record, ...change(record) });
  }

  /** Deletes all that the kit has recorded, as for someone who has only another tool's files. */
  forgetRecords() {
    rmSync(this.path(RECORDS), { recursive: true });
  }
}
