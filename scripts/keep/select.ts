/** Finds the row or the running Claude that a command's words name. */
import process from "node:process";
import { callingClaude, findCaller, type Identity } from "../../lib/adapters/claude/caller.ts";
import { findProject, namedClaudes } from "../../lib/adapters/store/projects.ts";
import { type Config, readConfigOrDefaults } from "../../lib/basics/config.ts";
import type { Claude, World } from "../../lib/rules/model.ts";
import { matchTargets, targetCells } from "../../lib/rules/targets.ts";
import { didYouMean } from "../../lib/rules/text.ts";
import { observeAndRecord } from "../../lib/workflows/observe/observe.ts";
import { readKept, storeKept } from "./kept.ts";
import { readKeptRows } from "./list-file.ts";
import { type KeptRow, keptTitle } from "./list-format.ts";

const MIN_ID_PREFIX_CHARS = 8;

/** Observes the world, and returns it with the rows once they have followed any `/clear`. */
export async function refreshRows(): Promise<{ world: World; rows: KeptRow[] }> {
  const world = await observeAndRecord();
  await storeKept(readKept(world).kept);
  return { world, rows: readKeptRows().rows };
}

/** The named rows or, with no names, the calling conversation's row. It throws unless every name is found. */
export async function selectRows(names: string[]): Promise<KeptRow[]> {
  const { world, rows } = await refreshRows();
  const config = await readConfigOrDefaults();
  if (names.length) return names.map((name) => requireRow(name, rows, config));
  const { id, formerId } = findOwnClaude(world);
  const row = rows.find((row) => row.id === (formerId ?? id));
  if (!row) throw new Error("This conversation is not kept");
  return [row];
}

function requireRow(word: string, rows: KeptRow[], config: Config): KeptRow {
  const row = findKeptRow(word, rows, findProject(word, config).dir);
  if (!row) throw new Error(`Nothing is kept as "${word}"${didYouMean(word, rows.map(keptTitle))}`);
  return row;
}

/** The row that a word names, if any. It throws if the word fits several conversations equally well. */
export function findKeptRow(word: string, rows: KeptRow[], projectDir?: string): KeptRow | undefined {
  const found = bestMatches(word, rows, projectDir);
  if (new Set(found.map(({ id }) => id)).size > 1) {
    throw new Error(`"${word}" could be ${found.map(({ name, id }) => `${name} (${id})`).join(" or ")}`);
  }
  return found[0];
}

/** The rows that pass the most exact test that any row passes: name, title, its last part, the id's start, project. */
function bestMatches(word: string, rows: KeptRow[], projectDir?: string): KeptRow[] {
  const title = keptTitle({ name: word });
  const tests: ((row: KeptRow) => boolean)[] = [
    (row) => row.name === word,
    (row) => keptTitle(row) === title,
    (row) => row.name.endsWith(`/${title}`) || row.name === `claude-${title}`,
    (row) => word.length >= MIN_ID_PREFIX_CHARS && row.id.startsWith(word),
    (row) => row.dir === projectDir,
  ];
  return tests.map((test) => rows.filter(test)).find((found) => found.length) ?? [];
}

/** The Claude that runs this command, or else the only Claude in this pane's tmux session. */
export function findOwnClaude(world: World): Claude {
  const claude = findCaller(world.claudes, identify) ?? onlyClaudeInSession(world);
  if (!claude) throw new Error("Cannot tell which conversation you mean (run this inside Claude, or give a name)");
  return claude;
}

/** A conversation that has moved to the background has two ids, and the environment can hold either. */
function identify({ id, formerId, pane, process: { pid } }: Claude): Identity {
  const isCalledByFormerId = !!formerId && formerId === callingClaude().id;
  return { pid, id: isCalledByFormerId ? formerId : id, paneId: pane?.place.paneId };
}

function onlyClaudeInSession(world: World): Claude | undefined {
  const ownPane = world.panes.find(({ place }) => place.paneId === process.env.TMUX_PANE);
  if (!ownPane) return undefined;
  const inSession = world.claudes.filter(({ pane }) => pane?.place.sessionId === ownPane.place.sessionId);
  return inSession.length === 1 ? inSession[0] : undefined;
}

/** The one running Claude that a word names. */
export function findClaudeToKeep(word: string, world: World, config: Config): Claude {
  const running = namedClaudes(world, config);
  const found = matchTargets(word, findProject(word, config).dir, running);
  if (found.length === 1) return found[0].claude;
  if (found.length) {
    throw new Error(`"${word}" could be ${found.map((target) => targetCells(target).join(" ")).join(" or ")}`);
  }
  const hint = didYouMean(word, running.map(({ project }) => project));
  throw new Error(`Cannot keep "${word}": no Claude of that name is running${hint}`);
}
