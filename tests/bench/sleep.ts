/** A hundred sleeping conversations, against Claudes that are awake. */
import { readFileSync } from "node:fs";
import { readProcesses } from "../../lib/basics/processes.ts";
import { Sandbox, until } from "../support/sandbox.ts";
import { compare } from "./compare.ts";

const SLEEPERS = 100;
const SIZE = ["-x", "160", "-y", "48"];

/** The proportional set size of a process and all under it, in MB. Only Linux gives it. */
function pssMb(pid: number): number {
  const own = Number(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8").match(/^Pss: +(\d+)/m)![1]) * 1024 / 1e6;
  return readProcesses().children(pid).reduce((sum, { id }) => sum + pssMb(id.pid), own);
}

const allUp = (box: Sandbox, count: number) =>
  until("all are up", () => box.registered().filter(({ status }) => status === "idle").length === count, 20);

/** Both sides begin with an Enter in a pane, and end when the screen has the input box. */
export async function wakeByEnter(box: Sandbox) {
  const { id, dir, pane } = await box.converse("app");
  const shell = await box.shell("app", "new-session", "-s", "work");
  const timed = async (target: string) => {
    const began = performance.now();
    await box.tmux("send-keys", "-t", target, "Enter");
    await until("the box shows", async () => /^─+\n❯/m.test(await box.screen(target)), 20);
    const tookMs = performance.now() - began;
    await allUp(box, 1);
    return tookMs;
  };
  const other = await box.converse("other");
  await box.exit(other);
  await box.sleep({ id, pane });
  return await compare(7, async () => {
    const tookMs = await timed(pane);
    await box.sleep({ id, pane });
    return tookMs;
  }, async () => {
    await box.tmux("send-keys", "-t", shell, "-l", `clear; cd ${dir}/../other; claude --resume ${other.id}`);
    const tookMs = await timed(shell);
    await box.exit({ pane: shell, pid: box.registered()[0].pid });
    await box.sees(shell, /\$ *\s*$/);
    return tookMs;
  });
}

/** Six conversations are real, and the hundred are copies of one of them, each with a folder and a session of its own. */
export async function hundredAsleep(box: Sandbox) {
  const six = [await box.converse("a")];
  await until("its hooks have ended", () => box.record(six[0].id)?.prompted);
  const oneClaudeMb = pssMb(six[0].pid);
  for (const name of ["b", "c", "d", "e", "f"]) six.push(await box.converse(name));
  await box.killServer();
  const record = box.record(six[0].id)!;
  const transcript = box.transcript(record.id);
  const copies = Array.from({ length: SLEEPERS }, (_, number) => {
    const [id, project] = [crypto.randomUUID(), `p${number}`];
    const dir = box.mkdir(project);
    const path = box.write(`.claude/projects/${dir.replace(/[^a-z0-9]/gi, "-")}/${id}.jsonl`, transcript);
    const place = { ...record.place, session: `claude-${project}`, paneId: `%${number + 10}` };
    return { ...record, id, dir, project, folderId: undefined, transcript: path, place };
  });

  let sleepersMb = 0;
  const times = await compare(3, async () => {
    box.forgetRecords();
    for (const copy of copies) box.write(`.local/state/claude-tmux/conversations/${copy.id}.json`, copy);
    const began = performance.now();
    await box.ok(["claude-restore", "--asleep"]);
    const tookMs = performance.now() - began;
    const asleep = (await box.list()).filter(({ state, pane }) => state === "asleep" && pane);
    if (asleep.length !== SLEEPERS) throw new Error(`Only ${asleep.length} are asleep in a pane`);
    const pids = new Set(await box.panes("#{pane_pid}"));
    const [server] = await box.panes("#{pid}");
    // The server's children are the placeholders, so this counts tmux's share too.
    sleepersMb = pids.size === SLEEPERS ? pssMb(Number(server)) : NaN;
    await box.killServer();
    await until(
      "the placeholders have ended",
      async () => !(await box.run(["pgrep", "-f", `${box.home}/.*/asleep/`])).stdout,
      200,
    );
    return tookMs;
  }, async () => {
    const began = performance.now();
    await box.tmux(
      ...six.flatMap(({ id, dir }) => ["new-session", "-d", ...SIZE, "-c", dir, "claude", "--resume", id, ";"]),
    );
    await allUp(box, six.length);
    const tookMs = performance.now() - began;
    await box.killServer();
    return tookMs;
  });
  return { times, megabytes: [sleepersMb, oneClaudeMb] };
}
