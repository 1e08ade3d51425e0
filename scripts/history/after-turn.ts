/** The hook's work: it exports the one conversation that an event is about. */
import { accountOf } from "../../lib/adapters/claude/claude.ts";
import type { HookEvent } from "../../lib/adapters/claude/hook-event.ts";
import { sourcesAt } from "../../lib/adapters/claude/transcript-files.ts";
import { findTranscript } from "../../lib/adapters/claude/transcript.ts";
import { endsWithReply } from "../../lib/adapters/claude/utterance.ts";
import { type Config, readConfig } from "../../lib/basics/config.ts";
import { defineTask } from "../../lib/basics/rerun.ts";
import { waitFor } from "../../lib/basics/wait.ts";
import { requestQmdUpdate } from "./qmd.ts";
import { exportAll } from "./sync.ts";

/** Claude Code writes its last reply to the transcript a moment after it fires Stop. */
const REPLY_WAIT_MS = 2000;
const REPLY_POLL_MS = 50;

const exportInBackground = defineTask("export", async (path) => await exportTranscript(path, await readConfig()));

/** Exports the event's conversation and its subagents, once the transcript has the event's reply. */
export async function exportForEvent(event: HookEvent): Promise<void> {
  // Unreadable settings must stop the hook: with the defaults, an excluded project would be exported.
  const config = await readConfig();
  if (event.reply) await waitFor(() => hasReplyArrived(event), REPLY_WAIT_MS, REPLY_POLL_MS);
  const path = transcriptOf(event);
  if (path) await exportTranscript(path, config);
}

/** The same in the background. A new conversation has no transcript yet, and then nothing is started. */
export function startExport(event: HookEvent): void {
  const path = transcriptOf(event);
  if (path) exportInBackground(path);
}

async function exportTranscript(path: string, config: Config): Promise<void> {
  const { written } = await exportAll(sourcesAt(path), config);
  if (written) requestQmdUpdate(config);
}

function transcriptOf(event: HookEvent): string | undefined {
  return findTranscript({ ...event, account: accountOf() });
}

function hasReplyArrived(event: HookEvent): boolean {
  const path = transcriptOf(event);
  return path !== undefined && endsWithReply(path, event);
}
