/** Adds a conversation to `sessions.tsv`, or changes the settings of one that is there. It starts no Claude. */
import { callingClaude } from "../../lib/adapters/claude/caller.ts";
import { accountOf } from "../../lib/adapters/claude/claude.ts";
import { projectName } from "../../lib/adapters/store/projects.ts";
import { type Config, readConfigOrDefaults } from "../../lib/basics/config.ts";
import { isEffort } from "../../lib/rules/claude-args.ts";
import { type Claude, type Conversation, recordOf, type World } from "../../lib/rules/model.ts";
import { sessionName } from "../../lib/rules/text.ts";
import { readKept, storeKept } from "./kept.ts";
import { updateRows } from "./list-file.ts";
import type { KeptRow } from "./list-format.ts";
import { notedAccount, updateNotes } from "./notes.ts";
import { findClaudeToKeep, findKeptRow, findOwnClaude, refreshRows } from "./select.ts";

/** What the flags of `claude-keep add` ask for. */
export interface KeepRequest {
  noRemoteControl?: boolean;
  effort?: string;
  bypass?: boolean;
}

/** The conversation to keep. It has an effort only if the user named an existing row. */
type Subject = Pick<KeptRow, "name" | "id" | "dir" | "effort">;

/** Keeps the named conversation, or the calling one if there is no name, and returns its row. */
export async function keepConversation(word: string | undefined, request: KeepRequest): Promise<KeptRow> {
  const config = await readConfigOrDefaults();
  const { world, rows } = await refreshRows();
  const { name, id, dir, effort: rowEffort } = findSubject(word, rows, world, config);
  const record = world.conversations.find((record) => record.id === id);
  const ownEffort = currentEffort(id, record);
  const account = record ? record.account : notedAccount(id) ?? accountOf();
  updateNotes(id, { told: true, effort: ownEffort, account, bypass: request.bypass, starts: undefined });

  const effort = request.effort ?? rowEffort ?? ownEffort;
  const remoteControl = wantsRemoteControl(request, rows.find((row) => row.id === id));
  const row = await saveRow({ name, id, dir, effort, remoteControl, paused: false });
  // This copies the row's Remote Control setting to the conversation's record.
  await storeKept(readKept(world).kept);
  return row;
}

function findSubject(word: string | undefined, rows: KeptRow[], world: World, config: Config): Subject {
  if (!word) return subjectFor(findOwnClaude(world), world, config);
  return findKeptRow(word, rows) ?? subjectFor(findClaudeToKeep(word, world, config), world, config);
}

function subjectFor(claude: Claude, world: World, config: Config): Subject {
  const id = claude.formerId ?? claude.id;
  if (!id) throw new Error('Cannot tell which conversation that Claude has (run "claude-kit install", then prompt it)');
  const known = recordOf(claude, world) ?? claude;
  const session = claude.pane?.place.session ?? sessionName(config.sessionPrefix, projectName(known, config));
  // A line that starts with "#" would be a comment.
  return { name: session.replace(/^"?#/, "_"), id, dir: known.dir };
}

/** Claude tells its own tools its effort, which is newer than the effort in the record. */
function currentEffort(id: string, record: Conversation | undefined): string | undefined {
  const caller = callingClaude();
  if (caller.id === id && isEffort(caller.effort)) return caller.effort;
  const recorded = record?.effort?.value;
  return isEffort(recorded) ? recorded : undefined;
}

/** A plain `add` switches Remote Control on. An `add` that changes another setting does not undo `--no-rc`. */
function wantsRemoteControl({ noRemoteControl, effort, bypass }: KeepRequest, existing: KeptRow | undefined): boolean {
  if (noRemoteControl) return false;
  if (existing && (effort || bypass)) return existing.remoteControl;
  return true;
}

/** Replaces the conversation's row, which keeps its name, or else appends the row. It returns the row as saved. */
async function saveRow(row: KeptRow): Promise<KeptRow> {
  let saved = row;
  const replace = (stored: KeptRow): KeptRow => stored.id === row.id ? { ...row, name: stored.name } : stored;
  const appendIfMissing = (rows: KeptRow[]): KeptRow[] => {
    const replaced = rows.find(({ id }) => id === row.id);
    saved = replaced ?? { ...row, name: freeName(row.name, rows) };
    return replaced ? [] : [saved];
  };
  await updateRows(replace, appendIfMissing);
  return saved;
}

/** The name may belong to another kept conversation, from the same tmux session or from an earlier one. */
function freeName(wanted: string, rows: KeptRow[]): string {
  const taken = new Set(rows.map(({ name }) => name));
  let name = wanted;
  for (let number = 2; taken.has(name); number++) name = `${wanted}+${number}`;
  return name;
}
