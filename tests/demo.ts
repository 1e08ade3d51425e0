/**
 * `deno task demo`: a crash, a restore and a continued turn, with the real Claude Code in a throwaway home and with no
 * account. `--record FILE` also writes what the terminal showed, as an animated SVG.
 */
import { writeFileSync } from "node:fs";
import { hostname } from "node:os";
import process from "node:process";
import { parseArgs } from "node:util";
import { messageOf, setScriptName } from "../lib/basics/cli/errors.ts";
import { quoteShell } from "../lib/rules/quote.ts";
import { offerMissing } from "../tools/system-packages.ts";
import { leaveRoot, prepare, ROOT, systemPrograms } from "./support/programs.ts";
import { isAlive, type Sandbox, sandbox, until } from "./support/sandbox.ts";
import { type Frame, framesToSvg } from "./support/screen-svg.ts";

const OPTIONS = { "install-missing": { type: "boolean" }, record: { type: "string" } } as const;
const SIZE = { columns: 100, lines: 26 };
/** A green prompt, and commands in bold. */
const SHELL = String.raw`env PS1='\[\e[1;32m\]$ \[\e[39m\]' PS0='\e[m' bash --norc`;
const AT_PROMPT = /(^|\n)\$\s*$/;
const TYPING_SECONDS = 1.2;

const TASKS = { api: "Migrate the orders table", docs: "Update the guide", web: "Fix the login page" };
const MESSAGE = "The login page needs /v2/session";
const LAST_REPLY = "The crash cut ./migrate short. I will see how far it got, and go on from there.";
/** What the mock does for a prompt that has this pattern. */
const PLAY = [
  { pattern: /Your last turn was cut off/, order: `MOCK_SAY ${LAST_REPLY}` },
  { pattern: new RegExp(`^ ?${TASKS.api}\\s*$`), order: "MOCK_BASH ./migrate" },
];

type Terminal = Awaited<ReturnType<Sandbox["terminal"]>>;

let interrupted = false;

async function main() {
  const { values: flags } = parseArgs({ args: process.argv.slice(2), options: OPTIONS });
  const missing = offerMissing(systemPrograms(), { agreed: flags["install-missing"] });
  if (missing.length) throw new Error(`Cannot run without ${missing.join(", ")}`);
  await prepare("claude");
  leaveRoot();
  process.on("SIGINT", () => interrupted = true);
  await using box = await sandbox();
  console.log(`The real Claude Code on a mock API, with its own tmux server, in ${box.root}`);

  await startWork(box);
  const frames = await crashAndRecover(box);
  if (flags.record) record(frames, flags.record, box);
  console.log("\nAll three are back. Cleaning up.");
}

function stopIfInterrupted() {
  if (interrupted) throw new Error("Interrupted");
}

/** Leaves three conversations: one in the middle of a command, one asleep and one finished. */
async function startWork(box: Sandbox) {
  const show = async (...argv: string[]) => {
    stopIfInterrupted();
    console.log("%s", `\n$ ${argv.map(quoteShell).join(" ")}\n${(await box.ok(argv)).trimEnd()}`);
  };
  box.api.model.play = (texts) => {
    const part = PLAY.find(({ pattern }) => texts.some((text) => pattern.test(text)));
    return Promise.resolve(part?.order ?? "");
  };
  box.addSettings({ permissions: { allow: ["Bash(./migrate)"] } });
  box.write("api/migrate", "#!/bin/sh\necho once >> ran\nexec sleep 600\n", 0o755);
  box.write(".tmux.conf", "set -g status-left-length 30\nset -g focus-events on\n");

  for (const [project, task] of Object.entries(TASKS)) {
    box.mkdir(project);
    await show("claude-launch", project, "--detach", "--prompt", task, "--", "--name", task);
  }
  await box.row({ project: "web", state: "finished", outcome: "done" });
  await show("notify-session", "web", MESSAGE, "--from", "api");
  await until("the model has it", () => box.api.count(`[from:api] ${MESSAGE}`));
  await box.row({ project: "web", state: "finished" });
  await box.row({ project: "docs", outcome: "done" });
  await show("claude-tmux", "sleep", "docs");
  const { id } = await box.row({ project: "api" });
  await until("the migration runs", () => box.read("api/ran") && box.transcript(id).includes('"name":"Bash"'));
}

/** Types the rest of the story into a terminal, and returns what that showed. */
async function crashAndRecover(box: Sandbox) {
  const terminal = await box.terminal(SHELL, SIZE.columns, SIZE.lines);
  const frames: Frame[] = [];
  const film = async (seconds: number) => frames.push({ screen: await terminal.styledScreen(), seconds });
  const enter = async (line: string) => {
    await typeAtPrompt(terminal, line);
    await film(TYPING_SECONDS);
    await terminal.keys("Enter");
  };
  const run = async (line: string, secondsToRead: number) => {
    await enter(line);
    const screen = await terminal.sees(AT_PROMPT);
    console.log("%s", `\n${screen.slice(screen.lastIndexOf(`$ ${line}`)).replace(AT_PROMPT, "")}`);
    await film(secondsToRead);
  };

  const ids = box.liveIds().join();
  const pids = box.registered().map(({ pid }) => pid);
  await run("claude-tmux list", 2.5);
  await run("tmux kill-server    # or pull the plug; nothing was saved", 0.8);
  await until("no Claude is left", () => !pids.some(isAlive));
  await run("claude-tmux list", 2.5);
  await run("claude-restore", 4);
  if (box.liveIds().join() !== ids) throw new Error("Not every conversation came back");
  await run("claude-tmux continue --all", 3);
  await box.row({ project: "api", outcome: "done" });
  if (box.read("api/ran") !== "once\n") throw new Error("The migration ran again");

  await enter("claude-tmux switch api");
  const screen = await terminal.sees(/go on from there.*^❯.*\[claude-api\]/ms);
  await film(8);
  console.log("%s", `\n$ claude-tmux switch api\n${screen.replace(/\s*\n/g, "\n").replace(/^/gm, "  │ ")}`);
  return frames;
}

async function typeAtPrompt(terminal: Terminal, line: string) {
  stopIfInterrupted();
  await terminal.sees(AT_PROMPT);
  await terminal.keys("-l", line);
  await until(`${line} shows`, async () => (await terminal.screen()).trimEnd().endsWith(line));
}

/** The still picture is the shell's screen at its fullest, before tmux covers it. */
function record(frames: Frame[], file: string, box: Sandbox) {
  const shown = frames.map(({ screen }) => screen).join("\n");
  const local = [box.root, ROOT, `"${hostname()}"`].find((text) => shown.includes(text));
  if (local) throw new Error(`Not writing ${file}: the terminal showed ${local}, which is this machine's`);
  writeFileSync(file, framesToSvg(frames, SIZE, { still: frames.length - 2 }));
}

setScriptName("demo");
await main().catch((error) => {
  console.error(`demo: ${interrupted ? "Interrupted" : messageOf(error)}`);
  process.exitCode = 1;
});
