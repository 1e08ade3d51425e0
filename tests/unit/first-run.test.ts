import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { COMMANDS } from "../../lib/basics/manifest.ts";
import { countLikeFiles } from "../../scripts/kit/changes.ts";
import { chooseRoots } from "../../scripts/kit/first-run/roots.ts";
import { helpByTask, TASKS } from "../../scripts/kit/help.ts";
import { mentionedScripts } from "../../scripts/kit/old-scripts.ts";
import { lineThatLoads, loadsOurPlugin } from "../../scripts/kit/tmux-config.ts";
import { planPackages } from "../../tools/system-packages.ts";
import { withoutTaskVariables } from "../../tools/task-environment.ts";
import { ROOT } from "../support/programs.ts";

const read = (file) => readFileSync(join(ROOT, file), "utf8");

test("missing programs are installed by the system's manager, as root unless it is Homebrew", () => {
  const cases = [
    ["apt-get brew sudo", false, "sudo apt-get update -qq; sudo apt-get install -y -qq tmux iproute2"],
    ["dnf sudo", true, "dnf install -y tmux iproute"],
    ["apk doas", false, "doas apk add tmux iproute2"],
    ["brew sudo", false, "brew install tmux ip"],
    ["pacman", false, ""],
    ["sudo", true, ""],
  ];
  for (const [programs, isRoot, expected] of cases) {
    const commands = planPackages(["tmux", "ip"], { isRoot, has: (name) => programs.split(" ").includes(name) });
    assert.equal(commands.map((argv) => argv.join(" ")).join("; "), expected);
  }
});

test("the fetch of a runtime passes over the versions that the scripts pass over, and agrees with them on its path", () => {
  for (const shared of [/in 0\.\*\|.*?\)/, /\$\{XDG_DATA_HOME.*?\/bun/]) {
    assert.equal(read("tools/run.sh").match(shared)[0], read("lib/run.sh").match(shared)[0]);
  }
});

test("what a task runner adds to the environment does not reach tmux", () => {
  const PATH = "/k/node_modules/.bin:/npm/lib/node-gyp-bin:/tmp/bun-node-ab12:/usr/bin";
  const env = { PATH, npm_config_prefix: "/usr", INIT_CWD: "/k", NODE: "/n", NODE_ENV: "test", NPM_TOKEN: "t" };
  assert.deepEqual(withoutTaskVariables(env), { PATH: "/usr/bin", NODE_ENV: "test", NPM_TOKEN: "t" });
  const editorAfter = ([EDITOR, runner]) =>
    withoutTaskVariables({ EDITOR, npm_config_user_agent: `${runner}/1` }).EDITOR;
  assert.deepEqual([["vi", "npm"], ["vim", "npm"], ["vi", "bun"]].map(editorAfter), [undefined, "vim", "vi"]);
});

test("the roots are the projects' parents, fullest first, and never a scratch, hidden or system folder", () => {
  const roots = (projects, home = "/home/me") =>
    chooseRoots(projects, { home, temporary: ["/tmp"] }).map(({ dir, projectCount }) => `${dir} ${projectCount}`);
  assert.deepEqual(roots(["/srv/a", "/home/me/code/a", "/home/me/code/b", "/home/me/code/b"]), [
    "/home/me/code 2",
    "/srv 1",
  ]);
  const noRoots = ["", "/app", "/.config/nvim", "/a__worktrees/fix", "/a/node_modules/b"].map((dir) =>
    `/home/me${dir}`
  );
  assert.deepEqual(roots([...noRoots, "/", "/etc", "/home", "/home/other", "/tmp/x/y"]), []);
  assert.deepEqual(roots(["/tmp/me/code/a"], "/tmp/me"), ["/tmp/me/code 1"]);
  assert.equal(roots([..."abcdefg"].map((name) => `/${name}/app`)).length, 5);
});

test("a brief list counts like files, and names the rest", () => {
  const file = (verb, name) => ({ what: `${verb} ${name}`, oneOf: { verb, noun: "command", folder: "~/bin" } });
  const list = [file("add", "a"), { what: "edit" }, file("update", "b"), file("add", "c")];
  assert.deepEqual(countLikeFiles(list).map(({ what }) => what), ["add 2 commands in ~/bin", "edit", "update b"]);
});

test("the line that loads the plugin is known again at any path, but not in a comment", () => {
  for (const checkout of ["/kit", "/my plugin's #1"]) {
    assert.ok(loadsOurPlugin(`set -g mouse on\n${lineThatLoads(checkout)}`, checkout));
    assert.ok(!loadsOurPlugin(`# ${lineThatLoads(checkout)}`, checkout));
  }
});

test("an old script is found by its full path in a cron line, an alias, a plist or Markdown", () => {
  const cases = [
    ["@reboot bash ~/claude.sh main >/dev/null", ["/h/claude.sh"]],
    ['alias c="$HOME/a b/claude.sh"', ["/h/a b/claude.sh"]],
    ['"${HOME}"/x/claude.sh; /y/a\\ b/notify-session.sh', ["/h/x/claude.sh", "/y/a b/notify-session.sh"]],
    ["<string>/a b/ensure-claude-session.sh</string>", ["/a b/ensure-claude-session.sh"]],
    ["Run `bash ~/h/worktree-create.sh`, or /z/claude.sh.", ["/h/h/worktree-create.sh", "/z/claude.sh"]],
    ["scripts/claude.sh $CLAUDE_PROJECT_DIR/worktree-create.sh ~/my-claude.sh ~/claude.sh.replaced", []],
  ];
  for (const [text, expected] of cases) assert.deepEqual(mentionedScripts(text, "/h"), expected, text);
});

test("the help by task fits 80 by 24 with a prompt, and has each command that a person runs", () => {
  const lines = helpByTask().split("\n");
  assert.ok(lines.length < 24 && lines.every((line) => line.length < 80), helpByTask());
  const shown = Object.values(TASKS).flat().map(([line]) => line.split(" ")[0]);
  const forHooksAndTimers = ["ensure-session", "resurrect-patch", "worktree-create", "specstory-sync"];
  assert.deepEqual(COMMANDS.filter((name) => !shown.includes(name)), forHooksAndTimers);
});

test("each subcommand and flag in the help by task and in main's skill is in that command's own help", () => {
  const inSkill = [...read("skills/claude-sessions/SKILL.md").matchAll(/\| `(.*)` +\|/g)].map(([, line]) => line);
  const examples = ["api", "api@fix", "fix", "words", "todo.md", "100"];
  for (const line of [...Object.values(TASKS).flat().map(([line]) => line), ...inSkill]) {
    const [name, ...words] = line.split(" ");
    const help = read(`scripts/${name}.ts`).match(/^Usage:.*?`;$/ms)[0];
    const unknown = words.filter((word) => /^[a-z-]/.test(word) && !examples.includes(word) && !help.includes(word));
    assert.deepEqual(unknown, [], line);
  }
});
