import assert from "node:assert/strict";
import { test } from "node:test";
import { hooksIn, isHookWired, isTrackerWired } from "../../lib/adapters/claude/settings.ts";

const withHook = (command) => ({ hooks: { SessionEnd: [{ hooks: [{ type: "command", command }] }] } });

test("a mention of session-track outside a hook's command does not count as our hook", () => {
  const cases = [
    { permissions: { allow: ["Bash(session-tracker:*)"] } },
    { permissions: { allow: ["Bash(~/.claude/hooks/session-track)"] } },
    { permissions: { deny: ["Bash(claude-tmux hook on-session-end)"] } },
    { env: { HOOK: "session-track" } },
    { statusLine: { command: "session-track" } },
    { hooks: { PreToolUse: [{ matcher: "session-track", hooks: [{ command: "true" }] }] } },
  ];
  for (const settings of cases) assert.equal(isHookWired(settings), false, JSON.stringify(settings));
});

test("a hook is ours if it runs session-track, from any folder, and not a program with a similar name", () => {
  const cases = [
    ["session-track", true],
    ["~/.claude/hooks/session-track", true],
    ["'/my home/.claude/hooks/session-track'", true],
    ['"$HOME/kit/dist/session-track.js"', true],
    ["bun /kit/hooks/session-track.ts", true],
    ["session-track 2>/dev/null", true],
    ["session-track || true", true],
    ["session-tracker", false],
    ["my-session-track", false],
    ["session-track.sh", false],
    ["/opt/session-track/run", false],
  ];
  for (const [command, expected] of cases) assert.equal(isTrackerWired(withHook(command)), expected, command);
});

test("records are kept by session-track, by the enabled plugin, or by claude-tmux's last hook", () => {
  const cases = [
    [{}, false, false],
    [withHook("session-track"), true, true],
    [{ enabledPlugins: { "tmux-kit@claude-tmux-kit": true } }, true, true],
    [{ enabledPlugins: { "tmux-kit@claude-tmux-kit": false } }, false, false],
    [{ enabledPlugins: { "my-tmux-kit@elsewhere": true } }, false, false],
    [withHook("claude-tmux hook on-session-end"), false, true],
    [withHook("claude-tmux hook on-stop"), false, false],
  ];
  for (const [settings, tracker, anyHook] of cases) {
    assert.deepEqual([isTrackerWired(settings), isHookWired(settings)], [tracker, anyHook], JSON.stringify(settings));
  }
});

test("malformed settings give no hook, and do not shift the position of a valid one", () => {
  for (const settings of [null, [], { hooks: [] }, { hooks: { Stop: "x" } }, { hooks: { Stop: [{ hooks: 1 }] } }]) {
    assert.deepEqual(hooksIn(settings), []);
  }
  const settings = { hooks: { Stop: [null, { matcher: "m", hooks: ["x", { command: "say" }] }] } };
  const { event, matcher, group, index } = hooksIn(settings).find(({ command }) => command === "say");
  assert.deepEqual({ event, matcher, group, index }, { event: "Stop", matcher: "m", group: 1, index: 1 });
});
