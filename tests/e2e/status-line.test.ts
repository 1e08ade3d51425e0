import assert from "node:assert/strict";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { starshipVariables } from "../../hooks/status-line/starship.ts";
import { parseStatusInput } from "../../lib/adapters/claude/status-input.ts";
import { findProgram } from "../../lib/basics/programs.ts";
import { MANUAL } from "../support/events.ts";
import { program, ROOT } from "../support/programs.ts";
import { sandbox } from "../support/sandbox.ts";

const HOOK = ".claude/hooks/status-line";
const starship = findProgram("starship");
const sample = (name) => JSON.parse(readFileSync(join(ROOT, `tests/samples/statusline/${name}.json`), "utf8"));
const busy = (dir) => ({
  ...sample("after-turn"),
  workspace: { current_dir: dir },
  cost: { total_cost_usd: 0.708 },
  context_window: {
    context_window_size: 1e6,
    used_percentage: 84,
    current_usage: { input_tokens: 9000, cache_read_input_tokens: 690_000, output_tokens: 50_000 },
  },
  rate_limits: {
    five_hour: { used_percentage: 42.9, resets_at: Date.now() / 1000 + 167.5 * 60 },
    seven_day: { used_percentage: 7, resets_at: Date.now() / 1000 + 133.5 * 3600 },
  },
});

test("the line has context, model, directory, branch, cost and limit, and fits; nulls are ordinary", async () => {
  await using box = await sandbox();
  await box.ok([
    "sh",
    "-c",
    "git init -q repo; cd repo; git -c user.name=t -c user.email=t@t commit -qm m --allow-empty; git worktree add -qb feat/x ../tree",
  ]);
  const line = (payload, env = { NO_COLOR: "1" }) => box.ok([HOOK], { input: JSON.stringify(payload), env });
  const payload = busy(box.mkdir("tree/src"));
  assert.equal(await line(payload), "ctx 84% · Opus 5.6 · src · feat/x · $0.71 · 5h 42% (2h 47m)\n");
  assert.ok((await line(payload, {})).startsWith("\x1b[31mctx 84%"));
  assert.equal(await line(payload, { NO_COLOR: "1", COLUMNS: "40" }), "ctx 84% · feat/x · 5h 42% (2h 47m)\n");
  assert.equal(await line(sample("fresh")), "ctx - · Opus 5.6 · project · $0.00\n");
  for (
    const odd of [null, {}, [], {
      model: null,
      cost: "x",
      context_window: { current_usage: null },
      rate_limits: { five_hour: null },
    }]
  ) {
    assert.equal(await line(odd), "ctx -\n");
  }
  assert.equal(await line({ model: { id: "a\x1b]0;b\x07" } }), "ctx - · a ]0;b\n");
});

for (const name of ["claude", "oldClaude"]) {
  test(`in ${name}, it shows how many other sessions wait, and a message still gets through`, async () => {
    await using box = await sandbox({ claude: program(name) });
    await box.ok([join(ROOT, "dist/claude-kit.js"), "install", "--yes", "--status-line"]);
    const [here, other] = [
      await box.converse("here"),
      await box.converse("other", "--", "--permission-mode", name === "claude" ? MANUAL[2] : "default"),
    ];
    await box.type(other.pane, "MOCK_BASH touch x");
    await box.sees(here.pane, /ctx \d+% · .* · here · \$0\.\d\d · ⏸1 waiting/);
    assert.match(await box.ok(["notify-session", "here", "--as-user", "hello"]), /^delivered/);
  });
}

test("Starship gets starship-claude's variables", () => {
  const variables = starshipVariables(parseStatusInput(JSON.stringify(busy("/x"))), { waiting: 2, stopped: 0 });
  const names = "CONTEXT PERCENT_RAW CURRENT_TOKENS MODEL_NERD COST RATE_5H RATE_7D EXCEEDS_200K WAITING".split(" ");
  assert.deepEqual(names.map((name) => variables[`CLAUDE_${name}`]), [
    "69%",
    "69",
    "699000",
    "\u{f16a6} opus 5.6",
    "$0.71",
    "42% (2h 47m)",
    "7% (5d 13h)",
    "false",
    "2",
  ]);
  assert.deepEqual(starshipVariables(parseStatusInput("{}"), { waiting: 0, stopped: 0 }), { CLAUDE_CONTEXT: "~~%" });
});

test(
  "the real Starship draws the line, and a broken configuration gives the built-in one",
  { skip: !starship },
  async () => {
    await using box = await sandbox();
    symlinkSync(starship, box.path("../bin/starship"));
    await box.ok(["git", "init", "-qb", "trunk", "app"]);
    box.write(
      ".claude/starship.toml",
      `format = '\${custom.context} $directory$git_branch\${env_var.CLAUDE_MODEL_NERD}'
add_newline = false
env_var.CLAUDE_MODEL_NERD.format = '$env_value'
custom.context = { command = 'echo "$CLAUDE_CONTEXT"', when = true, format = '$output' }`,
    );
    const options = { input: JSON.stringify(busy(box.path("app"))) };
    assert.match(await box.ok([HOOK], options), /^69% .*app.*trunk.*opus 5.6\n$/);
    box.write(".claude/starship.toml", "format = [");
    assert.match(await box.ok([HOOK], options), /ctx 84%/);
    assert.match(box.read(".claude-tmux/hook.log"), /Starship failed/);
  },
);
