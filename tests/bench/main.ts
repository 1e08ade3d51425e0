/** `deno task bench [part…]`: each piece of work against its baseline, in turn, on each runtime. */
import { cpus } from "node:os";
import process from "node:process";
import { printTable } from "../../lib/basics/cli/table.ts";
import { leaveRoot, prepare, program } from "../support/programs.ts";
import { sandbox } from "../support/sandbox.ts";
import { backlog } from "./backlog.ts";
import { count } from "./count.ts";
import { history } from "./history.ts";
import { hookCpu, hookMemory, statusLine } from "./hooks.ts";
import { records } from "./records.ts";
import { scale } from "./scale.ts";
import { notify, restore } from "./sessions.ts";
import { hundredAsleep, wakeByEnter } from "./sleep.ts";
import { turnCpu } from "./turn.ts";
import { worktrees } from "./worktrees.ts";

await prepare("claude", "bun");
leaveRoot();
const isWanted = (part: string) => process.argv.length < 3 || process.argv.includes(part);
const rows = [["", "Work", "Ours", "Baseline", "Ratio", "At most", ""]];
for (const [name, runtime] of [["deno", process.execPath], ["bun", program("bun")]]) {
  console.error(`Measuring on ${name}…`);
  const add = (work: string, most: number, [ours, baseline]: number[], unit = "ms") => {
    const times = [ours, baseline].map((amount) => `${amount.toFixed(1)} ${unit}`);
    const ratio = ours / baseline;
    rows.push([
      name,
      work,
      ...times,
      `${ratio.toFixed(2)}×`,
      most === Infinity ? "" : `${most}×`,
      ratio <= most ? "ok" : "OVER",
    ]);
  };
  const addMemory = (work: string, most: number, size: number) =>
    rows.push([name, work, `${size.toFixed(0)} MB`, "", "", `${most} MB`, size < most ? "ok" : "OVER"]);
  if (isWanted("hooks")) {
    await using box = await sandbox({ runtime });
    await box.converse("app");
    add("session-track, CPU for Stop", 2.5, await hookCpu(box, "Stop"));
    add("session-track, CPU for SessionStart", 2.5, await hookCpu(box, "SessionStart.startup"));
    add("status-line", 2.5, await statusLine(box));
    addMemory("session-track, peak memory", 80, await hookMemory(box));
  }
  if (isWanted("turn")) {
    add("all CPU of a turn's hooks", name === "bun" ? 8 : 4, await turnCpu(runtime, { isWhole: true }));
    add("the same, with an entry for each script", Infinity, await turnCpu(runtime, { isWhole: false }));
  }
  if (isWanted("count")) {
    const { quiet, changed } = await count(runtime);
    add("count of 100, over a quiet minute", 3, quiet);
    add("count of 100, after a change", 3, changed);
  }
  if (isWanted("sessions")) {
    await using box = await sandbox({ runtime });
    await box.converse("app");
    add("notify-session, until the model has it", 0.3, await notify(box));
    add("restore of six", 1.5, await restore(box));
  }
  if (isWanted("sleep")) {
    await using box = await sandbox({ runtime });
    const { times, megabytes } = await hundredAsleep(box);
    add("100 asleep, against one idle Claude", 1, megabytes, "MB");
    add("claude-restore --asleep of 100, against six starts", 2, times);
    await using other = await sandbox({ runtime });
    add("from Enter to the input box", 1.3, await wakeByEnter(other));
  }
  if (isWanted("worktrees")) {
    await using box = await sandbox({ runtime });
    const { plain, withPackages, merge, mergeInPlace } = await worktrees(box);
    add("worktree-create and -remove", 3, plain);
    add("the same, with 20,000 files in node_modules", 3, withPackages);
    add("worktree-merge", 3, merge);
    add("worktree-merge, against a rebase in place", Infinity, mergeInPlace);
  }
  if (isWanted("backlog")) {
    await using box = await sandbox({ runtime });
    for (const { call, times } of await backlog(box)) add(`backlog ${call}, 10,000 items against 10`, 3, times);
  }
  if (isWanted("history")) {
    const { growth, megabytes, search, againstRipgrep, hook } = await history(runtime);
    add("first index of 1 GB, against 100 MB", 12, growth);
    addMemory("first index of 1 GB, peak memory", 300, megabytes);
    add("search of 1 GB, against grep -r", 0.2, search);
    add("search of 1 GB, against ripgrep", name === "bun" ? 0.35 : 0.8, againstRipgrep);
    add("export of a turn, 100 MB against small", 1.5, hook);
  }
  for (const { name, times } of isWanted("records") ? await records(runtime) : []) {
    add(`${name}, 5,000 records against 500`, 2, times);
  }
  for (const { name, fifty, growth } of isWanted("scale") ? await scale(runtime) : []) {
    add(`${name} of 50`, 6, fifty);
    add(`${name} of 500, against 50`, 10, growth);
  }
}
console.log(`${cpus().length} cores, ${cpus()[0].model}, ${process.platform}`);
await printTable(rows);
process.exit(rows.some((row) => row.includes("OVER")) ? 1 : 0);
