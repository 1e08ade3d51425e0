/** Hook events as Claude Code sends them, and prompts that make the mock ask for something. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./programs.ts";

/** A captured event, with some fields changed. */
export function event(sample: string, fields: object = {}) {
  const captured = JSON.parse(readFileSync(join(ROOT, `tests/samples/hooks/${sample}.json`), "utf8"));
  return JSON.stringify({ ...captured, ...fields });
}

export const MANUAL = ["--", "--permission-mode", "manual"];

export function question(text: string) {
  const options = ["Red", "Blue"].map((label) => ({ label, description: label }));
  return `MOCK_TOOL AskUserQuestion ${
    JSON.stringify({ questions: [{ question: text, header: "Q", multiSelect: false, options }] })
  }`;
}

/** Claude options under which a Bash call runs without a dialog. */
export const RUNS_BASH = [...MANUAL, "--allowedTools", "Bash"];
