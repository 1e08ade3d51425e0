/** Runs GitHub's `gh`. Every failure is an error, never an empty answer. */
import process from "node:process";
import { findProgram, installCommand, run, searchPath } from "../basics/programs.ts";
import { refuseOldVersion } from "../basics/versions.ts";
import { MINUTE_MS } from "../rules/duration.ts";
import { oneLine } from "../rules/quote.ts";
import { arrayOf, either, objectWith, oneOf, parseJson, type Shape } from "../rules/shapes.ts";

const GH_TIMEOUT_MS = 2 * MINUTE_MS;
/** These turn off gh's prompts, update notices and colours, whatever the user's environment says. */
const PLAIN_OUTPUT = {
  GH_PROMPT_DISABLED: "1",
  GH_NO_UPDATE_NOTIFIER: "1",
  NO_COLOR: "1",
  CLICOLOR_FORCE: "0",
  GH_FORCE_TTY: "",
};

/** The fields to ask gh for, each with the shape that its value must have. */
export type GhFields<T> = { [Key in keyof T]: Shape<T[Key]> };

/** Runs gh, and returns its output. Users' text must go in `input`, or behind a flag's "=". */
export function gh(args: string[], input?: string): string {
  const program = findProgram("gh");
  if (!program) throw new Error(`Cannot find gh (install it with "${installCommand("gh")}", then "gh auth login")`);
  refuseOldVersion("gh");
  const env = { ...process.env, PATH: searchPath(), ...PLAIN_OUTPUT };
  const { ok, stdout, stderr } = run([program, ...args], { input, env, timeoutMs: GH_TIMEOUT_MS });
  if (!ok) throw new Error(`${commandName(args)} failed: ${oneLine(stderr, 400)}`);
  return stdout;
}

/** Runs a gh command that prints one object with these fields. */
export function ghObject<T>(args: string[], fields: GhFields<T>): T {
  return ghJson(args, Object.keys(fields), objectWith<T>(fields));
}

/** Runs a gh command that prints a list of objects with these fields. */
export function ghList<T>(args: string[], fields: GhFields<T>): T[] {
  return ghJson(args, Object.keys(fields), arrayOf(objectWith<T>(fields)));
}

/** One field of each object at a path of GitHub's REST API, from all pages. */
export function ghApiValues(path: string, field: string): string[] {
  return gh(["api", path, "--paginate", `--jq=.[].${field}`]).split("\n").filter(Boolean);
}

/** The shape of a value that gh may print as null. */
export function ghNullable<T>(isPresent: Shape<T>): Shape<T | null> {
  return either(isPresent, oneOf(null));
}

/** Whether the author of a comment or a review belongs to the repository. */
export function isInsider({ authorAssociation }: { authorAssociation: string }): boolean {
  return ["OWNER", "MEMBER", "COLLABORATOR"].includes(authorAssociation);
}

function ghJson<T>(args: string[], fieldNames: string[], isValid: Shape<T>): T {
  const output = gh([...args, `--json=${fieldNames.join(",")}`]);
  const value = parseJson(output);
  if (isValid(value)) return value;
  const problem = value === undefined ? "no JSON" : "JSON of an unexpected shape";
  throw new Error(`${commandName(args)} gave ${problem}: ${oneLine(output, 200)}`);
}

function commandName(args: string[]): string {
  return `"gh ${args.slice(0, 2).join(" ")}"`;
}
