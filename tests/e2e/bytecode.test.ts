import assert from "node:assert/strict";
import { appendFileSync, readdirSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { checkout } from "../support/checkout.ts";
import { program, ROOT } from "../support/programs.ts";
import { sandbox, until } from "../support/sandbox.ts";

const FOLDER = ".local/share/claude-tmux/bytecode";
const INSTALL = [join(ROOT, "dist/claude-kit.js"), "install", "--yes", "--only", "claude-tmux"];

test("on Bun a copy runs from its bytecode, and by itself once that is gone or the copy is edited", async () => {
  await using box = await sandbox({ install: false, runtime: program("bun") });
  await box.ok(INSTALL);
  const [code, bytecode] = readdirSync(box.path(FOLDER)).sort().map((name) => `${FOLDER}/${name}`);
  const version = () => box.ok(["claude-tmux", "--version"]);
  const usual = await version();
  const env = { BUN_JSC_verboseDiskCache: "1" };
  assert.match((await box.run(["claude-tmux", "--version"], { env })).stderr, /Cache hit/);

  box.write(bytecode, "made by another Bun");
  assert.equal(await version(), usual);
  rmSync(box.path(code));
  assert.equal(await version(), usual);
  assert.match(await box.ok(INSTALL), /update ~\/.local\/bin\/claude-tmux/);
  assert.match(await box.ok(INSTALL), /up to date/);

  const copy = box.path(".local/bin/claude-tmux");
  for (const spoil of [() => rmSync(box.path(bytecode)), () => utimesSync(box.path(code), 0, 0)]) {
    spoil();
    await box.ok(INSTALL);
    assert.match((await box.run(["claude-tmux", "--version"], { env })).stderr, /Cache hit/);
  }

  // Deno's appendFileSync resets the mode.
  appendFileSync(copy, 'console.log("edited");\n', { mode: 0o755 });
  utimesSync(copy, new Date(), new Date(Date.now() + 2000));
  assert.equal(await version(), `${usual}edited\n`);

  await box.ok([INSTALL[0], "uninstall", "--yes"]);
  assert.deepEqual(readdirSync(box.path(FOLDER)), []);
});

test("an installation works where no bytecode can be kept", async () => {
  await using box = await sandbox({ install: false, runtime: program("bun") });
  box.write(FOLDER, "a file in the folder's place");
  const { code, stderr } = await box.run(INSTALL);
  assert.equal(code, 0);
  assert.match(stderr, /Cannot compile claude-tmux .* so it starts more slowly/);
  assert.match(await box.ok(["claude-tmux", "--version"]), /^claude-tmux \d/);
});

test("what Bun has built works from its bytecode too, also when it is called by a relative path", async () => {
  await using box = await sandbox({ install: false, runtime: program("bun") });
  const clone = await checkout(box, "kit");
  const { stderr } = await box.run([join(clone, "scripts/claude-kit.ts"), "install", "--yes"]);
  assert.doesNotMatch(stderr, /Cannot/);
  const env = { BUN_JSC_verboseDiskCache: "1" };
  for (const name of [".local/bin/claude-tmux", ".local/bin/claude-recall", ".claude/hooks/session-events"]) {
    const { stdout, stderr } = await box.run([name, "--help"], { env });
    assert.match(stdout, /^Usage: /);
    assert.match(stderr, /Cache hit/);
  }
  box.configure({ alerts: { longTurnSeconds: 0, command: "echo sent >> ~/alerts" } });
  const { id } = await box.converse("app");
  await until("the alert is sent", () => box.read("alerts") === "sent\n");
  assert.ok(box.record(id).tracked);
});

test("a compiled program that does not answer is not kept", async () => {
  await using box = await sandbox({ install: false, runtime: program("bun") });
  await box.ok(["cp", "-R", join(ROOT, "dist"), "dist"]);
  const built = box.read("dist/claude-tmux.js");
  // This check of the main module holds only in the installed copy.
  const unknownCheck = 'if (Bun.main.endsWith("/bin/claude-tmux"))';
  box.write("dist/claude-tmux.js", built.replace(/^if \((import\.meta\.main|__require\.main .*?)\)/m, unknownCheck));
  const { stderr } = await box.run([box.path("dist/claude-kit.js"), ...INSTALL.slice(1)]);
  assert.match(stderr, /Cannot compile claude-tmux .* does not answer --help/);
  assert.match(await box.ok(["claude-tmux", "--version"]), /^claude-tmux \d/);
});
