import assert from "node:assert/strict";
import { test } from "node:test";
import { github, project } from "../support/backlog.ts";
import { sandbox, until } from "../support/sandbox.ts";

const labels = (...names) => names.map((name) => ({ name }));
const pullRequest = (number, fields) => ({
  number,
  url: `https://github.com/me/app/pull/${number}`,
  head: "main",
  body: "",
  state: "OPEN",
  mergeCommit: null,
  isCrossRepository: false,
  ...fields,
});

test("no source means .backlog.yml, whose commands need approval, and whose {message} stays text", async () => {
  await using box = await sandbox();
  const title = 'it\'s "$(touch ~/ran)"';
  const { sh, fails, work, landed } = await project(box, `- [ ] ${title}\n☐ two\n`);
  assert.match(await fails(["claude-backlog", "next"], 2), /there is no .backlog.yml here/);
  const yml = [
    "\ufefffile: ~/app/backlog.md",
    "deploy: '[[ -e one ]] && echo ok >> ~/deployed'",
    "notify: printf '%s\\n' {message} '{message}' \"{message}\" >> ~/told",
    "single_session_lock: true",
  ].join("\r\n");
  box.write("app/.backlog.yml", yml);
  assert.match(await fails(["claude-backlog", "next"]), /Ignoring .*: single_session_lock.*asks to run.*not approved/s);
  assert.match(await fails(["claude-backlog", "approve"]), /Nothing was approved/);
  await box.ok(["claude-backlog", "approve", "app", "--yes"]);
  await work(JSON.parse(await sh("cd src; claude-backlog next --json")), "one");

  box.write("app/.backlog.yml", yml.replace("echo ok", "echo changed"));
  assert.match(await fails(["claude-backlog", "release"]), /not approved/);
  assert.deepEqual(await landed(), []);
  box.write("app/.backlog.yml", yml);
  await sh("claude-backlog release; claude-backlog done");
  assert.deepEqual([await landed(), box.read("deployed"), box.read("ran")], [["one"], "ok\n", undefined]);
  const told = box.read("told").trimEnd().split("\n").map((line) => line.replace(/ \(pushed.*/, ""));
  assert.deepEqual(told, Array(3).fill(`Backlog [app]: done: "${title}"`));
  assert.match(await sh("claude-backlog next"), /^reason: no item is open; passed over 1 task-like line: "☐ two"/m);
});

test("nothing is pushed to main where .backlog.yml asks for a pull request, or cannot be read", async () => {
  await using box = await sandbox();
  const hub = github(box);
  const { cb, next, sh, refuses, work, landed, remote } = await project(box, "- [ ] one\n- [ ] two\n- [ ] three\n");
  box.configure({ projects: { app: { backlog: { release: "push" } } } });
  await sh("echo .backlog.yml >> .git/info/exclude");
  await work(await next(), "one");
  const files = [
    ["echo 'pr_required: maybe' >", /"pr_required" must be true or false/],
    ["ln -s nowhere", /link to nothing/],
    ["mkdir", /Cannot read ~\/app\/.backlog.yml/],
    ["echo 'pr_required: yes' >", /has come to require pull requests/],
  ];
  for (const [make, error] of files) {
    await sh(`rm -rf .backlog.yml; ${make} .backlog.yml`);
    assert.match(await refuses("release"), error);
  }
  await cb("block", "late");
  box.write("app/.backlog.yml", "pr_required: true\npr_poll_interval: 90\n");
  await work(await next(), "two");
  assert.match(await cb("release"), /pull\/1/);
  assert.equal((await next()).wakeSeconds, 90);

  box.write("app/.backlog.yml", "pr_required: true\npr_timeout: 1\n");
  await sh(`git clone -q ${remote} ~/other; cd ~/other; echo 'pr_required: true' > .backlog.yml`);
  await sh("cd ~/other; git add .; git commit -qm rule; git push -q");
  const third = await until("the pull request is overdue", async () => {
    const tick = await next();
    return tick.state === "work" && tick;
  });
  assert.match(box.read("app/backlog.md"), /\[-\] two .*pr_timeout/);
  await cb("block", third.title);

  // Now only the remote has the file.
  await sh("rm .backlog.yml");
  await cb("add", "four");
  await work(await next(), "four");
  assert.match(await cb("release"), /pull\/2/);
  assert.deepEqual([await landed(), hub().pulls.length], [["rule"], 2]);
});

test("a [project] tag sends an item to that project, with that project's settings", async () => {
  await using box = await sandbox();
  const { cb, next, sh, work, landed, remote } = await project(box, "- [ ][API] one\n- [ ] [docs] two\n");
  await sh(`git clone -q --bare ${remote} ~/hub/api.git; git clone -q ~/hub/api.git ~/api; mkdir ~/docs`);
  const deploy = 'echo "$BACKLOG_PROJECT_DIR" >> ~/deployed';
  box.configure({ projects: { api: { backlog: { deploy, attempts: 5 } }, app: { backlog: { test: "false" } } } });
  const tick = await next();
  assert.deepEqual([tick.dir, tick.attempts], [box.path("api"), 5]);
  await work(tick, "one");
  for (const step of ["release", "done"]) await cb(step);
  assert.deepEqual([await landed(), await sh("git -C ~/hub/api.git log -1 --format=%s")], [[], "one"]);
  assert.equal(box.read("deployed"), `${box.path("api")}\n`);
  assert.equal(box.read("app/backlog.md"), "- [x][API] one\n- [ ] [docs] two\n");
  const untagged = await next();
  assert.equal(untagged.dir, box.path("app"));
  assert.match(untagged.note, /No project is called "docs"/);
});

test("[~] waits for its pull request, and then deploys the main branch; [!] is never taken", async () => {
  await using box = await sandbox();
  const hub = github(box);
  const list = "- [!] failed — why\n- [ ] new\n- [~] [app] closed — PR #1 me/app\n- [~] [app] old — PR #2 me/app\n";
  const { cb, next, sh, refuses, remote } = await project(box, list);
  box.configure({ backlog: { deploy: "git log -1 --format=%s >> ~/deployed" } });
  hub((hub) => hub.pulls = [pullRequest(1, { state: "CLOSED" }), pullRequest(2)]);
  assert.match((await next()).reason, /pull request is open: \S+pull\/2/);
  assert.match(await refuses("done"), /waits for me\/app#2/);
  hub((hub) => hub.down = true);
  assert.match(await refuses("next"), /HTTP 502/);

  await sh(`git clone -q ${remote} ~/other; cd ~/other; git commit -qm old --allow-empty`);
  const oid = await sh("cd ~/other; git rev-parse HEAD; git commit -qm later --allow-empty; git push -q");
  hub((hub) => {
    hub.down = false;
    Object.assign(hub.pulls[1], { state: "MERGED", mergeCommit: { oid } });
  });
  assert.equal((await next()).stage, "deploy");
  for (const step of ["release", "done"]) await cb(step);
  assert.equal(box.read("deployed"), "later\n");
  assert.match(box.read("app/backlog.md"), /^- \[!\] failed — why\n- \[ \] new\n- \[!\] .*without a merge\)\n- \[x\] /);
  assert.equal((await next()).title, "new");
});

test("issues go by the file's label and order, after one that awaits its pull request", async () => {
  await using box = await sandbox();
  const hub = github(box, [
    { title: "soon", labels: labels("todo", "soon") },
    { title: "bug", labels: labels("todo", "bug") },
    { title: "failed", labels: labels("todo", "now", "failed") },
    { title: "taken", labels: labels("todo", "now", "in-progress") },
    { title: "now", labels: labels("todo", "now") },
    { title: "awaiting", labels: labels("pr-pending") },
  ]);
  const { cb, sh } = await project(box);
  box.write("app/.backlog.yml", "repo: me/app\nlabel: todo\npriority: [now, soon]\n");
  const next = async () => JSON.parse(await sh("claude-backlog next --json"));
  hub((hub) => {
    hub.labels.push("pr-pending");
    hub.pulls = [pullRequest(7, { body: "Closes #6\n" }), pullRequest(8, { body: "Closes #60" })];
  });
  assert.match((await next()).reason, /pull\/7/);
  const oid = await sh("git rev-parse HEAD");
  hub((hub) => {
    Object.assign(hub.pulls[0], { state: "MERGED", mergeCommit: { oid } });
    hub.issues[5].state = "CLOSED";
  });
  for (const title of ["awaiting", "now", "bug", "soon"]) {
    assert.equal((await next()).title, title);
    await cb("done");
  }
  assert.deepEqual(hub().issues[5].labels, []);
  assert.match(await sh("claude-backlog next 2>&1"), /#3, which has the label "failed".*#4.*state: finished/s);
});
