/** The background programs that a launch starts beside Claude. They outlive the launch, which never waits for them. */
import { closeSync } from "node:fs";
import { hasHook } from "../../adapters/claude/settings.ts";
import { commandEnvironment } from "../../adapters/claude/variables.ts";
import { launchSettings } from "../../adapters/store/launch-settings.ts";
import type { Project } from "../../adapters/store/projects.ts";
import type { Config } from "../../basics/config.ts";
import { openLog } from "../../basics/files.ts";
import { statePath } from "../../basics/paths.ts";
import { findProgram, runDetached } from "../../basics/programs.ts";

/** Starts the project's `warmUp` commands. */
export function startWarmUps(project: Project, config: Config): void {
  const env = { ...commandEnvironment(), CLAUDE_TMUX_PROJECT: project.name };
  for (const command of launchSettings(project, config).warmUp) {
    const output = openLog(statePath("warm-up.log"));
    runDetached(["/bin/sh", "-c", command], { cwd: project.dir, env, output });
    closeSync(output);
  }
}

/** For a user who has the export hook, exports what a crash kept that hook from exporting. */
export function startHistorySync(): void {
  const exporter = findProgram("specstory-sync");
  if (!exporter || !hasHook({ hook: "specstory-sync" })) return;
  const nice = findProgram("nice");
  runDetached([...nice ? [nice] : [], exporter, "--all"], { cwd: "/" });
}
