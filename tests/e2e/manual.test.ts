import assert from "node:assert/strict";
import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { checkout } from "../support/checkout.ts";
import { ROOT, RUNTIME } from "../support/programs.ts";
import { sandbox, until } from "../support/sandbox.ts";

const read = (name) => readFileSync(join(ROOT, name), "utf8");

test("the README's commands take a newcomer from a clone to a restored conversation, and out again", async () => {
  const [[start], others, story] = [...read("README.md").matchAll(/```sh\n(.*?)\n```/gs)].map((
    match,
  ) => match[1].split("\n"));
  const { tasks } = JSON.parse(read("deno.json"));
  const { scripts } = JSON.parse(read("package.json"));
  for (const line of [start, ...others]) {
    const [, forNpm, forBun, forDeno] = line.match(/^npm (?:run )?(\S+) +# or: bun run (\S+), deno task ([\w:]+)/);
    assert.ok(forNpm === forBun && scripts[forNpm] && tasks[forDeno], line);
  }
  await using box = await sandbox({ install: false });
  const clone = await checkout(box, "claude-tmux-kit");
  box.mkdir("myapp");
  const terminal = await box.terminal("env PS1='ready:' bash --norc", 160, 60);
  const type = async (line) => {
    await until("the shell is back", async () => /^ready:\s*$(?![^])/m.test((await terminal.screen()).trimEnd()));
    await terminal.keys(`clear; ${line.replace(/ +#.*/, "")}`, "Enter");
  };
  const detachFrom = async (project) => {
    await terminal.sees(new RegExp(`Claude Code v.*~/${project}.*^❯`, "ms"));
    await terminal.keys("C-b", "d");
  };
  await type(`cd ${clone}; ${start.match(`${RUNTIME} \\w+ start`)}`);
  await terminal.sees(/Install\? \[Y\/n\]/);
  await terminal.keys("Enter");
  await terminal.sees(/Add the keys/);
  await terminal.keys("Enter", "Enter", "n", "Enter");
  await terminal.sees(/Press Enter/);
  await terminal.keys("Enter");
  await detachFrom("main");
  let ids;
  const outcomes = [
    () => detachFrom("myapp"),
    async () => {
      await until(
        "the reply is on disk",
        async () => box.transcript((await box.row({ project: "myapp" })).id).includes("Noted."),
      );
      assert.equal(box.api.count("[from:claude-tmux-kit] The API has moved"), 1);
      ids = box.liveIds();
    },
    async () => {
      await terminal.sees(/(✓ finished|• unseen) +myapp/);
      await terminal.keys("C-c");
    },
    () => terminal.sees(/myapp.*Said: Noted\./s),
    async () => {
      await terminal.sees(/myapp .* left awake: it has been idle for only.*ready:/s);
      assert.deepEqual(box.liveIds(), ids);
    },
    () => until("no Claude is left", () => !box.liveIds().length),
    async () => {
      await terminal.sees(/myapp .* restored.*"claude-tmux switch" takes you to them.*ready:/s);
      assert.deepEqual(box.liveIds(), ids);
    },
    () => terminal.sees(/^(?!.*✗).*✓ history/s),
    async () => {
      await terminal.sees(/Uninstall\? \[Y\/n\]/);
      await terminal.keys("Enter");
      await terminal.sees(/Uninstalled/);
      assert.deepEqual(readdirSync(box.path(".local/bin")), []);
    },
  ];
  assert.equal(story.length, outcomes.length);
  for (const [index, line] of story.entries()) {
    await type(line);
    await outcomes[index]();
  }
});

test("the contributors' example script runs from source, as the page says", async () => {
  const [, example] = read("docs/development.md").match(/^ {3}```ts\n( {3}#!.*?)^ {3}```/ms);
  await using box = await sandbox();
  const script = box.write("clone/scripts/claude-count.ts", example.replace(/^ {3}/gm, ""), 0o755);
  for (const name of ["lib", "node_modules", "package.json"]) symlinkSync(join(ROOT, name), box.path(`clone/${name}`));
  await box.launch("app");
  assert.deepEqual([await box.ok([script]), await box.ok([script, "--busy"])], ["1\n", "0\n"]);
  assert.match(await box.ok([script, "--help"]), /^Usage: claude-count .*Examples:/s);
});
