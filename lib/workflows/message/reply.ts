/** Waits for Claude's reply to one message. */
import { readRegistry, type Registered } from "../../adapters/claude/claude.ts";
import { follow, isMessage, textOf } from "../../adapters/claude/transcript.ts";
import { blocksOf, endsTurn, errorIn, isInterruption } from "../../adapters/claude/turn.ts";
import { warn } from "../../basics/cli/cli.ts";
import { isRunning, readProcesses } from "../../basics/processes.ts";
import { waitFor } from "../../basics/wait.ts";
import type { Claude } from "../../rules/model.ts";
import { isDelivery, type Receipt } from "./deliver.ts";

/** Call this before sending. The result gives the last words of the turn that took the text, or throws why not. */
export function expectReply(claude: Claude, text: string): (via: Receipt["via"], timeoutMs: number) => Promise<string> {
  const { id, account } = claude;
  if (!id) throw new Error("Cannot wait for a reply: its conversation is not known; nothing was sent");
  const added = follow({ ...claude, id });
  let isTaken = false;
  let words: string[] = [];
  let mayBeOver = false;
  let hasWarned = false;

  const check = (via: Receipt["via"]): boolean => {
    // Looked at first, so that the transcript is not behind it.
    const entry: Registered | undefined = readRegistry(account, readProcesses()).find((entry) => entry.id === id);
    const isAlive = claude.source === "registry" ? !!entry : isRunning(claude.process);
    const entries = added();
    for (const line of entries) {
      if (!isTaken) isTaken = isDelivery(line, text, via);
      else if (mayBeOver && (line.subtype === "turn_duration" || (line.type === "user" && !!line.origin))) return true;
      else if (isMessage(line)) {
        if (errorIn(line)) throw new Error(`the turn failed (${errorIn(line)})`);
        if (isInterruption(line)) throw new Error("the turn was interrupted");
        if (line.type === "user" || blocksOf(line, "tool_use").length) words = [];
        else words.push(textOf(line));
        mayBeOver = endsTurn(line);
      }
    }
    if (mayBeOver && !entries.length && entry?.status !== "busy") return true;
    if (entry?.parkedJobId) throw new Error("the turn was moved to the background");
    if (!isAlive) throw new Error("the conversation has ended");
    if (entry?.status === "waiting" && !hasWarned) warn(`It is waiting for its user: ${entry.waitingFor}`);
    hasWarned ||= entry?.status === "waiting";
    return false;
  };
  return async (via, timeoutMs) => {
    if (!await waitFor(() => check(via), timeoutMs, 100)) throw new Error(`none came in ${timeoutMs / 1000} s`);
    return words.filter((text) => text.trim()).join("\n");
  };
}
