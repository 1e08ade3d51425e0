/** Decides what opening a project means: going to its Claude, resuming a conversation, or beginning one. */
import {
  type CommandLine,
  hasOption,
  mergeOptions,
  optionValue,
  parseCommandLine,
  withoutWorktree,
} from "./claude-args.ts";
import {
  type Claude,
  claudeOf,
  type Conversation,
  type Pane,
  recordOf,
  type SettingAtOffset,
  type World,
} from "./model.ts";
import { type Inspected, planRevival, type Revival, type StartStep, startStep } from "./plan.ts";
import { startedAfter } from "./reconcile.ts";
import { blankConversation } from "./record-changes.ts";
import { isInProject } from "./targets.ts";

/** What the user asked for, and the settings that apply. */
export interface LaunchIntent {
  project: { name: string; dir: string };
  /** The tmux session that the project's Claude belongs in. */
  session: string;
  account?: string;
  /** Begin a new conversation. */
  fresh?: boolean;
  /** Begin a new conversation beside any that is running. */
  another?: boolean;
  /** Claude's options from the config, and from the command line. */
  configured: string[];
  typed: string[];
  launchedBy?: Revival["launchedBy"];
  anyway?: boolean;
}

/** What a plan asks of the disk. A project can have hundreds of conversations, so each is read only when needed. */
export interface LaunchLookups {
  /** The project's conversations, latest first. */
  pastConversations(): Conversation[];
  inspect(conversation: Conversation): Promise<Inspected>;
  /** Adds the options that the config's other settings need. */
  completeOptions(options: string[]): string[];
  newId(): string;
}

export type LaunchStep =
  | { kind: "found"; claude: Claude; pane: Pane }
  /** `lastIsElsewhere`: the project's last conversation is open outside this tmux server, so this is a new one. */
  | (StartStep & { lastIsElsewhere?: boolean })
  | { kind: "not-interactive" }
  /** Claude's own options would choose a conversation without its id, and so perhaps the one that is running. */
  | { kind: "may-run-twice" }
  | { kind: "id-in-use"; id: string };

/** The steps that a launch can carry out. */
export type PlannedLaunch = Extract<LaunchStep, { kind: "found" | "start" }>;

/** Plans a launch. */
export async function planLaunch(intent: LaunchIntent, world: World, lookups: LaunchLookups): Promise<LaunchStep> {
  const running = findRunning(intent, world);
  if (running && !intent.another) return running;

  const configured = parseCommandLine(intent.configured);
  const typed = parseCommandLine(intent.typed);
  if (!configured.interactive || !typed.interactive) return { kind: "not-interactive" };
  const once = typed.once.length ? typed.once : configured.once;
  const revivalOf = (conversation: Conversation, words: string[]): Revival => {
    const adjusted = withLaunchSettings(conversation, intent, { configured, typed });
    const options = lookups.completeOptions(adjusted.options);
    const { session, launchedBy, anyway } = intent;
    return { conversation: { ...adjusted, options }, session, launchedBy, anyway, chosen: true, once: words };
  };
  const newRevival = (id: string): Revival =>
    revivalOf(blankConversation({ id, dir: intent.project.dir, account: intent.account }, world.now), once);

  if (typed.choosesConversation || configured.choosesConversation) {
    if (typed.id && claudeOf(typed.id, world)) return { kind: "id-in-use", id: typed.id };
    if (running && !typed.id && !hasOption(once, "--fork-session")) return { kind: "may-run-twice" };
    // The user's own words choose the conversation, so the step adds no id.
    return startStep(newRevival(typed.id ?? lookups.newId()), { id: "", fresh: false });
  }

  let lastIsElsewhere = false;
  const past = intent.fresh || intent.another ? [] : lookups.pastConversations();
  for (const stored of past.filter((conversation) => isInAskedWorktree(conversation, once))) {
    const { conversation, disk } = await lookups.inspect(stored);
    const step = planRevival(revivalOf(conversation, withoutWorktree(once)), world, disk, Infinity);
    lastIsElsewhere = step.kind === "running";
    if (lastIsElsewhere) break;
    // A conversation that was closed before it had a prompt is not worth going back to.
    if (step.kind === "start" && (!step.fresh || stored.ended?.how === "lost")) return step;
  }
  const id = lookups.newId();
  return { ...startStep(newRevival(id), { id, fresh: true }), lastIsElsewhere };
}

/** The project's Claude in this tmux server. Of several, it is the first in the project's own session. */
function findRunning({ project, session }: LaunchIntent, world: World): LaunchStep | undefined {
  const running = world.claudes.flatMap((claude) => {
    const isProjects = isInProject({ ...recordOf(claude, world), dir: claude.dir }, project.dir);
    return claude.pane && isProjects ? [{ kind: "found" as const, claude, pane: claude.pane }] : [];
  });
  running.sort((a, b) => world.panes.indexOf(a.pane) - world.panes.indexOf(b.pane));
  return running.find(({ pane }) => pane.place.session === session) ?? running[0];
}

/** A lost conversation goes on as it was. Any other starts from today's settings. What the user typed beats both. */
function withLaunchSettings(
  conversation: Conversation,
  { project, session }: LaunchIntent,
  { configured, typed }: { configured: CommandLine; typed: CommandLine },
): Conversation {
  const lost = conversation.ended?.how === "lost" ? conversation : undefined;
  const setting = (key: "permissionMode" | "effort"): SettingAtOffset => ({
    value: typed[key] ?? lost?.[key]?.value ?? configured[key],
    offset: 0,
  });
  return {
    ...conversation,
    project: project.name,
    envPath: lost?.envPath,
    modeUnread: typed.permissionMode ? undefined : lost?.modeUnread,
    unreadOptions: lost?.unreadOptions?.filter((name) => !hasOption(typed.options, name)),
    options: mergeOptions(mergeOptions(configured.options, lost?.options ?? []), typed.options),
    permissionMode: setting("permissionMode"),
    effort: setting("effort"),
    place: lost?.place?.session === session ? lost.place : undefined,
  };
}

/** Whether the conversation is in the worktree that Claude's options ask for. With no such option, any is. */
function isInAskedWorktree({ dir, projectDir }: Conversation, args: string[]): boolean {
  if (!hasOption(args, "--worktree")) return true;
  if (!projectDir) return false;
  const name = optionValue(args, "--worktree");
  // Claude Code writes a "/" in a worktree's name as "+".
  return !name || dir.endsWith(`/${name}`) || dir.endsWith(`/${name.replaceAll("/", "+")}`);
}

/** A conversation that a launch could resume, and when it was last active. */
export interface Candidate {
  record: Conversation;
  at: number;
}

/** The candidates, latest first. Where the clock has gone back, a lost conversation comes before a closed one. */
export function latestFirst(candidates: Candidate[], now: number): Conversation[] {
  const byTime = candidates.toSorted((a, b) => b.at - a.at);
  const lost = byTime.find(({ record }) => record.ended?.how === "lost");
  if (!lost) return byTime.map(({ record }) => record);
  const onlySeemsLater = ({ record, at }: Candidate): boolean => at > now || startedAfter(lost.record, record) === true;
  const before = byTime.slice(0, byTime.indexOf(lost));
  const later = before.filter((candidate) => !onlySeemsLater(candidate));
  return [...new Set([...later, lost, ...byTime])].map(({ record }) => record);
}
