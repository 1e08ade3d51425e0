import assert from "node:assert/strict";
import { join } from "node:path";
import process from "node:process";
import { test } from "node:test";
import { listDir } from "../../lib/basics/files.ts";
import { readProcesses } from "../../lib/basics/processes.ts";
import { shortHash } from "../../lib/rules/text.ts";
import { canContain } from "../support/container.ts";
import { ROOT, runtimeCommand } from "../support/programs.ts";
import { type Sandbox, sandbox, until } from "../support/sandbox.ts";

const LOCK = ".local/state/claude-tmux/locks/test";

/** A command that takes the lock within its first argument's milliseconds, and keeps it while the file "stay" exists. */
function taker(box: Sandbox, name: string) {
  const source = (file: string) => JSON.stringify(join(ROOT, "lib/basics", file));
  const script = box.write(
    `${name}.ts`,
    `import { existsSync } from "node:fs";
    import process from "node:process";
    import { withLock } from ${source("lock.ts")};
    import { waitFor } from ${source("wait.ts")};
    const timeoutMs = Number(process.argv.find((word) => /^\\d+$/.test(word)));
    await withLock("test", () => waitFor(() => !existsSync("stay"), 60_000), timeoutMs).catch((error) => {
      console.error(error.message);
      process.exitCode = 1;
    });`,
  );
  return runtimeCommand(process.execPath, script);
}

test("a waiter names the holder once and again in its error, and shows none of the holder's arguments", async () => {
  await using box = await sandbox({ install: false });
  box.write("stay", "");
  const holding = box.ok([...taker(box, "notify-session"), "0", "my private words"]);
  const pid = parseInt(await until("the lock is taken", () => listDir(box.path(LOCK))[0]));
  const { code, stdout, stderr } = await box.run([...taker(box, "waiter"), "2500"]);
  await box.ok(["rm", "stay"]);
  await holding;

  const holder = `notify-session (pid ${pid}, since TIME)`;
  assert.deepEqual({ code, stdout }, { code: 1, stdout: "" });
  assert.deepEqual(stderr.replace(/since [\w ]*\d\d:\d\d:\d\d/g, "since TIME").trimEnd().split("\n"), [
    `claude-tmux-kit: Waiting for ${holder}, which holds the lock "test"`,
    `Cannot take the lock "test": ${holder} still holds it (try again when it has ended)`,
  ]);
});

test("a live holder keeps its lock, whether it is the first release or could not read the process table", async () => {
  await using box = await sandbox({ install: false });
  const id = readProcesses().get(process.pid)?.id;
  for (const known of [id, { ...id, boot: undefined }, "gone"]) {
    const entry = box.write(`${LOCK}/${process.pid}-${shortHash(JSON.stringify(known))}-0`, "");
    assert.match(await box.fails([...taker(box, "waiter"), "0"]), new RegExp(`a process \\(pid ${process.pid}, `));
    await box.ok(["rm", entry]);
  }
  // The same pid with another start is another process.
  box.write(`${LOCK}/${process.pid}-${shortHash(JSON.stringify({ ...id, start: "1" }))}-0`, "");
  await box.ok([...taker(box, "waiter"), "0"]);
});

/** Runs a command that can read neither its own entry in /proc nor that of the pid in the first argument. */
const WITHOUT_TABLE = [
  ...["unshare", "--map-current-user", "--keep-caps", "--mount", "sh", "-c"],
  'for dir in /proc/$$ /proc/$0; do mount --bind "$HOME/closed" $dir/stat || exit 9; done; exec setpriv --inh-caps=-all --ambient-caps=-all "$@"',
];

test("a sandboxed waiter does not take a live holder that it cannot see for dead", { skip: !canContain }, async () => {
  await using box = await sandbox({ install: false });
  const waiter = taker(box, "waiter");
  box.write("closed", "", 0o000);
  box.write("stay", "");
  const holding = box.ok([...taker(box, "holder"), "0"]);
  const pid = parseInt(await until("the lock is taken", () => listDir(box.path(LOCK))[0]));
  const blind = [...WITHOUT_TABLE, `${pid}`, ...waiter, "0"];
  assert.match(await box.fails(blind), /still holds it/);
  // The holder's time in the lock is counted from here.
  await box.ok(["touch", LOCK]);
  const apart = ["unshare", "--map-current-user", "--pid", "--fork", "--mount-proc", ...waiter, "0"];
  assert.match(await box.fails(apart), /a process in another pid namespace/);
  await box.ok(["rm", "stay"]);
  await holding;

  box.write(`${LOCK}/${pid}-00000000-0`, "");
  await box.ok([...WITHOUT_TABLE, `${process.pid}`, ...waiter, "0"]);
});
