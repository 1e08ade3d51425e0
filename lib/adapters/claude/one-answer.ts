/** Has `claude -p` answer one question, with no tools, hooks or MCP servers, and without leaving a transcript. */
import process from "node:process";
import { type Finished, runAsync } from "../../basics/programs.ts";
import type { Values } from "../../rules/variables.ts";
import { findClaude } from "./claude.ts";
import { SESSION_VARIABLES } from "./variables.ts";

/** Returns the function that asks. Claude reads a project's instructions from `cwd`, so that should be in no project. */
export function oneAnswerFromClaude(
  { model, instruction, cwd, timeoutMs }: { model: string; instruction: string; cwd: string; timeoutMs: number },
): (question: string, variables: Values) => Promise<Finished> {
  const argv = [
    ...["/usr/bin/env", ...SESSION_VARIABLES.flatMap((name) => ["-u", name])],
    ...[findClaude(), "-p", "--model", model, "--system-prompt", instruction],
    ...["--settings", '{"disableAllHooks":true}', "--strict-mcp-config", "--no-session-persistence", "--tools", ""],
  ];
  // Claude Code would attach the file that an "@" names.
  return (question, variables) =>
    runAsync(argv, { input: question.replaceAll("@", "＠"), env: { ...process.env, ...variables }, cwd, timeoutMs });
}
