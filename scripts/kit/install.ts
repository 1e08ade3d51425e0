/** `claude-kit install`: plans the commands, hooks, skills, settings and jobs, and installs them once the user agrees. */
import process from "node:process";
import { accountOf } from "../../lib/adapters/claude/claude.ts";
import { knowsEvent, versionOf } from "../../lib/adapters/claude/versions.ts";
import { noteAccounts } from "../../lib/adapters/store/accounts.ts";
import { UsageError, warn } from "../../lib/basics/cli/errors.ts";
import { binDir, COMMANDS, HOOKS, type Wiring, WIRINGS, WORKTREE_WIRINGS } from "../../lib/basics/manifest.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { findProgram, joinPaths, rememberPath } from "../../lib/basics/programs.ts";
import { didYouMean } from "../../lib/rules/text.ts";
import { observeAndRecord } from "../../lib/workflows/observe/observe.ts";
import { installServices, isInstalled } from "../jobs/services.ts";
import { type Answer, type Change, propose, type Wording } from "./changes.ts";
import { planSection } from "./claude-md.ts";
import { findCompanion } from "./companions/companion.ts";
import { LCM } from "./companions/lcm.ts";
import { planWire } from "./companions/wire.ts";
import { installedPath, type Occupant, planProgram, whatIsAt } from "./installed-files.ts";
import { ledgerProblem } from "./ledger.ts";
import { checkoutOf, findSources, rememberOrigin } from "./origin.ts";
import { findLeftovers } from "./predecessors.ts";
import { chooseReplacement, planSwitchingOff, type Replacement } from "./replacement.ts";
import { planSkills } from "./skills.ts";
import { planSettings } from "./wire-settings.ts";

/** The options of `claude-kit install`. */
export interface InstallChoices {
  statusLine?: boolean;
  worktrees?: boolean;
  recall?: boolean;
  only?: string[];
  link?: boolean;
  profile?: string;
  /** Leave the tools that the kit replaces switched on. */
  keepOld?: boolean;
}

/** What the planning steps share. */
interface Installation {
  script: string;
  answer: Answer;
  choices: InstallChoices;
  /** The commands and hooks to install. */
  names: string[];
  replacement: Replacement;
}

/** Each profile's jobs. */
export const PROFILES: Record<string, string[]> = {
  laptop: ["restore"],
  server: ["restore", "ensure-session", "keep"],
};

const WORDING: Wording = {
  heading: "Installing claude-tmux-kit will:",
  question: "Install?",
  done: "Installed",
  nothing: "claude-tmux-kit is installed and up to date",
};

/** Installs the kit from the checkout or `dist/` that holds `script`. It returns false if the user said no. */
export async function install(script: string, answer: Answer, choices: InstallChoices = {}): Promise<boolean> {
  checkProfile(choices);
  const names = selectPrograms(choices);
  const leftovers = await findLeftovers(checkoutOf(script));
  const inTheWay = leftovers.filter(({ by }) => names.includes(by));
  const replacement = chooseReplacement(inTheWay, { answer, keepOld: choices.keepOld });
  const changes = await planInstallation({ script, answer, choices, names, replacement });
  warnOfUnusableLedger();
  const agreed = await propose(changes, answer, WORDING);
  if (!agreed || answer === "dry run") return agreed;
  await recordInstallation(script);
  warnIfNotOnPath();
  return true;
}

function checkProfile({ profile, only }: InstallChoices): void {
  if (profile === undefined) return;
  if (!Object.hasOwn(PROFILES, profile)) throw new UsageError("--profile takes laptop or server");
  if (only) throw new UsageError("--profile does not go with --only");
}

/** All the programs, or those that `--only` names together with those that the other options need. */
function selectPrograms({ only, statusLine, worktrees }: InstallChoices): string[] {
  const all = [...COMMANDS, ...HOOKS];
  if (!only) return all;
  // A path such as scripts/claude-launch.ts names a program too.
  const wanted = only.map((word) => word.replace(/.*\/|\.[jt]s$/g, ""));
  const unknown = wanted.find((name) => !all.includes(name));
  if (unknown !== undefined) throw new UsageError(`There is no script "${unknown}"${didYouMean(unknown, all)}`);
  if (statusLine) wanted.push("status-line");
  if (worktrees) wanted.push(...WORKTREE_WIRINGS.map(({ hook }) => hook));
  return all.filter((name) => wanted.includes(name));
}

async function planInstallation(installation: Installation): Promise<Change[]> {
  const { choices, names, replacement } = installation;
  const wirings = withKnownEvents(selectWirings(installation));
  const statusLine = !!choices.statusLine && occupantAfter(replacement, "status-line") !== "foreign";
  return [
    ...planSwitchingOff(replacement),
    ...await planPrograms(installation),
    ...planSkills(names),
    ...planSections(installation),
    ...await planSettings({ wirings, removedHooks: replacement.removedHooks, statusLine }),
    ...planJobs(installation),
    ...await planServerCompanions(choices),
  ];
}

/** What will occupy a program's path once the replaced tools have been switched off. */
function occupantAfter({ freedPaths }: Replacement, name: string): Occupant {
  return freedPaths.includes(installedPath(name)) ? "nothing" : whatIsAt(name);
}

function selectWirings({ choices, names, replacement }: Installation): Wiring[] {
  const wantsWorktrees = choices.worktrees || replacement.replaced.some(({ by }) => by.startsWith("worktree-"));
  const candidates = wantsWorktrees ? [...WIRINGS, ...WORKTREE_WIRINGS] : WIRINGS;
  // Ours beside the old exporter's hook would export each conversation twice.
  const keepsOldExporter = replacement.kept.some(({ by }) => by === "specstory-sync");
  return candidates
    .filter(({ hook }) => names.includes(hook) && occupantAfter(replacement, hook) !== "foreign")
    .filter(({ hook }) => hook !== "specstory-sync" || !keepsOldExporter);
}

/** Leaves out the events that the installed Claude Code does not know, since one would stop its start-up. */
function withKnownEvents(wirings: Wiring[]): Wiring[] {
  const version = versionOf("claude");
  const unknown = new Set(wirings.map(({ event }) => event).filter((event) => !knowsEvent(version, event)));
  if (unknown.size) {
    warn(`Claude Code ${version} does not know ${[...unknown].join(", ")} (upgrade it, and install again)`);
  }
  return wirings.filter(({ event }) => !unknown.has(event));
}

async function planPrograms({ script, choices, names, replacement }: Installation): Promise<Change[]> {
  const { link = false } = choices;
  const sourceFor = await findSources(script, { link });
  if (sourceFor) {
    return names.flatMap((name) =>
      planProgram({ name, source: sourceFor(name), link, occupant: occupantAfter(replacement, name) })
    );
  }
  if (names.some((name) => whatIsAt(name) === "nothing")) {
    throw new Error("Cannot install for this account from here (run it from the checkout or dist/)");
  }
  return [];
}

function planSections({ choices, answer }: Installation): Change[] {
  const changes: Change[] = [];
  if (choices.worktrees) changes.push(...planSection("worktrees", answer));
  if (choices.recall || choices.profile === "laptop") changes.push(...planSection("recall", answer));
  return changes;
}

function planJobs({ choices: { profile }, replacement }: Installation): Change[] {
  const ofProfile = profile ? PROFILES[profile] : [];
  const ofReplacedTools = replacement.replaced.flatMap(({ job }) => job ?? []);
  const jobs = [...new Set([...ofProfile, ...ofReplacedTools])].filter((job) => !isInstalled(job));
  if (!jobs.length) return [];
  const noLinger = profile === "laptop";
  const what = `add the jobs ${jobs.join(", ")}${noLinger ? "" : ", with lingering under systemd"}`;
  const make = async (): Promise<void> => {
    await installServices(jobs, { noLinger });
  };
  return [{ what, make }];
}

async function planServerCompanions({ profile }: InstallChoices): Promise<Change[]> {
  if (profile !== "server") return [];
  if (findCompanion(LCM.program)) return await planWire("lcm");
  warn(`For LCM: ${LCM.howToGet}, and "claude-kit wire lcm"`);
  return [];
}

/** A plan that needs the ledger has failed by now. Any other plan may go on, so that an upgrade is never blocked. */
function warnOfUnusableLedger(): void {
  const problem = ledgerProblem();
  if (problem) warn(problem);
}

/** Stores what timers and later upgrades need to know. */
async function recordInstallation(script: string): Promise<void> {
  rememberPath();
  rememberOrigin(script);
  noteAccounts([accountOf()]);
  // A Claude that is running now gets the hook too, but the hook would record it only at its next event.
  if (findProgram("tmux")) await observeAndRecord();
}

function warnIfNotOnPath(): void {
  if (joinPaths(process.env.PATH).split(":").includes(binDir())) return;
  warn(`${tilde(binDir())} is not on your PATH; add to your shell's profile: export PATH="$HOME/.local/bin:$PATH"`);
}
