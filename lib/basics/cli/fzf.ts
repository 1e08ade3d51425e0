/** fzf, with only what version 0.38 has. */
import process from "node:process";
import { childProcess } from "../programs.ts";

/** Shows lines of `key<TAB>label`, given as text or by a shell command. It returns what fzf printed, as lines. */
export function runFzf(fzf: string, source: { text: string } | { command: string }, options: string[]): string[] {
  const usual = ["--delimiter=\t", "--with-nth=2", "--no-multi", "--reverse"];
  const { status, stdout } = childProcess().spawnSync(fzf, [
    ...usual,
    ...process.env.NO_COLOR ? ["--color=bw"] : [],
    ...options,
  ], {
    input: "text" in source ? source.text : undefined,
    stdio: ["text" in source ? "pipe" : "inherit", "pipe", "inherit"],
    // The user's own defaults could accept a line unasked, or change what is printed.
    env: {
      ...process.env,
      SHELL: "/bin/sh",
      FZF_DEFAULT_COMMAND: "command" in source ? source.command : "",
      FZF_DEFAULT_OPTS: "",
      FZF_DEFAULT_OPTS_FILE: "",
    },
    encoding: "utf8",
  });
  if (status === 2) throw new Error("Cannot show the list: fzf failed (it must be version 0.38 or later)");
  return stdout.split("\n");
}
