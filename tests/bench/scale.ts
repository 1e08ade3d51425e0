/** Commands that look at every pane, with 50 and with 500 of them. */
import assert from "node:assert/strict";
import { crowd } from "../support/crowd.ts";
import { isAlive, sandbox, until } from "../support/sandbox.ts";
import { baselineScript, compare, wallMs } from "./compare.ts";

/** Without the link, each save is a new snapshot and is written. */
const LINES = {
  snapshot: "rm -f .cache/tmux-claude-resurrect/snapshots/latest; claude-snapshot save",
  list: "claude-tmux list",
};

/** For each command: 50 panes against an empty script and one listing of them, and 500 panes against 50. */
export async function scale(runtime: string) {
  await using few = await sandbox({ runtime });
  await using many = await sandbox({ runtime });
  const real = await few.converse("app");
  const transcript = few.transcript(real.id);
  const server = Number(await few.tmux("display", "-p", "#{pid}"));
  await few.exit(real);
  await until("the server has ended", () => !isAlive(server));
  for (const [box, count] of [[few, 50], [many, 500]] as const) {
    await crowd(box, count, transcript);
    assert.match(await box.ok(["claude-snapshot", "save"]), new RegExp(`^Saved ${count} conversations`));
    assert.equal((await box.list()).filter(({ title }) => title).length, count);
  }
  const baseline = wallMs(few, `${baselineScript(few, ".local/bin/claude-tmux")}; tmux list-panes -a`);
  const results = [];
  for (const [name, line] of Object.entries(LINES)) {
    const fifty = await compare(7, wallMs(few, line), baseline);
    results.push({ name, fifty, growth: await compare(3, wallMs(many, line), wallMs(few, line)) });
  }
  return results;
}
