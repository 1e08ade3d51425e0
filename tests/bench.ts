/** `deno task bench`: each piece of work against its baseline, taken in turn in one run, on each runtime. */
import { appendFileSync, readFileSync, truncateSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { printTable } from "../lib/cli.ts";
import { pause } from "../lib/wait.ts";
import { leaveRoot, prepare, program, ROOT } from "./support/programs.ts";
import { type Sandbox, sandbox, until } from "./support/sandbox.ts";

const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** The medians of ours and the baseline, run alternately after one round of warming up. */
async function compare(rounds: number, ours: () => Promise<number>, baseline: () => Promise<number>) {
  const pairs = [];
  for (let round = 0; round <= rounds; round++) pairs.push([await ours(), await baseline()]);
  return [0, 1].map((side) => median(pairs.slice(1).map((pair) => pair[side])));
}

/** What a live Claude would give its hook for an event. */
async function hookInput(box: Sandbox, sample: string) {
  const { id, pane, pid, dir } = await box.row({ project: "app" });
  const event = JSON.parse(readFileSync(join(ROOT, `tests/samples/hooks/${sample}.json`), "utf8"));
  box.write("event.json", { ...event, session_id: id, cwd: dir, transcript_path: box.transcriptPath(id) });
  const TMUX = await box.tmux("display", "-p", "#{socket_path},#{pid},0");
  return { env: { TMUX, TMUX_PANE: pane, CLAUDE_PID: String(pid), CLAUDE_PROJECT_DIR: dir } };
}

async function hookCpu(box: Sandbox, sample: string) {
  const options = await hookInput(box, sample);
  const launcher = box.read(".claude/hooks/session-track")!.split("\n").slice(0, 2).join("\n");
  box.write(
    "baseline",
    `${launcher}\nimport { readFileSync } from "node:fs";\nJSON.parse(readFileSync(0, "utf8"));\n`,
    0o755,
  );
  // `times` gives the user and system time of all the shell's descendants, the hook's run of tmux included.
  const cpuMs = (script: string) => async () => {
    const output = await box.ok(["bash", "-c", 'for n in {1..20}; do "$0" < event.json; done; times', script], options);
    return [...output.split("\n")[1].matchAll(/m([\d.]+)s/g)].reduce((sum, match) => sum + Number(match[1]), 0) * 1000 /
      20;
  };
  const result = await compare(5, cpuMs(box.path(".claude/hooks/session-track")), cpuMs("./baseline"));
  if (box.read(".claude-tmux/hook.log")) throw new Error(`The hook failed: ${box.read(".claude-tmux/hook.log")}`);
  return result;
}

async function notify(box: Sandbox) {
  const { pane } = await box.row({ project: "app" });
  let serial = 0;
  const timed = (send: (text: string) => Promise<unknown>) => async () => {
    await box.row({ project: "app", state: "finished" });
    const text = `message ${serial++}.`;
    const start = performance.now();
    await send(text);
    return (await until("the model has it", () => box.api.turns.find(({ texts }) => texts.join().includes(text)))).at -
      start;
  };
  return await compare(
    9,
    timed((text) => box.ok(["notify-session", "app", text])),
    timed(async (text) => {
      await box.tmux("send-keys", "-t", pane, "-l", text);
      await pause(600);
      await box.tmux("send-keys", "-t", pane, "Enter");
    }),
  );
}

/** Both sides are timed until Claude's own registry has six that are idle, and ours also until it has exited. */
async function restore(box: Sandbox) {
  for (const name of ["b", "c", "d", "e", "f"]) await box.converse(name);
  const rows = await box.list();
  const timed = (start: () => Promise<unknown>) => async () => {
    await until(
      "all are recorded",
      () => box.registered().every(({ sessionId, pid }) => box.record(sessionId)?.process?.pid === pid),
    );
    await box.killServer();
    const began = performance.now();
    await start();
    await until("six are up", () => box.registered().filter(({ status }) => status === "idle").length === 6, 20);
    return performance.now() - began;
  };
  const byHand = rows.flatMap((
    { id, dir, project },
  ) => [
    "new-session",
    "-d",
    "-s",
    `claude-${project}`,
    "-x",
    "160",
    "-y",
    "48",
    "-c",
    dir,
    "claude",
    "--resume",
    id!,
    ";",
  ]);
  return await compare(3, timed(() => box.ok(["claude-restore"])), timed(() => box.tmux(...byHand)));
}

/** The worst case: after `/resume`, the hook reads the end of a 600 MB transcript and never finds what it looks for. */
async function hookMemory(box: Sandbox) {
  const options = await hookInput(box, "SessionStart.resume");
  const event = JSON.parse(box.read("event.json")!);
  truncateSync(event.transcript_path, 600e6);
  appendFileSync(
    event.transcript_path,
    `\n${JSON.stringify({ type: "user", message: { content: "x".repeat(2000) } })}`.repeat(10_000),
  );
  const input = JSON.stringify({ ...event, session_id: "next" });
  const isMac = process.platform === "darwin";
  const { stderr } = await box.run(["/usr/bin/time", isMac ? "-l" : "-v", box.path(".claude/hooks/session-track")], {
    ...options,
    input,
  });
  if (!box.record("next")) throw new Error(`Cannot measure memory, which needs /usr/bin/time: ${stderr}`);
  return Number(stderr.match(/.*maximum resident.*/i)![0].match(/\d+/)![0]) * (isMac ? 1 : 1024) / 1e6;
}

await prepare("claude", "bun");
leaveRoot();
const rows = [["", "Work", "Ours", "Baseline", "Ratio", "At most", ""]];
for (const [name, runtime] of [["deno", process.execPath], ["bun", program("bun")]]) {
  console.error(`Measuring on ${name}…`);
  await using box = await sandbox({ runtime });
  await box.converse("app");
  const add = (work: string, most: number, [ours, baseline]: number[]) => {
    const ratio = ours / baseline;
    rows.push([
      name,
      work,
      `${ours.toFixed(1)} ms`,
      `${baseline.toFixed(1)} ms`,
      `${ratio.toFixed(2)}×`,
      `${most}×`,
      ratio <= most ? "ok" : "OVER",
    ]);
  };
  add("session-track, CPU for Stop", 2.5, await hookCpu(box, "Stop"));
  add("session-track, CPU for SessionStart", 2.5, await hookCpu(box, "SessionStart.startup"));
  add("notify-session, until the model has it", 0.4, await notify(box));
  add("restore of six", 2, await restore(box));
  const megabytes = await hookMemory(box);
  rows.push([
    name,
    "session-track, peak memory",
    `${megabytes.toFixed(0)} MB`,
    "",
    "",
    "80 MB",
    megabytes < 80 ? "ok" : "OVER",
  ]);
}
console.log(`${cpus().length} cores, ${cpus()[0].model}, ${process.platform}`);
printTable(rows);
process.exit(rows.some((row) => row.includes("OVER")) ? 1 : 0);
