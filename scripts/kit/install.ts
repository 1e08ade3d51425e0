/** `claude-kit install`: plans the commands, hooks, skills, settings and jobs, and installs them once the user agrees. */
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { knowsEvent } from "../../lib/adapters/claude/versions.ts";
import { noteAccounts } from "../../lib/adapters/store/accounts.ts";
import { hasTerminal } from "../../lib/basics/cli/ask.ts";
import { UsageError, warn } from "../../lib/basics/cli/errors.ts";
import { readConfigOrDefaults } from "../../lib/basics/config.ts";
import {
  binDir,
  COMMANDS,
  HOOKS,
  JOINED_PROGRAMS,
  JOINT_HOOK,
  type Wiring,
  WIRINGS,
  WORKTREE_WIRINGS,
} from "../../lib/basics/manifest.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { findProgram, rememberPath } from "../../lib/basics/programs.ts";
import { versionOf } from "../../lib/basics/versions.ts";
import { didYouMean } from "../../lib/rules/text.ts";
import { observeAndRecord } from "../../lib/workflows/observe/observe.ts";
import { installServices, isInstalled } from "../jobs/services.ts";
import { type Answer, type Change, propose, type Wording } from "./changes.ts";
import { planSection } from "./claude-md.ts";
import { findCompanion } from "./companions/companion.ts";
import { LCM } from "./companions/lcm.ts";
import { planWire } from "./companions/wire.ts";
import {
  changesToMake,
  collectFromEach,
  type KitAccount,
  kitAccounts,
  planInEach,
  throwIfAnyFailed,
  withAccountName,
} from "./each-account.ts";
import { ADD_TO_PATH, installedPath, isBinDirOnPath, type Occupant, planProgram, whatIsAt } from "./installed-files.ts";
import { ledgerProblem } from "./ledger.ts";
import {
  type OfferedSwitch,
  offerRetention,
  offerSwitch,
  planRetention,
  planSwitch,
  SERVER_SWITCHES,
} from "./offers.ts";
import { checkoutOf, findSources, linkedSource, rememberOrigin, type SourceFinder } from "./origin.ts";
import { findAccountLeftovers, findMachineLeftovers, type Leftover } from "./predecessors.ts";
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
  keepTranscripts?: boolean;
  switches?: OfferedSwitch[];
  /** Tell of the settings on offer, without a question for each. */
  noOffers?: boolean;
  /** Count the files in the list of changes, in place of naming each. */
  brief?: boolean;
}

/** What the planning steps share. */
interface Installation {
  /** Where the programs come from. The installed copy of the installer has no source for them. */
  sourceFor?: SourceFinder;
  accounts: KitAccount[];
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
  const accounts = kitAccounts(await readConfigOrDefaults());
  const leftovers = await findLeftovers(script, accounts);
  const inTheWay = leftovers.filter(({ by }) => names.includes(by));
  const replacement = chooseReplacement(inTheWay, { answer, keepOld: choices.keepOld });
  const sourceFor = await findSources(script, { link: !!choices.link });
  const changes = await planInstallation({ sourceFor, accounts, answer, choices, names, replacement });
  for (const problem of await collectFromEach(accounts, unusableLedger)) warn(problem);
  if (!await propose(changes, answer, { ...WORDING, brief: choices.brief })) return false;
  if (answer !== "dry run") await recordInstallation(script, accounts);
  const asks = answer === "ask" && hasTerminal() && !choices.noOffers;
  if (changes.length && !choices.keepTranscripts) await offerRetention(accounts, { asks });
  for (const offered of choices.profile === "server" ? SERVER_SWITCHES : []) {
    if (!choices.switches?.includes(offered)) await offerSwitch(offered, { asks });
  }
  throwIfAnyFailed(accounts, "install");
  return true;
}

async function findLeftovers(script: string, accounts: KitAccount[]): Promise<Leftover[]> {
  const inAccounts = await collectFromEach(accounts, async (account) => {
    const leftovers = await findAccountLeftovers();
    return leftovers.map((leftover) => ({ ...leftover, account }));
  });
  return [...inAccounts, ...await findMachineLeftovers(checkoutOf(script), accounts.map(({ dir }) => dir))];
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
  if (wanted.includes(JOINT_HOOK)) wanted.push(...JOINED_PROGRAMS);
  if (worktrees) wanted.push(...WORKTREE_WIRINGS.map(({ hook }) => hook));
  return all.filter((name) => wanted.includes(name));
}

async function planInstallation(installation: Installation): Promise<Change[]> {
  const { accounts, choices, names, replacement } = installation;
  const wirings = withKnownEvents(selectWirings(installation, accounts));
  const switchOffIn = (account: KitAccount): Change[] =>
    planSwitchingOff(replacement, account).map((change) => withAccountName(change, account));
  return changesToMake([
    ...await planInEach(accounts, switchOffIn),
    ...planSwitchingOff(replacement),
    ...planPrograms(installation, names.filter((name) => COMMANDS.includes(name))),
    ...await planInEach(accounts, (account) => planAccount(installation, account, wirings)),
    ...planJobs(installation),
    ...await planServerCompanions(choices),
    ...(await Promise.all(choices.switches?.map(planSwitch) ?? [])).flat(),
  ]);
}

/** The changes in the current account. `possible` has the wirings that any account may get. */
async function planAccount(installation: Installation, account: KitAccount, possible: Wiring[]): Promise<Change[]> {
  const { choices, names, replacement } = installation;
  checkParentExists(account);
  const wirings = selectWirings(installation, [account])
    .filter((wiring) => possible.includes(wiring) && occupantAfter(replacement, wiring.hook) !== "foreign");
  const isWhole = names.includes(JOINT_HOOK) && occupantAfter(replacement, JOINT_HOOK) !== "foreign" &&
    JOINED_PROGRAMS.every((name) => wirings.some(({ hook }) => hook === name));
  const statusLine = !!choices.statusLine && occupantAfter(replacement, "status-line") !== "foreign";
  return [
    ...planPrograms(installation, names.filter((name) => HOOKS.includes(name))),
    ...planSkills(names),
    ...planSections(installation),
    ...await planSettings({ wirings, isWhole, removedHooks: replacement.removedHooks, statusLine }),
    ...choices.keepTranscripts ? await planRetention() : [],
  ];
}

/** A configured account's folder is made if it is new, but not in the place of a disk that is not mounted. */
function checkParentExists({ dir, isOnlyOne }: KitAccount): void {
  if (dir && !isOnlyOne && !existsSync(dirname(dir))) {
    throw new Error(`Cannot make ${tilde(dir)}: ${tilde(dirname(dir))} is not there`);
  }
}

/** What will occupy a program's path once the replaced tools have been switched off. */
function occupantAfter({ freedPaths }: Replacement, name: string): Occupant {
  return freedPaths.includes(installedPath(name)) ? "nothing" : whatIsAt(name);
}

/** The wirings that any of these accounts wants, given the older tools that it has. */
function selectWirings({ choices, names, replacement }: Installation, accounts: KitAccount[]): Wiring[] {
  return [...WIRINGS, ...WORKTREE_WIRINGS].filter((wiring) => {
    const isWantedBy = (account: KitAccount): boolean => {
      const has = (leftovers: Leftover[], prefix: string): boolean =>
        leftovers.some((leftover) => leftover.account === account && leftover.by.startsWith(prefix));
      if (WORKTREE_WIRINGS.includes(wiring)) return choices.worktrees || has(replacement.replaced, "worktree-");
      // Ours beside the old exporter's hook would export each conversation twice.
      return wiring.hook !== "specstory-sync" || !has(replacement.kept, "specstory-sync");
    };
    return names.includes(wiring.hook) && accounts.some(isWantedBy);
  });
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

function planPrograms({ sourceFor, choices, replacement }: Installation, names: string[]): Change[] {
  const { link = false } = choices;
  if (sourceFor) {
    return names.flatMap((name) => {
      const occupant = occupantAfter(replacement, name);
      // A copy among links would stay behind at the next "git pull".
      const linked = occupant === "nothing" && !link ? linkedSource(name) : undefined;
      return planProgram({ name, source: linked ?? sourceFor(name), link: link || !!linked, occupant });
    });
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
function unusableLedger(): string[] {
  const problem = ledgerProblem();
  return problem ? [problem] : [];
}

/** Stores what timers and later upgrades need to know. */
async function recordInstallation(script: string, accounts: KitAccount[]): Promise<void> {
  rememberPath();
  rememberOrigin(script);
  noteAccounts(accounts.filter(({ hasFailed }) => !hasFailed).map(({ dir }) => dir));
  // A Claude that is running now gets the hook too, but the hook would record it only at its next event.
  if (findProgram("tmux")) await observeAndRecord();
  if (!isBinDirOnPath()) warn(`${tilde(binDir())} is not on your PATH; add to your shell's profile: ${ADD_TO_PATH}`);
}
