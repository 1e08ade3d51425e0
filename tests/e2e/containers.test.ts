import assert from "node:assert/strict";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { parseExec } from "../../scripts/watch/docker.ts";
import { canContain, CONTAINER, startContainer } from "../support/container.ts";
import { ROOT } from "../support/programs.ts";
import { sandbox, until } from "../support/sandbox.ts";

const skip = !canContain;
const MANUAL_MODE = "--permission-mode manual";
const SCAN = ".local/state/claude-tmux/containers.json";

async function claudeInside(box, ...where) {
  const pane = await box.shell("", ...where);
  await box.type(pane, `docker exec -it ${CONTAINER.name} claude ${MANUAL_MODE}`);
  await box.sees(pane, /^❯/m);
  await box.type(pane, "hello from inside");
  await box.sees(pane, /Noted/);
  return pane;
}

const scanned = (box, wanted) =>
  until(
    "a scan finds it",
    async () => (await box.ok(["claude-tmux", "scan-processes"]), (await box.list()).find(wanted)),
  );

test(
  "Claudes in a container are found with their panes and titles, and never resumed on the host",
  { skip },
  async () => {
    await using box = await sandbox();
    box.write(".claude/settings.json", {});
    const { calls } = await startContainer(box, ".claude");
    const panes = [await claudeInside(box, "new-session", "-s", "dev"), await claudeInside(box, "new-window")];
    await box.type(panes[1], "MOCK_BASH touch x");
    const { id } = await scanned(box, ({ why, pane }) => why === "permission: Bash touch x" && pane === panes[1]);
    assert.match(
      await box.ok(["claude-tmux", "list"]),
      /^✓ finished +myapp \[D\] +dev:0.0 .* A mock title\n⏸ waiting +myapp \[D\] +dev:1.0 .*\n$/,
    );
    assert.ok(
      box.read(`.claude-tmux/sessions/${id}.state`).endsWith([
        `DOCKER_CONTAINER=${CONTAINER.id}`,
        `DOCKER_CONTAINER_NAME=${CONTAINER.name}`,
        `CONTAINER_PROJECT=${box.path("myapp")}`,
        `CONTAINER_CONFIG_DIR=${box.path("inside/home/.claude")}`,
        `HOST_PROJECT=${box.path("myapp")}\n`,
      ].join("\n")),
    );

    box.write("hung", "");
    assert.match((await box.run(["claude-tmux", "update"])).stderr, /Docker did not answer/);
    const asked = calls().length;
    await until(
      "a list starts a scan, and does not wait for it",
      async () => (await box.list()).length === 2 && calls().length > asked,
    );
    const env = { CLAUDE_TMUX_DOCKER: "0" };
    assert.equal(await box.ok(["claude-tmux", "list", "--json"], { env }), "[]\n");
    rmSync(box.path("hung"));

    await box.killServer("-L", "engine");
    box.write("stopped", "");
    await scanned(box, (row) => row.id === id && row.state === "dead" && !row.restorable);
    assert.match(await box.fails(["claude-tmux", "switch", id]), /never resumed on the host/);
    assert.equal(await box.ok(["claude-restore"]), "Nothing to restore\n");
    assert.ok(box.transcriptPath(id));
    assert.match(await box.ok(["claude-launch", "myapp", "--dry-run"]), /--session-id/);
  },
);

const FINDS_BREADCRUMB = "grep -qs waiting ~/.claude-tmux/notifications/*";
const HOLD_HOOK = `until ${FINDS_BREADCRUMB}; do sleep 0.1; done;`;

for (const [when, beforePromptHook] of [["", ""], [", though the prompt's hook is late", HOLD_HOOK]]) {
  test(
    `with ~/.claude-tmux mounted, hooks inside report at once, and the host delivers their alert once${when}`,
    { skip },
    async () => {
      await using box = await sandbox();
      box.configure({ alerts: { command: 'echo "$1" >> ~/alerts' } });
      const settings = JSON.parse(box.read(".claude/settings.json"));
      const [promptHook] = settings.hooks.UserPromptSubmit[0].hooks;
      promptHook.command = `${beforePromptHook} ${promptHook.command}`;
      box.write("inside/home/.claude/settings.json", settings);
      await startContainer(box, ".claude-tmux");
      const pane = await claudeInside(box, "new-session");
      await box.type(pane, "MOCK_BASH touch x");
      const logged = (event) => box.read(".claude-tmux/hook.log").split(`: ${event} `).length - 1;
      await until("the wait has a breadcrumb", async () => (await box.run(["sh", "-c", FINDS_BREADCRUMB])).code === 0);
      await until("the hooks of both prompts have run", () => logged("UserPromptSubmit") === 2);
      assert.ok((await box.row({ project: "myapp", state: "waiting", why: "permission: Bash touch x" })).container);
      box.write(".claude-tmux/notifications/junk.json", '{"id": "x", "at": {}}');
      await Promise.all([1, 2, 3].map(() => box.ok(["claude-tmux", "deliver-notifications"])));
      await until("the later hook has run", () => logged("Notification"));
      await box.quiet();
      await box.ok(["claude-tmux", "update"]);
      assert.equal(
        box.read("alerts"),
        "Claude: myapp [D] is waiting: permission: Bash touch x\n",
      );
      assert.deepEqual(readdirSync(box.path(".claude-tmux/notifications")), []);
    },
  );
}

test("prefix + W scans the container of a docker pane, and then goes to the Claude that waits there", {
  skip,
}, async () => {
  await using box = await sandbox();
  box.write(".claude/settings.json", {});
  await startContainer(box, ".claude");
  // tmux takes the name of a pane's program from its first argument, which for our stand-in would be "sh".
  const pane = await box.shell("", "new-session", "-s", "dev");
  const standIn = box.path("../bin/docker");
  await box.type(pane, `bash -c 'exec -a docker sh ${standIn} exec -it ${CONTAINER.name} claude ${MANUAL_MODE}'`);
  await box.sees(pane, /^❯/m);
  await box.type(pane, "MOCK_BASH touch x");
  await box.sees(pane, /Do you want to proceed/);
  await box.tmux("source", box.write("conf", `run '${join(ROOT, "claude.tmux")}'\n`));
  await box.shell("", "new-session", "-s", "home");
  const terminal = await box.terminal("tmux attach -t home");
  await until("it is attached", () => box.tmux("list-clients"));
  assert.equal(box.read(SCAN), undefined);

  await terminal.keys("C-b", "W");
  await until("the key's scan has found the wait", () => box.read(SCAN)?.includes('"state":"waiting"'));
  await terminal.keys("C-b", "W");
  await until("its pane is shown", async () => await box.tmux("list-clients", "-F", "#{pane_id}") === pane);
});

test("a damaged scan is reported and set aside, and a newer one is never replaced", async () => {
  await using box = await sandbox();
  box.fake("docker");
  delete box.env.CLAUDE_TMUX_DOCKER;
  box.write(SCAN, '{"version": 2}');
  assert.match((await box.run(["claude-tmux", "list"])).stderr, /newer claude-tmux-kit/);
  assert.match(await box.fails(["claude-tmux", "scan-processes"]), /newer claude-tmux-kit/);
  assert.equal(box.read(SCAN), '{"version": 2}');

  box.write(SCAN, '{"found": 7}');
  assert.match((await box.run(["claude-tmux", "list"])).stderr, /it is damaged/);
  assert.match((await box.run(["claude-tmux", "scan-processes"])).stderr, /was damaged, and is kept/);
  assert.deepEqual([box.read(`${SCAN}.damaged`), JSON.parse(box.read(SCAN)).found], ['{"found": 7}', []]);
});

test("a damaged or newer breadcrumb is reported, and holds back no other alert", async () => {
  await using box = await sandbox();
  box.configure({ alerts: { command: 'echo "$1" >> ~/alerts' } });
  const crumb = { id: "a", project: "app", state: "waiting", title: "", why: "a plan", error: null, at: Date.now() };
  box.write(".claude-tmux/notifications/1-damaged.json", "{");
  box.write(".claude-tmux/notifications/2-newer.json", { ...crumb, id: "b", version: 2 });
  box.write(".claude-tmux/notifications/3-valid.json", crumb);
  const { stderr } = await box.run(["claude-tmux", "deliver-notifications"]);
  assert.match(stderr, /Deleted 1 damaged alert.*\n.*Cannot read 1 alert .*newer kit/);
  assert.equal(box.read("alerts"), "Claude: app [D] is waiting: a plan\n");
  assert.deepEqual(readdirSync(box.path(".claude-tmux/notifications")), ["2-newer.json"]);
});

test("docker exec's command line is read as Docker reads it", () => {
  const cases = {
    "docker exec -it box claude": "box claude",
    "/usr/bin/docker exec -i -t -u node -e A=b -w /w 7c0a /bin/bash -l": "7c0a bash",
    "docker --context x container exec -itw /w --user=1 --env A box zsh": "box zsh",
    "docker exec -unode box sh": "box sh",
    "docker run -it image exec a b": undefined,
    "vim docker": undefined,
  };
  for (const [line, expected] of Object.entries(cases)) {
    const exec = parseExec(line.split(" "));
    assert.equal(exec && `${exec.container} ${exec.program}`, expected, line);
  }
});
