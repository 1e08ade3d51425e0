/** The count, which tmux asks for every few seconds, with 100 conversations. */
import assert from "node:assert/strict";
import { crowd } from "../support/crowd.ts";
import { sandbox, until } from "../support/sandbox.ts";
import { baselineScript, compare, wallMs } from "./compare.ts";

const SCRIPT = ".local/state/claude-tmux/count.sh";
/** With a `status-interval` of 5, tmux asks this often before a count expires. */
const COUNTS_PER_MINUTE = 12;

/** The mean count of a minute in which nothing changes, and a count after a change. */
export async function count(runtime: string) {
  await using box = await sandbox({ runtime });
  await crowd(box, 100);
  await until("the count has settled", async () => {
    assert.equal(await box.ok(["claude-tmux", "count"]), "•100\n");
    return (await box.run(["sh", SCRIPT])).code === 0;
  });
  const baseline = `${baselineScript(box, ".local/bin/claude-tmux")}; tmux list-panes -a`;
  const minuteOf = (line: string) =>
    wallMs(box, `rm -f ${SCRIPT}; for i in {1..${COUNTS_PER_MINUTE}}; do ${line}; done`);
  const minute = await compare(3, minuteOf("claude-tmux count"), minuteOf(baseline));
  const changed = await compare(5, wallMs(box, `rm -f ${SCRIPT}; claude-tmux count`), wallMs(box, baseline));
  return { quiet: minute.map((ms) => ms / COUNTS_PER_MINUTE), changed };
}
