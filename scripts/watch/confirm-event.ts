/**
 * Checks a hook's event against the registry. An event is no proof, because another hook may answer a dialog, and a
 * queued prompt starts the next turn at once.
 */
import { waitFor } from "../../lib/basics/wait.ts";
import { readNote } from "./hook-notes.ts";
import { type HookReport, registryEntryOf } from "./hook-report.ts";

const POLL_MS = 100;

/** Waits until the registry agrees with the event. It returns false if the registry does not, or a later event comes. */
export async function isConfirmed(report: HookReport, maxLagMs: number): Promise<boolean> {
  const verdict = await waitFor(() => verdictOn(report), maxLagMs, POLL_MS);
  return verdict === "confirmed";
}

function verdictOn(report: HookReport): "overtaken" | "confirmed" | undefined {
  if (isOvertaken(report)) return "overtaken";
  return registryAgrees(report) ? "confirmed" : undefined;
}

/** Whether the conversation has had a later event. */
export function isOvertaken({ id, turn }: HookReport): boolean {
  return readNote(id).turn?.at !== turn.at;
}

function registryAgrees({ id, turn, hasFailed }: HookReport): boolean {
  const status = registryEntryOf(id)?.status;
  // The weekly limit ends a turn with a menu.
  return status === undefined || status === turn.status || (hasFailed && status === "waiting");
}
