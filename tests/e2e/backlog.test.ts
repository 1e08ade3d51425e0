import assert from "node:assert/strict";
import { chmodSync, existsSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { shortHash } from "../../lib/rules/text.ts";
import { project } from "../support/backlog.ts";
import { isAlive, sandbox, until } from "../support/sandbox.ts";

test("an item goes from the list to the remote, not while its tests fail, and main is told", async () => {
  await using box = await sandbox();
  const list = "\ufeff# Plan\r\n\r\n- [ ] one\r\n  in detail\r\n- [ ] two\r\n";
  const { cb, next, work, refuses, landed, sh } = await project(box, list);
  const backlog = {
    test: "test ! -e ~/broken || { echo it broke; exit 3; }",
    deploy: "git log -1 --format=%s >> ~/deployed",
  };
  box.configure({ projects: { app: { backlog } }, alerts: { command: 'echo "$1" >> ~/alerts' } });
  await box.converse("main");
  const tick = await next();
  assert.deepEqual([tick.text, tick.stage, tick.attempt, tick.dir, tick.wakeSeconds], [
    "one\n  in detail",
    "implement",
    1,
    box.path("app"),
    1200,
  ]);
  await sh("touch stray");
  assert.match(await refuses("release"), /Uncommitted in ~\/app: stray /);
  await work(tick, "stray");
  await cb("stage", "test");
  assert.match(await cb("next"), /^stage: test\nattempt: 1 of 3\n.*^commits: \w+ stray$.*^\| one\n\| {3}in detail$/ms);
  assert.match(await refuses("done"), /not released/);
  box.write("broken", "");
  for (const step of ["test", "release"]) assert.match(await refuses(step), /test command failed with 3.*it broke/s);
  await sh("git push -q");
  assert.match(await refuses("done"), /it broke/);
  await sh("rm ~/broken");
  assert.match(await cb("done"), /^done: "one" \(pushed \w+ to main\)$/m);
  assert.match(await refuses("done"), /You hold no item/);
  assert.deepEqual([box.read("app/backlog.md"), await landed(), box.read("deployed")], [list.replace("[ ]", "[x]"), [
    "stray",
  ], "stray\n"]);
  await until("main is told", () => box.api.count('[from:app] Backlog ~/app/backlog.md, done: "one"') === 1);
  assert.match(box.read("alerts"), /^app: backlog.md: done: "one"/m);
});

test("the list may be reordered, edited, cut or ticked during a tick, and twins are each done once", async () => {
  await using box = await sandbox();
  const { cb, next } = await project(box, "- [ ] Cache the prices\n- [ ] same\n- [ ] same\n- [ ] gone\n- [ ] ticked\n");
  const edit = (from, to) => box.write("app/backlog.md", box.read("app/backlog.md").replace(from, to));
  await next();
  edit(/(.*\n)([^]*)/, "$2## Soon\n* [ ] Cache all the prices\n");
  assert.equal((await next()).text, "Cache all the prices");
  await cb("done");
  for (const left of [1, 0]) {
    assert.equal((await next()).text, "same");
    await cb("done");
    assert.equal(box.read("app/backlog.md").split("[ ] same").length - 1, left);
  }
  assert.equal((await next()).text, "gone");
  edit("- [ ] gone\n", "");
  assert.equal((await next()).text, "ticked");
  edit("[ ] ticked", "[X] ticked");
  await cb("add", "$(late) `one`");
  await cb("done");
  assert.equal(
    box.read("app/backlog.md"),
    "- [x] same\n- [x] same\n- [X] ticked\n## Soon\n* [x] Cache all the prices\n* [ ] $(late) `one`\n",
  );
  const { open, done, outcomes } = JSON.parse(await cb("status", "--json"));
  assert.deepEqual([open, done, outcomes.map(({ outcome }) => outcome).join()], [1, 4, "done,done,done,dropped,done"]);
});

test("the third failure blocks an item, whose work stays out of the next one's; bounds end the run", async () => {
  await using box = await sandbox();
  const { cb, next, work, landed, sh } = await project(box, "- [ ] hard\n- [ ] easy\n- [ ] later\n");
  await work(await next("--max-items", "2"), "hard");
  await cb("fail", "no idea");
  const again = await next();
  assert.deepEqual([again.attempt, again.note], [2, "no idea"]);
  await cb("fail", "none yet");
  assert.match(await cb("fail", "still <!-- none"), /^blocked: .* any work on it is in ~\/app/);
  const easy = await next("--max-items", "2");
  assert.equal(easy.worktree, "the checkout has unpushed commits");
  await work(easy, "easy");
  await cb("release");
  await cb("done");
  assert.deepEqual([await landed(), existsSync(easy.dir), await sh("git branch --format='%(subject)'")], [
    ["easy"],
    false,
    "hard",
  ]);
  assert.equal(
    box.read("app/backlog.md"),
    "- [-] hard (blocked: attempt 3: still &lt;!-- none)\n- [x] easy\n- [ ] later\n",
  );
  for (const words of [[], ["--continue"]]) assert.equal((await next(...words)).reason, "it has had its 2 items");
  assert.equal((await next("--until", "2020-01-01")).reason, "its time is up");
  const { id } = await next();
  await cb("stop");
  assert.equal((await next("--continue")).reason, "it was stopped");
  assert.equal((await next()).id, id);
});

test("six runners at once take an item each, and all six land", async () => {
  await using box = await sandbox();
  const names = ["a", "b", "c", "d", "e", "f"];
  const { cb, next, work, landed } = await project(box, names.map((name) => `- [ ] ${name}\n`).join(""));
  const ticks = await Promise.all(names.map((name) => next("--runner", name)));
  assert.deepEqual([ticks.map(({ text }) => text).sort(), new Set(ticks.map(({ dir }) => dir)).size], [names, 6]);
  assert.equal((await next()).state, "wait");
  await Promise.all(ticks.map(async (tick, index) => {
    await work(tick, tick.text);
    for (const step of ["release", "done"]) await cb(step, "--runner", names[index]);
  }));
  assert.deepEqual([(await landed()).sort(), (await next()).state], [names, "finished"]);
});

test("a kill inside a release loses and repeats nothing, and takes the tests with it", async () => {
  await using box = await sandbox();
  const { cb, next, work, landed, source, refuses, sh } = await project(box, "- [ ] one\n");
  const hold = (name) => `[ -e ~/${name} ] || { echo $$ > ~/${name}; exec sleep 600; }`;
  box.configure({ backlog: { test: hold("test"), deploy: `${hold("deploy")}; echo ok >> ~/deployed` } });
  box.write("hub/me/app.git/hooks/post-receive", `#!/bin/sh\n${hold("push")}\n`, 0o755);
  await work(await next(), "one");
  for (const step of ["test", "push", "deploy"]) {
    const running = box.run(["sh", "-c", 'echo $$ > ~/pid; exec claude-backlog release "$0" >/dev/null 2>&1', source]);
    const inner = Number(await until(`it is at the ${step}`, () => box.read(step)));
    assert.equal((await next()).reason, "a step of it is still running");
    await box.kill(Number(box.read("pid")));
    if (step === "push") await box.kill(inner);
    await until("the command has ended", () => !isAlive(inner));
    await running;
  }
  assert.equal((await next()).stage, "deploy");
  assert.match(await refuses("stage", "implement"), /landed already/);
  await cb("done");
  assert.deepEqual([await landed(), box.read("deployed"), await sh("cat backlog.md")], [["one"], "ok\n", "- [x] one"]);
});

test("a remote that has moved on is merged, never overwritten", async () => {
  await using box = await sandbox();
  const { cb, next, work, landed, refuses, sh, remote } = await project(box, "- [ ] one\n");
  const tick = await next();
  await sh(
    `git clone -q ${remote} ~/other; cd ~/other; echo theirs > one; git add .; git commit -qm theirs; git push -q`,
  );
  await work(tick, "one");
  assert.match(await refuses("release"), /origin\/main has moved on; merge it by hand.*CONFLICT/s);
  assert.deepEqual([await landed(), await sh("git status --porcelain")], [["theirs"], ""]);
  await sh("git merge -q -X ours origin/main");
  await cb("release");
  assert.deepEqual((await landed()).sort(), ["one", "theirs"]);
});

test("a list that cannot be read is an error, never an empty backlog", async () => {
  await using box = await sandbox();
  const cases = [
    ["- [ ] caf\xe9", /not UTF-8/],
    ["```\n- [ ] a", /code fence on line 1/],
    ["- a\n- b", /each needs a box/],
    ["x".repeat(11e6), /limit of 10 MB/],
  ];
  for (const [text, error] of cases) {
    box.write("list.md", Uint8Array.from(text, (letter) => letter.charCodeAt(0)));
    assert.match(await box.fails(["claude-backlog", "next", "list.md"]), error);
  }
  assert.match(await box.fails(["claude-backlog", "next", "docs/none.md"]), /Cannot find ~\/docs\/none.md/);
  await box.ok(["claude-backlog", "add", "new.md", "-"], { input: "Two\r\nlines\r\n" });
  await box.ok(["claude-backlog", "next", "new.md"]);
  await box.ok(["claude-backlog", "done", "new.md"]);
  assert.equal(box.read("new.md"), "- [x] Two\n  lines\n");
});

test("marks survive git stash and are never pushed; a blocked item that is opened again knows of its past", async () => {
  await using box = await sandbox();
  const { cb, next, work, landed, sh, remote } = await project(box, "- [ ] one\n- [ ] two\n- [ ] three\n\n\n");
  await next();
  await cb("done");
  await sh("git stash -q");
  const tick = await next();
  assert.equal(tick.text, "two");
  await work(tick, "two");
  await sh(
    `git clone -q ${remote} ~/other; cd ~/other; echo '- [-] theirs' >> backlog.md; git commit -qam theirs; git push -q`,
  );
  for (const step of ["release", "done"]) await cb(step);
  assert.deepEqual((await landed()).sort(), ["theirs", "two"]);
  await next();
  await cb("block", "why (not)");
  await sh("sed -i 's/-] three/ ] three/' backlog.md");
  const again = await next();
  assert.deepEqual([again.text, again.note], [
    "three",
    "It was blocked before: why (not); it had no work, so nothing was kept",
  ]);
  await cb("done");
  assert.equal(box.read("app/backlog.md"), "- [x] one\n- [x] two\n- [x] three\n\n\n");
});

test("a fix for a failed deploy is tested and pushed first; a run ends on time even if its remote has gone", async () => {
  await using box = await sandbox();
  const { cb, next, work, landed, refuses, sh } = await project(box, "- [ ] one\n- [ ] two\n");
  box.configure({ backlog: { test: "test ! -e ~/broken", deploy: "test -e fix" } });
  const tick = await next();
  await work(tick, "one");
  assert.match(await refuses("release"), /deploy command failed/);
  await work(tick, "fix");
  await sh("touch ~/broken");
  assert.match(await refuses("release"), /test command failed/);
  await sh("rm ~/broken");
  for (const step of ["release", "done"]) await cb(step);
  assert.deepEqual(await landed(), ["one", "fix"]);
  await sh("mv ~/hub ~/away");
  assert.match(await refuses("next"), /ls-remote failed/);
  assert.match((await next("--until", "2020-01-01")).reason, /^its time is up, and git ls-remote failed/);
});

test("a linked list is for the repository that has the link, and two lists never share a checkout", async () => {
  await using box = await sandbox();
  const { next, sh } = await project(box, "- [ ] one\n");
  await sh("git init -q ~/notes; echo TODO.md >> .git/info/exclude");
  symlinkSync(box.write("notes/app.md", "- [ ] other\n"), box.path("app/TODO.md"));
  assert.equal((await next()).dir, box.path("app"));
  const other = JSON.parse(await sh("claude-backlog next TODO.md --json --runner b"));
  assert.deepEqual([other.worktree, other.dir.startsWith(box.path("app__worktrees"))], [
    "another item has the checkout",
    true,
  ]);
});

test("a list keeps its mode through a mark, a restored mark and a new item, whatever the umask", async () => {
  await using box = await sandbox();
  const { source, sh } = await project(box, "- [ ] one\n- [ ] two\n");
  const modeAfter = async (...actions) => {
    for (const action of actions) await sh(`umask 077; claude-backlog ${action}`);
    return statSync(source).mode & 0o777;
  };
  chmodSync(source, 0o664);
  assert.equal(await modeAfter("next backlog.md", "done backlog.md"), 0o664);
  writeFileSync(source, "- [ ] one\n- [ ] two\n");
  assert.equal(await modeAfter("next backlog.md", "block backlog.md why", "add backlog.md three"), 0o664);
  assert.equal(box.read("app/backlog.md"), "- [x] one\n- [-] two (blocked: why)\n- [ ] three\n");
  await sh("umask 027; claude-backlog add new.md first");
  assert.equal(statSync(box.path("app/new.md")).mode & 0o777, 0o640);
});

test("a damaged or newer run or claim is reported and kept, and does not hide the other backlogs", async () => {
  await using box = await sandbox();
  const { next, refuses, source } = await project(box, "- [ ] one\n");
  const { id } = await next();
  await box.ok(["claude-backlog", "next", box.write("other/list.md", "- [ ] other\n")]);
  const folder = `.local/state/claude-tmux/backlogs/backlog_md-${shortHash(source)}`;
  const faults = [['{"vers', /it is damaged/], ['{"version":1}', /it is damaged/], ['{"version":2}', /a newer/]];
  for (const file of [`${folder}/backlog.json`, `${folder}/claims/${id}.json`]) {
    const good = box.read(file);
    for (const [text, problem] of faults) {
      box.write(file, text);
      for (const action of ["next", "done"]) assert.match(await refuses(action), problem);
      const status = await box.run(["claude-backlog", "status"]);
      assert.equal(status.code, 1);
      assert.match(status.stderr, problem);
      assert.match(status.stdout, /other\/list.md: 1 open/);
      assert.equal(box.read(file), text);
    }
    box.write(file, good);
  }
  assert.equal((await next()).id, id);
});

test("a run that cannot be read keeps the timer and fails its tick; such a claim keeps the checkout", async () => {
  await using box = await sandbox();
  const { cb, next } = await project(box, "- [ ] one\n");
  box.fake("systemctl");
  // The first tick fails at once, because the project's Claude exits.
  box.replaceClaude("exit 1");
  await box.run(["claude-backlog", "start", box.path("app/backlog.md"), "--no-linger"]);
  const timer = box.path(".config/systemd/user/claude-backlog.timer");
  const folder = ".local/state/claude-tmux/backlogs/other";
  box.write(`${folder}/backlog.json`, "{");
  box.write(`${folder}/claims/abc.json`, "{");
  assert.equal((await next()).worktree, "a claim that cannot be read may have the checkout");
  await cb("stop");
  assert.ok(existsSync(timer));
  assert.match(await box.fails(["claude-backlog", "tick"]), /other\/backlog.json: it is damaged/);
  rmSync(box.path(folder), { recursive: true });
  await cb("stop");
  assert.ok(!existsSync(timer));
});

test("help and completion leave out the timer's subcommand, and words after -- are never flags", async () => {
  await using box = await sandbox();
  const complete = async (...words) => (await box.ok(["claude-backlog", "--complete", ...words])).trim().split("\n");
  assert.doesNotMatch(await box.ok(["claude-backlog", "--help"]), /\btick\b/);
  assert.equal((await complete("")).join(" "), "start stop add status approve next stage test release done fail block");
  assert.deepEqual(await complete("stage", "list.md", ""), ["implement", "test", "release"]);
  await box.ok(["claude-backlog", "add", "--", "list.md", "--json", "is", "broken"]);
  assert.equal(box.read("list.md"), "- [ ] --json is broken\n");
  for (const words of [["add", "list.md"], ["add", "list.md", " "], ["next"], ["done", "list.md", "more"]]) {
    assert.equal((await box.run(["claude-backlog", ...words])).code, 2, words.join(" "));
  }
});
