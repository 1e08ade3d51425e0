/** Starts one Claude in a pane, and watches until it is up. */
import { entriesForPane, type RegistryEntry } from "../../adapters/claude/registry.ts";
import { hashVariable, usesTeams } from "../../adapters/claude/variables.ts";
import { ASLEEP_LINE, linesForPlaceholder, WAKING_LINE } from "../../adapters/store/placeholder-script.ts";
import { removeGivenStart, sweepStarts, writeGivenStart } from "../../adapters/store/starts.ts";
import { keepVariables } from "../../adapters/tmux/kept-variables.ts";
import { readLastLines, readScreen, writeToPane } from "../../adapters/tmux/screens.ts";
import { isFromRace } from "../../adapters/tmux/tmux.ts";
import { privacyCure, protectedFolderOf, saysNotPermitted } from "../../basics/privacy.ts";
import { lineage, pidExists, type Processes, readProcesses } from "../../basics/processes.ts";
import { NoAnswer } from "../../basics/programs.ts";
import { waitFor } from "../../basics/wait.ts";
import { addressOf, type Pane, type Place } from "../../rules/model.ts";
import type { Destination } from "../../rules/placement.ts";
import type { ReadyStep } from "../../rules/recipe.ts";
import type { Started } from "../../rules/revival-result.ts";
import { readFocus, RESUME_DIALOG, stepsToFullResume } from "../../rules/screen.ts";
import { recoverVariables } from "../../rules/variables.ts";
import { firstClaude } from "../observe/find-claudes.ts";
import { runsClaudeItself } from "./prepare-start.ts";
import { runInPane } from "./run-in-pane.ts";
import { makeStartScript } from "./start-script.ts";

const RUN_TIMEOUT_MS = 10_000;
const LOOK_EVERY_MS = 300;
/** There are two signs of being up: a status in the registry, and an input box. One alone must hold this long. */
const ONE_SIGN_MS = 1500;
const MAX_ERROR_LINES = 12;
const LAST_OUTPUT_WAIT_MS = 500;
const KEY_TIMEOUT_MS = 3000;
/** All that a pane showed before a start script ran: up to the line that ran it, or to a placeholder's last line. */
const BEFORE_START = new RegExp(`^.*(/start/\\w{8}\\.sh'?|${ASLEEP_LINE}|${WAKING_LINE})$\\n?`, "ms");

export interface StartRequest {
  step: ReadyStep;
  socket: string;
  to: Destination;
  /** The places that other lost conversations will want. */
  reserved: Place[];
  timeoutMs: number;
  /** The pane of the conversation's placeholder. */
  asleepIn?: Pane;
  /** Gives one more argument for Claude. It is asked once the script runs, when a placeholder has stored all its keys. */
  lastArgument?(place: Place): string | undefined;
}

/** Claude ended before it was up. */
export class ExitedAtOnce extends Error {
  constructor(readonly printed: string, dir: string) {
    // The tmux server can be refused a folder that we may read.
    const isRefused = saysNotPermitted(printed) && protectedFolderOf(dir);
    const cure = isRefused ? ` (macOS's privacy protection refuses the folder to tmux: ${privacyCure()})` : "";
    super(`Claude exited at once${printed ? `: ${printed}` : ", and printed nothing"}${cure}`);
  }
}

/** Starts Claude. It throws `ExitedAtOnce` if Claude does not stay. */
export async function startClaude(request: StartRequest): Promise<Started> {
  const { step, socket, to, reserved, asleepIn } = request;
  const { command, variables, options, project, dir, permissionMode } = step.revival.conversation;
  const token = crypto.randomUUID().slice(0, 8);
  sweepStarts();
  using script = makeStartScript(token, step);
  const handOver = asleepIn && { pane: asleepIn, line: linesForPlaceholder({ token }) };
  const place = await runInPane({ socket, to, reserved, dir, script: script.path, handOver });
  const pid = await waitFor(script.pid, RUN_TIMEOUT_MS, 3);
  if (!pid) {
    throw new Error("its pane did not run the command (if your shell binds Enter to something else, try again)");
  }
  writeGivenStart(token, { command, variables, options, project, dir, place, permissionMode });
  await script.release(request.lastArgument?.(place));

  const started = await watchStart(pid, place, request).catch((error) => {
    removeGivenStart(token);
    throw error;
  });
  // A Claude that is not up yet will still need the file.
  if (started.kind === "up") removeGivenStart(token);
  return { ...started, notes: [...step.recipe.notes, ...unfetchedSecrets(pid, step)] };
}

/** A waker runs in the pane's own process group, so the end of the pane's program also kills a tmux that it is running. */
async function watchStart(pid: number, place: Place, request: StartRequest): Promise<Started> {
  try {
    keepInSession(place, request.step);
    return await waitUntilUp(pid, place, request);
  } catch (error) {
    if (!(error instanceof NoAnswer) || readProcesses().get(pid)) throw error;
    throw new ExitedAtOnce(await lastWordsIn(place), request.step.revival.conversation.dir);
  }
}

/** An agent team's panes are started by tmux, so they get the lead's variables only from the session. */
function keepInSession(place: Place, { revival: { conversation, session }, recipe }: ReadyStep): void {
  const { env } = recipe.variables;
  const isOwnSession = !!session || !!conversation.project;
  const shared = isOwnSession && usesTeams(env, conversation);
  if (!conversation.variables && !shared) return;
  try {
    keepVariables(place, conversation.variables?.salt ?? "", env, { shared });
  } catch (error) {
    // The session has closed already, and the wait for Claude will say why.
    if (!isFromRace(error)) throw error;
  }
}

/** A note on the secrets that were left to the command, unless Claude turns out to have the very ones that it had. */
function unfetchedSecrets(pid: number, { revival, recipe }: ReadyStep): string[] {
  const { variables } = revival.conversation;
  if (!variables || !recipe.variables.expected.length) return [];
  const processes = readProcesses();
  const env = processes.environment(firstClaude(pid, processes)?.pid ?? pid);
  const lacking = recoverVariables(variables, env ? [env] : [], hashVariable).lackingSecrets;
  const names = recipe.variables.expected.filter((name) => lacking.some((lack) => lack.name === name)).join(", ");
  if (!names) return [];
  return [env ? `without the ${names} that it had` : `with ${names} left to its command`];
}

async function waitUntilUp(pid: number, place: Place, { step, timeoutMs }: StartRequest): Promise<Started> {
  let lookedAt = performance.now();
  let firstSignAt: number | undefined;
  // A process keeps its parent while we wait, so each one in the registry is looked at only once.
  const registered = readProcesses();
  const check = async (): Promise<Started | undefined> => {
    const entry = registryEntryOf(pid, place, step.revival.conversation.account, registered);
    const hasStatus = !!entry?.status;
    if (entry?.status) requireOurArguments(entry, step, place);
    // Each look costs a run of tmux, and on macOS one of ps, which would slow the start that we are waiting for.
    if (!hasStatus && pidExists(pid) && performance.now() - lookedAt < LOOK_EVERY_MS) return undefined;
    lookedAt = performance.now();
    if (!readProcesses().get(pid)) throw new ExitedAtOnce(await lastWordsIn(place), step.revival.conversation.dir);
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

/** Throws if a wrapper ran Claude without our arguments. That Claude has another conversation, and none of our limits. */
function requireOurArguments({ id, process }: RegistryEntry, step: ReadyStep, place: Place): void {
  // A start's first two words choose the conversation.
  const wanted = step.args[1];
  if (!step.id || id === wanted || runsClaudeItself(step)) return;
  const argv = readProcesses().argv(process.pid);
  if (!argv.length || argv.some((word) => word.includes(wanted))) return;
  const cure = `close the Claude in ${addressOf(place)}, and have the wrapper pass on "$@"`;
  throw new Error(`its wrapper started Claude without the conversation's id or options (${cure})`);
}

/** The registry's entry for the Claude that is that process, or runs under it. */
function registryEntryOf(
  pid: number,
  place: Place,
  account: string | undefined,
  processes: Processes,
): RegistryEntry | undefined {
  return entriesForPane(account, place.paneId, processes)
    .find(({ background, process }) => !background && lineage(process.pid, processes).includes(pid));
}

async function lastWordsIn(place: Place): Promise<string> {
  const sinceOurCommand = (): string => readLastLines(place).join("\n").replace(BEFORE_START, "");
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
