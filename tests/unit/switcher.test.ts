import assert from "node:assert/strict";
import { test } from "node:test";
import { exchangeLines, readExchange } from "../../scripts/watch/last-exchange.ts";
import { makeRow } from "../../scripts/watch/row.ts";
import { keepOrder } from "../../scripts/watch/switcher-order.ts";

test("no line of an open switcher moves, whatever comes, goes or changes", () => {
  const row = (id, status = "idle", pid = null) => makeRow({ id, project: id, status, pid });
  const names = (lines) => lines.map(({ row, isGone }) => isGone ? `(${row.id})` : row.id).join(" ");
  const first = keepOrder([], [row("a"), row("b", "waiting"), row("c", "idle", 7)]);
  assert.equal(names(first), "b a c");
  const second = keepOrder(first, [row("new", "waiting"), row("a", "waiting"), row("cleared", "idle", 7)]);
  assert.equal(names(second), "(b) a cleared new");
  assert.equal(names(keepOrder(second, [row("b")])), "b (a) (cleared) (new)");
});

test("the last exchange has the prompt and its turn's last words, and fits its area", async () => {
  const said = (type, content) => ({ entry: { type, message: { content } } });
  const lines = [
    said("assistant", "Old."),
    said("user", "Fix it"),
    said("assistant", "Looking."),
    said("user", [{ type: "tool_result" }]),
    said("assistant", "It is fixed now, at last.\n  日本語日本語日本語\nMore."),
  ];
  assert.deepEqual(readExchange(lines.slice(0, 2).reverse()), { prompt: "Fix it", reply: "" });
  assert.deepEqual(await exchangeLines(readExchange(lines.toReversed()), { columns: 20, height: 5 }), [
    "❯ Fix it",
    "● It is fixed now,",
    "  at last.",
    "    日本語日本語日",
    "  本語 …",
  ]);
});

test("the last exchange has a message, a paste or a command without Claude Code's wrapping", () => {
  const wrapped = {
    "[from:web] Hello":
      "Another Claude session sent a message:\n[from:web] Hello\n\nThis came from another Claude session, and so on.",
    "a long paste": '<pasted_content id="1">\na long paste\n</pasted_content>',
    "/backlog todo.md":
      "<command-message>backlog</command-message><command-name>/backlog</command-name><command-args>todo.md</command-args>",
    "The build has ended": "<task-notification><summary>The build has ended</summary></task-notification>",
  };
  for (const [typed, content] of Object.entries(wrapped)) {
    assert.equal(readExchange([{ entry: { type: "user", message: { content } } }]).prompt, typed);
  }
});
