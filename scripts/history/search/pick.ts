/** `claude-recall --pick`: searches at each key in fzf or, without fzf, one query at a time. No query lists the latest. */
import { isAbsolute } from "node:path";
import type { FzfView } from "../../../lib/basics/cli/pick-with-fzf.ts";
import { type Choice, pick, searchable } from "../../../lib/basics/cli/pick.ts";
import { rerunCommand } from "../../../lib/basics/rerun.ts";
import { quoteShell } from "../../../lib/rules/quote.ts";
import { withIndex } from "./database.ts";
import { type SearchFilter, searchIndex } from "./query.ts";
import { formatHit } from "./show.ts";

const MENU = { alsoTakes: "words to search for", empty: "Nothing found" };

/** What the user chose. */
export type PickedHit = { kind: "conversation"; id: string } | { kind: "note"; path: string } | { kind: "none" };

/** Lets the user search and choose. `filterFlags` are the filter as flags, for the searches that fzf starts. */
export async function pickHit(firstQuery: string, filter: SearchFilter, filterFlags: string[]): Promise<PickedHit> {
  let query = firstQuery;
  for (;;) {
    const picked = await pick({
      question: "Open which?",
      choices: () => choicesFor(query, filter),
      view: searchable({ fzf: fzfView(query, filterFlags), menu: MENU }),
    });
    if (picked.kind === "chosen") return hitWithKey(picked.keys[0]);
    if (picked.kind !== "typed") return { kind: "none" };
    query = picked.text;
  }
}

async function choicesFor(query: string, filter: SearchFilter): Promise<Choice[]> {
  const hits = await withIndex((db) => searchIndex(db, query, filter));
  return hits.map((hit) => ({ key: hit.id ?? hit.path, label: formatHit(hit, { colour: true }) }));
}

function hitWithKey(key: string): PickedHit {
  return isAbsolute(key) ? { kind: "note", path: key } : { kind: "conversation", id: key };
}

function fzfView(query: string, filterFlags: string[]): FzfView {
  const command = rerunCommand("claude-recall", "--typing", ...filterFlags);
  // fzf quotes {q} for one reading by the shell, so {q} must not pass through eval.
  const recall = 'eval "set -- $CLAUDE_TMUX_SELF"; exec "$@"';
  return {
    prompt: "Recall> ",
    listCommand: `${recall} -- ${quoteShell(query)}`,
    env: { CLAUDE_TMUX_SELF: command.map(quoteShell).join(" ") },
    options: [
      "--ansi",
      "--disabled",
      "--no-hscroll",
      "--info=inline",
      `--query=${query}`,
      `--bind=change:reload:${recall} -- {q}`,
      `--preview=${recall} --around 0 --show {1} -- {q}`,
      "--preview-window=down,60%,wrap,border-top",
    ],
  };
}
