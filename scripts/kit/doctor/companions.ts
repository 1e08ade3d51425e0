/** Checks the companions that are in use, whoever wired them. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { accountOf } from "../../../lib/adapters/claude/claude.ts";
import { shellGuardsIn, variablePath } from "../../../lib/adapters/claude/settings-entries.ts";
import { settingsFile } from "../../../lib/adapters/claude/settings.ts";
import { isSameAccount } from "../../../lib/adapters/store/accounts.ts";
import { projectName } from "../../../lib/adapters/store/projects.ts";
import { type Config, readConfigOrDefaults } from "../../../lib/basics/config.ts";
import { tilde } from "../../../lib/basics/paths.ts";
import { runAsync } from "../../../lib/basics/programs.ts";
import { parseCommandLine } from "../../../lib/rules/claude-args.ts";
import { valueAt } from "../../../lib/rules/json-path.ts";
import type { World } from "../../../lib/rules/model.ts";
import { observe } from "../../../lib/workflows/observe/observe.ts";
import { isCompactPlusOn } from "../companions/compact-plus.ts";
import { findCompanion } from "../companions/companion.ts";
import { CLAWBAND_HOOK, RTK_HOOK } from "../companions/guards.ts";
import { runsLcm } from "../companions/lcm.ts";
import { isStarshipOn } from "../companions/starship.ts";
import { COMPANIONS, hasRecordedWiring } from "../companions/wire.ts";
import { ledgerProblem } from "../ledger.ts";
import { readUserJson } from "../user-files.ts";
import { programOf } from "../wire-settings.ts";
import { fault, type Finding, healthy, orHealthy, warning } from "./finding.ts";

/** What the checks of this file look at. */
interface Setup {
  /** Claude Code's settings. */
  settings: unknown;
  config: Config;
  world: World;
  /** The command lines of the hooks that see shell commands. */
  guards: string[];
}

const PROBE_TIMEOUT_MS = 30_000;
const MAX_QUOTED_CHARS = 200;

/** Checks that each companion in use runs, and that the companions work together. */
export async function checkCompanions(): Promise<Finding[]> {
  const settings = await readUserJson(settingsFile());
  const guards = shellGuardsIn(settings).map(({ command }) => command);
  const setup: Setup = { settings, guards, config: await readConfigOrDefaults(), world: observe() };
  return [
    ...await checkEachInUse(setup),
    ...checkGuardPrograms(setup),
    ...checkRtkIsolation(setup),
    ...checkClawband(setup),
    ...checkCompactPlusFallback(setup),
    ...checkUnguardedBypass(setup),
  ];
}

function hasGuard({ guards }: Setup, pattern: RegExp): boolean {
  return guards.some((command) => pattern.test(command));
}

async function checkEachInUse(setup: Setup): Promise<Finding[]> {
  const { settings, config } = setup;
  const isConfigured: Record<string, boolean> = {
    lcm: config.warmUp.some(runsLcm),
    specstory: config.history.exporter === "specstory",
    rtk: hasGuard(setup, RTK_HOOK),
    clawband: hasGuard(setup, CLAWBAND_HOOK),
    "compact-plus": isCompactPlusOn(settings),
    starship: isStarshipOn(settings),
  };
  const hasLedger = !ledgerProblem();
  const inUse = Object.keys(COMPANIONS).filter((name) => isConfigured[name] || (hasLedger && hasRecordedWiring(name)));
  const findings = await Promise.all(inUse.map(checkProgramOf));
  if (hasLedger) return orHealthy(findings, "none is wired");
  const message = 'the record of what "claude-kit wire" did cannot be read, so some companions may be unchecked';
  return [...findings, warning(message, 'follow the cure under "stores"')];
}

async function checkProgramOf(name: string): Promise<Finding> {
  const { program, howToGet, probe } = COMPANIONS[name];
  const path = findCompanion(program);
  if (!path) {
    return fault(`${name} is wired, but ${program} is missing`, `${howToGet}; or run "claude-kit unwire ${name}"`);
  }
  if (!probe) return healthy(name);
  const { ok, stdout, stderr } = await runAsync([path, ...probe], { cwd: "/", timeoutMs: PROBE_TIMEOUT_MS });
  if (ok) return healthy(name);
  const output = (stderr || stdout).slice(-MAX_QUOTED_CHARS);
  return fault(
    `"${program} ${probe.join(" ")}" fails: ${output}`,
    `run "claude-kit wire ${name}", or mend what it names`,
  );
}

function checkGuardPrograms({ guards }: Setup): Finding[] {
  const cure = 'run "claude-kit unwire" and "wire" for it, or correct that path';
  return guards
    .filter((command) => RTK_HOOK.test(command) || CLAWBAND_HOOK.test(command))
    .filter((command) => programOf(command).startsWith("/") && !existsSync(programOf(command)))
    .map((command) => fault(`the program of the hook ${command} is gone`, cure));
}

/** A Claude that has moved into another checkout is probably isolated there by `claude -w` or EnterWorktree. */
function checkRtkIsolation(setup: Setup): Finding[] {
  if (!hasGuard(setup, RTK_HOOK)) return [];
  for (const { dir, currentDir } of setup.world.claudes) {
    if (!currentDir || currentDir === dir || !existsSync(join(currentDir, ".git"))) continue;
    const message = `the session in ${tilde(currentDir)} may be isolated, and refuse RTK's git commands`;
    return [warning(message, 'open it with "claude-launch --worktree"')];
  }
  return [];
}

function checkClawband(setup: Setup): Finding[] {
  if (!hasGuard(setup, CLAWBAND_HOOK)) return [];
  const isSet = (name: string): boolean => valueAt(setup.settings, variablePath(name)) === "1";
  const findings: Finding[] = [];
  if (hasGuard(setup, RTK_HOOK) && !isSet("RTK_ENABLED")) {
    const cure = 'run "claude-kit wire clawband", or set RTK_ENABLED to "1" in settings.json';
    findings.push(fault("clawband does not see through RTK's prefix", cure));
  }
  if (isSet("CLAWBAND_SKIP")) {
    findings.push(fault("CLAWBAND_SKIP switches off every check", "take it out of settings.json"));
  }
  return findings;
}

function checkCompactPlusFallback({ settings }: Setup): Finding[] {
  const hasChosenFallback = valueAt(settings, variablePath("COMPACT_PLUS_FALLBACK_BACKEND")) !== undefined;
  if (!isCompactPlusOn(settings) || hasChosenFallback) return [];
  const message = 'the fallback of compact-plus sends transcripts to OpenAI, through "codex exec"';
  return [warning(message, 'run "claude-kit wire compact-plus"')];
}

function checkUnguardedBypass(setup: Setup): Finding[] {
  // RTK only rewrites commands, so it does not count as a guard.
  const isGuarded = setup.guards.some((command) => !RTK_HOOK.test(command));
  const projects = projectsInBypassMode(setup);
  if (isGuarded || !projects.length) return [];
  const message = `bypass mode with no guard on its commands, also when unattended: ${projects.join(", ")}`;
  return [warning(message, 'run "claude-kit wire clawband"')];
}

function projectsInBypassMode({ world, config }: Setup): string[] {
  const recorded = world.conversations
    .filter(({ ended, permissionMode }) => ended?.how !== "closed" && permissionMode?.value === "bypassPermissions")
    .filter(({ account }) => !config.accounts.size || isSameAccount(account, accountOf()))
    .map((record) => projectName(record, config));
  const configured = [["every project", config] as const, ...config.projects]
    .filter(([, { claudeOptions = [] }]) => parseCommandLine(claudeOptions).permissionMode === "bypassPermissions")
    .map(([name]) => name);
  return [...new Set([...recorded, ...configured])];
}
