/** The files of one conversation: its transcript, and a folder beside it with its subagents and long tool results. */
import { lstatSync, readdirSync } from "node:fs";
import { join, relative } from "node:path";

/** The folder that goes with a transcript. */
export function sideFolderOf(transcript: string): string {
  return transcript.slice(0, -".jsonl".length);
}

/** Each of a conversation's files, with the path that it would have beside another transcript. The transcript is last. */
export function pairFiles(transcript: string, target: string): { from: string; to: string }[] {
  const [folder, targetFolder] = [transcript, target].map(sideFolderOf);
  const side = filesBelow(folder).map((from) => ({ from, to: join(targetFolder, relative(folder, from)) }));
  return [...side, { from: transcript, to: target }];
}

/** A link is left out, since it could lead to any file, such as a login. */
function filesBelow(dir: string): string[] {
  if (!lstatSync(dir, { throwIfNoEntry: false })?.isDirectory()) return [];
  return readdirSync(dir, { withFileTypes: true }).flatMap((entry) => {
    const path = join(dir, entry.name);
    return entry.isFile() ? [path] : filesBelow(path);
  });
}
