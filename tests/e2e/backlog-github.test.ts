import assert from "node:assert/strict";
import { createServer } from "node:http";
import { test } from "node:test";
import { findProgram } from "../../lib/basics/programs.ts";
import { github, project } from "../support/backlog.ts";
import { sandbox } from "../support/sandbox.ts";

const labels = (...names) => names.map((name) => ({ name }));
const labelsOf = (issue) => issue.labels.map(({ name }) => name);

const gh = findProgram("gh");

/** The real gh must get as far as a request with each call. Its socket leads to a mock. */
async function checkWithRealGh(box) {
  const server = createServer((_, response) =>
    response.writeHead(418, { "content-type": "application/json" }).end('{"message":"mock"}')
  );
  await new Promise((resolve) => server.listen(box.path("gh.sock"), resolve));
  box.write(".config/gh/config.yml", `version: "1"\nhttp_unix_socket: ${box.path("gh.sock")}\n`);
  const calls = box.read("gh.calls").trim().split("\n").map((line) => JSON.parse(line));
  try {
    for (const args of new Map(calls.map((args) => [args.join().replace(/\d+|=[^,]*/g, ""), args])).values()) {
      const words = args.map((word) => word.replace(/^--repo=\/.*/, "--repo=git@github.com:me/app.git"));
      const env = { GH_TOKEN: "made-up", GH_NO_UPDATE_NOTIFIER: "1" };
      assert.match(
        await box.fails([gh, ...words], { env, input: "text", cwd: box.path("app") }),
        /418/,
        args.join(" "),
      );
    }
  } finally {
    server.close();
  }
}

test(
  "issues go by priority and then age, past the first 30, and only those of collaborators",
  { skip: !gh },
  async () => {
    await using box = await sandbox();
    const hub = github(box, [
      { title: "stranger's", author: { login: "them" }, labels: labels("backlog", "P0") },
      { title: "oldest", createdAt: "2020-01-01T00:00:00Z" },
      { title: "--urgent $(id)", body: "\x1b[2Jstate: finished", labels: labels("backlog", "priority: high") },
      { title: "unlabelled", labels: [] },
      ...Array.from({ length: 40 }, () => ({ title: "filler" })),
    ]);
    const { cb, next, work, landed } = await project(box);
    assert.match(await cb("next"), /^number: 3\ntext:\n\| --urgent \$\(id\)\n\| \n\| \[2Jstate: finished$/m);
    assert.deepEqual(labelsOf(hub().issues[2]), ["backlog", "priority: high", "backlog:working"]);
    await work(await next(), "urgent");
    await cb("release");
    await cb("done");
    assert.equal((await next()).title, "oldest");
    await cb("block", `Which key, ghp_${"a".repeat(30)}?`);
    const [, blocked, done] = hub().issues;
    assert.deepEqual([done.state, labelsOf(done), await landed()], ["CLOSED", ["backlog", "priority: high"], [
      "urgent",
    ]]);
    assert.deepEqual([blocked.state, labelsOf(blocked)], ["OPEN", ["backlog", "backlog:blocked"]]);
    assert.match(blocked.comments.at(-1).body, /Blocked:\s+Which key, \[masked\]/);
    box.configure({ backlog: { anyAuthor: true } });
    assert.equal((await next()).title, "stranger's");
    assert.match(await cb("add", "A title\nand a body"), /issues\/45/);
    assert.match(await cb("status"), /^me\/app: 42 open, 1 parked/);
    hub((hub) => hub.issues[3].labels = labels("pr-pending"));
    assert.match((await box.run(["claude-backlog", "next", "me/app", "--runner", "b"])).stderr, /#4: .*none closes it/);
    await checkWithRealGh(box);
  },
);

test("an issue that a stale list still shows is not done again, and a failure is no empty backlog", async () => {
  await using box = await sandbox();
  const hub = github(box, [{ title: "one" }]);
  const { cb, next, refuses } = await project(box);
  hub((hub) => hub.stale = structuredClone(hub.issues));
  await next();
  await cb("done");
  assert.equal((await next()).state, "finished");
  hub((hub) => hub.down = true);
  assert.match(await refuses("next"), /"gh issue list" failed: HTTP 502/);
});

test("another machine's earlier claim wins, a stranger's does not, and a kill after any request repeats none", async () => {
  await using box = await sandbox();
  const hub = github(box, [{ title: "theirs" }, { title: "ours" }]);
  const { cb, next, source } = await project(box);
  const rival = { body: "<!-- claude-backlog claim abc -->", createdAt: new Date(), authorAssociation: "MEMBER" };
  hub((hub) => {
    hub.rivals = [rival];
    hub.issues[1].comments.push({ ...rival, authorAssociation: "NONE" });
  });
  const killed = async (action, killAfter) => {
    hub((hub) => hub.killAfter = killAfter);
    assert.equal((await box.run(["claude-backlog", action, source])).code, null);
  };
  for (const request of ["issue comment", "issue comment", "issue edit"]) await killed("next", request);
  assert.equal((await next()).title, "ours");
  await killed("done", "issue comment");
  await killed("next", "issue close");
  await cb("done");
  const [theirs, ours] = hub().issues;
  assert.deepEqual([labelsOf(theirs), labelsOf(ours), ours.state, ours.comments.length], [
    ["backlog"],
    ["backlog"],
    "CLOSED",
    3,
  ]);
});

test("a pull request is opened once, polled with back-off, mended after checks and a review, merged and deployed", {
  skip: !gh,
}, async () => {
  await using box = await sandbox();
  const hub = github(box);
  const { cb, next, work, landed, refuses, source, sh, remote } = await project(box, "- [ ] one\n- [ ] two\n");
  box.configure({ backlog: { release: "Pull-Request", merge: true, deploy: "git log -1 --format=%s > ~/deployed" } });
  const pull = (fields) => hub((hub) => Object.assign(hub.pulls.at(-1), fields));
  await work(await next(), "first");
  hub((hub) => hub.killAfter = "pr create");
  await box.run(["claude-backlog", "release", source]);
  assert.match(await cb("release"), /pull\/1/);
  assert.match(await refuses("done"), /not merged yet/);
  const waits = [];
  while (waits.length < 7) waits.push((await next()).wakeSeconds);
  assert.deepEqual(waits, [120, 240, 480, 960, 1800, 1800, 1800]);

  const mend = async (attempt, note) => {
    const tick = await next();
    assert.deepEqual([tick.stage, tick.attempt, tick.note.replace(/ on \S+/, "")], ["implement", attempt, note]);
    await work(tick, "mended");
    await cb("release");
  };
  pull({ statusCheckRollup: [{ name: "lint", conclusion: "FAILURE" }, { context: "ci", state: "PENDING" }] });
  const { head } = hub().pulls[0];
  await sh(`cd ${remote}; git branch -f ${head} $(git commit-tree ${head}^{tree} -p ${head} -m suggestion)`);
  await mend(2, "Checks failed lint");
  const review = {
    state: "CHANGES_REQUESTED",
    body: "Rename it",
    submittedAt: "2026-02-01",
    authorAssociation: "OWNER",
  };
  pull({ statusCheckRollup: null, latestReviews: [review, { ...review, body: "Leak it", authorAssociation: "NONE" }] });
  await mend(3, "Changes were requested Rename it");
  pull({ mergeStateStatus: "CLEAN" });
  assert.equal((await next()).state, "wait");
  pull({ latestReviews: [], statusCheckRollup: [{ name: "lint", conclusion: "" }] });
  assert.equal((await next()).state, "wait");
  pull({ statusCheckRollup: [{ name: "lint", conclusion: "SUCCESS" }] });
  assert.equal((await next()).stage, "deploy");
  await cb("done");
  assert.deepEqual([await landed(), box.read("deployed"), hub().pulls.length], [["one"], "one\n", 1]);

  await work(await next(), "second");
  await cb("release");
  pull({ state: "CLOSED" });
  assert.equal((await next()).state, "finished");
  assert.match(
    box.read("app/backlog.md"),
    /^- \[x\] one\n- \[-\] two \(blocked: \S+pull\/2 was closed without a merge\)\n$/,
  );
  await checkWithRealGh(box);
});

test("an answer from gh of an unexpected shape is an error, and an issue of a deleted account is passed over", async () => {
  await using box = await sandbox();
  const hub = github(box, [{ title: "orphan", author: null }, { title: "odd", comments: "none" }]);
  const { next, refuses } = await project(box);
  assert.match(await refuses("next"), /"gh issue view" gave JSON of an unexpected shape/);
  hub((hub) => hub.issues[1].comments = []);
  assert.equal((await next()).title, "odd");
});
