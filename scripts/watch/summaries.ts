/** `generate-summaries` has a model write a title for each conversation, from a short excerpt. */
import { isMessage, linesBackwards, summarise, textOf } from "../../lib/adapters/claude/transcript.ts";
import { messageOf } from "../../lib/basics/cli/errors.ts";
import { printText } from "../../lib/basics/cli/output.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { counted, shortHash } from "../../lib/rules/text.ts";
import { readNote, updateNote } from "./hook-notes.ts";
import { transcriptOfRow } from "./overview.ts";
import type { OverviewRow } from "./row.ts";
import { type AskForTitle, connectToModel, ModelUnavailable } from "./summary-model.ts";

const MAX_EXCERPT_CHARS = 4000;
const MAX_MESSAGE_CHARS = 600;
const MAX_TITLE_CHARS = 80;

/** A conversation that has something to summarise. */
interface Candidate {
  id: string;
  project: string;
  excerpt: string;
  /** The user has given the conversation a name. */
  isNamed: boolean;
}

/** Summarises the conversations that have changed and have no name, or all with `force`. False means a failure. */
export async function generateSummaries(
  rows: OverviewRow[],
  { model, timeoutMs, force }: { model: string; timeoutMs: number; force?: boolean },
): Promise<boolean> {
  const candidates = rows.flatMap((row) => candidateOf(row) ?? []);
  const due = force ? candidates : candidates.filter(needsSummary);
  const doneCount = due.length ? await summariseEach(due, await connectToModel(model, timeoutMs)) : 0;

  const skipped = `${candidates.length - due.length} unchanged or named`;
  const notDone = doneCount < due.length ? `, ${due.length - doneCount} not done` : "";
  printText(`Summarised ${counted(doneCount, "conversation")}; ${skipped}${notDone}`);
  return doneCount === due.length;
}

function candidateOf(row: OverviewRow): Candidate | undefined {
  const transcript = transcriptOfRow(row);
  const excerpt = transcript && excerptOf(transcript);
  if (!row.id || !excerpt) return undefined;
  return { id: row.id, project: row.project, excerpt, isNamed: !!summarise(transcript).name };
}

/** The last messages, without tool calls and their output. */
function excerptOf(transcript: string): string {
  let excerpt = "";
  for (const { entry } of linesBackwards(transcript)) {
    if (!isMessage(entry) || entry.isApiErrorMessage) continue;
    const text = oneLine(textOf(entry).slice(0, MAX_MESSAGE_CHARS));
    if (excerpt.length + text.length > MAX_EXCERPT_CHARS) break;
    if (text) excerpt = `${entry.type}: ${text.toWellFormed()}\n${excerpt}`;
  }
  return excerpt && `<excerpt>\n${excerpt}</excerpt>`;
}

function needsSummary({ id, excerpt, isNamed }: Candidate): boolean {
  return !isNamed && readNote(id).summary?.of !== shortHash(excerpt);
}

/** Reports each result on stderr, and returns how many summaries were made. */
async function summariseEach(due: Candidate[], ask: AskForTitle): Promise<number> {
  let doneCount = 0;
  for (const [index, candidate] of due.entries()) {
    const report = (text: string): void =>
      console.error("%s", oneLine(`[${index + 1}/${due.length}] ${candidate.project}: ${text}`));
    try {
      report(await makeSummary(candidate, ask));
      doneCount++;
    } catch (error) {
      report(`failed: ${messageOf(error)}`);
      if (error instanceof ModelUnavailable) break;
    }
  }
  return doneCount;
}

async function makeSummary({ id, excerpt }: Candidate, ask: AskForTitle): Promise<string> {
  const [firstLine] = (await ask(excerpt, id)).trim().split("\n");
  // A model may put its title in quotes or in Markdown.
  const text = oneLine(firstLine.replace(/^["#* ]+|["* ]+$/g, ""), MAX_TITLE_CHARS);
  if (!text) throw new Error("the reply was empty");
  await updateNote(id, () => ({ summary: { text, of: shortHash(excerpt) } }));
  return text;
}
