import assert from "node:assert/strict";
import * as fs from "node:fs";
import process from "node:process";
import { test } from "node:test";
import { findProgram } from "../../lib/basics/programs.ts";
import { openDatabase } from "../../scripts/history/search/sqlite.ts";
import { toMatch } from "../../scripts/history/search/words.ts";
import { exchange, exportsOf, transcriptAt } from "../support/history.ts";
import { program, ROOT, RUNTIME } from "../support/programs.ts";
import { seeded } from "../support/random.ts";
import { repository } from "../support/repo.ts";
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

test("with no query it lists conversations by their last exchange, and --project takes every name", async () => {
  await using box = await sandbox();
  const said = (text, day) => exchange(text, "Noted.", `2026-03-${day}`);
  transcriptAt(box, "api", "long", said("began first", "01") + said("x", "02") + said("ended last", "20"));
  transcriptAt(box, "api/src", "inner", said("in a subfolder", "10"));
  transcriptAt(box, "web", "short", said("between", "15"));
  box.write(".claude/Clippings/note.md", "no conversation");
  box.write("shop/.bare/config", "[core]\nbare = true\n");
  box.write("shop/dev/.git", "gitdir: ../.bare/worktrees/dev\n");
  transcriptAt(box, "shop/dev", "bare", said("in a worktree", "05"));
  const listed = async (...args) => (await hits(box, ...args)).map(({ id }) => id).join();
  assert.equal(await listed(), "long,short,inner,bare");
  assert.equal(
    await box.ok(["claude-recall", "--limit", "1"]),
    "long  2026-03-20  api  Mock title\n  ended last Noted.\n",
  );
  assert.match(await box.ok(["claude-recall", "--show", "long", "--around", "0"]), /ended last/);
  assert.equal(await listed("--since", "2026-03-12"), "long,short");
  const byProject = { "api": "long,inner", "~/api": "long,inner", "shop": "bare", "shop@dev": "bare", "dev": "bare" };
  for (const [word, found] of Object.entries(byProject)) assert.equal(await listed("--project", word), found, word);
  box.mkdir("dev");
  assert.equal(await listed("--project", "dev"), "");
  assert.match(await box.fails(["claude-recall", "--resume"], { code: 2 }), /Give something to search for/);
});

test("an exclusion empties the index of a project, keeps its last copies, and can be lifted", async () => {
  await using box = await sandbox();
  const { dir, sh } = await repository(box, "disk/secret");
  fs.symlinkSync(dir, box.path("link"));
  await sh("git worktree add -q ../../by-hand");
  const expired = transcriptAt(box, "disk/secret/src", "expired", exchange("xyzzy"));
  transcriptAt(box, "by-hand", "removed", exchange("xyzzy"));
  const visit = exchange("xyzzy").replaceAll("/home/user/project", dir);
  transcriptAt(box, "open", "visitor", exchange("plugh") + visit);
  assert.equal(await ids(box, "xyzzy"), "expired,removed,visitor");
  const lastCopy = exportsOf(box, "expired");
  fs.rmSync(expired);
  await sh("git worktree remove ../../by-hand");

  box.configure({ history: { exclude: ["~/link"] } });
  const { stdout, stderr } = await box.run(["claude-recall"]);
  assert.match(stdout, /^visitor .*\n +plugh Noted.\n$/);
  assert.match(stderr, /Moved 3 files of excluded projects to ~\/.claude\/History-excluded/);
  transcriptAt(box, "disk/secret", "later", exchange("xyzzy"));
  const again = await box.run(["specstory-sync", "--all"]);
  assert.deepEqual([again.code, again.stderr.includes("Moved")], [0, false]);
  assert.equal((await box.run(["grep", "-rl", "xyzzy", ".cache/claude-tmux", ".claude/History"])).stdout, "");

  box.configure({});
  assert.equal(await ids(box, "xyzzy"), "expired,later,removed,visitor");
  assert.deepEqual(exportsOf(box, "expired"), lastCopy);
  await box.ok(["claude-recall", "--forget", "visitor"]);
  assert.equal(await box.ok(["find", ".claude/History-excluded", "-type", "f"]), "");
});

test("transcripts of older versions get their own titles, and their subagents belong to them", async () => {
  await using box = await sandbox();
  const line = (type, content, more = {}) => {
    const common = { cwd: "/home/user/project", sessionId: "parent", timestamp: "2025-11-29T15:00:00.000Z" };
    return `${JSON.stringify({ ...common, type, message: { content }, ...more })}\n`;
  };
  const summary = (summary, leafUuid) => `${JSON.stringify({ type: "summary", summary, leafUuid })}\n`;
  const task = (text, cwd = "/elsewhere") => line("user", text, { isSidechain: true, cwd });
  const opened = { type: "text", text: "<ide_opened_file>The user opened a.ts</ide_opened_file>" };
  const prompt = line("user", [opened, { type: "text", text: "mend the parser" }]);
  const parent = transcriptAt(box, "app", "parent", summary("Another's title", "theirs") + prompt + task("inline"));
  transcriptAt(box, "app", "titled", summary("Its own title", "own") + line("user", "hi", { uuid: "own" }));
  transcriptAt(box, "app", "agent-loose", task("quux beside"));
  transcriptAt(box, "app", "agent-warm", task("Warmup") + line("assistant", "quux ready", { isSidechain: true }));
  const workflow = parent.replace(/\.jsonl$/, "/subagents/workflows/wf_1").slice(box.home.length);
  box.write(`${workflow}/agent-deep.jsonl`, task("quux below"));
  box.write(`${workflow}/journal.jsonl`, task("quux journal"));
  // What the first release made of a loose subagent.
  const stored = fs.readFileSync(`${ROOT}/tests/samples/stored/export-1.md`, "utf8");
  const stale = box.write(
    ".claude/History/app/2025-11-29_agent-loose.md",
    stored.replace(/"id":"[^"]*"/, '"id":"agent-loose"'),
  );

  const titles = (await hits(box)).map(({ id, title }) => `${id}: ${title}`);
  assert.deepEqual(titles, ["parent: mend the parser", "titled: Its own title"]);
  assert.equal((await hits(box))[0].excerpt, "mend the parser inline");
  const found = async (word) => (await hits(box, word)).map(({ id, project }) => `${id} in ${project}`).join();
  const words = ["beside", "below", "ready", "journal"];
  assert.deepEqual(await Promise.all(words.map(found)), ["parent in app", "parent in app", "", ""]);
  assert.ok(!fs.existsSync(stale));
  assert.match(await box.ok(["claude-recall", "--forget", "parent"]), /3 files deleted/);
});

test("an export of the first release loses its quoted secrets and its editor's title, and keeps an edit", async () => {
  await using box = await sandbox();
  const untitled = exchange("PROMPT").replace(/^.*"ai-title".*\n/gm, "");
  const expired = transcriptAt(box, "app", "expired", untitled);
  transcriptAt(box, "app", "present", untitled);
  await box.ok(["specstory-sync", "--all"]);
  fs.rmSync(expired);
  const opened = "<ide_opened_file>The user opened a.ts</ide_opened_file>";
  for (const id of ["expired", "present"]) {
    const older = exportsOf(box, id)[0].replace('"edition":2,', "").replace('"PROMPT"', '"<ide_opened_file…"')
      .replace("\nPROMPT\n", `\n${opened}\nmy edit\nDB_PASS="hunter2"\n`);
    box.write(`.claude/History/app/2026-03-14_${id}.md`, older);
  }
  assert.deepEqual((await hits(box)).map(({ title }) => title), ["my edit", "my edit"]);
  assert.equal(await ids(box, "hunter2"), "");
  assert.match(exportsOf(box, "present")[0], /\n# my edit\n[^]*UTC\n\nmy edit\nDB_PASS="\[masked\]"\n/);
  assert.match(exportsOf(box, "expired")[0], /hunter2/);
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

test("without fzf, --pick shows the latest conversations, takes a search, and ends at an empty answer", async () => {
  await using box = await sandbox();
  box.write(".claude/Clippings/airship.md", "# Airships\n\nabout a zeppelin\n");
  transcriptAt(box, "app", "latest", exchange("hello"));
  const pick = () => box.terminal(`PATH=${box.root}/bin:${box.home}/.local/bin claude-recall --pick`);
  const ended = await pick();
  await ended.sees(/ 1 latest .*Mock title\n.*hello[^]*Open which\?/);
  await ended.keys("Enter");
  await ended.sees(/exit status 0/);

  const menu = await pick();
  await menu.sees(/Open which\?/);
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
  await terminal.sees(/Recall>[^]*app +A mock title +it's about a zeppelin[^]*## You.*\n.*\n.*zeppelin/);
  await terminal.keys("qqq");
  await terminal.sees(/Recall> qqq .*0\/0/);
  await terminal.keys("C-u");
  await terminal.keys("it's zepp");
  await terminal.sees(/app +A mock title .*zeppelin[^]*## You/);
  await terminal.keys("Enter");
  await terminal.sees(/❯ it's about a zeppelin/);
  assert.match(await box.ok(["claude-recall", "--resume", row.id]), /already running in claude-app/);
  await until("it is up", () => box.liveIds().join() === row.id);
});
