import assert from "node:assert/strict";
import { test } from "node:test";
import { hooksIn, jointWorkAt } from "../../lib/adapters/claude/settings.ts";
import { needsFollowUp } from "../../lib/rules/turn-end.ts";
import { canRepeatCount } from "../../scripts/watch/count/repeatable.ts";

test("a turn's end needs a second process only for an alert or a timer", () => {
  const short = { turnMs: 999, longTurnMs: 1000, isWatched: false, lacksIdleTimer: false };
  const cases = [
    [{}, false],
    [{ turnMs: 1000 }, true],
    [{ turnMs: 1000, isWatched: true }, false],
    [{ isWatched: true, lacksIdleTimer: true }, true],
  ];
  for (const [change, expected] of cases) assert.equal(needsFollowUp({ ...short, ...change }), expected);
});

test("the joint hook leaves out only the work that another entry is sure to do", () => {
  const workWith = (event, command, matcher) => {
    const hooks = hooksIn({ hooks: { [event]: [{ matcher, hooks: [{ command }] }] } });
    return jointWorkAt("SessionStart", hooks).map(({ hook }) => hook).join(" ");
  };
  const all = "session-track claude-tmux specstory-sync";
  assert.equal(workWith("SessionStart", "~/.claude/hooks/session-events"), all);
  assert.equal(workWith("SessionStart", "~/bin/specstory-sync.ts 2>/dev/null"), "session-track claude-tmux");
  assert.equal(workWith("SessionStart", "claude-tmux hook on-start", "*"), "session-track specstory-sync");
  assert.equal(workWith("SessionStart", "session-track", "resume"), all);
  assert.equal(workWith("Stop", "session-track"), all);
  assert.deepEqual(jointWorkAt("PreToolUse", []), []);
});

test("a count is repeated only if files and tmux would show each change", () => {
  const plain = { claudes: [{ status: "busy" }], panes: [{ command: "vim" }], problems: [] };
  assert.equal(canRepeatCount(plain, [{ container: null }]), true);
  assert.equal(canRepeatCount(plain, [{ container: { id: "c" } }]), false);
  assert.equal(canRepeatCount(plain, Array(1001).fill({})), false);
  for (const change of [{ claudes: [{}] }, { panes: [{ command: "docker" }] }, { problems: ["damaged"] }]) {
    assert.equal(canRepeatCount({ ...plain, ...change }, []), false);
  }
});
