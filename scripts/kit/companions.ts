/** Other people's programs, and what connecting each takes. None of them is downloaded unasked. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import starter from "../../templates/starship.toml" with { type: "text" };
import { accountDir, accountOf } from "../../lib/adapters/claude/claude.ts";
import { hooksIn, settingsFile } from "../../lib/adapters/claude/settings.ts";
import { UsageError, warn } from "../../lib/basics/cli/errors.ts";
import { normalise, readConfig } from "../../lib/basics/config.ts";
import { withLock } from "../../lib/basics/lock.ts";
import type { Change } from "../../lib/basics/manifest.ts";
import { configFile, tilde } from "../../lib/basics/paths.ts";
import { childProcess, findProgram, runAsync } from "../../lib/basics/programs.ts";
import { quoteShell } from "../../lib/rules/quote.ts";
import { didYouMean } from "../../lib/rules/text.ts";
import { applyEdits, type Edit, planUndo, readLedger } from "./ledger.ts";
import { findServer, hasProxy, isProxied } from "./mcp.ts";
import { sectionEdit } from "./skills.ts";
import { type Path, readJson, valueAt } from "./user-files.ts";
import { hooksDir, installedPath, isOurStatusLine, statusLineEdit } from "./wire-settings.ts";

/** An edit, in words. */
type Step = [what: string, edit: Edit];

export interface Companion {
  /** The program that it needs, and how to get that. */
  program: string;
  get: string;
  /** What the user should know once it is wired. */
  note?: string;
  /** The steps that are still to be done. */
  plan(argument?: string): Promise<(Step | false | undefined)[]>;
}

export const RTK_HOOK = /\brtk['"]? hook claude|rtk-rewrite\.sh/;
export const CLAWBAND_HOOK = /\bclawband['"]?$/;
export const LCM_WARM_UP = "claude-kit warm-up lcm";
export const COMPACT_PLUS = "compact-plus@compact-plus";
const CHEAP_BACKEND = "claude -p --model claude-haiku-4-5 --permission-mode dontAsk --output-format text " +
  '--no-session-persistence --system-prompt "$SYSTEM_PROMPT"';

export const runsLcm = (command: string): boolean => /\blcm\b/.test(command);

/** clawband's own installer puts it among the hooks. */
export function findCompanion(name: string): string | undefined {
  return findProgram(name) ?? findProgram(name, hooksDir());
}

export const COMPANIONS: Record<string, Companion> = {
  lcm: {
    program: "lcm",
    get: 'npm install -g @lossless-claude/lcm, then "lcm install"',
    plan: async () => [
      !(await readConfig()).warmUp.some(runsLcm) &&
      ["have each launch start LCM and catch it up", {
        kind: "item",
        file: configFile(),
        path: await inConfig("warmUp"),
        value: LCM_WARM_UP,
      }],
    ],
  },
  icm: {
    program: "icm",
    get: "brew install rtk-ai/tap/icm",
    plan() {
      const edit = sectionEdit("icm");
      return Promise.resolve([edit && ["add a section on when to store and recall to CLAUDE.md", edit]]);
    },
  },
  qmd: {
    program: "qmd",
    get: "npm install -g @tobilu/qmd",
    async plan() {
      const has = async (name: string): Promise<boolean> =>
        (await runAsync([findProgram("qmd")!, "collection", "show", name], { cwd: "/" })).ok;
      const missing = (await Promise.all(["specstory", "clippings"].map(async (name) => await has(name) ? [] : name)))
        .flat();
      const { warmUp, history } = await readConfig();
      const isOnServer = warmUp.includes(LCM_WARM_UP);
      const argv = ["specstory-sync", "--setup-qmd", ...isOnServer ? ["--exclude-history"] : []];
      return [
        !history.qmd && await setInConfig(["history", "qmd"], true),
        ...missing.map((
          name,
        ): Step => [`add qmd's collection ${name}`, {
          kind: "run",
          argv,
          undo: ["qmd", "collection", "remove", name],
        }]),
      ];
    },
  },
  specstory: {
    program: "specstory",
    get: "brew install specstoryai/tap/specstory",
    plan: async () => [
      (await readConfig()).history.exporter !== "specstory" &&
      await setInConfig(["history", "exporter"], "specstory"),
    ],
  },
  rtk: {
    program: "rtk",
    get: "brew install rtk",
    note:
      'A session that entered a worktree by "claude -w" or EnterWorktree refuses the git commands that RTK rewrites. ' +
      'Use "claude-launch --worktree" or worktree-create instead.',
    async plan() {
      // Two unrelated programs have that name too.
      if (!(await runAsync([findProgram("rtk")!, "gain"])).ok) {
        throw new Error('This rtk is not Rust Token Killer: "rtk gain" fails');
      }
      return [
        await addGuard(RTK_HOOK, `${quoteShell(findProgram("rtk")!)} hook claude`),
        await hasHook(CLAWBAND_HOOK) && await setEnv("RTK_ENABLED", "1"),
      ];
    },
  },
  sqz: {
    program: "sqz-mcp",
    get: "npm install -g sqz-cli",
    note: "Sessions that are running keep the old server until they start again.",
    plan: wrapServer,
  },
  clawband: {
    program: "clawband",
    get: "brew install jamessoubry/clawband/clawband",
    note: "In bypass mode only its deny tier blocks: what it would ask about, such as git reset --hard, runs.",
    plan: async () => [
      await addGuard(CLAWBAND_HOOK, quoteShell(findCompanion("clawband")!)),
      await hasHook(RTK_HOOK) && await setEnv("RTK_ENABLED", "1"),
    ],
  },
  "compact-plus": {
    program: "jq",
    get: "it needs jq, from your package manager",
    note: 'If its backend fails, compact-plus would send part of the transcript to OpenAI, through "codex exec". ' +
      "An empty COMPACT_PLUS_FALLBACK_BACKEND in settings.json keeps it from that.",
    async plan(marketplace = "u-ichi/compact-plus") {
      const settings = await readJson(settingsFile());
      const plugin = (
        what: string,
        argv: string,
        undo: string,
        ...more: string[]
      ): Step => [what, {
        kind: "run",
        argv: [...`claude plugin ${argv}`.split(" "), ...more],
        undo: `claude plugin ${undo}`.split(" "),
      }];
      return [
        await setEnv("COMPACT_PLUS_PRIMARY_BACKEND", CHEAP_BACKEND),
        await setEnv("COMPACT_PLUS_FALLBACK_BACKEND", ""),
        !valueAt(settings, ["extraKnownMarketplaces", "compact-plus"]) &&
        plugin(
          `have Claude Code download ${marketplace}`,
          "marketplace add",
          "marketplace remove compact-plus",
          marketplace,
        ),
        !valueAt(settings, ["enabledPlugins", COMPACT_PLUS]) &&
        plugin("install its plugin", `install ${COMPACT_PLUS}`, `uninstall ${COMPACT_PLUS}`),
      ];
    },
  },
  starship: {
    program: "starship",
    get: "https://starship.rs",
    async plan() {
      const file = join(accountDir(accountOf()), "starship.toml");
      if (!existsSync(installedPath("status-line"))) {
        throw new Error('Cannot find our status line (run "claude-kit install" first)');
      }
      return [
        !existsSync(file) && [`add ${tilde(file)}`, { kind: "text", file, from: "", to: starter, whole: true }],
        !isOurStatusLine(await readJson(settingsFile())) &&
        ["make ours the status line, in place of any other", statusLineEdit()],
      ];
    },
  },
};

/** The path of a key in the config, as the user has spelt it. */
async function inConfig(...keys: string[]): Promise<Path> {
  const config = await readJson(configFile());
  return keys.reduce<Path>(
    (
      path,
      key,
    ) => [...path, Object.keys(valueAt(config, path) ?? {}).find((own) => normalise(own) === normalise(key)) ?? key],
    [],
  );
}

async function setInConfig(keys: string[], value: unknown): Promise<Step> {
  return [`set ${keys.join(".")} to ${value} in the config`, {
    kind: "value",
    file: configFile(),
    path: await inConfig(...keys),
    value,
  }];
}

/** A value that the user has given stays. */
async function setEnv(name: string, value: string): Promise<Step | false> {
  return valueAt(await readJson(settingsFile()), ["env", name]) === undefined &&
    [`set ${name} in settings.json`, { kind: "value", file: settingsFile(), path: ["env", name], value }];
}

async function hasHook(pattern: RegExp): Promise<boolean> {
  return hooksIn(await readJson(settingsFile())).some(({ event, command }) =>
    event === "PreToolUse" && pattern.test(command)
  );
}

async function addGuard(pattern: RegExp, command: string): Promise<Step | false> {
  const value = { matcher: "Bash", hooks: [{ type: "command", command }] };
  return !await hasHook(pattern) &&
    [`add the hook ${command}`, { kind: "item", file: settingsFile(), path: ["hooks", "PreToolUse"], value }];
}

async function wrapServer(name?: string): Promise<Step[]> {
  if (!name) throw new UsageError('Name the MCP server, as in "claude-kit wire sqz github"');
  const { file, path, server } = await findServer(name);
  if (!server.command) throw new Error(`Cannot wrap "${name}": sqz takes only a server that is a command`);
  if (isProxied(server)) return [];
  if (!await hasProxy()) throw new Error("This sqz-mcp has no proxy mode, which 1.0.9 and earlier lack (upgrade it)");
  return [[`run ${name} through sqz-mcp, in ${tilde(file)}`, { kind: "proxy", file, path }]];
}

function companionOf(name: string | undefined): Companion {
  const names = Object.keys(COMPANIONS);
  if (name && names.includes(name)) return COMPANIONS[name];
  throw new UsageError(`Name one of ${names.join(", ")}${didYouMean(name ?? "", names)}`);
}

const purposeOf = (name: string, argument?: string): string => name === "sqz" ? `sqz ${argument}` : name;

export async function planWire(name: string, argument?: string): Promise<Change[]> {
  const { program, get, note, plan } = companionOf(name);
  if (argument && !["sqz", "compact-plus"].includes(name)) throw new UsageError("Wire one at a time");
  if (!findCompanion(program)) throw new Error(`Cannot find ${program}, and it is not downloaded for you (${get})`);
  const steps = (await plan(argument)).filter((step) => !!step);
  if (note) warn(note);
  return steps.map(([what, edit]) => ({ what, make: () => applyEdits(purposeOf(name, argument), [edit]) }));
}

export function planUnwire(name: string, argument?: string): Change[] {
  companionOf(name);
  return Object.keys(readLedger())
    .filter((purpose) => argument ? purpose === purposeOf(name, argument) : purpose.split(" ")[0] === name)
    .map(planUndo);
}

/** `lcm import` starts the daemon if none answers. Launches take turns at it, or two could each start one. */
export function warmUpLcm(): Promise<number> {
  const lcm = findProgram("lcm");
  if (!lcm) throw new Error('Cannot find lcm ("claude-kit unwire lcm" stops this)');
  return withLock("lcm", () => childProcess().spawnSync(lcm, ["import"], { stdio: "inherit" }).status ?? 1, 3_600_000);
}
