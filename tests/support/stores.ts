/** Each store, written and read through the kit's own code. `read` fails unless it is whole, and gives its number. */
import assert from "node:assert/strict";
import { existsSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { readRecords, updateRecord } from "../../lib/adapters/store/conversations.ts";
import { logMessage, readMessages } from "../../lib/adapters/store/message-log.ts";
import { currentSocket } from "../../lib/adapters/tmux/tmux.ts";
import { redirectWarnings } from "../../lib/basics/cli/errors.ts";
import { home } from "../../lib/basics/paths.ts";
import { readKeptRows, updateRows } from "../../scripts/keep/list-file.ts";
import { readNotes, updateNotes } from "../../scripts/keep/notes.ts";
import { patchSave } from "../../scripts/resurrect/patch.ts";
import { readSave } from "../../scripts/resurrect/save-file.ts";
import { snapshots } from "../../scripts/snapshot/folder.ts";
import { formatSnapshot } from "../../scripts/snapshot/format.ts";
import { storeSnapshot } from "../../scripts/snapshot/store.ts";

const sample = JSON.parse(readFileSync(join(import.meta.dirname!, "../samples/stored/conversation-1.json"), "utf8"));
const { id } = sample;
const numbered = (number: number) => ({
  ...sample,
  account: undefined,
  transcript: undefined,
  options: ["--append-system-prompt", String(number)],
  place: { ...sample.place, socket: currentSocket() },
  ended: { ...sample.ended, at: Date.now() },
});
const save = () => join(home(), "last");

redirectWarnings(assert.fail);

export const STORES: Record<string, { write(number: number): unknown; read(): number }> = {
  record: {
    write: (number) => updateRecord(id, () => numbered(number)),
    read() {
      const { records, problems } = readRecords();
      assert.deepEqual(problems, []);
      return Number(records[0]?.options[1] ?? 0);
    },
  },
  snapshots: {
    write: (number) =>
      storeSnapshot(() => Promise.resolve({ text: formatSnapshot([numbered(number)], [], number), count: 1 })),
    read() {
      const all = [...snapshots()];
      const numbers = all.map(({ conversations: [{ record }] }) => Number(record!.options[1]));
      if (all.length > 2) assert.ok(existsSync(join(home(), ".cache/tmux-claude-resurrect/snapshots/latest")));
      return Math.max(0, ...numbers);
    },
  },
  registry: {
    write: (number) =>
      updateRows(
        (row) => ({ ...row, dir: `/${number}` }),
        (rows) =>
          Array.from(
            { length: 200 - rows.length },
            (_, at) => ({ name: `r${at}`, id, dir: `/${number}`, remoteControl: true, paused: false }),
          ),
      ),
    read() {
      const { rows, problems } = readKeptRows();
      if (rows.length) assert.deepEqual([problems, rows.map(({ dir }) => dir)], [[], Array(200).fill(rows[0].dir)]);
      return Number(rows[0]?.dir.slice(1) ?? 0);
    },
  },
  notes: {
    write: (count) => updateNotes(id, { starts: { count, at: 0 } }),
    read() {
      const stored = readNotes(id);
      if ("problem" in stored) assert.fail(stored.problem);
      return stored.kind === "valid" ? stored.value.starts?.count ?? 0 : 0;
    },
  },
  messages: {
    write: (number) => logMessage({ at: new Date(number).toISOString(), from: "a", to: "b", id, status: "", text: "" }),
    read() {
      const numbers = new Set(readMessages().messages.map(({ at }) => Date.parse(at)));
      assert.equal(Math.max(0, ...numbers), numbers.size);
      return numbers.size;
    },
  },
  save: {
    async write(number) {
      await updateRecord(id, () => numbered(number));
      await patchSave(save());
    },
    read() {
      const lines = readSave(readlinkSync(save()));
      assert.equal(lines.at(-1)!.bytes, "the end");
      return Number(lines[0].pane!.command.match(/--append-system-prompt (\d+)/)?.[1] ?? 0);
    },
  },
};
