import { Sandbox, sandbox } from "../support/sandbox.ts";
import { compare, wallMs } from "./compare.ts";

/** The hooks and the count, with 500 old records and with 5,000. */

const EVENTS = { "Stop": "Stop", "SessionStart after /clear": "SessionStart" };

/** Each command with 5,000 closed records, against the same with 500. */
export async function records(runtime: string) {
  await using few = await sandbox({ runtime });
  await using many = await sandbox({ runtime });
  const lines = new Map<Sandbox, Record<string, string>>();
  for (const [box, count] of [[few, 500], [many, 5000]] as const) {
    const { id, pid, pane } = await box.converse("app");
    const record = box.record(id);
    for (let n = 0; n < count; n++) {
      const old = { ...record, id: `old-${n}`, dir: `/old/${n}`, process: undefined };
      const ended = { how: "closed", reason: "exited", at: Date.now() - n * 60_000 };
      box.write(`.local/state/claude-tmux/conversations/${old.id}.json`, { ...old, ended });
    }
    const hooks = Object.entries(EVENTS).map(([title, name]) => {
      const file = box.write(`${name}.json`, {
        session_id: id,
        cwd: box.path("app"),
        hook_event_name: name,
        source: "clear",
      });
      return [`session-track at ${title}`, `CLAUDE_PID=${pid} TMUX_PANE=${pane} .claude/hooks/session-track < ${file}`];
    });
    lines.set(box, {
      ...Object.fromEntries(hooks),
      count: "rm -f .local/state/claude-tmux/count.sh; claude-tmux count",
    });
  }
  const results = [];
  for (const name of Object.keys(lines.get(few) ?? {})) {
    const time = (box: Sandbox) => wallMs(box, lines.get(box)?.[name] ?? "false");
    results.push({ name, times: await compare(7, time(many), time(few)) });
  }
  return results;
}
