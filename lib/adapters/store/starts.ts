/**
 * What the kit gave to a Claude that it is starting. A hook finds the file through a variable, and so can tell the
 * user's options and variables from those that a wrapper added. The file holds no secret.
 */
import { lstatSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { ifPresent, listDir, makeDir, removeFile } from "../../basics/files.ts";
import { statePath } from "../../basics/paths.ts";
import type { Environment } from "../../basics/programs.ts";
import { readStored } from "../../basics/stored.ts";
import { DAY_MS, MINUTE_MS } from "../../rules/duration.ts";
import type { Conversation } from "../../rules/model.ts";
import { arrayOf, isText, objectWith } from "../../rules/shapes.ts";
import { ORIGIN_FIELDS } from "./conversations.ts";

/** The variable that names the start. */
export const START_VARIABLE = "CLAUDE_TMUX_START";

export type GivenStart = Pick<
  Conversation,
  "command" | "variables" | "options" | "project" | "dir" | "place" | "permissionMode"
>;

const hasCoreFields = objectWith({ dir: isText, options: arrayOf(isText), ...ORIGIN_FIELDS });

/** The path of one of a start's files. */
export function startPath(token: string, extension: string): string {
  return statePath("start", `${token}.${extension}`);
}

/** Nothing reads a start's file before it is whole, or needs it after a power cut, so this does not wait for the disk. */
export function writeStartFile(path: string, text: string): void {
  makeDir(dirname(path));
  writeFileSync(path, text, { mode: 0o600 });
}

export function writeGivenStart(token: string, given: GivenStart): void {
  writeStartFile(startPath(token, "json"), JSON.stringify(given));
}

export function removeGivenStart(token: string): void {
  removeFile(startPath(token, "json"));
}

/** The start that an environment names, while that start is under way. */
export function readGivenStart(env: Environment | undefined): GivenStart | undefined {
  const token = env?.[START_VARIABLE];
  if (!token || !/^\w+$/.test(token)) return undefined;
  const stored = readStored(startPath(token, "json"), { isValid: (data): data is GivenStart => hasCoreFields(data) });
  return stored.kind === "valid" ? stored.value : undefined;
}

/** Deletes what interrupted starts have left. A script that an older release left may hold a key, and goes sooner. */
export function sweepStarts(): void {
  for (const name of listDir(statePath("start"))) {
    const path = statePath("start", name);
    const ageMs = Date.now() - (ifPresent(() => lstatSync(path).mtimeMs) ?? 0);
    if (ageMs > (name.endsWith(".json") ? DAY_MS : 5 * MINUTE_MS)) removeFile(path);
  }
}
