import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { readFocus, readMode } from "../../lib/rules/screen.ts";
import { readShellPrompt } from "../../lib/rules/shell-prompt.ts";

/** A captured screen, with the cursor at the start of its last prompt row: the worst case for a false "empty". */
function captured(name) {
  const rows = readFileSync(`${import.meta.dirname}/../samples/screens/${name}.txt`, "utf8").split("\n");
  return {
    rows,
    cursorX: 2,
    cursorY: Math.max(0, rows.findLastIndex((row) => /^\s*❯/.test(row))),
    inMode: false,
    alternate: true,
  };
}

test("only an empty input box counts as empty", () => {
  const expected = {
    empty: "idle idle-fresh busy queued interrupted api-error draft-stashed resume-twice",
    draft: "draft draft-pasted peer-message permission-after-paste",
    dialog: "trust-dialog bypass-dialog settings-error permission question model-picker " +
      "held-message plan-approval worktree-exit resume-picker",
    other: "agents-view after-exit",
  };
  for (const [kind, names] of Object.entries(expected)) {
    for (const name of names.split(" ")) assert.equal(`${name}: ${readFocus(captured(name)).kind}`, `${name}: ${kind}`);
  }
});

test("a faint suggestion is no draft, but the same words typed are", () => {
  const screen = (row) => ({ ...captured("idle"), rows: ["────", row, "────"], cursorY: 1 });
  assert.equal(readFocus(screen("❯\u00a0\x1b[7mr\x1b[0;2mun the tests\x1b[0m")).kind, "empty");
  assert.equal(readFocus(screen("❯\u00a0\x1b[7mr\x1b[0;38;2;2;2;2mun the tests")).kind, "draft");
});

test("the permission mode is read from the footer", () => {
  assert.deepEqual(["idle", "trust-dialog"].map((name) => readMode(captured(name))), ["default", undefined]);
});

test("a shell counts as free only at a prompt with nothing typed", () => {
  const cases = {
    "me@host:~$ |": "empty",
    "host% |                 12:00": "empty",
    "➜  app git:(main) ✗ |": "empty",
    "me@host:~$ |rm -rf": "cluttered",
    "me@host:~$ echo $ |": "other",
    "me@host:~$ ls |": "other",
    "> |": "other",
    "Password: |": "other",
    "|": "other",
  };
  for (const [line, state] of Object.entries(cases)) {
    const screen = {
      rows: [line.replace("|", "")],
      cursorX: line.indexOf("|"),
      cursorY: 0,
      inMode: false,
      alternate: false,
    };
    assert.equal(readShellPrompt(screen, "bash"), state, line);
  }
});

test("the mode is read behind vim's marker, also in a narrow pane", () => {
  const rows = {
    "  -- INSERT -- ⏸ plan mode on · ← for…": "plan",
    "  -- INSERT -- ⏵⏵ bypass permissions": "bypassPermissions",
    "  ⏸ manual mode on · ? for shortcuts …": "default",
  };
  for (const [row, mode] of Object.entries(rows)) assert.equal(readMode({ rows: [row] }), mode, row);
});

test("in screen-reader mode, only a bare last row with the cursor right after its mark is an empty input", () => {
  const focus = (cursorX, cursorY, ...rows) => readFocus({ ...captured("idle"), rows, cursorX, cursorY });
  assert.deepEqual(focus(1, 1, "manual mode on", "$", ""), { kind: "empty", busy: false, queued: false });
  const queued = ["Queued  ·  ctrl+x ctrl+s to send now", "manual mode on  ·  esc to interrupt", "$"];
  assert.deepEqual(focus(1, 2, ...queued), { kind: "empty", busy: true, queued: true });
  assert.equal(focus(1, 2, "manual mode on", "$\u00a0 one", "$").text, "one\n$");
  assert.equal(focus(2, 1, "manual mode on", "$ ").kind, "other");
  assert.equal(focus(24, 1, "! for shell mode", "effort: medium · /effort").kind, "other");
  assert.equal(focus(11, 1, "Trust this folder?", "Enter y/n:", "enter to confirm · esc to cancel").kind, "dialog");
});

test("the agents view is no input box, also when it lists no agent", () => {
  const rows = ["────", "❯ describe a task for a new session", "────", "  ? for shortcuts"];
  assert.deepEqual(readFocus({ ...captured("idle"), rows, cursorY: 1 }), { kind: "other", name: "agents view" });
});
