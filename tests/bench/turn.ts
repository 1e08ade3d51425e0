/** What the hooks of a real turn cost, with all that they leave running. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { JOINED_PROGRAMS } from "../../lib/basics/manifest.ts";
import { quoteShell } from "../../lib/rules/quote.ts";
import { crowd } from "../support/crowd.ts";
import { ROOT } from "../support/programs.ts";
import { sandbox, until } from "../support/sandbox.ts";
import { baselineScript, compare, PARSE_STDIN } from "./compare.ts";

const TURN_EVENTS = ["UserPromptSubmit", "Stop"];

/** The CPU of a turn's hooks beside 20 other sessions, against one script that reads the same turn's last event. */
export async function turnCpu(runtime: string, { isWhole }: { isWhole: boolean }) {
  await using box = await sandbox({ runtime, install: false });
  const only = isWhole ? [] : ["--only", "claude-launch", ...JOINED_PROGRAMS];
  await box.ok([join(ROOT, "dist/claude-kit.js"), "install", "--yes", ...only]);
  box.configure({ roots: ["~"] });
  const baseline = baselineScript(box, ".claude/hooks/session-track", PARSE_STDIN);

  const counted = (side: string, command: string) => {
    const words = ["python3", join(ROOT, "tests/bench/all-cpu.py"), box.path("cpu.log"), command].map(quoteShell);
    return { type: "command", command: `[ ! -e ${box.path(side)} ] || exec ${words.join(" ")}`, async: true };
  };
  const { hooks } = JSON.parse(box.read(".claude/settings.json")!);
  const groups = TURN_EVENTS.flatMap((event) => hooks[event]);
  for (const group of groups) group.hooks = [counted("ours.on", group.hooks[0].command)];
  hooks.Stop.push({ hooks: [counted("baseline.on", baseline)] });
  box.write(".claude/settings.json", { hooks });

  const app = await box.launch("app");
  await crowd(box, 20);
  let turns = 0;
  const turn = (side: string, hookCount: number) => async () => {
    box.write("cpu.log", "");
    box.write(side, "");
    await box.say(app, `turn ${++turns}`);
    const amounts = () => box.read("cpu.log")!.split("\n").filter(Boolean).map(Number);
    await until("every hook's work has ended", () => amounts().length === hookCount);
    await box.ok(["rm", side]);
    return amounts().reduce((sum, amount) => sum + amount);
  };
  const result = await compare(9, turn("ours.on", groups.length), turn("baseline.on", 1));

  assert.doesNotMatch(box.read(".claude-tmux/hook.log") ?? "", /Error/);
  assert.equal(await box.tmux("display", "-pt", app.pane, "#{@claude-unseen}"), "•");
  await box.ok(["grep", "-rq", `turn ${turns - 1}`, ".claude/History"]);
  return result;
}
