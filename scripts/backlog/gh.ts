/** GitHub's `gh`. Every failure is an error, never an empty answer. */
import process from "node:process";
import { tryJson } from "../../lib/basics/files.ts";
import { findProgram, installCommand, run, searchPath } from "../../lib/basics/programs.ts";
import { oneLine } from "../../lib/rules/quote.ts";

/** Runs gh, and returns its output. Users' text goes on standard input, or behind a flag's "=". */
export function gh(args: string[], input?: string): string {
  const program = findProgram("gh");
  if (!program) throw new Error(`Cannot find gh (install it with "${installCommand("gh")}", then "gh auth login")`);
  const env = { ...process.env, PATH: searchPath(), GH_PROMPT_DISABLED: "1", GH_NO_UPDATE_NOTIFIER: "1" };
  const plain = { NO_COLOR: "1", CLICOLOR_FORCE: "0", GH_FORCE_TTY: "" };
  const { ok, stdout, stderr } = run([program, ...args], { input, env: { ...env, ...plain }, timeoutMs: 120_000 });
  if (!ok) throw new Error(`"gh ${args.slice(0, 2).join(" ")}" failed: ${oneLine(stderr, 400)}`);
  return stdout;
}

/** Runs gh for these fields. */
export function ghJson<T>(args: string[], fields: string): T {
  const output = gh([...args, `--json=${fields}`]);
  const value = tryJson<T>(output);
  if (!value) throw new Error(`"gh ${args.slice(0, 2).join(" ")}" gave no JSON: ${oneLine(output, 200)}`);
  return value;
}

/** Whether the author of a comment or a review belongs to the repository. */
export function isInsider({ authorAssociation }: { authorAssociation: string }): boolean {
  return ["OWNER", "MEMBER", "COLLABORATOR"].includes(authorAssociation);
}
