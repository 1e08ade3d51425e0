/** The files of each sleeping conversation's placeholder, and how to tell that a pane runs one. */
import { renameSync, statSync } from "node:fs";
import { ifPresent, listDir, readText, removeFile, writeAtomic } from "../../basics/files.ts";
import { statePath } from "../../basics/paths.ts";
import type { Processes } from "../../basics/processes.ts";
import { isConversationId, type Pane } from "../../rules/model.ts";
import { type Placeholder, placeholderScript } from "./placeholder-script.ts";

const COMMAND_LINE = /^\/bin\/sh .*\/claude-tmux\/asleep\/([\w-]+)\.sh$/s;

function fileOf(id: string, extension: "sh" | "typed" | "closed"): string {
  return statePath("asleep", `${id}.${extension}`);
}

/** Writes a conversation's placeholder, and returns the path of the script. */
export function writePlaceholder(id: string, placeholder: Placeholder): string {
  removeFile(fileOf(id, "closed"));
  const paths = { typed: fileOf(id, "typed"), closed: fileOf(id, "closed"), starts: statePath("start") };
  writeAtomic(fileOf(id, "sh"), placeholderScript(id, placeholder, paths));
  return fileOf(id, "sh");
}

/** The conversation whose placeholder has the pane's keyboard. */
export function sleeperIn({ pid, dead }: Pane, processes: Processes): string | undefined {
  const leader = dead ? undefined : processes.get(pid)?.foregroundGroup;
  return leader ? sleeperOfCommand(processes.argv(leader)) : undefined;
}

/** The words that run a conversation's placeholder. */
export function placeholderCommand(id: string): string[] {
  return ["/bin/sh", fileOf(id, "sh")];
}

/** The conversation whose placeholder these words run. */
export function sleeperOfCommand(words: string[]): string | undefined {
  return words.join(" ").match(COMMAND_LINE)?.[1];
}

/** When the pane of a conversation's placeholder was closed, if it was. */
export function whenPaneWasClosed(id: string): number | undefined {
  const modifiedAt = statSync(fileOf(id, "closed"), { throwIfNoEntry: false })?.mtimeMs;
  return modifiedAt && Math.round(modifiedAt);
}

/** Takes the lines that the user has typed at the placeholder. */
export function takeTyped(id: string): string {
  const taken = `${fileOf(id, "typed")}.taken`;
  ifPresent(() => renameSync(fileOf(id, "typed"), taken));
  const lines = readText(taken) ?? "";
  removeFile(taken);
  return lines.replace(/\n$/, "");
}

/** The conversations that have, or have had, a placeholder. */
export function placeholderIds(): string[] {
  return listDir(statePath("asleep")).map((name) => name.match(/^(.*)\.sh$/)?.[1]).filter(isConversationId);
}

export function removePlaceholder(id: string): void {
  for (const extension of ["sh", "typed", "closed"] as const) removeFile(fileOf(id, extension));
}
