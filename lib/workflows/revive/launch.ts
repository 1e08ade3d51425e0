/** Opens a project: finds its Claude, or starts one in its tmux session. */
import { closeSync } from "node:fs";
import { basename, join } from "node:path";
import process from "node:process";
import {
  acceptingMessages,
  accountDir,
  accountOf,
  findClaude,
  withoutSessionVariables,
} from "../../adapters/claude/claude.ts";
import { transcriptsIn } from "../../adapters/claude/transcript.ts";
import { launchSettings, type Project, projectName } from "../../adapters/store/projects.ts";
import { readScreen } from "../../adapters/tmux/tmux.ts";
import { messageOf, UsageError, warn } from "../../basics/cli/cli.ts";
import type { Config } from "../../basics/config.ts";
import { openLog, readText, realPath } from "../../basics/files.ts";
import { withLock } from "../../basics/lock.ts";
import { statePath, tilde } from "../../basics/paths.ts";
import { findProgram, runDetached, searchPath } from "../../basics/programs.ts";
import {
  mergeOptions,
  optionValue,
  parseCommandLine,
  withoutOptions,
  withoutWorktree,
} from "../../rules/claude-args.ts";
import { type Claude, claudeOf, type Conversation, type Place, recordOf, type World } from "../../rules/model.ts";
import { type Start, startStep } from "../../rules/plan.ts";
import { quoteShell } from "../../rules/quote.ts";
import { isSuspended, readFocus } from "../../rules/screen.ts";
import { isInProject } from "../../rules/targets.ts";
import { sessionName, shortHash } from "../../rules/text.ts";
import { scanSettled } from "../observe/observe.ts";
import { carryOut, plan, START_TIMEOUT_MS } from "./revive.ts";
import type { Started } from "./start-claude.ts";

export interface LaunchRequest {
  project: Project;
  /** Begin a new conversation. */
  fresh?: boolean;
  /** The user's words for Claude. */
  args?: string[];
  timeoutMs?: number;
  /** Wraps the start of a new Claude, if one is needed. */
  around?: (start: () => Promise<Launched>) => Promise<Launched>;
}

/** A project's Claude. `how` says whether it had to be started. */
export interface Launched extends Started {
  how: "found" | "resumed" | "started";
}

/** Makes sure that the project has one Claude in tmux. */
export function launch(request: LaunchRequest, config: Config): Promise<Launched> {
  const { project, around = (start) => start() } = request;
  return withLock(`launch-${shortHash(project.dir)}`, async () => {
    const step = await planLaunch(request, await scanSettled(), config);
    if (step.kind === "found") return found(step.claude);
    return await around(async () => {
      findClaude();
      warmUp(project, config);
      syncHistory();
      const outcome = await carryOut(step, request.timeoutMs).catch((error) => {
        throw new Error(`Cannot start "${project.name}": ${messageOf(error)}`);
      });
      if ("place" in outcome) return { ...outcome, how: step.fresh ? "started" : "resumed" };
      if (outcome.state === "running" && outcome.claude.pane) return found(outcome.claude);
      throw new Error(`Cannot start "${project.name}": its conversation has just been opened elsewhere (try again)`);
    });
  }, 2 * START_TIMEOUT_MS);
}

/** What `launch` would do, as a line. */
export async function describeLaunch(request: LaunchRequest, config: Config): Promise<string> {
  const { name, dir } = request.project;
  const step = await planLaunch(request, await scanSettled(true), config);
  if (step.kind === "found") return `${name}: already running in ${step.claude.pane!.place.session}`;
  return `${name}: would run in ${step.wish.session}, from ${tilde(dir)}: claude ${
    step.args.map(quoteShell).join(" ")
  }`;
}

function found({ pane, status, process: { pid } }: Claude): Launched {
  const { place } = pane!;
  const screen = readScreen(place);
  // Ctrl-Z tells the user to run "fg", but a pane of ours has no shell to run it in.
  if (screen && pane!.pid === pid && isSuspended(screen)) process.kill(pid, "SIGCONT");
  const focus = screen && !status ? readFocus(screen) : undefined;
  return focus?.kind === "dialog"
    ? { how: "found", state: "waiting", dialog: focus.name, place }
    : { how: "found", state: "up", place };
}

async function planLaunch(
  request: LaunchRequest,
  world: World,
  config: Config,
): Promise<Start | { kind: "found"; claude: Claude }> {
  const { project, fresh, args = [] } = request;
  const { name, dir } = project;
  const session = chooseSession(project, world, config);
  const live = world.claudes.filter((claude) =>
    claude.pane && isInProject({ ...recordOf(claude, world), dir: claude.dir }, dir)
  );
  const claude = live.find(({ pane }) => pane!.place.session === session) ?? live[0];
  if (claude) return { kind: "found", claude };

  const settings = launchSettings(project, config);
  const configured = parseCommandLine(settings.claudeOptions);
  const typed = parseCommandLine(args);
  if (!configured.interactive || !typed.interactive) {
    throw new UsageError("Those Claude options would not start an interactive session");
  }
  const adjust = (conversation: Conversation): Conversation => {
    // A lost conversation goes on as it was. One that the user closed starts from today's settings.
    const lost = conversation.ended?.how === "lost" ? conversation : undefined;
    const options = mergeOptions(mergeOptions(configured.options, lost?.options ?? []), typed.options);
    const setting = (key: "permissionMode" | "effort"): Conversation["effort"] => ({
      value: typed[key] ?? lost?.[key]?.value ?? configured[key],
      offset: 0,
    });
    return {
      ...conversation,
      project: name,
      path: lost?.path,
      options: settings.acceptMessages ? acceptingMessages(options, dir) : options,
      permissionMode: setting("permissionMode"),
      effort: setting("effort"),
      place: isIn(session, lost?.place) ? lost?.place : undefined,
    };
  };
  const wish = { session, chosen: true, once: typed.once.length ? typed.once : configured.once };
  const blank = (id: string): Conversation => ({
    version: 1,
    id,
    dir,
    account: accountOf(),
    options: [],
    activeAt: world.now,
    seenAt: world.now,
  });

  if (typed.choosesConversation || configured.choosesConversation) {
    if (typed.id && claudeOf(typed.id, world)) throw new Error(`Cannot open ${typed.id}: it is already running`);
    return startStep({ ...wish, conversation: adjust(blank(typed.id ?? crypto.randomUUID())) }, "", false);
  }
  const past = fresh ? [] : pastConversations(dir, world, blank).filter((one) => isInWorktree(one, wish.once));
  for (const conversation of past) {
    const step = await plan({ ...wish, conversation, once: withoutWorktree(wish.once) }, world, Infinity, adjust);
    if (step.kind === "running") {
      warn(`The last conversation of "${name}" is open outside this tmux server, so this is a new one`);
      break;
    }
    // One that was closed before it had a prompt is not worth going back to.
    if (step.kind === "start" && (!step.fresh || conversation.ended?.how === "lost")) return step;
  }
  const id = crypto.randomUUID();
  return startStep({ ...wish, conversation: adjust(blank(id)) }, id, true);
}

/** Whether the conversation is in the worktree that the words ask for, if they ask for one. */
function isInWorktree({ dir, projectDir }: Conversation, args: string[]): boolean {
  if (withoutOptions(args, "--worktree").length === withoutOptions(args).length) return true;
  const name = optionValue(args, "--worktree");
  return !!projectDir && (!name || dir.endsWith(`/${name}`) || basename(dir) === name.replaceAll("/", "+"));
}

function isIn(session: string, place: Place | undefined): boolean {
  return place?.session === session;
}

/** A directory's conversations, latest first: those that we recorded, and any in Claude's own history. */
function pastConversations(dir: string, world: World, blank: (id: string) => Conversation): Conversation[] {
  const account = accountOf();
  // Only a lost conversation may take a launch into an account that the caller did not name.
  const recorded = world.conversations.filter((record) =>
    isInProject(record, dir) &&
    (accountDir(record.account) === accountDir(account) || (!account && record.ended?.how === "lost"))
  );
  const all = recorded.map((record) => ({ record, at: record.activeAt }));
  for (const { id, changedAt } of transcriptsIn(account, dir)) {
    const known = world.conversations.find((record) => record.id === id);
    if (known?.tracked) continue;
    // A history that was copied here is all new by its files' times, so it never outranks a lost conversation.
    const isLatest = !recorded.some((record) => record.tracked && record.ended?.how === "lost");
    if (!known || known.dir === dir) all.push({ record: known ?? blank(id), at: isLatest ? changedAt : 0 });
    break;
  }
  return all.sort((a, b) => b.at - a.at).map(({ record }) => record);
}

/** The project's tmux session. If another directory of a like name has it, this one's gets a suffix. */
function chooseSession({ name, dir }: Project, world: World, config: Config): string {
  const usual = sessionName(config.sessionPrefix, name);
  const suffixed = `${usual}-${shortHash(dir).slice(0, 4)}`;
  const present = world.conversations.filter(({ ended }) => ended?.how !== "closed");
  const owners = (session: string): Pick<Conversation, "dir" | "project" | "projectDir">[] => [
    ...world.panes.filter(({ place }) => isIn(session, place)).map((pane) => ({ dir: realPath(pane.sessionDir) })),
    ...present.filter(({ place }) => isIn(session, place)),
  ];
  if (owners(suffixed).length) return suffixed;
  const namesakes = owners(usual).filter((owner) =>
    sessionName(config.sessionPrefix, projectName(owner, config)) === usual
  );
  return namesakes.length && !namesakes.some((owner) => isInProject(owner, dir)) ? suffixed : usual;
}

/** Starts the configured warm-up commands, which outlive this process and are never waited for. */
function warmUp(project: Project, config: Config): void {
  for (const command of launchSettings(project, config).warmUp) {
    const output = openLog(statePath("warm-up.log"));
    const env = { ...withoutSessionVariables(process.env), PATH: searchPath(), CLAUDE_TMUX_PROJECT: project.name };
    runDetached(["/bin/sh", "-c", command], { cwd: project.dir, env, output });
    closeSync(output);
  }
}

/** Exports what a crash kept its hook from exporting, for a user who has that hook. */
function syncHistory(): void {
  const program = findProgram("specstory-sync");
  const isWired = readText(join(accountDir(accountOf()), "settings.json"))?.includes("specstory-sync");
  if (program && isWired) runDetached(["/usr/bin/nice", program, "--all"], { cwd: "/" });
}
