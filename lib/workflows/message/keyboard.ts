/** Tells what would receive a key that is sent to a Claude's pane. */
import { currentEntry } from "../../adapters/claude/registry.ts";
import { readScreen } from "../../adapters/tmux/screens.ts";
import { readProcesses } from "../../basics/processes.ts";
import { type Claude, isSameProcess, type Place } from "../../rules/model.ts";
import { type Focus, readFocus } from "../../rules/screen.ts";

/** What has the keyboard now, by the process table, the registry and the screen together. */
export function currentFocus(claude: Claude, place: Place): Focus {
  const processes = readProcesses();
  const screen = readScreen(place);
  const live = processes.get(claude.process.pid);
  if (!screen || !live || !isSameProcess(live.id, claude.process)) throw new Error("Claude has exited");
  if (live.group !== live.foregroundGroup) return { kind: "other", name: "another program" };
  if (screen.inMode) return { kind: "other", name: "tmux's copy mode" };
  const focus = readFocus(screen);
  const entry = currentEntry(claude, processes);
  // A dialog that opens over typed text leaves the keyboard with that text.
  if (entry?.status === "waiting" && focus.kind !== "dialog" && focus.kind !== "draft") {
    return { kind: "dialog", name: entry.waitingFor ?? "dialog" };
  }
  if (focus.kind !== "empty") return focus;
  if (entry && !entry.status) return { kind: "other", name: "its start-up screen" };
  return { ...focus, busy: focus.busy || entry?.status === "busy" };
}
