/** Reads from a transcript what the user's commands have changed. Most of these fire no hook. */
import type { SessionChange } from "../../rules/session-changes.ts";
import { isText } from "../../rules/shapes.ts";
import { linesForwards } from "./transcript-files.ts";
import type { TranscriptEntry } from "./transcript.ts";

const OUTPUT_MARK = "<local-command-stdout>";
const BOLD_PATH = "\\x1b\\[1m(/.*?)\\x1b\\[22m";
const MOVED = new RegExp(`^Moved to ${BOLD_PATH}`);
/** A directory that was saved in the settings comes back without us. */
const ADDED = new RegExp(`^Added ${BOLD_PATH} as a working directory for this session`);
const REMOVED = new RegExp(`^Removed directory ${BOLD_PATH} from workspace`);
const ULTRACODE = /^Ultracode (on|off)\b/;

/** The changes from that byte on, and the byte at which the next reading should begin. */
export function readSessionChanges(transcript: string, offset: number): { changes: SessionChange[]; end: number } {
  const changes: SessionChange[] = [];
  let end = offset;
  for (const line of linesForwards(transcript, offset, { containing: OUTPUT_MARK })) {
    const change = line.entry && changeIn(line.entry);
    if (change) changes.push(change);
    end = line.end;
  }
  return { changes, end };
}

/** The change that a line reports. A prompt, a message and a tool's result can have any text, and do not count. */
export function changeIn(entry: TranscriptEntry): SessionChange | undefined {
  const text = entry.type === "system" ? entry.content : entry.message?.content;
  const isFromCommand = (entry.type === "system" || entry.type === "user") && !entry.origin && !entry.isSidechain;
  if (!isFromCommand || !isText(text) || !text.startsWith(OUTPUT_MARK)) return undefined;
  const output = text.slice(OUTPUT_MARK.length);
  const [moved, added, removed, ultracode] = [MOVED, ADDED, REMOVED, ULTRACODE].map((pattern) =>
    output.match(pattern)?.[1]
  );
  if (moved) return { kind: "moved", dir: moved };
  if (added) return { kind: "added-directory", dir: added };
  if (removed) return { kind: "removed-directory", dir: removed };
  return ultracode ? { kind: "ultracode", isOn: ultracode === "on" } : undefined;
}
