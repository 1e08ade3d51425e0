/** Who a message is for. */
import { findProject, type NamedClaude, type Project } from "../../lib/adapters/store/projects.ts";
import { formatTable } from "../../lib/basics/cli/table.ts";
import type { Config } from "../../lib/basics/config.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { oneLine, quoteShell } from "../../lib/rules/quote.ts";
import { isInProject, isShortName, matchTargets, targetCells } from "../../lib/rules/targets.ts";
import { didYouMean } from "../../lib/rules/text.ts";
import type { MessageSender } from "./sender.ts";

/** The one running Claude that a word names. It throws rather than guess. */
export async function findReceiver(word: string, running: NamedClaude[], config: Config): Promise<NamedClaude> {
  const project = word ? findProject(word, config) : undefined;
  const found = matchTargets(word, project?.dir, running);
  if (!found.length) {
    throw new Error(`Cannot notify "${word}": no Claude is running there${hintFor(word, project, running)}`);
  }
  if (found.length > 1) throw await choiceError(word, "it is ambiguous", found);
  const [target] = found;
  // The word names a project, and the Claude that goes by that name runs in another directory of the same name.
  const goesByWord = target.project === word || isShortName(word, target);
  if (project?.exists && goesByWord && !isInProject(target, project.dir)) {
    throw await choiceError(word, `no Claude is running in ${tilde(project.dir)}`, found);
  }
  return target;
}

function hintFor(word: string, project: Project | undefined, running: NamedClaude[]): string {
  if (project?.exists) return ` (try "claude-launch ${quoteShell(word)}")`;
  return didYouMean(word, running.map(({ project }) => project)) || ' (see "claude-tmux list")';
}

async function choiceError(word: string, why: string, candidates: NamedClaude[]): Promise<Error> {
  const lines = await formatTable(
    candidates.map((one) => [one.place?.paneId ?? "-", ...targetCells(one), oneLine(one.name ?? "", 40)]),
  );
  return new Error(
    `Cannot notify "${word}": ${why}; give the pane id or the id of one of these\n  ${lines.join("\n  ")}`,
  );
}

/** The targets of --all: every Claude in a pane but the sender. */
export function everyoneElse({ name, caller }: MessageSender, running: NamedClaude[]): NamedClaude[] {
  const isSender = (other: NamedClaude): boolean => caller ? other === caller : other.project === name;
  const others = running.filter((other) => other.place && !isSender(other));
  if (!others.length) throw new Error("Cannot notify anyone: no other session is running");
  return others;
}
