/** Claude Code's own continue after a usage limit. It lives only as long as the process that announced it. */
import { textOf, type TranscriptEntry } from "./transcript.ts";
import { isRealReply } from "./turn-end.ts";

/** Whether it is armed, or the user has cancelled it since the stop. `lines` go backwards. */
export function readOwnContinue(
  lines: Iterable<{ entry: TranscriptEntry }>,
  { startedAt, stoppedAt }: { startedAt: number; stoppedAt: number },
): "armed" | "cancelled" | undefined {
  for (const { entry } of lines) {
    if (isRealReply(entry)) return undefined;
    if (entry.type !== "system") continue;
    const at = Date.parse(entry.timestamp ?? "");
    if (/^Automatic continue cancelled/.test(textOf(entry))) return at >= stoppedAt ? "cancelled" : undefined;
    if (/continue automatically/.test(textOf(entry))) return at >= startedAt ? "armed" : undefined;
  }
}
