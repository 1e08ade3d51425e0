import assert from "node:assert/strict";
import { test } from "node:test";
import { recordsToArchive } from "../../lib/rules/expiry.ts";
import { latestFirst } from "../../lib/rules/launch-plan.ts";
import { displacedRecords } from "../../lib/rules/reconcile.ts";
import { applySessionChange } from "../../lib/rules/session-changes.ts";
import { aConversation, aPlace, NOW } from "../support/world.ts";

const changed = (record, ...changes) => changes.reduce(applySessionChange, aConversation(record));
const lost = { how: "lost", reason: "killed", at: NOW };
const closed = { how: "closed", reason: "exited", at: NOW };
const startedAt = (start) => ({ pid: 1, start, boot: "same" });

test("/cd moves a record to another project, unless its Claude sees other paths than we do", () => {
  const { dir, movedFrom, project } = changed({ project: "api" }, { kind: "moved", dir: "/other" });
  assert.deepEqual([dir, movedFrom, project], ["/other", ["/api"], undefined]);
  assert.equal(changed({ confinedBy: "bwrap" }, { kind: "moved", dir: "/other" }).dir, "/api");
});

test("an added directory is there once, until it is removed", () => {
  const [add, remove] = ["added-directory", "removed-directory"].map((kind) => ({ kind, dir: "/b" }));
  assert.deepEqual(changed({}, add, add).options, ["--add-dir", "/b"]);
  assert.deepEqual(changed({ options: ["--add-dir", "/a", "/b"] }, remove).options, ["--add-dir", "/a"]);
});

test("ultracode joins settings that are given as JSON, and leaves a file of settings alone", () => {
  const withUltracode = (settings) => changed({ options: ["--settings", settings] }, { kind: "ultracode", isOn: true });
  assert.deepEqual(withUltracode('{"a":1}').options, ["--settings", '{"a":1,"ultracode":true}']);
  assert.deepEqual(withUltracode("/limits.json").options, ["--settings", "/limits.json"]);
});

test("of two lost conversations from one pane, the one that started first is displaced, whatever the clock said", () => {
  const older = aConversation({ place: aPlace(), process: startedAt("9"), ended: lost, seenAt: NOW + 1 });
  const newer = aConversation({ place: aPlace(), process: startedAt("10"), ended: lost });
  const elsewhere = aConversation({ place: aPlace({ paneId: "%1" }), process: startedAt("1"), ended: lost });
  assert.deepEqual([...displacedRecords([newer, older, elsewhere])], [older]);
});

test("a closed conversation that only seems later, after the clock went back, does not come before a lost one", () => {
  const first = (at, start) =>
    latestFirst([
      { at: NOW - 10, record: aConversation({ id: "lost", ended: lost, process: startedAt("5") }) },
      { at, record: aConversation({ id: "closed", ended: closed, process: startedAt(start) }) },
    ], NOW)[0].id;
  assert.deepEqual([first(NOW + 1, "6"), first(NOW - 1, "4"), first(NOW - 1, "6")], ["lost", "lost", "closed"]);
});

test("only the closed records beyond the latest 200 are archived", () => {
  const records = Array.from({ length: 202 }, (_, at) => aConversation({ id: `${at}`, ended: { ...closed, at } }));
  const oldAndLost = aConversation({ ended: { ...lost, at: -1 } });
  assert.deepEqual(recordsToArchive([oldAndLost, ...records]).map(({ id }) => id), ["1", "0"]);
});
