/** Opens a project: finds its Claude, or starts one in its tmux session. */
import process from "node:process";
import { callingClaude } from "../../adapters/claude/caller.ts";
import { acceptingMessages } from "../../adapters/claude/inbox.ts";
import { promptArguments } from "../../adapters/claude/prompt-argument.ts";
import { launchSettings } from "../../adapters/store/launch-settings.ts";
import { type Project, projectName } from "../../adapters/store/projects.ts";
import { readScreen } from "../../adapters/tmux/screens.ts";
import { messageOf, UsageError, warn } from "../../basics/cli/errors.ts";
import type { Config } from "../../basics/config.ts";
import { realFolder } from "../../basics/folders.ts";
import { withLock } from "../../basics/lock.ts";
import { reach } from "../../basics/reach.ts";
import { withRemoteControlFor } from "../../rules/claude-args.ts";
import { type LaunchIntent, planLaunch, type PlannedLaunch } from "../../rules/launch-plan.ts";
import type { Claude, Conversation, Pane, World } from "../../rules/model.ts";
import type { ReadyStep } from "../../rules/recipe.ts";
import type { Started } from "../../rules/revival-result.ts";
import { isSuspended, readFocus } from "../../rules/screen.ts";
import { isInProject } from "../../rules/targets.ts";
import { sessionName, shortHash } from "../../rules/text.ts";
import { observeForStart } from "../observe/observe.ts";
import { launchAccount, offerOrphans, pastConversations } from "./past-conversations.ts";
import { prepareStart, runsClaudeItself } from "./prepare-start.ts";
import { carryOut, inspect, START_TIMEOUT_MS } from "./revive.ts";
import { startHistorySync, startWarmUps } from "./warm-up.ts";

export interface LaunchRequest {
  project: Project;
  /** Begin a new conversation. */
  fresh?: boolean;
  /** Begin a new conversation beside any that is running. */
  another?: boolean;
  /** The user's options for Claude. */
  args?: string[];
  /** A prompt to give Claude as an argument, if that can be done. Every user of the machine can read arguments. */
  prompt?: string;
  /** The name of an account. */
  account?: string;
  /** Start it even if that cannot be done as it was before. */
  anyway?: boolean;
  /** A person asks for this launch, from a shell whose variables are meant for it. */
  byPerson?: boolean;
  timeoutMs?: number;
  /** Wraps the start of a new Claude, if one is needed. */
  aroundStart?: (start: () => Promise<Launched>) => Promise<Launched>;
}

/** A project's Claude. `how` says whether it had to be started, and `hasPrompt` whether it got the request's prompt. */
export type Launched = Started & { how: "found" | "resumed" | "started"; hasPrompt?: boolean };

/** Makes sure that the project has one Claude in tmux. */
export function launch(request: LaunchRequest, config: Config): Promise<Launched> {
  const { project, aroundStart = (start) => start() } = request;
  const findOrStart = async (): Promise<Launched> => {
    const step = await planFor(request, await observeForStart(), config);
    if (step.kind === "found") return useRunning(step.claude, step.pane);
    return await aroundStart(() => start(step, request, config));
  };
  return withLock(`launch-${shortHash(project.dir)}`, findOrStart, 2 * START_TIMEOUT_MS);
}

/** What `launch` would do. It changes nothing. */
export async function previewLaunch(request: LaunchRequest, config: Config): Promise<PlannedLaunch> {
  return await planFor(request, await observeForStart({ dryRun: true }), config);
}

/** A launch with all that its start needs. */
type ReadyLaunch = Extract<PlannedLaunch, { kind: "found" }> | ReadyStep;

async function planFor(request: LaunchRequest, world: World, config: Config): Promise<ReadyLaunch> {
  const { project, fresh, anyway, args = [] } = request;
  const settings = launchSettings(project, config);
  const wish = launchAccount(project, { flag: request.account, setting: settings.account }, world, config);
  const intent: LaunchIntent = {
    project,
    session: chooseSession(project, world, config),
    account: wish.account,
    fresh,
    another: request.another,
    anyway,
    // A Claude's tool has that Claude's variables, which nobody chose for this project.
    launchedBy: request.byPerson && !callingClaude().isPresent ? "person" : "program",
    configured: settings.remoteControl
      ? withRemoteControlFor(project.name, settings.claudeOptions)
      : settings.claudeOptions,
    typed: args,
  };
  const step = await planLaunch(intent, world, {
    pastConversations: () => pastConversations(project.dir, wish, world),
    inspect: (conversation) => inspect(conversation, config),
    completeOptions: (options) => settings.acceptMessages ? acceptingMessages(options, project.dir) : options,
    newId: () => crypto.randomUUID(),
  });
  if (step.kind === "not-interactive") {
    throw new UsageError("Those Claude options would not start an interactive session");
  }
  if (step.kind === "may-run-twice") {
    throw new UsageError("Those Claude options might resume the running conversation (give an id, or --fork-session)");
  }
  if (step.kind === "id-in-use") throw new Error(`Cannot open ${step.id}: it is already running`);
  if (step.kind === "found") return step;
  // The plan passes over a conversation whose directory it cannot read, and would begin a new one in its place.
  if (step.fresh && project.exists) await requireReadable(project);
  if (step.lastIsElsewhere) {
    warn(`The last conversation of "${project.name}" is open outside this tmux server, so this is a new one`);
  }
  if (step.fresh && !fresh && !request.another) offerOrphans(project, world);
  const ready = prepareStart(step, world, config);
  if (ready.kind === "start") return ready;
  const wayOut = `"claude-launch ${project.name} --anyway" starts it as it can`;
  throw new Error(`Cannot start "${project.name}" as it was: ${ready.reason} (${wayOut})`);
}

async function requireReadable({ name, dir }: Project): Promise<void> {
  const { reachable, refusal = `${dir} does not answer (try again)` } = await reach(dir);
  if (!reachable) throw new Error(`Cannot start "${name}": ${refusal}`);
}

async function start(step: ReadyStep, request: LaunchRequest, config: Config): Promise<Launched> {
  const { project, prompt, timeoutMs } = request;
  const promptWords = prompt && canTakePrompt(step) ? promptArguments(prompt) ?? [] : [];
  startWarmUps(project, config);
  startHistorySync();
  const result = await carryOut({ ...step, args: [...step.args, ...promptWords] }, { timeoutMs }).catch((error) => {
    throw new Error(`Cannot start "${project.name}": ${messageOf(error)}`);
  });
  if ("place" in result) {
    for (const note of result.notes ?? []) warn(`"${project.name}" was started ${note}`);
    return { ...result, how: step.fresh ? "started" : "resumed", hasPrompt: promptWords.length > 0 };
  }
  if (result.kind === "running" && result.claude.pane) return useRunning(result.claude, result.claude.pane);
  throw new Error(`Cannot start "${project.name}": its conversation has just been opened elsewhere (try again)`);
}

/**
 * Only a new conversation gets its prompt as an argument. Other tools, such as tmux-resurrect, run a saved command line
 * again: Claude refuses a --session-id that has had a prompt, but with --resume it would take the prompt twice.
 */
function canTakePrompt(step: ReadyStep): boolean {
  return step.fresh && !step.revival.once?.length && runsClaudeItself(step);
}

function useRunning(claude: Claude, { place, pid: panePid }: Pane): Launched {
  const screen = readScreen(place);
  // Ctrl-Z tells the user to run "fg", but a pane of ours has no shell to run that in.
  if (screen && panePid === claude.process.pid && isSuspended(screen)) process.kill(panePid, "SIGCONT");
  // A Claude that has a status in the registry is past its start-up dialogs.
  const focus = screen && !claude.status ? readFocus(screen) : undefined;
  if (focus?.kind === "dialog") return { how: "found", kind: "at-dialog", dialog: focus.name, place };
  return { how: "found", kind: "up", place };
}

/** The project's tmux session. If another directory with a like name has that session, this one's gets a suffix. */
function chooseSession({ name, dir }: Project, world: World, config: Config): string {
  const usual = sessionName(config.sessionPrefix, name);
  const suffixed = `${usual}-${shortHash(dir).slice(0, 4)}`;
  if (ownersOf(suffixed, world).length) return suffixed;
  const namesakes = ownersOf(usual, world)
    .filter((owner) => sessionName(config.sessionPrefix, projectName(owner, config)) === usual);
  const isAnothers = namesakes.length > 0 && !namesakes.some((owner) => isInProject(owner, dir));
  return isAnothers ? suffixed : usual;
}

/** The directories that a session stands for: its own, and those of the conversations that run or were lost in it. */
function ownersOf(session: string, world: World): Pick<Conversation, "dir" | "project" | "projectDir">[] {
  const panes = world.panes.filter(({ place }) => place.session === session);
  const records = world.conversations.filter(({ place, ended }) =>
    place?.session === session && ended?.how !== "closed"
  );
  return [...panes.map((pane) => ({ dir: realFolder(pane.sessionDir) })), ...records];
}
