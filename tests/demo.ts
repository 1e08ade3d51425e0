/** `deno task demo`: the whole story with the real Claude Code, in a throwaway home and with no account. */
import process from "node:process";
import { messageOf, setScriptName } from "../lib/basics/cli/errors.ts";
import { quoteShell } from "../lib/rules/quote.ts";
import { offerMissing } from "../tools/system-packages.ts";
import { leaveRoot, prepare, systemPrograms } from "./support/programs.ts";
import { sandbox, until } from "./support/sandbox.ts";

let interrupted = false;

async function main() {
  const missing = offerMissing(systemPrograms(), { agreed: process.argv.includes("--install-missing") });
  if (missing.length) throw new Error(`Cannot run without ${missing.join(", ")}`);
  await prepare("claude");
  leaveRoot();
  process.on("SIGINT", () => interrupted = true);
  await using box = await sandbox();
  const show = async (...argv: string[]) => {
    if (interrupted) throw new Error("Interrupted");
    console.log("%s", `\n$ ${argv.map(quoteShell).join(" ")}\n${(await box.ok(argv)).trimEnd()}`);
  };
  console.log(`The real Claude Code on a mock API, with its own tmux server, in ${box.root}`);

  const work = { main: "Plan the release", api: "Add the orders endpoint", web: "Fix the login page" };
  for (const [project, prompt] of Object.entries(work)) {
    box.mkdir(project);
    await show("claude-launch", project, "--detach");
    await box.say(await box.row({ project }), prompt);
  }
  await show("notify-session", "api", "The login page needs /v2/session", "--from", "web");
  await until("the model has it", () => box.api.count("[from:web] The login page needs /v2/session"));
  await box.row({ project: "api", state: "finished" });
  await show("claude-tmux", "list");

  const ids = box.liveIds().join();
  console.log("\n$ tmux kill-server    # nothing was saved");
  await box.killServer();
  await show("claude-tmux", "list");
  await show("claude-restore");
  if (box.liveIds().join() !== ids) throw new Error("Not every conversation came back");

  const screen = await box.sees((await box.row({ project: "api" })).pane, /Add the orders endpoint/);
  const lines = screen.split("\n").map((line) => line.slice(0, 100).trimEnd()).filter(Boolean);
  console.log("%s", `\nThe api pane, after the restore:\n${lines.map((line) => `  │ ${line}`).join("\n")}`);
  console.log("\nAll three are back. Cleaning up.");
}

setScriptName("demo");
await main().catch((error) => {
  console.error(`demo: ${interrupted ? "Interrupted" : messageOf(error)}`);
  process.exitCode = 1;
});
