import assert from "node:assert/strict";
import * as fs from "node:fs";
import process from "node:process";
import { test } from "node:test";
import { findProgram } from "../../lib/basics/programs.ts";
import { openDatabase } from "../../scripts/history/search/sqlite.ts";
import { toMatch } from "../../scripts/history/search/words.ts";
import { exchange, exportsOf, transcriptAt } from "../support/history.ts";
import { program, RUNTIME } from "../support/programs.ts";
import { seeded } from "../support/random.ts";
import { sandbox, until } from "../support/sandbox.ts";

const hits = async (box, ...args) => JSON.parse(await box.ok(["claude-recall", "--json", ...args]));
const ids = async (box, ...args) => (await hits(box, ...args)).map(({ id, title }) => id ?? title).sort().join();
const indexFile = (box) =>
  `${box.path(".cache/claude-tmux")}/${fs.readdirSync(box.path(".cache/claude-tmux"))[0]}/index.db`;

test("a query is text, and finds tickets, code, accents, Chinese and phrases", async () => {
  await using box = await sandbox();
  const texts = {
    ticket: "Close TICKET-4821 now",
    near: "4821 is not that ticket; a pool of connection things, 数字 根据 仓库",
    code: "Why does parse.date(x) throw? NOT sure",
    cafe: "Meet at the cafe\u0301",
    chinese: "请检查数据库连接",
    phrase: "The connection pool timeouts again, don't \x1b]0;x\x07 worry",
  };
  for (const [id, text] of Object.entries(texts)) transcriptAt(box, "app", id, exchange(text));
  const cases = {
    "TICKET-4821": "ticket",
    "4821 ticket": "near,ticket",
    "parse.date(x)": "code",
    'throw" NOT (': "code",
    "café": "cafe",
    "CAFE": "cafe",
    "数据库": "chinese",
    '"connection pool"': "phrase",
    "connection pool": "near,phrase",
    "timeout don't": "phrase",
    "title:zebra*": "",
  };
  for (const [query, found] of Object.entries(cases)) assert.equal(await ids(box, query), found, query);
  assert.equal(
    await box.ok(["claude-recall", "数据库"]),
    "chinese  2026-03-14  app  Mock title\n  请检查**数据库**连接 Noted.\n",
  );
  assert.ok(!(await box.ok(["claude-recall", "worry"])).includes("\x1b"));
  assert.match(await box.fails(["claude-recall", "=>"], { code: 2 }), /letter or a digit/);
});

test("no text is a syntax error", () => {
  const db = openDatabase(":memory:");
  db.exec("CREATE VIRTUAL TABLE t USING fts5(text); INSERT INTO t VALUES ('nothing')");
  const random = seeded(9);
  for (let round = 0; round < 500; round++) {
    const query = random.text() + random.pick([" OR ", " NEAR(", '"', "^"]) + random.text();
    const match = toMatch(query, { isTyping: round % 2 === 0 });
    if (match) assert.deepEqual(db.prepare("SELECT * FROM t WHERE t MATCH ?").all(match), []);
  }
  db.close();
});

test("hits are ranked and filtered, notes are found too, and the index follows the files", async () => {
  await using box = await sandbox();
  box.configure({ history: { notes: ["~/wiki"] } });
  transcriptAt(box, "app", "old", exchange(`redis ${"other words ".repeat(200)}`, "Noted.", "2025-01-01"));
  const path = transcriptAt(box, "api", "new", exchange("redis is down", "Restart redis"));
  box.write(
    ".claude/Clippings/2026-02-01-x.md",
    "\ufeff# A clipping\r\n\r\nredis again, and much else besides that\r\n",
  );
  const note = box.write("wiki/deep/Page.MD", "redis in the wiki, and much else besides that");
  assert.deepEqual((await hits(box, "redis")).map(({ id }) => id), ["new", null, null, "old"]);
  assert.equal(await ids(box, "redis"), "A clipping,Page,new,old");
  assert.equal(await ids(box, "redis", "--project", "APP"), "old");
  assert.equal(await ids(box, "redis", "--since", "2026-03-01"), "Page,new");
  assert.equal(await ids(box, "redis", "--limit", "1"), "new");
  assert.match(await box.fails(["claude-recall", "x", "--since", "soon"], { code: 2 }), /--since takes/);

  fs.rmSync(note);
  fs.appendFileSync(path, [..."abcdefg"].map((letter) => exchange(`question-${letter}`, `answer-${letter}`)).join(""));
  assert.equal(await ids(box, "wiki"), "");
  assert.equal(await ids(box, "answer-d"), "new");
  assert.deepEqual((await box.ok(["claude-recall", "--show", "new"])).match(/(?<=question-)./g), [..."bcdef"]);
  assert.deepEqual(
    (await box.ok(["claude-recall", "--show", "new", "question-g", "--around", "0"])).match(/answer-./g),
    ["answer-g"],
  );

  fs.rmSync(path);
  const whole = fs.readFileSync(indexFile(box));
  for (const damaged of ["junk".repeat(5000), whole.subarray(0, 9000), Uint8Array.from(whole).fill(7, 4096)]) {
    fs.writeFileSync(indexFile(box), damaged);
    assert.equal(await ids(box, "answer-d"), "new");
  }
  const other = RUNTIME === "deno" ? program("bun") : findProgram("deno") ?? process.execPath;
  const { stdout, stderr } = await box.run(["claude-recall", "answer-d"], { env: { CLAUDE_TMUX_RUNTIME: other } });
  assert.deepEqual([stdout.split(" ")[0], stderr], ["new", ""]);
});

test("--since takes minutes, and any word may begin a query", async () => {
  await using box = await sandbox();
  const saidAgo = (minutes) =>
    exchange("show the -f flag").replace(
      /"timestamp":"[^"]*"/g,
      `"timestamp":"${new Date(Date.now() - minutes * 60_000).toISOString()}"`,
    );
  transcriptAt(box, "app", "recent", saidAgo(10));
  transcriptAt(box, "app", "earlier", saidAgo(50));
  assert.equal(await ids(box, "show", "--since", "30m"), "recent");
  assert.equal(await ids(box, "--since", "1h30m", "show", "--", "-f", "--flag"), "earlier,recent");
});

test("without fzf, --pick asks for a search and shows a menu, and an empty search ends it", async () => {
  await using box = await sandbox();
  box.write(".claude/Clippings/airship.md", "# Airships\n\nabout a zeppelin\n");
  const pick = () => box.terminal(`PATH=${box.root}/bin:${box.home}/.local/bin claude-recall --pick`);
  const ended = await pick();
  await ended.sees(/Search for:/);
  await ended.keys("Enter");
  await ended.sees(/^Search for: *\nexit status 0/);

  const menu = await pick();
  await menu.sees(/Search for:/);
  await menu.keys("balloon", "Enter");
  await menu.sees(/Nothing found\nOpen which\?/);
  await menu.keys("zeppelin", "Enter");
  await menu.sees(/ 1 \S+airship\.md .*Airships/);
  await menu.keys("1", "Enter");
  await menu.sees(/\n\/\S+\/Clippings\/airship\.md\nexit status 0/);
});

test("a forgotten conversation is in no export or index, and never returns", async () => {
  await using box = await sandbox();
  const path = transcriptAt(box, "app", "0123456789", exchange("xyzzy"));
  transcriptAt(box, "app", "kept", exchange("plugh"));
  assert.equal(await ids(box, "xyzzy"), "0123456789");
  assert.match(await box.fails(["claude-recall", "--forget", "0123"]), /Cannot find/);
  await box.ok(["claude-recall", "--forget", "01234567"]);
  fs.appendFileSync(path, exchange("xyzzy again"));
  await box.ok(["specstory-sync", "--all"]);
  assert.deepEqual([await ids(box, "plugh"), exportsOf(box, "0123456789")], ["kept", []]);
  assert.equal(
    (await box.run(["grep", "-rl", "xyzzy", ".cache/claude-tmux", ".claude/History", ".local/state"])).stdout,
    "",
  );
});

test("a hit is resumed once, without bypass mode, also from the picker; and Claude has the skill", {
  skip: !findProgram("fzf"),
}, async () => {
  await using box = await sandbox();
  box.addSettings({ skipDangerousModePermissionPrompt: true });
  await box.ok(["claude-kit", "install", "--yes", "--recall"]);
  const row = await box.converse("app", "--", "--dangerously-skip-permissions");
  assert.match(box.api.turns[0].history, /claude-recall: Searches past/);
  assert.match(box.api.turns[0].history, /## Past conversations/);
  await box.say(row, "it's about a zeppelin");
  await box.exit(row);
  assert.match(
    await box.ok(["claude-recall", "--resume", "zeppelin", "--dry-run"]),
    new RegExp(`^app: would run: claude --resume ${row.id}( --effort \\w+)?\n$`),
  );
  const terminal = await box.terminal("claude-recall --pick");
  await terminal.sees(/Recall>/);
  await terminal.keys("it's zepp");
  await terminal.sees(/app +A mock title .*zeppelin[^]*## You/);
  await terminal.keys("Enter");
  await terminal.sees(/❯ it's about a zeppelin/);
  assert.match(await box.ok(["claude-recall", "--resume", row.id]), /already running in claude-app/);
  await until("it is up", () => box.liveIds().join() === row.id);
});
