/** Starts one Claude in a pane, and watches until it is up. */
import process from "node:process";
import { findClaude, readRegistry, SESSION_VARIABLES, withoutSessionVariables } from "../../adapters/claude/claude.ts";
import { findTmux, readLastLines, readScreen, writeToPane } from "../../adapters/tmux/tmux.ts";
import { readText, removeFile, writeAtomic } from "../../basics/files.ts";
import { statePath } from "../../basics/paths.ts";
import { lineage, readProcesses } from "../../basics/processes.ts";
import { joinPaths, searchPath } from "../../basics/programs.ts";
import { waitFor } from "../../basics/wait.ts";
import type { Conversation, Place } from "../../rules/model.ts";
import type { Destination } from "../../rules/placement.ts";
import { quoteShell } from "../../rules/quote.ts";
import { readFocus, RESUME_DIALOG, stepsToFullResume } from "../../rules/screen.ts";
import { runInPane } from "./run-in-pane.ts";

const RUN_TIMEOUT_MS = 10_000;
const LOOK_EVERY_MS = 300;
/** With only one of the two signs of being up, a registry status or an input box, it must hold this long. */
const ONE_SIGN_MS = 1500;

/** A Claude that is alive: ready, stopped at a dialog, or still starting when the wait ran out. */
export interface Started {
  state: "up" | "waiting" | "starting";
  /** The dialog that it waits at. */
  dialog?: string;
  place: Place;
}

export interface StartRequest {
  conversation: Pick<Conversation, "dir" | "account" | "path">;
  program?: string;
  args: string[];
  socket: string;
  to: Destination;
  reserved: Place[];
  timeoutMs: number;
}

/** Starts Claude. If it exits at once, the error has what it printed. */
export async function startClaude(request: StartRequest): Promise<Started> {
  const { conversation, socket, to, reserved } = request;
  const script = statePath("start", `${crypto.randomUUID().slice(0, 8)}.sh`);
  writeAtomic(script, startScript(request));
  try {
    const place = await runInPane(socket, to, reserved, conversation.dir, script);
    const pid = await waitFor(() => Number(readText(`${script}.pid`)), RUN_TIMEOUT_MS, 10);
    if (!pid) throw new Error("its pane did not run the command");
    return await waitUntilUp(pid, place, conversation.account, request.timeoutMs);
  } finally {
    removeFile(script);
    removeFile(`${script}.pid`);
  }
}

/** A file for `/bin/sh`, so that no login shell parses the arguments and no key shows in a list of processes. */
function startScript({ conversation: { dir, account, path }, program, args }: StartRequest): string {
  const PATH = joinPaths(path, searchPath());
  const forwarded = Object.entries(withoutSessionVariables(process.env))
    .filter(([name]) => /^(ANTHROPIC|CLAUDE_CODE|XDG)_\w+$/.test(name));
  const variables = Object.entries({ ...Object.fromEntries(forwarded), PATH, CLAUDE_CONFIG_DIR: account });
  return [
    // A pane of our own would close, and take the error with it. In a user's shell the error stays anyway.
    `[ "$PPID" = "$(t=\${TMUX%,*}; echo "\${t##*,}")" ] &&`,
    `  ${quoteShell(findTmux())} set-option -p -t "$TMUX_PANE" remain-on-exit failed 2>/dev/null`,
    'echo $$ > "$0.pid"; /bin/rm -f "$0"',
    `cd ${quoteShell(dir)} || exit`,
    `unset ${SESSION_VARIABLES.join(" ")} CLAUDE_CONFIG_DIR`,
    ...variables.flatMap(([name, value]) => value === undefined ? [] : `export ${name}=${quoteShell(value)}`),
    `exec ${[program ?? findClaude(PATH), ...args].map(quoteShell).join(" ")}\n`,
  ].join("\n");
}

async function waitUntilUp(
  pid: number,
  place: Place,
  account: string | undefined,
  timeoutMs: number,
): Promise<Started> {
  let lookedAt = performance.now();
  let firstSignAt: number | undefined;
  const check = async (): Promise<Started | undefined> => {
    const processes = readProcesses();
    if (!processes.get(pid)) throw new Error(await exitMessage(place));
    const status = readRegistry(account, processes)
      .find((entry) => !entry.background && lineage(entry.process.pid, processes).includes(pid))?.status;
    // Each look costs a run of tmux, which would slow the start that we are waiting for.
    if (!status && performance.now() - lookedAt < LOOK_EVERY_MS) return undefined;
    lookedAt = performance.now();
    const screen = readScreen(place);
    const focus = screen && readFocus(screen);
    if (focus?.kind === "dialog") {
      if (focus.name === RESUME_DIALOG && await chooseFullResume(place)) return undefined;
      return { state: "waiting", dialog: focus.name, place };
    }
    const hasBox = focus?.kind === "empty" || focus?.kind === "draft";
    if (!hasBox && !status) return undefined;
    firstSignAt ??= lookedAt;
    return (hasBox && status) || lookedAt - firstSignAt > ONE_SIGN_MS ? { state: "up", place } : undefined;
  };
  return await waitFor(check, timeoutMs, 30) ?? { state: "starting", place };
}

async function exitMessage(place: Place): Promise<string> {
  // tmux may not have read its last words yet. In a shell, earlier output ends at our command.
  const printed = (): string => readLastLines(place).join("\n").replace(/^.*\/start\/\w{8}\.sh'?$\n?/ms, "");
  const text = await waitFor(printed, 500);
  return `Claude exited at once${text ? `: ${text.split("\n").slice(-12).join("\n")}` : ", and printed nothing"}`;
}

/** Answers the one dialog that we may. Its default would replace the conversation with a summary. */
export async function chooseFullResume(place: Place): Promise<boolean> {
  const steps = (): number | undefined => {
    const screen = readScreen(place);
    return screen && !screen.inMode ? stepsToFullResume(screen) : undefined;
  };
  for (let left = steps(); left !== undefined; left = steps()) {
    writeToPane(place, left === 0 ? "\r" : left > 0 ? "\x1b[B" : "\x1b[A", "keys");
    if (!await waitFor(() => steps() !== left, 3000, 50)) return false;
    if (left === 0) return true;
  }
  return false;
}
