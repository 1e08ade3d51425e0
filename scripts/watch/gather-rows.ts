/** Gathers the rows of this machine, its containers and other hosts, and keeps the state files true. */
import { runOn } from "../../lib/adapters/ssh.ts";
import { noteAccounts } from "../../lib/adapters/store/conversations.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import type { Config } from "../../lib/basics/config.ts";
import { tryJson } from "../../lib/basics/files.ts";
import { DAY_MS } from "../../lib/rules/duration.ts";
import { isConversationId, type World } from "../../lib/rules/model.ts";
import { containerRows } from "./containers.ts";
import { removeNote } from "./hook-notes.ts";
import { overview } from "./overview.ts";
import { type ListRow, makeRow, MARKS } from "./row.ts";
import { readStateFiles, removeStateFile, writeStateFiles } from "./state-files.ts";

/** This machine's rows. A state file that nothing else knows of, as the Go program leaves them, is a dead row. */
export function localRows(world: World, config: Config, refreshContainers = true): ListRow[] {
  const own = overview(world, config);
  const files = readStateFiles();
  const records = new Map(world.conversations.map((record) => [record.id, record]));
  const listed = new Set(own.map(({ id }) => id));
  const unlisted = [...files].filter(([id]) => !listed.has(id)).map(([, file]) => file.row());
  const [closed, strange] = [true, false].map((known) => unlisted.filter(({ id }) => records.has(id!) === known));
  const contained = containerRows(world.panes, strange.filter(({ container }) => container), refreshContainers);
  const left = strange.filter(({ container }) => !container)
    .map((row): ListRow => ({ ...row, state: "dead", pid: null, why: null, error: null }));
  try {
    const finished = closed.map((row): ListRow => ({ ...row, state: "finished", why: null }));
    writeStateFiles([...own, ...contained, ...left, ...finished], files);
    for (const { id } of closed.filter(({ id }) => world.now - (records.get(id!)!.ended?.at ?? world.now) > DAY_MS)) {
      removeStateFile(id!);
      removeNote(id!);
    }
    noteAccounts(own.map(({ account }) => account));
  } catch (error) {
    warn(`Cannot write the state files: ${messageOf(error)}`);
  }
  return [...own, ...contained, ...left];
}

/** A host's rows, or one that says that it is down. */
export async function hostRows(host: string, config: Config): Promise<ListRow[]> {
  const down = (error: string): ListRow[] => [makeRow({ project: "", state: "down", host, error })];
  const run = await runOn(host, ["claude-tmux", "list", "--json", "--local"], config.hostTimeoutSeconds * 1000)
    .catch((error) => ({ problem: messageOf(error), stdout: "", stderr: "" }));
  const items = tryJson<Record<string, unknown>[]>(run.stdout);
  if (run.problem || !Array.isArray(items)) {
    return down(run.problem ?? (run.stderr.trim() || "its claude-tmux is another program (install the kit there)"));
  }
  return items.filter((item) => Object.hasOwn(MARKS, String(item?.state))).map((item) => {
    const row = makeRow({ project: "", state: "dead" });
    for (const key of Object.keys(row)) {
      const type = { since: "number", pid: "number", restorable: "boolean", container: "object" }[key] ?? "string";
      // deno-lint-ignore valid-typeof
      if (typeof item[key] === type) Object.assign(row, { [key]: item[key] });
    }
    return { ...row, id: isConversationId(row.id) ? row.id : null, host };
  });
}
