/** Text that users and Claude Code hand over in a file or on stdin. */
import { readFileSync, readSync } from "node:fs";
import process from "node:process";
import { pastable } from "../../rules/quote.ts";
import { fileSize, ifPresent } from "../files.ts";
import { tilde } from "../paths.ts";
import { messageOf, UsageError } from "./errors.ts";

/** The limit for a message or a prompt. */
export const MAX_MESSAGE_BYTES = 1_000_000;

/** Reads a file, or stdin for "-", as UTF-8. It stops as soon as there are more than `maxBytes`. */
export async function readInput(source: string, maxBytes: number): Promise<string> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  let text = "";
  let size = 0;
  try {
    // On Deno, an import of this function would load the streams at every start.
    const { createReadStream } = process.getBuiltinModule("node:fs");
    for await (const chunk of source === "-" ? process.stdin : createReadStream(source)) {
      size += chunk.length;
      if (size > maxBytes) throw overLimit(maxBytes);
      text += decoder.decode(chunk, { stream: true });
    }
    return text + decoder.decode();
  } catch (error) {
    throw unreadable(source === "-" ? "standard input" : source, error);
  }
}

/** The limit for a hook's event, which can hold a whole prompt or a tool's whole input. */
export const MAX_HOOK_INPUT_BYTES = 16_000_000;

/** Reads a hook's standard input. It uses no stream, because loading streams would slow the start of every hook. */
export function readHookInput(): string {
  const decoder = new TextDecoder();
  const chunk = new Uint8Array(64 * 1024);
  let text = "";
  let size = 0;
  for (let length = readSync(0, chunk); length > 0; length = readSync(0, chunk)) {
    size += length;
    if (size > MAX_HOOK_INPUT_BYTES) throw unreadable("standard input", overLimit(MAX_HOOK_INPUT_BYTES));
    text += decoder.decode(chunk.subarray(0, length), { stream: true });
  }
  return text + decoder.decode();
}

/** The prompt given by `--prompt` or `--prompt-file`, if any. */
export async function readPrompt(text: string | undefined, file: string | undefined): Promise<string | undefined> {
  if (text !== undefined && file !== undefined) throw new UsageError("Give --prompt or --prompt-file, not both");
  const given = file === undefined ? text : await readInput(file, MAX_MESSAGE_BYTES);
  if (given?.includes("\0")) throw new Error(`Cannot read ${file}: it is not UTF-8 text (save it as UTF-8)`);
  const prompt = given && pastable(given).trim();
  if (prompt === "") throw new UsageError("The prompt is empty");
  return prompt;
}

/** Reads a file that a person may have edited, as UTF-8; `undefined` if it is not there. */
export function readUserFile(path: string, maxBytes: number, { keepBom = false } = {}): string | undefined {
  try {
    if (fileSize(path) > maxBytes) throw overLimit(maxBytes);
    return ifPresent(() => new TextDecoder("utf-8", { fatal: true, ignoreBOM: keepBom }).decode(readFileSync(path)));
  } catch (error) {
    throw unreadable(tilde(path), error);
  }
}

function unreadable(name: string, error: unknown): Error {
  const reason = error instanceof TypeError ? "it is not UTF-8 text (save it as UTF-8)" : messageOf(error);
  return new Error(`Cannot read ${name}: ${reason}`);
}

function overLimit(maxBytes: number): Error {
  return new Error(`it is over the limit of ${maxBytes / 1e6} MB`);
}
