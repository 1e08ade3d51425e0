/** Stands in for many Claudes: each is a process of that name in a pane, with a registry entry, a record and a transcript. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { readProcesses } from "../../lib/basics/processes.ts";
import { ROOT } from "./programs.ts";
import { Sandbox, until } from "./sandbox.ts";

const sample = (name: string) => readFileSync(join(ROOT, "tests/samples", name), "utf8");

export async function crowd(box: Sandbox, count: number, transcript = sample("transcripts/auto-titled.jsonl")) {
  const entry = JSON.parse(sample("sessions/pid-idle.json"));
  const screen = box.write("screen.txt", sample("screens/idle.txt"));
  for (let n = 0; n < count; n++) {
    const cwd = box.mkdir(`p${n}`);
    box.write(`p${n}/.git/HEAD`, "ref: refs/heads/main\n");
    const command = ["bash", "-c", `cat ${screen}; exec -a claude cat`];
    const size = ["-x", "100", "-y", "34"];
    const pid = Number(
      await box.tmux("new", "-dP", "-F#{pane_pid}", ...size, "-s", `claude-p${n}`, "-c", cwd, ...command),
    );
    await until("it runs", () => readProcesses().argv(pid)[0] === "claude", 2);
    const sessionId = crypto.randomUUID();
    const procStart = readProcesses().get(pid)!.id.start;
    box.write(`.claude/sessions/${pid}.json`, { ...entry, pid, sessionId, cwd, procStart, nameSource: "derived" });
    box.write(`.claude/projects/${cwd.replace(/[^a-z0-9]/gi, "-")}/${sessionId}.jsonl`, transcript);
  }
  // As the hook would have left them.
  for (const { id } of await box.list()) {
    box.editRecord(id!, () => ({ tracked: true, prompted: true, transcript: box.transcriptPath(id!) }));
  }
}
