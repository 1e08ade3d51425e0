/** What `session-track` and the status line cost. */
import assert from "node:assert/strict";
import { appendFileSync, readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { crowd } from "../support/crowd.ts";
import { ROOT } from "../support/programs.ts";
import { Sandbox } from "../support/sandbox.ts";
import { baselineScript, compare, cpuMs, PARSE_STDIN, peakMegabytes, wallMs } from "./compare.ts";

/** What a live Claude would give its hook for an event. */
async function hookInput(box: Sandbox, sample: string) {
  const { id, pane, pid, dir } = await box.row({ project: "app" });
  const event = JSON.parse(readFileSync(join(ROOT, `tests/samples/hooks/${sample}.json`), "utf8"));
  box.write("event.json", { ...event, session_id: id, cwd: dir, transcript_path: box.transcriptPath(id) });
  const TMUX = await box.tmux("display", "-p", "#{socket_path},#{pid},0");
  return { env: { TMUX, TMUX_PANE: pane, CLAUDE_PID: String(pid), CLAUDE_PROJECT_DIR: dir } };
}

export async function hookCpu(box: Sandbox, sample: string) {
  const options = await hookInput(box, sample);
  baselineScript(box, ".claude/hooks/session-track", PARSE_STDIN);
  const each = (script: string) => cpuMs(box, `${script} < event.json`, options, 20);
  const result = await compare(5, each(".claude/hooks/session-track"), each("./baseline"));
  assert.doesNotMatch(box.read(".claude-tmux/hook.log") ?? "", /session-track/);
  return result;
}

/** The worst case: after `/resume`, the hook reads the end of a 600 MB transcript and never finds what it looks for. */
export async function hookMemory(box: Sandbox) {
  const options = await hookInput(box, "SessionStart.resume");
  const event = JSON.parse(box.read("event.json")!);
  truncateSync(event.transcript_path, 600e6);
  appendFileSync(
    event.transcript_path,
    `\n${JSON.stringify({ type: "user", message: { content: "x".repeat(2000) } })}`.repeat(10_000),
  );
  const input = JSON.stringify({ ...event, session_id: "next" });
  const megabytes = await peakMegabytes(box, [box.path(".claude/hooks/session-track")], { ...options, input });
  assert.ok(box.record("next"));
  return megabytes;
}

/** The status line, beside 50 other sessions. */
export async function statusLine(box: Sandbox) {
  const payload = JSON.parse(readFileSync(join(ROOT, "tests/samples/statusline/after-turn.json"), "utf8"));
  await crowd(box, 50);
  box.write("status.json", { ...payload, workspace: { current_dir: box.path("p0") } });
  const line = ".claude/hooks/status-line < status.json";
  assert.match(await box.ok(["sh", "-c", line]), /p0.*main/);
  baselineScript(box, ".claude/hooks/status-line", PARSE_STDIN);
  return await compare(15, wallMs(box, line), wallMs(box, "./baseline < status.json"));
}
