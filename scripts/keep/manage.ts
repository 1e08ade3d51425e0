/** The commands that change what is kept. None of them starts or ends a Claude. */
import { resolve } from "node:path";
import process from "node:process";
import { accountOf } from "../../lib/adapters/claude/claude.ts";
import { isHookWired } from "../../lib/adapters/claude/settings.ts";
import { updateRecord } from "../../lib/adapters/store/conversations.ts";
import { findProject, namedClaudes, projectName } from "../../lib/adapters/store/projects.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { type Config, readConfigOrDefaults } from "../../lib/basics/config.ts";
import { realPath } from "../../lib/basics/files.ts";
import { expandHome, tilde } from "../../lib/basics/paths.ts";
import { isReachable } from "../../lib/basics/programs.ts";
import { isEffort } from "../../lib/rules/claude-args.ts";
import { type Claude, claudeOf, type World } from "../../lib/rules/model.ts";
import { matchTargets, shortId, targetCells } from "../../lib/rules/targets.ts";
import { didYouMean, sessionName } from "../../lib/rules/text.ts";
import { observeAndRecord } from "../../lib/workflows/observe/observe.ts";
import { readKept, remoteControlOption, store } from "./kept.ts";
import { findKeptRow, readKeptRows, rowsNamed, updateRows } from "./list-file.ts";
import type { KeptRow } from "./list-format.ts";
import { forgetNotes, note, readNotes } from "./start-history.ts";

/** The world and the rows, after the rows have followed any `/clear`. */
async function catchUp(): Promise<{ world: World; rows: KeptRow[] }> {
  const world = await observeAndRecord();
  await store(readKept(world).kept);
  return { world, rows: readKeptRows().rows };
}

/** The Claude that runs this command, or else the one in this pane's tmux session. */
function ownClaude(world: World): Claude {
  const { CLAUDE_CODE_SESSION_ID: id, TMUX_PANE: paneId } = process.env;
  const session = world.panes.find(({ place }) => place.paneId === paneId)?.place.sessionId;
  const inSession = world.claudes.filter(({ pane }) => pane && pane.place.sessionId === session);
  const claude = (id && claudeOf(id, world)) || inSession.find(({ pane }) => pane!.place.paneId === paneId) ||
    (inSession.length === 1 && inSession[0]);
  if (!claude) throw new Error("Cannot tell which conversation you mean (run this inside Claude, or give a name)");
  return claude;
}

function namedClaude(word: string, world: World, config: Config): Claude {
  const all = namedClaudes(world, config);
  const found = matchTargets(word, findProject(word, config).dir, all);
  if (found.length === 1) return found[0].claude;
  if (found.length) {
    throw new Error(`"${word}" could be ${found.map((one) => targetCells(one).join(" ")).join(" or ")}`);
  }
  const hint = didYouMean(word, all.map(({ project }) => project));
  throw new Error(`Cannot keep "${word}": no Claude of that name is running${hint}`);
}

export interface AddOptions {
  remoteControl: boolean;
  effort?: string;
  bypass?: boolean;
}

/** Keeps the calling conversation or the named one, or changes how it is kept. */
export async function add(word: string | undefined, options: AddOptions): Promise<string> {
  const config = await readConfigOrDefaults();
  const { world, rows } = await catchUp();
  const named = word && rowsNamed(word, rows).length ? findKeptRow(word, rows) : undefined;
  const { id, ...found } = named ?? newRow(word ? namedClaude(word, world, config) : ownClaude(world), world, config);
  const old = rows.find((row) => row.id === id);
  const record = world.conversations.find((record) => record.id === id);
  const inherited = process.env.CLAUDE_CODE_SESSION_ID === id ? process.env.CLAUDE_EFFORT : undefined;
  const own = [inherited, record?.effort?.value].find(isEffort);
  const row: KeptRow = {
    name: found.name,
    id,
    dir: found.dir,
    effort: options.effort ?? named?.effort ?? own,
    // Changing one setting of a row does not undo --no-rc.
    remoteControl: options.remoteControl && (!old || !(options.effort || options.bypass) || old.remoteControl),
    paused: false,
  };
  const account = record ? record.account : readNotes(id).account ?? accountOf();
  note(id, { told: true, effort: own, account, bypass: options.bypass, starts: undefined });
  await updateRows((now) => now.id === id ? { ...row, name: row.name = now.name } : now, (others) => {
    if (others.some((other) => other.id === id)) return [];
    // The name may belong to another conversation, in this tmux session or an earlier one, which stays kept.
    for (let number = 2; others.some(({ name }) => name === row.name); number++) row.name = `${found.name}+${number}`;
    return [row];
  });
  await store(readKept(world).kept);
  if (!isHookWired()) warn('Without the hook, a /clear just before a crash is missed ("claude-kit install" adds it)');
  const settings = [
    `Remote Control ${row.remoteControl ? "on" : "off"}`,
    ...row.effort ? [`effort ${row.effort}`] : [],
    ...options.bypass ? ["bypass mode from its next start"] : [],
  ];
  return `Keeping ${row.name} (${shortId(id)}) in ${tilde(row.dir)}: ${settings.join(", ")}`;
}

function newRow(claude: Claude, world: World, config: Config): Pick<KeptRow, "id" | "name" | "dir"> {
  const id = claude.formerId ?? claude.id;
  if (!id) throw new Error('Cannot tell which conversation that Claude has (run "claude-kit install", then prompt it)');
  const record = world.conversations.find((record) => record.id === id) ?? claude;
  const name = claude.pane?.place.session ?? sessionName(config.sessionPrefix, projectName(record, config));
  return { id, dir: record.dir, name: name.replace(/^"?#/, "_") };
}

/** The named rows; with no names, the calling conversation's. Nothing changes unless all are found. */
async function select(words: string[]): Promise<KeptRow[]> {
  const { world, rows } = await catchUp();
  if (words.length) return words.map((word) => findKeptRow(word, rows));
  const { id, formerId } = ownClaude(world);
  const row = rows.find((row) => row.id === (formerId ?? id));
  if (!row) throw new Error("This conversation is not kept");
  return [row];
}

/** Stops keeping conversations. */
export async function remove(words: string[]): Promise<string[]> {
  const rows = await select(words);
  await updateRows((now) => rows.some(({ id }) => id === now.id) ? null : now);
  for (const row of rows) {
    forgetNotes(row.id);
    await updateRecord(
      row.id,
      (now) => now && { ...now, options: now.options.filter((word) => word !== remoteControlOption(row)) },
    );
  }
  return rows.map(({ name, id }) => `No longer keeping ${name} (${id})`);
}

/** Pauses rows, or resumes them. */
export async function setPaused(words: string[], paused: boolean): Promise<string[]> {
  const rows = await select(words);
  await updateRows((now) => rows.some(({ id }) => id === now.id) ? { ...now, paused } : now);
  const ended = { how: "closed", reason: "paused", at: Date.now() } as const;
  for (const { id } of rows) {
    note(id, { starts: undefined });
    if (paused) await updateRecord(id, (now) => now?.ended?.how === "lost" ? { ...now, ended } : undefined);
  }
  return rows.map(({ name }) =>
    paused
      ? `Paused ${name}: once it has ended, it stays down`
      : `Resumed ${name}: the next restore starts it if it is down`
  );
}

/** Has a conversation come back in another directory. Claude finds its transcript from there too. */
export async function migrate(word: string, to: string): Promise<string> {
  const [row] = await select([word]);
  if (!await isReachable(resolve(expandHome(to)))) throw new Error(`Cannot move ${row.name}: ${to} is not a directory`);
  const dir = realPath(resolve(expandHome(to)));
  await updateRows((now) => now.id === row.id ? { ...now, dir } : now);
  await updateRecord(row.id, (now) => now && { ...now, dir, project: undefined, projectDir: undefined });
  note(row.id, { starts: undefined });
  return `${row.name} starts in ${tilde(dir)} from now on`;
}
