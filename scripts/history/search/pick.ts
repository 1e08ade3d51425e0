/** Searching as you type: in fzf, or a query at a time without it. */
import process from "node:process";
import { ask } from "../../../lib/basics/cli/ask.ts";
import { runFzf } from "../../../lib/basics/cli/fzf.ts";
import { again, findProgram } from "../../../lib/basics/programs.ts";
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

/** The chosen conversation's id or note's path. `options` are the filter, as our own flags. */
export async function pick(query: string, filter: Filter, options: string[]): Promise<string | undefined> {
  const fzf = findProgram("fzf");
  if (!fzf) return await withMenu(query, filter);
  Object.assign(process.env, { CLAUDE_TMUX_SELF: again("--typing", ...options).map(quoteShell).join(" ") });
  // fzf quotes {q} for one reading by the shell, so it must not pass through eval.
  const call = 'eval "set -- $CLAUDE_TMUX_SELF"; exec "$@"';
  const [line] = runFzf(fzf, { command: `${call} -- ${quoteShell(query)}` }, [
    ..."--ansi --disabled --no-hscroll --info=inline".split(" "),
    "--prompt=Recall> ",
    `--query=${query}`,
    `--bind=change:reload:${call} -- {q}`,
    `--preview=${call} --around 0 --show {1} -- {q}`,
    "--preview-window=down,60%,wrap,border-top",
  ]);
  return line.split("\t")[0] || undefined;
}

async function withMenu(first: string, filter: Filter): Promise<string | undefined> {
  for (let query = first || ask("Search for:"); query;) {
    const hits = await withIndex(undefined, (db) => search(db, query!, filter));
    console.error(
      "%s",
      hits.map((hit, index) => `${index + 1}. ${formatHit(hit, true)}`).join("\n") || "Nothing found",
    );
    query = ask("Open which? (its number, another search, or Enter for none)");
    const hit = hits[Number(query) - 1];
    if (hit) return hit.id ?? hit.path;
  }
}
