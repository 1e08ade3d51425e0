/** Finds a tmux-resurrect save, and rewrites its Claude panes. */
import { Buffer } from "node:buffer";
import { existsSync, readFileSync, statSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { currentSocket, readOptions } from "../../lib/adapters/tmux/tmux.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { realPath, writeAtomic } from "../../lib/basics/files.ts";
import { home, tilde, xdg } from "../../lib/basics/paths.ts";
import { addressOf, type Conversation } from "../../lib/rules/model.ts";
import { lostConversations } from "../../lib/rules/plan.ts";
import { readLatest } from "../../lib/workflows/observe/latest-settings.ts";
import { scanCurrent } from "../snapshot/scan-for-save.ts";
import { formatPaneLine, type PaneLine, parsePaneLine, savedIn, showsClaude } from "./lines.ts";

const MAX_BYTES = 50e6;

/** The save that tmux-resurrect would restore. */
export function lastSave(): string {
  const [chosen] = readOptions("@resurrect-dir");
  const old = join(home(), ".tmux/resurrect");
  const usual = existsSync(old) ? old : join(xdg("XDG_DATA_HOME", ".local/share"), "tmux/resurrect");
  return join(
    chosen.replace(/\$HOSTNAME|\$HOME|~/g, (word) => word === "$HOSTNAME" ? hostname() : home()) || usual,
    "last",
  );
}

/** A save's lines, each also as its exact bytes, one to a letter: another program's arguments may not be UTF-8. */
export function readSave(path: string): { bytes: string; pane?: PaneLine }[] {
  if (!existsSync(path)) {
    throw new Error(`Cannot read ${tilde(path)}: it is not there (save with tmux-resurrect first)`);
  }
  if (statSync(path).size > MAX_BYTES) throw new Error(`Cannot read ${tilde(path)}: it is over the limit of 50 MB`);
  const lines = readFileSync(path, "latin1").split("\n")
    .map((bytes) => ({ bytes, pane: parsePaneLine(new TextDecoder().decode(Buffer.from(bytes, "latin1"))) }));
  if (!lines.some(({ pane }) => pane)) {
    throw new Error(`Cannot read ${tilde(path)}: it has no panes, as a tmux-resurrect save would`);
  }
  return lines;
}

/** What a pane's line resumes now. */
export interface Patched {
  address: string;
  id: string;
  changed: boolean;
}

/** Makes each Claude pane's line resume its current conversation. A link to the file stays a link. */
export async function patchSave(path: string, dryRun = false): Promise<Patched[]> {
  const lines = readSave(path);
  const { world, conversations } = await scanCurrent(dryRun);
  const lost = lostConversations(world).filter(({ place }) => place?.socket === currentSocket());
  const at = (line: PaneLine, all: Conversation[]): Conversation | undefined =>
    all.find(({ place }) => addressOf(place!) === line.address);
  const conversationFor = (line: PaneLine): Conversation | undefined => {
    if (showsClaude(line)) return at(line, conversations) ?? at(line, lost);
    // Claude may be behind a wrapper. But the save may also be from when another program had this address.
    const now = world.panes.find(({ place }) => addressOf(place) === line.address);
    return line.shifted || line.program === now?.command ? at(line, conversations) : undefined;
  };

  const patched: Patched[] = [];
  const text = lines.map(({ bytes, pane }) => {
    const record = pane && conversationFor(pane);
    if (!record) {
      if (pane && showsClaude(pane) && !savedIn(pane, "", 0)) {
        warn(`No conversation is known for ${pane.address}, so its line is left`);
      }
      return bytes;
    }
    const { conversation, id, hasTranscript, name } = readLatest(record, { skipScreen: true });
    const line = formatPaneLine(pane, conversation, id, !hasTranscript, name);
    const after = Buffer.from(line).toString("latin1") + (bytes.endsWith("\r") ? "\r" : "");
    patched.push({ address: pane.address, id, changed: after !== bytes });
    return after;
  }).join("\n");
  if (!dryRun && patched.some(({ changed }) => changed)) {
    writeAtomic(realPath(path), Buffer.from(text, "latin1"));
  }
  return patched;
}
