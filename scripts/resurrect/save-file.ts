/** Finds, reads and writes a tmux-resurrect save file. */
import { Buffer } from "node:buffer";
import { existsSync, readFileSync, statSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { readOptions } from "../../lib/adapters/tmux/tmux.ts";
import { realPath, writeAtomic } from "../../lib/basics/files.ts";
import { home, tilde, xdg } from "../../lib/basics/paths.ts";
import { type PaneLine, parsePaneLine } from "./lines.ts";

const MAX_SAVE_BYTES = 50e6;

/** One line of a save. */
export interface SaveLine {
  /** The line's exact bytes, as one character for each byte, because a program's arguments need not be UTF-8. */
  bytes: string;
  pane?: PaneLine;
}

/** The path of the save that tmux-resurrect would restore. */
export function lastSave(): string {
  return join(chosenSaveDir() || defaultSaveDir(), "last");
}

/** tmux-resurrect expands these three words in the option, wherever they stand. */
function chosenSaveDir(): string {
  const [dir] = readOptions("@resurrect-dir");
  return dir.replace(/\$HOSTNAME|\$HOME|~/g, (word) => word === "$HOSTNAME" ? hostname() : home());
}

function defaultSaveDir(): string {
  const oldDir = join(home(), ".tmux/resurrect");
  return existsSync(oldDir) ? oldDir : join(xdg("XDG_DATA_HOME", ".local/share"), "tmux/resurrect");
}

/** Reads a save's lines. It throws if the file is missing, is too large, or is not a save. */
export function readSave(path: string): SaveLine[] {
  const cannotRead = (reason: string): Error => new Error(`Cannot read ${tilde(path)}: ${reason}`);
  if (!existsSync(path)) throw cannotRead("it is not there (save with tmux-resurrect first)");
  if (statSync(path).size > MAX_SAVE_BYTES) throw cannotRead(`it is over the limit of ${MAX_SAVE_BYTES / 1e6} MB`);
  const lines = readFileSync(path, "latin1").split("\n").map(parseBytes);
  if (!lines.some(({ pane }) => pane)) throw cannotRead("it has no panes, as a tmux-resurrect save would");
  return lines;
}

function parseBytes(bytes: string): SaveLine {
  const text = new TextDecoder().decode(Buffer.from(bytes, "latin1"));
  return { bytes, pane: parsePaneLine(text) };
}

/** The line with new text. A carriage return at its end is kept. */
export function withLineText(line: SaveLine, text: string): SaveLine {
  const ending = line.bytes.endsWith("\r") ? "\r" : "";
  return { bytes: Buffer.from(text).toString("latin1") + ending, pane: parsePaneLine(text) };
}

/** Replaces a save atomically. A link to the file stays a link. */
export function writeSave(path: string, lines: SaveLine[]): void {
  writeAtomic(realPath(path), Buffer.from(lines.map(({ bytes }) => bytes).join("\n"), "latin1"));
}
