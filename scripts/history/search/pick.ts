/** Searching as you type: in fzf, or a query at a time without it. */
import { ask } from "../../../lib/basics/cli/ask.ts";
import type { FzfView } from "../../../lib/basics/cli/pick-with-fzf.ts";
import { type Choice, pick, searchable } from "../../../lib/basics/cli/pick.ts";
import { rerunCommand } from "../../../lib/basics/rerun.ts";
import { oneLine, quoteShell } from "../../../lib/rules/quote.ts";
import { withIndex } from "./database.ts";
import { type Filter, type Hit, search } from "./query.ts";
import { dateOf, formatHit, highlight } from "./show.ts";

/** A line for fzf. Its key is the conversation's id or the note's path. */
export function pickerLine({ id, path, at, project, title, excerpt }: Hit): string {
  return `${oneLine(id ?? path)}\t${oneLine(`${dateOf(at)}  ${project}  ${oneLine(title, 40)}`)}  ${
    highlight(excerpt, true)
  }`;
}

/** The chosen conversation's id or note's path. `flags` are the filter, as this script's own flags. */
export async function pickHit(firstQuery: string, filter: Filter, flags: string[]): Promise<string | undefined> {
  let query = firstQuery;
  const choices = async (): Promise<Choice[]> => {
    query ||= ask("Search for:") ?? "";
    const hits = await withIndex(undefined, (db) => search(db, query, filter));
    return hits.map((hit) => ({ key: hit.id ?? hit.path, label: formatHit(hit, true) }));
  };
  const menu = { alsoTakes: "another search", empty: "Nothing found" };
  for (;;) {
    const picked = await pick({
      question: "Open which?",
      choices,
      view: searchable({ fzf: fzfView(query, flags), menu }),
    });
    if (picked.kind !== "typed") return picked.kind === "chosen" ? picked.keys[0] : undefined;
    query = picked.text;
  }
}

function fzfView(query: string, flags: string[]): FzfView {
  // fzf quotes {q} for one reading by the shell, so it must not pass through eval.
  const call = 'eval "set -- $CLAUDE_TMUX_SELF"; exec "$@"';
  return {
    prompt: "Recall> ",
    listCommand: `${call} -- ${quoteShell(query)}`,
    env: { CLAUDE_TMUX_SELF: rerunCommand("claude-recall", "--typing", ...flags).map(quoteShell).join(" ") },
    options: [
      ..."--ansi --disabled --no-hscroll --info=inline".split(" "),
      `--query=${query}`,
      `--bind=change:reload:${call} -- {q}`,
      `--preview=${call} --around 0 --show {1} -- {q}`,
      "--preview-window=down,60%,wrap,border-top",
    ],
  };
}
