/** The settings with which one project's Claude is started. */
import type { Config, ProjectSettings } from "../../basics/config.ts";
import { expandHome } from "../../basics/paths.ts";
import { parseCommandLine, withoutWorktree } from "../../rules/claude-args.ts";
import { findProject, type Project } from "./projects.ts";
import { readWorktree } from "./worktrees.ts";

export interface LaunchSettings
  extends Pick<Config, "claudeOptions" | "acceptMessages" | "warmUp" | "remoteControl" | "continue" | "sleepAfter"> {
  /** The words that run Claude; none for plain `claude`. */
  command: string[];
  /** The variables that `env` names. One that is only listed has no value here. */
  env: Record<string, string | undefined>;
  /** The name of the project's account. */
  account?: string;
}

/** The settings for all projects, with this one's added. */
export function launchSettings({ name, dir }: Pick<Project, "name" | "dir">, config: Config): LaunchSettings {
  const repo = readWorktree(dir)?.repo;
  const ofRepo = repo ? launchSettings(findProject(repo, config), config) : undefined;
  if (ofRepo && !config.projects.has(name)) return { ...ofRepo, claudeOptions: withoutWorktree(ofRepo.claudeOptions) };

  // Another directory of the same name is another project, and must not get this one's permissions.
  const own = findProject(name, config).dir === dir ? config.projects.get(name) : undefined;
  return {
    claudeOptions: joinOptions(config.claudeOptions, own?.claudeOptions ?? []),
    acceptMessages: own?.acceptMessages ?? config.acceptMessages,
    warmUp: [...config.warmUp, ...own?.warmUp ?? []],
    remoteControl: own?.remoteControl ?? config.remoteControl,
    continue: own?.continue ?? ofRepo?.continue ?? config.continue,
    sleepAfter: own?.sleepAfter ?? ofRepo?.sleepAfter ?? config.sleepAfter,
    // A worktree with settings of its own still stays in its repository's sandbox and account.
    command: (own?.command ?? ofRepo?.command ?? config.command).map(expandHome),
    env: { ...ofRepo?.env ?? variablesIn(config.env), ...variablesIn(own?.env) },
    account: own?.account ?? ofRepo?.account,
  };
}

/** A project that sets a mode of its own must not get bypass mode from the settings for all. */
function joinOptions(shared: string[], own: string[]): string[] {
  const setsMode = parseCommandLine(own).permissionMode;
  return [...shared.filter((word) => !setsMode || word !== "--dangerously-skip-permissions"), ...own];
}

function variablesIn(env: ProjectSettings["env"] = {}): LaunchSettings["env"] {
  if (Array.isArray(env)) return Object.fromEntries(env.map((name) => [name, undefined]));
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, expandHome(value)]));
}
