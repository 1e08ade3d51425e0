/** Takes into a record what the user has changed in a session, and `--resume` would forget. */
import { type NeededFile, optionValue, withoutFiles, withoutOptions } from "./claude-args.ts";
import type { Conversation } from "./model.ts";
import { isObject, parseJsonAs } from "./shapes.ts";

export type SessionChange =
  | { kind: "moved"; dir: string }
  | { kind: "added-directory" | "removed-directory"; dir: string }
  | { kind: "ultracode"; isOn: boolean };

const MAX_FORMER_DIRS = 5;

export function applySessionChange(record: Conversation, change: SessionChange): Conversation {
  const { options } = record;
  switch (change.kind) {
    case "moved":
      // A path inside a sandbox may mean another directory outside it.
      return record.confinedBy ? record : movedTo(record, change.dir);
    case "added-directory":
      return { ...record, options: [...withoutFiles(options, [addDir(change.dir)]), "--add-dir", change.dir] };
    case "removed-directory":
      return { ...record, options: withoutFiles(options, [addDir(change.dir)]) };
    case "ultracode":
      return { ...record, options: withSetting(options, "ultracode", change.isOn) };
  }
}

function addDir(path: string): NeededFile {
  return { option: "--add-dir", path };
}

/** `--settings` can be given once. If it names a file, there is no room for another setting. */
function withSetting(options: string[], key: string, value: boolean): string[] {
  const settings = parseJsonAs(isObject, optionValue(options, "--settings") ?? "{}");
  if (!settings || (settings[key] ?? false) === value) return options;
  return [...withoutOptions(options, "--settings"), "--settings", JSON.stringify({ ...settings, [key]: value })];
}

/** The record in another directory, which is another project. */
export function movedTo(record: Conversation, dir: string): Conversation {
  if (dir === record.dir) return record;
  const movedFrom = [...record.movedFrom ?? [], record.dir].slice(-MAX_FORMER_DIRS);
  return { ...record, dir, movedFrom, folderId: undefined, project: undefined, projectDir: undefined };
}
