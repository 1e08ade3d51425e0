/** Chooses a running conversation's title. */
import type { TranscriptSummary } from "../../lib/adapters/claude/transcript.ts";
import type { Claude } from "../../lib/rules/model.ts";
import type { HookNote } from "./hook-notes.ts";

/** The user's own name comes first, then our generated title, then Claude's title or the last prompt. */
export function titleOf(
  claude: Pick<Claude, "title" | "autoTitled">,
  summary: TranscriptSummary,
  note: HookNote,
): string | undefined {
  const usersName = claude.autoTitled ? undefined : claude.title;
  return usersName ?? summary.name ?? note.summary?.text ?? claude.title ?? summary.title;
}
