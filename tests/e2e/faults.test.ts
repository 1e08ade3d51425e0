import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { test } from "node:test";
import { listDir } from "../../lib/basics/files.ts";
import { pause } from "../../lib/basics/wait.ts";
import { ROOT, runtimeCommand } from "../support/programs.ts";
import { seeded } from "../support/random.ts";
import { sandbox, until } from "../support/sandbox.ts";

const KILLS_EACH = 40;
const PANE = "pane\tclaude-backend\t1\t1\t:*\t0\tx\t:/a\t1\tclaude\t:\n";

for (const store of ["record", "snapshots", "registry", "notes", "messages", "save"]) {
  test(`${KILLS_EACH} kills of the writer leave the ${store} whole, with every finished write, and unlocked`, async () => {
    await using box = await sandbox({ install: false });
    const random = seeded(7919 * store.length);
    fs.symlinkSync(box.write("save.txt", `${PANE}${"window\tother\n".repeat(2000)}the end`), box.path("last"));
    const command = runtimeCommand(process.execPath, join(ROOT, "tests/support/writer.ts"));
    const env = Object.entries(box.env).map((pair) => pair.join("="));
    let done = 0;
    for (let round = 0; round <= KILLS_EACH; round++) {
      const child = spawn("/usr/bin/env", ["-i", ...env, ...command, store, String(done + 1)]);
      const [closed, written] = [once(child, "close"), Promise.withResolvers()];
      let [output, errors] = ["", ""];
      child.stderr.on("data", (text) => errors += text);
      child.stdout.on("data", (text) => (output += text).split("\n").length > 2 && written.resolve());
      // A first write shows that the last kill jammed no lock. The pause is the random point, not a wait for anything.
      await Promise.race([written.promise, closed]);
      await pause(random.below(25));
      child.kill("SIGKILL");
      assert.deepEqual([(await closed)[1], errors], ["SIGKILL", ""]);
      const numbers = output.trim().split("\n").map(Number);
      assert.ok([done, done + 1].includes(numbers[0]), `it holds ${numbers[0]}, and ${done} was written`);
      done = numbers.at(-1);
    }
    const cutShort = fs.readdirSync(box.home, { recursive: true }).filter((name) => name.endsWith(".tmp"));
    if (store === "notes") assert.ok(cutShort.length, "no kill fell inside a write");
  });
}

const UNSHARE = ["--map-current-user", "--keep-caps", "--mount"];
const canMount = spawnSync("unshare", [...UNSHARE, "mount", "-t", "tmpfs", "none", "/tmp"]).status === 0;

for (
  const [lack, fill] of [["space", "cat /dev/zero > filler/0"], [
    "inodes",
    "n=0; while true > filler/$n; do n=$((n+1)); done",
  ]]
) {
  test(`on a disk with no ${lack} left, each writer says so, loses nothing, and works again after`, {
    skip: !canMount,
  }, async () => {
    await using box = await sandbox();
    const { id, pane } = await box.converse("app");
    const disk = box.mkdir("disk");
    await using holder = await mountSmallDisk(disk);
    // Deno's own cache would not fit.
    const env = { XDG_STATE_HOME: disk, XDG_CACHE_HOME: disk, CLAUDE_KEEP_HOME: disk, DENO_DIR: box.path("deno") };
    const inside = (line) => [
      ...["nsenter", "--preserve-credentials", "--user", "--mount", `--target=${holder.pid}`],
      ...["sh", "-c", `cd ${disk}; ${line}`],
    ];
    const { seen } = holder;
    const contents = () =>
      ["", "claude-tmux/conversations", "claude-tmux/keep", "tmux-claude-resurrect/snapshots"]
        .flatMap((dir) => listDir(join(seen, dir)).sort().map((name) => join(seen, dir, name)))
        .filter((path) => fs.statSync(path).isFile()).map((path) => [path, fs.readFileSync(path, "utf8")]);

    fs.writeFileSync(join(seen, "save"), PANE.replace("claude-backend\t1", "renamed\t0"));
    await box.ok(inside("claude-keep add app && claude-snapshot save"), { env });
    await box.tmux("rename-session", "-t", pane, "renamed");
    await box.run(inside(fill));
    const before = contents();
    assert.equal(before.length, 6);
    const writers = ["claude-snapshot save", "claude-keep pause app", "resurrect-patch save"];
    for (const line of writers) {
      const error = await box.fails(inside(line), { env });
      assert.match(error, /no space left/i);
      assert.doesNotMatch(error, /^\s+at /m);
    }
    assert.deepEqual(contents(), before);
    assert.match(await box.ok(inside("claude-keep ls && claude-snapshot list"), { env }), /live.*1 conversation/s);

    await box.ok(inside(`rm -r filler && ${writers.join(" && ")}`), { env });
    assert.match(fs.readFileSync(join(seen, "save"), "utf8"), new RegExp(id));
    assert.match(await box.ok(inside("claude-keep ls && claude-snapshot list"), { env }), /paused.*renamed/s);
  });
}

/** Mounts 1 MB in a namespace of its own. `seen` is the disk's path from outside that namespace. */
async function mountSmallDisk(disk) {
  const mount = `mount -t tmpfs -o size=1m,nr_inodes=200 none ${disk} && mkdir ${disk}/filler && echo && exec cat`;
  const holder = spawn("unshare", [...UNSHARE, "sh", "-c", mount]);
  await once(holder.stdout, "data");
  const unmount = () => (holder.stdin.end(), once(holder, "close"));
  return { pid: holder.pid, seen: `/proc/${holder.pid}/root${disk}`, [Symbol.asyncDispose]: unmount };
}

test("on a disk with no space left, a /clear is reported and still recorded", { skip: !canMount }, async () => {
  await using box = await sandbox();
  await using disk = await mountSmallDisk(box.mkdir("disk"));
  box.env.XDG_STATE_HOME = disk.seen;
  const first = await box.converse("app");
  await box.run(["sh", "-c", `cat /dev/zero > ${disk.seen}/filler/all`]);
  await box.type(first.pane, "/clear");
  await until("the hook says so", () => /no space left/i.test(box.read(".claude-tmux/hook.log") ?? ""));
  const [id] = await until("the id changes", () => !box.liveIds().includes(first.id) && box.liveIds());
  await box.say({ pane: first.pane, id }, "after the clear");
  await box.killServer();
  fs.rmSync(`${disk.seen}/filler/all`);
  await box.ok(["claude-restore"]);
  assert.deepEqual(box.liveIds(), [id]);
});
