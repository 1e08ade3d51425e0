import assert from "node:assert/strict";
import { appendFileSync, existsSync } from "node:fs";
import { test } from "node:test";
import { event } from "../support/events.ts";
import { exchange, transcriptAt } from "../support/history.ts";
import { program } from "../support/programs.ts";
import { sandbox, until } from "../support/sandbox.ts";

const STATE = ".local/state/claude-tmux";
const caughtUp = (box) =>
  until("qmd has caught up", () => box.read(`${STATE}/qmd-due`) === box.read(`${STATE}/qmd-done`));

test("with the real qmd, a huge file is moved aside, and a new conversation is found", async () => {
  await using box = await sandbox();
  // "embed" and "query" would download models.
  const calls = box.fake("qmd", `case $1 in embed|query) exit ;; esac; exec ${program("bun")} ${program("qmd")} "$@"`);
  assert.equal(await box.ok(["specstory-sync", "--setup-qmd"]), "specstory: added\nclippings: added\n");
  assert.match(await box.ok(["specstory-sync", "--setup-qmd", "--exclude-history"]), /already there.*left out/s);
  assert.match(await box.ok(["qmd", "context", "list"]), /Past Claude Code conversations/);
  await caughtUp(box);

  const huge = box.write(".claude/History/app/huge.md", "word ".repeat(12e6));
  assert.match(await box.ok(["specstory-sync", "--outliers"]), /^60.0 MB +~\/.claude\/History\/app\/huge.md\n$/);
  assert.ok(existsSync(huge));
  await box.ok(["specstory-sync", "--outliers", "--yes"]);
  assert.deepEqual([existsSync(huge), box.read(".claude/History-oversized/app/huge.md").length], [false, 60e6]);
  await box.say(await box.launch("app"), "about a zeppelin");
  const search = (...args) => box.run(["qmd", "search", "zeppelin", "--json", ...args]).then(({ stdout }) => stdout);
  await until("qmd finds it", async () => (await search("-c", "specstory")).includes("qmd://specstory/app/"), 500);
  assert.doesNotMatch(await search(), /specstory/);
  await box.ok(["claude-recall", "--semantic", "what flies?"]);
  assert.ok(calls().includes("query -n 10 what flies?"));
  await caughtUp(box);
});

test("a burst gives one run of qmd at a time, update before embed, and a last run that sees everything", async () => {
  await using box = await sandbox();
  box.fake(
    "qmd",
    `case $1 in
    update) echo "update in $PWD: $(cat ~/.claude/History/*/*.md | grep -c ^burst)" >> ~/runs; until [ -e ~/go ]; do sleep 0.05; done ;;
    embed) echo embed >> ~/runs ;;
  esac`,
  );
  const fire = (id) => {
    const transcript_path = transcriptAt(box, id, id, "");
    appendFileSync(transcript_path, exchange("burst"));
    return box.ok(["specstory-sync"], {
      input: event("Stop", { session_id: id, transcript_path, last_assistant_message: "Noted." }),
    });
  };
  await fire("first");
  await until("qmd runs", () => box.read("runs"));
  await Promise.all([..."abcdefgh"].map(fire));
  box.write("go", "");
  await caughtUp(box);
  assert.equal(box.read("runs"), "update in /: 1\nembed\nupdate in /: 9\nembed\n");
});
