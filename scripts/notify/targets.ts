/** Who a message is for. */
import {
  findProject,
  type NamedClaude,
  namedClaudes,
  namedRecord,
  type Project,
  requireProject,
} from "../../lib/adapters/store/projects.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { formatTable } from "../../lib/basics/cli/table.ts";
import type { Config } from "../../lib/basics/config.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { addressOf, type World } from "../../lib/rules/model.ts";
import { oneLine, quoteShell } from "../../lib/rules/quote.ts";
import { isInProject, isShortName, matchTargets, type Named, targetCells } from "../../lib/rules/targets.ts";
import { didYouMean } from "../../lib/rules/text.ts";
import { observe } from "../../lib/workflows/observe/observe.ts";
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

/** The recorded conversations that the word names, if it names no running Claude. */
export function notRunningBy(word: string, world: World, config: Config): Named[] {
  const { dir } = findProject(word, config);
  if (matchTargets(word, dir, namedClaudes(world, config)).length) return [];
  return matchTargets(word, dir, world.conversations.map((record) => namedRecord(record, config)));
}

/** The running Claudes, after a launch of the project that the word names, if the word names none of them. */
export async function withStarted(word: string, running: NamedClaude[], config: Config): Promise<NamedClaude[]> {
  const { dir, exists } = findProject(word, config);
  const matches = matchTargets(word, dir, running);
  if (exists ? matches.some((one) => isInProject(one, dir)) : matches.length) return running;
  const { launchUnattended } = await import("../../lib/workflows/revive/unattended.ts");
  const project = requireProject(word, config);
  const launched = await launchUnattended({ project }, config);
  const address = addressOf(launched.place);
  if (launched.kind === "at-dialog") warn(`"${project.name}" is waiting at the ${launched.dialog} in ${address}`);
  else if (launched.how !== "found") warn(`"${project.name}" was ${launched.how} in ${address}`);
  return namedClaudes(observe(), config);
}
