import assert from "node:assert/strict";
import { rmSync, symlinkSync } from "node:fs";
import { test } from "node:test";
import { program } from "../support/programs.ts";
import { isAlive, sandbox, until } from "../support/sandbox.ts";

function install(box, claude) {
  rmSync(box.path("../bin/claude"));
  symlinkSync(claude, box.path("../bin/claude"));
}

test("after an upgrade from 2.1.250, restart --outdated moves each old Claude to the new one, in its pane", async () => {
  await using box = await sandbox({ claude: program("oldestClaude") });
  const [idle, busy] = [await box.converse("idle"), await box.converse("busy")];
  assert.equal(await box.ok(["claude-tmux", "restart", "--outdated"]), "Nothing is outdated\n");
  await box.draft(idle.pane, "half typed");
  await box.type(busy.pane, "MOCK_HOLD");
  await box.row({ id: busy.id, state: "running" });

  install(box, program("claude"));
  const fresh = await box.converse("fresh");
  const outdated = async () => (await box.list()).filter((row) => row.outdated).map(({ project }) => project).sort();
  assert.deepEqual(await outdated(), ["busy", "idle"]);
  assert.match(await box.ok(["claude-tmux", "list"]), /idle .*\(outdated: 2\.1\.250\)/);
  assert.match((await box.run(["claude-kit", "doctor"])).stdout, /~\/idle runs 2\.1\.250, and [\d.]+ is installed/);
  assert.match(await box.ok(["claude-tmux", "restart", "--outdated", "--dry-run"]), /^idle .* would be restarted$/m);

  const output = await box.ok(["claude-tmux", "restart", "--outdated"]);
  assert.match(output, /^idle .* restarted$/m);
  assert.match(output, /^busy .* left running: it is busy$/m);
  await box.woken(idle);
  await box.sees(idle.pane, /^❯.half typed/m);

  const waiting = box.run(["claude-tmux", "restart", "--outdated", "--when-idle"]);
  assert.match(
    await box.fails(["claude-tmux", "restart", "busy", "--when-idle", "--timeout", "1"]),
    /Waiting for busy/,
  );
  box.api.release();
  assert.match((await waiting).stdout, /^busy .* restarted\n$/);
  await box.say(await box.woken(busy), "on the new one");
  assert.match(box.api.turns.at(-1)!.history, /hello there/);
  assert.deepEqual([await outdated(), isAlive(fresh.pid)], [[], true]);
});

test("if the first Claude does not come up, a restart stops, and leaves the others running", async () => {
  await using box = await sandbox();
  const [first, ...others] = [await box.converse("a"), await box.converse("b"), await box.converse("c")];
  box.replaceClaude('echo "bad upgrade" >&2; exit 1');
  const { code, stdout } = await box.run(["claude-tmux", "restart", "--all"]);
  assert.equal(code, 1);
  assert.match(
    stdout,
    /^a .* failed: Claude exited at once: bad upgrade\n(. .* left running: an earlier one did not come up\n){2}$/,
  );
  assert.deepEqual(others.map(({ pid }) => isAlive(pid)), [true, true]);
  await box.row({ id: first.id, state: "asleep", pane: first.pane });

  install(box, program("claude"));
  await box.ok(["claude-tmux", "wake", "a"]);
  assert.equal((await box.ok(["claude-tmux", "restart", "--all"])).match(/restarted$/gm)!.length, 3);
  await until("each has a new Claude", () => box.registered().length === 3 && !others.some(({ pid }) => isAlive(pid)));
});
