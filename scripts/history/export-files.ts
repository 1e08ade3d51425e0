/** The History folder. An export's first line says how far it has come, so its text and its place in the transcript change together. */
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { accountDir, accountOf } from "../../lib/adapters/claude/claude.ts";
import { ifPresent, listDir, readText, tryJson, writeAtomic } from "../../lib/basics/files.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { shortHash } from "../../lib/rules/text.ts";

/** No export is larger. */
export const MAX_PART_BYTES = 256_000;
const MARK = "<!-- claude-tmux-kit ";
/** The heading ends here. */
const RULE = "\n---\n";

/** What a part knows of its conversation. */
export interface Head {
  version: 1;
  id: string;
  /** Present if this is what one of its subagents said. */
  agent?: string;
  project: string;
  dir: string;
  branch?: string;
  /** When it began, in ISO 8601. */
  began: string;
  /** The user's name for it, Claude's title, and its first prompt. */
  titles: { name?: string; generated?: string; prompt?: string };
  forkOf?: string;
  part: number;
  by: "built-in" | "specstory";
  /** Who spoke last. */
  speaker?: string;
  /** The transcript has been read up to `offset`. `check` stands for its text there, and `stamp` for its size and time. */
  offset: number;
  check: string;
  stamp: string;
}

export interface Part {
  head: Head;
  body: string;
}

/** A path in the current account's folder. */
export function accountPath(...parts: string[]): string {
  return join(accountDir(accountOf()), ...parts);
}

export function historyPath(...parts: string[]): string {
  return accountPath("History", ...parts);
}

export function exportTitle({ titles, agent }: Head): string {
  return `${agent ? "Subagent: " : ""}${titles.name ?? titles.generated ?? titles.prompt ?? "Untitled"}`;
}

export function formatPart({ head, body }: Part): string {
  const facts = {
    Date: head.began.slice(0, 10),
    Project: `${head.project} (${head.dir})`,
    Branch: head.branch,
    Conversation: head.id,
    "Forked from": head.forkOf,
  };
  return [
    `${MARK}${JSON.stringify(head).replaceAll(">", "\\u003e")} -->`,
    `\n# ${exportTitle(head)}${head.part > 1 ? ` (part ${head.part})` : ""}\n`,
    ...Object.entries(facts).flatMap(([name, value]) => value ? `- ${name}: ${oneLine(value)}` : []),
    RULE + body,
  ].join("\n");
}

/** An export of ours; `undefined` for any other text. */
export function parsePart(text: string | undefined): Part | undefined {
  const head = text?.startsWith(MARK) ? tryJson<Head>(text.slice(MARK.length, text.indexOf(" -->"))) : undefined;
  const rule = head?.version === 1 && head.titles ? text!.match(/\n---\r?\n/) : null;
  return rule ? { head: head!, body: text!.slice(rule.index! + rule[0].length) } : undefined;
}

/** The name of a part: the date, then the key that `listExports` knows it by. */
export function fileName({ began, id, agent, part }: Head): string {
  return `${began.slice(0, 10)}_${exportKey(id, agent)}${part > 1 ? `.part${part}` : ""}.md`;
}

export function exportKey(id: string, agent?: string): string {
  return agent ? `${id}.${agent}` : id;
}

/** The parts of every export, in order, by key. */
export function listExports(only = ""): Map<string, string[]> {
  const parts = listDir(historyPath()).flatMap((folder) =>
    listDir(historyPath(folder)).flatMap((name) => {
      const [, key, number = 1] = (name.includes(only) && name.match(/^\d{4}-\d\d-\d\d_(.+?)(?:\.part(\d+))?\.md$/)) ||
        [];
      return key ? { key, number: Number(number), path: `${historyPath(folder)}/${name}` } : [];
    })
  ).sort((a, b) => a.number - b.number);
  return new Map([...Map.groupBy(parts, ({ key }) => key)].map(([key, all]) => [key, all.map(({ path }) => path)]));
}

/** Whether any project's folder has that part. */
export function isShelved(head: Head): boolean {
  return listDir(historyPath()).some((folder) => existsSync(historyPath(folder, fileName(head))));
}

/** A project's folder. Another directory of the same name gets a suffix. */
export function folderFor({ project, dir }: Head): string {
  const name = oneLine(project, 60).replace(/[/\\:]|^\./g, "_");
  const owner = readText(historyPath(name, ".directory"));
  if (owner === undefined) writeAtomic(historyPath(name, ".directory"), dir);
  return historyPath((owner ?? dir) === dir ? name : `${name}-${shortHash(dir).slice(0, 4)}`);
}

export function isForgotten(id: string): boolean {
  return existsSync(historyPath(".forgotten", id));
}

export function markForgotten(id: string): void {
  writeAtomic(historyPath(".forgotten", id), "");
}

/** What changes whenever a file does; `undefined` if it is not there. */
export function stampOf(path: string): string | undefined {
  // A search asks this of every file, and Deno's own call takes a third of the time.
  const stat = ifPresent<{ size: number; mtime: Date | null; mtimeMs?: number }>(() =>
    (globalThis.Deno?.statSync ?? statSync)(path)
  );
  return stat && `${stat.size} ${Math.floor(stat.mtimeMs ?? Number(stat.mtime))}`;
}
