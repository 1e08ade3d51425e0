/** Checks the other programs that the kit runs. */
import process from "node:process";
import { newerVersions } from "../../../lib/adapters/claude/installed-version.ts";
import { NEWEST_CLAUDE } from "../../../lib/adapters/claude/versions.ts";
import { readRecords } from "../../../lib/adapters/store/conversations.ts";
import { binDir } from "../../../lib/basics/manifest.ts";
import { tilde } from "../../../lib/basics/paths.ts";
import { readProcesses } from "../../../lib/basics/processes.ts";
import { findProgram, installCommand, joinPaths } from "../../../lib/basics/programs.ts";
import {
  isOlder,
  OLDEST,
  OLDEST_FULL_GIT,
  ownRuntime,
  upgradeAdvice,
  type VersionedProgram,
  versionOf,
} from "../../../lib/basics/versions.ts";
import { VERSION } from "../../../lib/version.ts";
import { findClaudes } from "../../../lib/workflows/observe/find-claudes.ts";
import { fault, type Finding, healthy, warning } from "./finding.ts";

/** A program that the kit can do without. Most people need neither gh nor a second runtime, so those may be missing. */
interface OptionalProgram {
  name: VersionedProgram;
  use: string;
  isExpected?: boolean;
}

const OPTIONAL_PROGRAMS: OptionalProgram[] = [
  { name: "git", use: "worktrees and the backlog", isExpected: true },
  { name: "fzf", use: "searching in the switcher and the pickers", isExpected: true },
  { name: "gh", use: "issues and pull requests" },
  { name: "bun", use: "running the kit" },
  { name: "deno", use: "running the kit" },
];

/** Checks that the programs we need are there and new enough, and that our commands are on the `PATH`. */
export function checkVersions(): Finding[] {
  return [
    checkOwnRuntime(),
    checkRequiredProgram("claude"),
    ...checkOutdatedClaudes(),
    checkRequiredProgram("tmux"),
    ...OPTIONAL_PROGRAMS.flatMap(checkOptionalProgram),
    ...checkPath(),
  ];
}

/** "deno run" and "bun" start a script without the launcher, which would have passed over an old runtime. */
function checkOwnRuntime(): Finding {
  const { name, version } = ownRuntime();
  const runtime = `${name === "bun" ? "Bun" : "Deno"} ${version}`;
  if (isOlder(version, OLDEST[name])) return fault(`${runtime} is older than ${OLDEST[name]}`, upgradeAdvice(name));
  return healthy(`claude-tmux-kit ${VERSION}, on ${runtime}`);
}

function checkRequiredProgram(name: "claude" | "tmux"): Finding {
  const version = versionOf(name);
  const install = name === "claude" ? upgradeAdvice(name) : installCommand(name);
  if (version === undefined) return fault(`${name} is missing`, install);
  if (version === "") return fault(`${name} does not run`, install);
  if (isOlder(version, OLDEST[name])) {
    return fault(`${name} ${version} is older than ${OLDEST[name]}`, upgradeAdvice(name));
  }
  const isUntested = name === "claude" && isOlder(NEWEST_CLAUDE, version);
  return healthy(
    `${name} ${version}${isUntested ? `, newer than the ${NEWEST_CLAUDE} that the kit was tested with` : ""}`,
  );
}

function checkOutdatedClaudes(): Finding[] {
  const { records } = readRecords({ recent: true });
  const newerVersion = newerVersions({ isFresh: true });
  return findClaudes([], records, readProcesses()).flatMap((claude) => {
    const installed = newerVersion(claude, records.find(({ id }) => id === claude.id));
    const problem = `The Claude in ${tilde(claude.dir)} runs ${claude.version}, and ${installed} is installed`;
    return installed ? [warning(problem, "claude-tmux restart --outdated --when-idle")] : [];
  });
}

function checkOptionalProgram({ name, use, isExpected }: OptionalProgram): Finding[] {
  const version = versionOf(name);
  if (version === undefined) {
    return isExpected ? [warning(`${name} is missing, which is for ${use}`, installCommand(name))] : [];
  }
  if (version === "") return [warning(`${name} does not give its version, and is for ${use}`, "install it again")];
  if (isOlder(version, OLDEST[name])) {
    return [
      warning(`${name} ${version} is older than ${OLDEST[name]}, so it is not used for ${use}`, upgradeAdvice(name)),
    ];
  }
  if (name === "git" && isOlder(version, OLDEST_FULL_GIT)) {
    const lacks = "so it is not used for worktree-merge, the backlog or git-crypt";
    return [warning(`git ${version} is older than ${OLDEST_FULL_GIT}, ${lacks}`, upgradeAdvice(name))];
  }
  return name === ownRuntime().name ? [] : [healthy(`${name} ${version}`)];
}

function checkPath(): Finding[] {
  const isOnPath = findProgram("claude-launch", joinPaths(process.env.PATH));
  if (isOnPath || !findProgram("claude-launch", binDir())) return [];
  const cure = `add to your shell's profile: export PATH="$HOME/.local/bin:$PATH"`;
  return [warning(`${tilde(binDir())} is not on your PATH`, cure)];
}
