/** Starts one Claude in a pane, and watches until it is up. */
import process from "node:process";
import { findClaude, SESSION_VARIABLES, variablesForClaude } from "../../adapters/claude/claude.ts";
import { readRegistry } from "../../adapters/claude/registry.ts";
import { readLastLines, readScreen, writeToPane } from "../../adapters/tmux/screens.ts";
import { findTmux } from "../../adapters/tmux/tmux.ts";
import { readText, removeFile, writeAtomic } from "../../basics/files.ts";
import { statePath } from "../../basics/paths.ts";
import { lineage, type Processes, readProcesses } from "../../basics/processes.ts";
import { joinPaths, searchPath } from "../../basics/programs.ts";
import { waitFor } from "../../basics/wait.ts";
import type { Conversation, Place } from "../../rules/model.ts";
import type { Destination } from "../../rules/placement.ts";
import { quoteShell } from "../../rules/quote.ts";
import type { Started } from "../../rules/revival-result.ts";
import { readFocus, RESUME_DIALOG, stepsToFullResume } from "../../rules/screen.ts";
import { runInPane } from "./run-in-pane.ts";

const RUN_TIMEOUT_MS = 10_000;
const LOOK_EVERY_MS = 300;
/** There are two signs of being up: a status in the registry, and an input box. One alone must hold this long. */
const ONE_SIGN_MS = 1500;
const MAX_ERROR_LINES = 12;
const LAST_OUTPUT_WAIT_MS = 500;
const KEY_TIMEOUT_MS = 3000;

export interface StartRequest {
  conversation: Pick<Conversation, "dir" | "account" | "envPath">;
  program?: string;
  args: string[];
  socket: string;
  to: Destination;
  /** The places that other lost conversations will want. */
  reserved: Place[];
  timeoutMs: number;
}

/** Claude ended before it was up. */
export class ExitedAtOnce extends Error {
  constructor(readonly printed: string) {
    super(`Claude exited at once${printed ? `: ${printed}` : ", and printed nothing"}`);
  }
}

/** Starts Claude. It throws `ExitedAtOnce` if Claude does not stay. */
export async function startClaude(request: StartRequest): Promise<Started> {
  const { conversation, socket, to, reserved } = request;
  const script = statePath("start", `${crypto.randomUUID().slice(0, 8)}.sh`);
  writeAtomic(script, startScript(request));
  try {
    const place = await runInPane({ socket, to, reserved, dir: conversation.dir, script });
    const pid = await waitFor(() => Number(readText(`${script}.pid`)), RUN_TIMEOUT_MS, 10);
    if (!pid) throw new Error("its pane did not run the command");
    return await waitUntilUp(pid, place, request);
  } finally {
    removeFile(script);
    removeFile(`${script}.pid`);
  }
}

/** A file for `/bin/sh`, so that no login shell parses the arguments and no key shows in a list of processes. */
function startScript({ conversation: { dir, account, envPath }, program, args }: StartRequest): string {
  const PATH = joinPaths(envPath, searchPath());
  const variables = Object.entries({ ...variablesForClaude(process.env), PATH, CLAUDE_CONFIG_DIR: account });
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

async function waitUntilUp(pid: number, place: Place, { conversation, timeoutMs }: StartRequest): Promise<Started> {
  let lookedAt = performance.now();
  let firstSignAt: number | undefined;
  const check = async (): Promise<Started | undefined> => {
    const processes = readProcesses();
    if (!processes.get(pid)) throw new ExitedAtOnce(await lastWordsIn(place));
    const hasStatus = hasRegistryStatus(pid, conversation.account, processes);
    // Each look at the screen costs a run of tmux, which would slow the start that we are waiting for.
    if (!hasStatus && performance.now() - lookedAt < LOOK_EVERY_MS) return undefined;
    lookedAt = performance.now();
    const screen = readScreen(place);
    const focus = screen && readFocus(screen);
    if (focus?.kind === "dialog") {
      if (focus.name === RESUME_DIALOG && await chooseFullResume(place)) return undefined;
      return { kind: "at-dialog", dialog: focus.name, place };
    }
    const hasBox = focus?.kind === "empty" || focus?.kind === "draft";
    if (!hasBox && !hasStatus) return undefined;
    firstSignAt ??= lookedAt;
    const isCertain = (hasBox && hasStatus) || lookedAt - firstSignAt > ONE_SIGN_MS;
    return isCertain ? { kind: "up", place } : undefined;
  };
  return await waitFor(check, timeoutMs, 30) ?? { kind: "not-up-yet", place };
}

/** Whether the Claude that is that process, or runs under it, has put a status in the registry. */
function hasRegistryStatus(pid: number, account: string | undefined, processes: Processes): boolean {
  const entry = readRegistry(account, processes)
    .find(({ background, process }) => !background && lineage(process.pid, processes).includes(pid));
  return !!entry?.status;
}

async function lastWordsIn(place: Place): Promise<string> {
  // In a shell, the output from before Claude ends with the line that ran our script.
  const sinceOurCommand = (): string => readLastLines(place).join("\n").replace(/^.*\/start\/\w{8}\.sh'?$\n?/ms, "");
  // tmux may not have read Claude's last output yet.
  const printed = await waitFor(sinceOurCommand, LAST_OUTPUT_WAIT_MS) ?? "";
  return printed.split("\n").slice(-MAX_ERROR_LINES).join("\n");
}

/** Answers the one dialog that the kit may answer. Its default would replace the conversation with a summary. */
export async function chooseFullResume(place: Place): Promise<boolean> {
  const stepsLeft = (): number | undefined => {
    const screen = readScreen(place);
    return screen && !screen.inMode ? stepsToFullResume(screen) : undefined;
  };
  for (let steps = stepsLeft(); steps !== undefined; steps = stepsLeft()) {
    writeToPane(place, keyToGo(steps), "keys");
    if (!await waitFor(() => stepsLeft() !== steps, KEY_TIMEOUT_MS, 50)) return false;
    if (steps === 0) return true;
  }
  return false;
}

/** Enter, Down or Up, for a choice that is that many rows below the selected one. */
function keyToGo(steps: number): string {
  if (steps === 0) return "\r";
  return steps > 0 ? "\x1b[B" : "\x1b[A";
}
