import assert from "node:assert/strict";
import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import stringWidth from "string-width";
import { findProgram } from "../../lib/basics/programs.ts";
import { makeRow } from "../../scripts/watch/row.ts";
import { switcherLines } from "../../scripts/watch/show.ts";
import { MANUAL } from "../support/events.ts";
import { ROOT } from "../support/programs.ts";
import { seeded } from "../support/random.ts";
import { commit, repository } from "../support/repo.ts";
import { sandbox, until } from "../support/sandbox.ts";

const skip = !findProgram("fzf");
const shown = (box, pane) =>
  until(`${pane} is shown`, async () => await box.tmux("list-clients", "-F", "#{pane_id}") === pane);

async function attached(box, conf = "") {
  await box.tmux("source", box.write("conf", `run '${join(ROOT, "claude.tmux")}'\n${conf}\n`));
  await box.shell("", "new-session", "-s", "home");
  const terminal = await box.terminal("tmux attach -t home", 80, 30);
  await until("it is attached", () => box.tmux("list-clients"));
  return terminal;
}

async function ask(box, row, command) {
  await box.type(row.pane, `MOCK_BASH ${command}`);
  await box.row({ pane: row.pane, state: "waiting" });
}

test(
  "the popup has the longest wait first and a live preview, refreshes under its selection, searches for any letter, and goes to the pane",
  { skip },
  async () => {
    await using box = await sandbox();
    box.configure({ alerts: { tmux: false } });
    const calm = await box.converse("dug", "--", "-n", "日本語のタイトル");
    const [later, first] = [await box.converse("api", ...MANUAL), await box.converse("web", ...MANUAL)];
    await box.tmux("split-window", "-t", calm.pane, ";", "new-window", "-t", "claude-dug:");
    await ask(box, first, "touch first");
    await ask(box, later, "touch later");
    const terminal = await attached(box);
    await terminal.keys("C-b", "C");
    await terminal.sees(
      /⏸ web .*touch first.*\n.*⏸ api .*touch later.*\n.*• dug +日本語のタイトル +\d+s[^]*Do you want to proceed/,
    );
    await box.tmux("send-keys", "-t", first.pane, "Escape");
    await terminal.sees(/Interrupted/);
    await terminal.sees(/[>▌] ✓ web.*\n.*⏸ api/);
    await terminal.keys("Down");
    await terminal.sees(/[>▌] ⏸ api/);
    await box.exit(first);
    await terminal.sees(/- web +no longer listed.*\n.*[>▌] ⏸ api/);
    await terminal.keys("C-l");
    // fzf drops a reload that it has not begun when the search changes, so the closed row must be gone first.
    await terminal.sees(/Claude> .* 2\/2[^]*[>▌] ⏸ api.*\n.*• dug/);
    await terminal.keys("d", "u", "g");
    await terminal.sees(/Claude> dug .* 1\/2/);
    await terminal.keys("Enter");
    await shown(box, calm.pane);
  },
);

test("its keys message, summarise, tidy, restore and launch", { skip }, async () => {
  await using box = await sandbox();
  const app = await box.converse("app");
  box.mkdir("fresh");
  const terminal = await attached(box);
  const back =
    async () => (await terminal.sees(/Press Enter/), await terminal.keys("Enter"), await terminal.sees(/Claude>/));
  await terminal.keys("C-b", "C");
  await terminal.sees(/[✓•] app/);
  await terminal.keys("C-t");
  await terminal.sees(/Message for app/);
  await terminal.keys("C-c");
  await terminal.sees(/Claude>.*1\/1[^]*[✓•] app/);
  await terminal.keys("C-t");
  await terminal.sees(/Message for app[^]*Message for app/);
  await terminal.keys("from the popup", "Enter");
  await terminal.sees(/delivered to app/);
  await back();
  await until("the model has it", () => box.api.count("[from:user] from the popup") === 1);
  await terminal.keys("M-g");
  await terminal.sees(/That costs money/);
  await terminal.keys("y", "Enter");
  await back();
  await terminal.sees(/• app +A mock summary/);

  await box.type(app.pane, "MOCK_HOLD");
  await box.row({ state: "running" });
  await terminal.keys("C-t");
  await terminal.sees(/Message for app \(or Enter for none\): *│/);
  await terminal.keys("next please", "Enter");
  await terminal.sees(/after that turn/);
  await terminal.keys("y", "Enter");
  await terminal.sees(/queued for app/);
  await back();
  await terminal.sees(/▶ app +1 pending/);
  box.api.release();
  await until("it is the next prompt", () => box.received(app.id).some((text) => text.startsWith("[from:user] next")));
  await box.row({ outcome: "done", pending: 0 });

  await box.kill(app.pid);
  await terminal.sees(/✗ app[^]*❯ \[from:user\] next please[^]*● [^]*Enter restores it/);
  await terminal.keys("M-d");
  await terminal.sees(/Drop the dead rows/);
  await terminal.keys("y", "Enter");
  await terminal.sees(/could still be restored[^]*Drop them too/);
  await terminal.keys("Enter");
  await back();
  await terminal.sees(/✗ app/);
  await terminal.keys("Enter");
  await shown(box, (await box.row({ id: app.id, state: "finished" })).pane);
  await until("the popup has closed", async () => !/Restoring app/.test(await terminal.screen()));

  await terminal.keys("C-b", "C");
  await terminal.sees(/[✓•] app/);
  await terminal.keys("C-o");
  await terminal.sees(/Launch>[^]*fresh/);
  await terminal.keys("fre");
  await terminal.sees(/ 1\/\d/);
  await terminal.keys("Enter");
  await shown(box, (await box.row({ project: "fresh" })).pane);
});

test("it offers a worktree by its name, shows its changes, and merges it after a yes", { skip }, async () => {
  await using box = await sandbox();
  const repo = await repository(box, "api");
  await repo.sh("worktree-create add-cache");
  await repo.sh(commit("cache"), "add-cache");
  await box.ok(["claude-launch", "api@add-cache", "--detach"]);
  const row = await box.row({ state: "finished" });
  await box.say(row, "MOCK_SAY The cache is in.");
  await box.sleep(row);
  const terminal = await attached(box);
  await terminal.keys("C-b", "C");
  await terminal.sees(
    /1 commit ahead of main · 1 file, \+1 -0.*\n.*cache \+1 -0.*\n.*❯ MOCK_SAY.*\n.*● The cache is in/,
  );
  await terminal.keys("C-o");
  assert.doesNotMatch(await terminal.sees(/Launch>[^]*api@add-cache/), /__worktrees/);
  await terminal.keys("Escape");
  for (const answer of ["n", "y"]) {
    await terminal.sees(/Claude>[^]*1 commit ahead/);
    assert.equal(await repo.sh("git log -1 --format=%s"), "first");
    await terminal.keys("C-e");
    await terminal.sees(/Merge api@add-cache, [^]*\[y\/N\] *│/);
    await terminal.keys(answer, "Enter");
  }
  assert.doesNotMatch(await terminal.sees(/Press Enter/), /current directory/);
  assert.equal(await repo.sh("git log -1 --format=%s"), "cache");
  await terminal.keys("Enter");
  await terminal.sees(/no longer listed/);
});

test("a key of the user's choice cycles through those that wait, and the status bar counts them", async () => {
  await using box = await sandbox();
  box.configure({ alerts: { tmux: false } });
  const [a, b] = [await box.converse("a", ...MANUAL), await box.converse("b", ...MANUAL)];
  await box.ok(["claude-tmux", "seen", "--all"]);
  const terminal = await attached(
    box,
    "set -g @claude-waiting-key N\nset -g status-right '#{E:@claude-status}'\nset -g status-interval 1",
  );
  await until(
    "the key is bound",
    async () => / N +run-shell.*goto-waiting/.test(await box.tmux("list-keys", "-T", "prefix")),
  );
  await terminal.keys("C-b", "N");
  await terminal.sees(/nothing is waiting/);
  await ask(box, b, "touch b");
  await ask(box, a, "touch a");
  await terminal.sees(/⏸2$/m);
  for (const { pane } of [b, a, b]) {
    await terminal.keys("C-b", "N");
    await shown(box, pane);
  }
});

test("without fzf there is a numbered menu", async () => {
  await using box = await sandbox();
  const { pane } = await box.converse("app");
  const bin = box.mkdir("no-fzf");
  for (const name of readdirSync("/usr/bin").filter((name) => name !== "fzf")) {
    symlinkSync(`/usr/bin/${name}`, join(bin, name));
  }
  const terminal = await box.terminal(`PATH=${box.path("../bin")}:${bin} ~/.local/bin/claude-tmux switch`, 80, 24);
  await terminal.sees(/ 1 • app +A mock title +\d+s\n/);
  await terminal.keys("gate", "Enter");
  await terminal.sees(/No conversations/);
  await terminal.keys("app", "Enter");
  await terminal.keys("t 1", "Enter", "by number", "Enter");
  await terminal.sees(/delivered to app/);
  await terminal.keys("Enter", "1", "Enter");
  await shown(box, pane);
});

test("its keys put a conversation to sleep, wake it, restart it and, after a yes, close it", { skip }, async () => {
  await using box = await sandbox();
  const app = await box.converse("app");
  const terminal = await attached(box);
  await terminal.keys("C-b", "C");
  const press = async (key) => {
    await terminal.sees(/Claude>[^]* app /);
    await terminal.keys(key);
  };
  await press("C-s");
  await box.row({ id: app.id, state: "asleep" });
  await press("C-w");
  const woken = await box.woken(app);
  await press("C-r");
  await box.woken(woken);
  await press("C-x");
  await terminal.sees(/Close app\?/);
  await terminal.keys("y", "Enter");
  await until("it is closed", async () => !(await box.list()).length);
});

test("a preview and a waiting feed end by themselves once their switcher has gone", async () => {
  await using box = await sandbox();
  const env = { FZF_PREVIEW_LINES: "10", CLAUDE_TMUX_SWITCHER: box.path("switchers/1") };
  assert.equal(await box.ok(["claude-tmux", "preview", "some-id"], { env }), "");
  assert.equal(await box.ok(["claude-tmux", "feed", "80", "changed"], { env }), "");
});

test("every line fills its columns exactly, whatever its characters", async () => {
  const random = seeded(5);
  const text = () => random.text([..."ab 日本😀\t\x1b", "e\u0301", "👩‍💻", "a long piece of text "]);
  for (const columns of [40, 77, 150]) {
    const rows = Array.from(
      { length: 40 },
      () => makeRow({ project: text(), status: "waiting", title: text(), branch: text() }),
    );
    assert.deepEqual([
      ...new Set((await switcherLines(rows, { columns, hasColour: true })).map((line) => stringWidth(line))),
    ], [
      columns,
    ]);
  }
});
