/**
 * The files of one conversation: its transcript, and a folder beside it with its subagents and long tool results.
 * Claude Code 2.0 had no such folder, and left the subagents' transcripts loose beside their parents'.
 */
import { lstatSync, readdirSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { listDir, readBytes } from "../../basics/files.ts";
import { isConversationId } from "../../rules/model.ts";

const SUBAGENT_FILE = /^(agent-[\w-]+)\.jsonl$/;
/** The parent's id is usually at the start of the first line, but some versions put it after the message. */
const PARENT_ID_WITHIN_BYTES = [1000, 1_000_000];

/** The subagent that a file of this name is the transcript of, if any. */
export function subagentNamedBy(fileName: string): string | undefined {
  return fileName.match(SUBAGENT_FILE)?.[1];
}

/** The id of the conversation that a subagent's transcript belongs to, if its lines name one. */
export function parentIdIn(path: string): string | undefined {
  for (const length of PARENT_ID_WITHIN_BYTES) {
    const id = new TextDecoder().decode(readBytes(path, 0, length)).match(/"sessionId": ?"([^"]*)"/)?.[1];
    if (isConversationId(id)) return id;
  }
}

/** The folder that goes with a transcript. */
export function sideFolderOf(transcript: string): string {
  return transcript.slice(0, -".jsonl".length);
}

/** Each of a conversation's files, with the path that it would have beside another transcript. The transcript is last. */
export function pairFiles(transcript: string, target: string): { from: string; to: string }[] {
  const [folder, targetFolder] = [transcript, target].map(sideFolderOf);
  const side = filesBelow(folder).map((from) => ({ from, to: join(targetFolder, relative(folder, from)) }));
  // One of the two paths may be our own copy, which is not named for the conversation.
  const ids = [folder, targetFolder].map((path) => basename(path));
  const loose = looseSubagents(dirname(transcript), ids)
    .map((from) => ({ from, to: join(dirname(target), basename(from)) }));
  return [...side, ...loose, { from: transcript, to: target }];
}

function looseSubagents(dir: string, parentIds: string[]): string[] {
  const paths = listDir(dir).filter(subagentNamedBy).map((name) => join(dir, name));
  const files = paths.filter((path) => lstatSync(path, { throwIfNoEntry: false })?.isFile());
  return files.filter((path) => parentIds.includes(parentIdIn(path) ?? ""));
}

/** A link is left out, since it could lead to any file, such as a login. */
function filesBelow(dir: string): string[] {
  if (!lstatSync(dir, { throwIfNoEntry: false })?.isDirectory()) return [];
  return readdirSync(dir, { withFileTypes: true }).flatMap((entry) => {
    const path = join(dir, entry.name);
    return entry.isFile() ? [path] : filesBelow(path);
  });
}
