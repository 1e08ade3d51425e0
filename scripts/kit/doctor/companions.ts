/** Checks of the companions that are in use, whoever wired them. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { accountDir, accountOf } from "../../../lib/adapters/claude/claude.ts";
import { hooksIn, settingsFile } from "../../../lib/adapters/claude/settings.ts";
import { projectName } from "../../../lib/adapters/store/projects.ts";
import { readConfigOrDefaults } from "../../../lib/basics/config.ts";
import { tilde } from "../../../lib/basics/paths.ts";
import { runAsync } from "../../../lib/basics/programs.ts";
import { parseCommandLine } from "../../../lib/rules/claude-args.ts";
import { observe } from "../../../lib/workflows/observe/observe.ts";
import { CLAWBAND_HOOK, COMPACT_PLUS, COMPANIONS, findCompanion, RTK_HOOK, runsLcm } from "../companions.ts";
import { readLedger } from "../ledger.ts";
import { readJson, valueAt } from "../user-files.ts";
import { isOurStatusLine, programOf } from "../wire-settings.ts";
import { fault, type Finding, type Findings, ok, warning } from "./finding.ts";

/** A harmless command of each that fails if it is not set up. */
const PROBES: Record<string, string[]> = {
  qmd: ["collection", "show", "specstory"],
  rtk: ["gain"],
  clawband: ["verify"],
  starship: ["--version"],
};

export async function companions(): Promise<Findings> {
  const settings = await readJson(settingsFile());
  const config = await readConfigOrDefaults();
  const guards = hooksIn(settings).filter(({ event, matcher }) =>
    event === "PreToolUse" && /^$|Bash|\*/.test(matcher ?? "")
  );
  const has = (pattern: RegExp): boolean => guards.some(({ command }) => pattern.test(command));
  const env = (name: string): unknown => valueAt(settings, ["env", name]);
  const signs: Record<string, unknown> = {
    lcm: config.warmUp.some(runsLcm),
    specstory: config.history.exporter === "specstory",
    rtk: has(RTK_HOOK),
    clawband: has(CLAWBAND_HOOK),
    "compact-plus": valueAt(settings, ["enabledPlugins", COMPACT_PLUS]),
    starship: isOurStatusLine(settings) && existsSync(join(accountDir(accountOf()), "starship.toml")),
  };
  const wired = Object.keys(readLedger()).map((purpose) => purpose.split(" ")[0]);
  const used = Object.keys(COMPANIONS).filter((name) => signs[name] || wired.includes(name));
  const { conversations, claudes } = observe();
  const bypassing = [
    ...conversations.filter(({ ended, permissionMode }) =>
      ended?.how !== "closed" && permissionMode?.value === "bypassPermissions"
    )
      .map((record) => projectName(record, config)),
    ...[["every project", config] as const, ...config.projects]
      .filter(([, { claudeOptions = [] }]) => parseCommandLine(claudeOptions).permissionMode === "bypassPermissions")
      .map(([name]) => name),
  ];
  const isolated = claudes.find(({ dir, currentDir }) =>
    currentDir && currentDir !== dir && existsSync(join(currentDir, ".git"))
  );
  return [
    ...used.length ? await Promise.all(used.map(probe)) : [ok("none is wired")],
    ...guards.filter(({ command }) => RTK_HOOK.test(command) || CLAWBAND_HOOK.test(command)).map(({ command }) =>
      programOf(command).startsWith("/") && !existsSync(programOf(command)) &&
      fault(
        `the program of the hook ${command} is gone`,
        'run "claude-kit unwire" and "wire" for it, or correct that path',
      )
    ),
    has(RTK_HOOK) && isolated &&
    warning(
      `the session in ${tilde(isolated.currentDir!)} may be isolated, and refuse RTK's git commands`,
      'open it with "claude-launch --worktree"',
    ),
    has(RTK_HOOK) && has(CLAWBAND_HOOK) && env("RTK_ENABLED") !== "1" &&
    fault(
      "clawband does not see through RTK's prefix",
      'run "claude-kit wire clawband", or set RTK_ENABLED to "1" in settings.json',
    ),
    has(CLAWBAND_HOOK) && env("CLAWBAND_SKIP") === "1" &&
    fault("CLAWBAND_SKIP switches off every check", "take it out of settings.json"),
    !!signs["compact-plus"] && env("COMPACT_PLUS_FALLBACK_BACKEND") === undefined &&
    warning(
      'the fallback of compact-plus sends transcripts to OpenAI, through "codex exec"',
      'run "claude-kit wire compact-plus"',
    ),
    bypassing.length > 0 && guards.every(({ command }) => RTK_HOOK.test(command)) &&
    warning(
      `bypass mode with no guard on its commands, also when unattended: ${[...new Set(bypassing)].join(", ")}`,
      'run "claude-kit wire clawband"',
    ),
  ];
}

async function probe(name: string): Promise<Finding> {
  const { program, get } = COMPANIONS[name];
  const path = findCompanion(program);
  if (!path) return fault(`${name} is wired, but ${program} is missing`, `${get}; or run "claude-kit unwire ${name}"`);
  const run = PROBES[name] && await runAsync([path, ...PROBES[name]], { cwd: "/", timeoutMs: 30_000 });
  if (!run || run.ok) return ok(name);
  return fault(
    `"${program} ${PROBES[name].join(" ")}" fails: ${(run.stderr || run.stdout).slice(-200)}`,
    `run "claude-kit wire ${name}", or mend what it names`,
  );
}
