/** Reads a Claude's files from inside a container, where there may be nothing but `sh` and the usual small tools. */
import { parseRegistryEntry, type RegistryEntry } from "./registry.ts";
import { parseEntry, type TranscriptEntry } from "./transcript.ts";

/** A script for `sh -c`. It prints the account, directory, registry entry and transcript's end of the pid `$1`. */
export const PRINT_CLAUDE_FILES =
  `exec 2>/dev/null; variable() { tr '\\0' '\\n' < /proc/$1/environ | sed -n "s/^$2=//p"; }
account=$(variable $1 CLAUDE_CONFIG_DIR); account=\${account:-$(variable $1 HOME)/.claude}
entry=$(cat "$account/sessions/$1.json")
printf '%s\\0' "$account" "$(readlink /proc/$1/cwd)" "$entry"
id=$(printf '%s\\n' "$entry" | sed -n 's/.*"sessionId": *"\\([0-9A-Za-z_-]*\\)".*/\\1/p')
for file in "$account"/projects/*/"$id".jsonl; do tail -c 1000000 "$file"; break; done; :`;

/** What a Claude's files say. The paths are the container's. */
export interface ClaudeFiles {
  dir: string;
  configDir: string;
  entry?: RegistryEntry;
  /** The end of the transcript, last line first. */
  lines: { entry: TranscriptEntry; offset: number }[];
}

/** Reads what `PRINT_CLAUDE_FILES` printed for that process. */
export function parseClaudeFiles(
  output: string,
  { pid, start, argv }: { pid: number; start: string; argv: string[] },
): ClaudeFiles {
  const [configDir, dir = "", registryText, transcriptEnd = ""] = output.split("\0");
  const info = { id: { pid, start }, parent: 0, group: 0, foregroundGroup: 0 };
  const entries = transcriptEnd.split("\n").reverse().flatMap((line) => parseEntry(line) ?? []);
  return {
    dir,
    configDir,
    entry: parseRegistryEntry(registryText, pid, { get: () => info, argv: () => argv }),
    lines: entries.map((entry) => ({ entry, offset: 0 })),
  };
}
