/** The picker in fzf. It uses only what fzf 0.38 has. */
import process from "node:process";
import { childProcess, type Environment, findProgram } from "../programs.ts";
import { isOlder, OLDEST, versionOf } from "../versions.ts";
import type { Choice, Picked } from "./pick.ts";

export interface FzfView {
  prompt: string;
  /** A shell command that prints the lines as `key<TAB>label`, so that fzf can show each as it comes. */
  listCommand?: string;
  /** A key that ends the picker, such as "ctrl-o". */
  exitKey?: string;
  /** A search that matches no line is an answer too. */
  takesText?: boolean;
  /** Variables for the commands that fzf runs. */
  env?: Environment;
  /** Further options for fzf, such as its preview and key bindings. */
  options?: string[];
}

const FZF_ERROR = 2;

/** The fzf executable, unless it is missing or lacks some of our options. */
export function usableFzf(): string | undefined {
  return isOlder(versionOf("fzf"), OLDEST.fzf) ? undefined : findProgram("fzf");
}

/** Runs fzf until the user chooses a line or leaves. */
export function pickWithFzf(fzf: string, choices: Choice[], view: FzfView): Picked {
  const input = view.listCommand ? undefined : choices.map(({ key, label }) => `${key}\t${label}\n`).join("");
  const { status, stdout } = childProcess().spawnSync(fzf, optionsFor(view), {
    input,
    stdio: [view.listCommand ? "inherit" : "pipe", "pipe", "inherit"],
    env: {
      ...process.env,
      ...view.env,
      SHELL: "/bin/sh",
      FZF_DEFAULT_COMMAND: view.listCommand ?? "",
      // The user's own defaults could accept a line unasked, or change what is printed.
      FZF_DEFAULT_OPTS: "",
      FZF_DEFAULT_OPTS_FILE: "",
    },
    encoding: "utf8",
  });
  if (status === FZF_ERROR) throw new Error("Cannot show the list: fzf failed");

  // fzf prints the search, the key and the chosen line in this order, the first two only when asked to.
  const printed = stdout.split("\n");
  const text = view.takesText ? printed.shift() : undefined;
  const pressed = view.exitKey ? printed.shift() : undefined;
  const key = printed[0]?.split("\t")[0];
  if (pressed) return { kind: "pressed", key: pressed };
  if (key) return { kind: "chosen", keys: [key], via: "fzf" };
  return text ? { kind: "typed", text, shown: choices } : { kind: "none" };
}

function optionsFor({ prompt, exitKey, takesText, options = [] }: FzfView): string[] {
  const all = ["--delimiter=\t", "--with-nth=2", "--no-multi", "--reverse", `--prompt=${prompt}`];
  if (process.env.NO_COLOR) all.push("--color=bw");
  if (exitKey) all.push(`--expect=${exitKey}`);
  if (takesText) all.push("--print-query", "--bind=esc:clear-query+abort");
  return [...all, ...options];
}
