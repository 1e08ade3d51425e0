/** Commands from a file in a repository run only once the user has approved that exact text. */
import { existsSync } from "node:fs";
import { confirm, hasTerminal } from "../../lib/basics/cli/ask.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { writeAtomic } from "../../lib/basics/files.ts";
import { statePath, tilde } from "../../lib/basics/paths.ts";
import { sha256 } from "./hashes.ts";

/** The commands that a repository's file asks to run. */
export interface ApprovalRequest {
  file: string;
  /** The commands, under the key that the file gives them. */
  commands: Record<string, string[]>;
  /** What the approval is for. Any change to it asks for a new approval. */
  key: unknown[];
}

/** Whether the commands are approved. If they are not yet, it shows them and asks; with `yes` it only shows them. */
export function approveCommands({ file, commands, key }: ApprovalRequest, { yes = false } = {}): boolean {
  const approval = statePath("approved", sha256(JSON.stringify(key)));
  if (existsSync(approval)) return true;
  const lines = Object.entries(commands).flatMap(([when, all]) => all.map((one) => `  ${when}: ${showHidden(one)}`));
  warn(`${tilde(file)} asks to run:\n${lines.join("\n")}`);
  const isApproved = yes || (hasTerminal() && confirm("Run these, now and from now on?", "no"));
  if (isApproved) writeAtomic(approval, `${file}\n`);
  return isApproved;
}

/** Nothing in a command may hide from the person who reads it. */
function showHidden(command: string): string {
  return command.replace(/\p{C}/gu, (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`);
}
