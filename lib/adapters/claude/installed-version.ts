/** The version of Claude Code that a conversation would get if it were started now. */
import { statSync } from "node:fs";
import { readBytes, readText, realPath, writeAtomic } from "../../basics/files.ts";
import { statePath } from "../../basics/paths.ts";
import { findProgram, joinPaths, searchPath } from "../../basics/programs.ts";
import { isOlder, versionOf } from "../../basics/versions.ts";
import { HOUR_MS } from "../../rules/duration.ts";
import type { Claude, Conversation } from "../../rules/model.ts";
import { shortHash } from "../../rules/text.ts";

/** Gives the installed version for a Claude that runs an older one. An unknown version is never called older. */
export type NewerVersion = (claude: Claude, record: Conversation | undefined) => string | undefined;

/** Each program is asked once. Unless `isFresh`, an earlier answer counts while the program's file is the same. */
export function newerVersions({ isFresh = false } = {}): NewerVersion {
  const byPath = new Map<string | undefined, string | undefined>();
  return ({ version }, { command, envPath, program }: Partial<Conversation> = {}) => {
    // Any other command may run a Claude Code of its own.
    if (!version || (command && !command.some((word) => /(^|\s)claude(\s|$)/.test(word)))) return undefined;
    if (!byPath.has(envPath)) {
      const found = findProgram("claude", joinPaths(envPath, searchPath())) ?? program;
      byPath.set(envPath, found && installedVersion(found, { isFresh }));
    }
    const installed = byPath.get(envPath);
    return installed && isOlder(version, installed) ? installed : undefined;
  };
}

function installedVersion(program: string, { isFresh }: { isFresh: boolean }): string | undefined {
  const stat = statSync(program, { throwIfNoEntry: false });
  if (!stat) return undefined;
  // A version manager's script stays the same through an upgrade.
  const isScript = new TextDecoder().decode(readBytes(program, 0, 2)) === "#!";
  const stamp = [realPath(program), stat.size, stat.ctimeMs, isScript && Math.floor(Date.now() / HOUR_MS)].join(" ");
  const file = statePath("versions", shortHash(program));
  const [version, storedStamp] = readText(file)?.split("\n") ?? [];
  if (!isFresh && storedStamp === stamp) return version;
  const answer = versionOf("claude", program) ?? "";
  writeAtomic(file, `${answer}\n${stamp}`);
  return answer;
}
