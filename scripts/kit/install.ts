/** Plans and carries out an installation: commands, hooks, skills and our entries in `settings.json`. */
import process from "node:process";
import { accountOf } from "../../lib/adapters/claude/claude.ts";
import { settingsFile } from "../../lib/adapters/claude/settings.ts";
import { knowsEvent, versionOf } from "../../lib/adapters/claude/versions.ts";
import { noteAccounts } from "../../lib/adapters/store/conversations.ts";
import { confirm, hasTerminal } from "../../lib/basics/cli/ask.ts";
import { UsageError, warn } from "../../lib/basics/cli/errors.ts";
import { readText } from "../../lib/basics/files.ts";
import {
  binDir,
  type Change,
  COMMANDS,
  HOOKS,
  type Wiring,
  WIRINGS,
  WORKTREE_WIRINGS,
} from "../../lib/basics/manifest.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { findProgram, joinPaths, rememberPath } from "../../lib/basics/programs.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { didYouMean } from "../../lib/rules/text.ts";
import { observeAndRecord } from "../../lib/workflows/observe/observe.ts";
import { installServices, isInstalled } from "../jobs/services.ts";
import { type Answer, propose } from "./changes.ts";
import { COMPANIONS, findCompanion, planWire } from "./companions.ts";
import { planPrograms, rememberOrigin, rootOf, whatIsAt } from "./installed-files.ts";
import { applyEdits } from "./ledger.ts";
import { findLeftovers, type Leftover } from "./predecessors.ts";
import { planSection, planSkills } from "./skills.ts";
import { checkWritable, readJson, rewrite } from "./user-files.ts";
import { installedPath, isOurStatusLine, statusLineEdit, wireHooks } from "./wire-settings.ts";

export interface Choices {
  statusLine?: boolean;
  worktrees?: boolean;
  recall?: boolean;
  only?: string[];
  link?: boolean;
  profile?: string;
  /** Leave the tools that the kit replaces as they are. */
  keepOld?: boolean;
}

/** Each profile's jobs. */
export const PROFILES: Record<string, string[]> = {
  laptop: ["restore"],
  server: ["restore", "ensure-session", "keep"],
};

const WORDS = {
  heading: "Installing claude-tmux-kit will:",
  question: "Install?",
  done: "Installed",
  nothing: "claude-tmux-kit is installed and up to date",
};

/** Installs the kit that `script` is part of, a checkout or a `dist/`. False means that the user said no. */
export async function install(script: string, answer: Answer, choices: Choices = {}): Promise<boolean> {
  const { profile, link = false } = choices;
  if (profile !== undefined && !Object.hasOwn(PROFILES, profile)) {
    throw new UsageError("--profile takes laptop or server");
  }
  if (profile && choices.only) throw new UsageError("--profile does not go with --only");
  const names = select(choices);
  const leftovers = (await findLeftovers(rootOf(script))).filter(({ by }) => names.includes(by));
  const replaced = chooseReplaced(leftovers, answer, !!choices.keepOld);
  const edits = replaced.flatMap(({ edits }) => edits);
  const leaving = edits.flatMap((edit) => edit.kind === "aside" ? edit.file : []);
  const hasOurs = (name: string): boolean => whatIsAt(name) !== "foreign" || leaving.includes(installedPath(name));
  const worktrees = choices.worktrees || replaced.some(({ by }) => by.startsWith("worktree-"));
  const wirings = knownEvents([...WIRINGS, ...worktrees ? WORKTREE_WIRINGS : []])
    .filter(({ hook }) => names.includes(hook) && hasOurs(hook))
    // One that stays is not doubled.
    .filter(({ hook }) =>
      hook !== "specstory-sync" || !leftovers.some((one) => one.by === hook && !replaced.includes(one))
    );
  const gone = edits.flatMap((edit) => edit.kind === "unhook" ? edit.hook : []);
  const changes: Change[] = [
    ...replaced.filter(({ edits }) => edits.length).map(({ what, edits }) => ({
      what: `switch off ${what}`,
      make: () => applyEdits("the tools that the kit replaces", edits),
    })),
    ...await planPrograms(script, names, link, leaving),
    ...planSkills(names),
    ...choices.worktrees ? planSection("worktrees", answer === "ask") : [],
    ...choices.recall || profile === "laptop" ? planSection("recall", answer === "ask") : [],
    ...await planSettings(wirings, gone, !!choices.statusLine && hasOurs("status-line")),
    ...planJobs([...PROFILES[profile!] ?? [], ...replaced.flatMap(({ job }) => job ?? [])], profile === "laptop"),
    ...profile === "server" && findCompanion("lcm") ? await planWire("lcm") : [],
  ];
  if (profile === "server" && !findCompanion("lcm")) warn(`For LCM: ${COMPANIONS.lcm.get}, and "claude-kit wire lcm"`);
  if (!await propose(changes, answer, WORDS)) return false;
  if (answer === "dry run") return true;
  rememberPath();
  rememberOrigin(script);
  noteAccounts([accountOf()]);
  // A Claude that is running now gets the hook too, but would be recorded only at its next event.
  if (findProgram("tmux")) await observeAndRecord();
  if (!joinPaths(process.env.PATH).split(":").includes(binDir())) {
    warn(`${tilde(binDir())} is not on your PATH; add to your shell's profile: export PATH="$HOME/.local/bin:$PATH"`);
  }
  return true;
}

function select({ only, statusLine, worktrees }: Choices): string[] {
  const all = [...COMMANDS, ...HOOKS];
  const wanted = only?.map((word) => word.replace(/.*\/|\.[jt]s$/g, ""));
  const wrong = wanted?.find((name) => !all.includes(name));
  if (wrong !== undefined) throw new UsageError(`There is no script "${wrong}"${didYouMean(wrong, all)}`);
  const implied = [...statusLine ? ["status-line"] : [], ...worktrees ? WORKTREE_WIRINGS.map(({ hook }) => hook) : []];
  return all.filter((name) => !wanted || [...wanted, ...implied].includes(name));
}

function chooseReplaced(leftovers: Leftover[], answer: Answer, keepOld: boolean): Leftover[] {
  for (const { what, byHand } of leftovers) if (byHand) warn(oneLine(`You still have ${what}: ${byHand}`));
  const ours = leftovers.filter(({ byHand }) => !byHand && !keepOld);
  if (!ours.length || answer !== "ask" || !hasTerminal()) return ours;
  console.log("%s", ["The kit takes the place of:", ...ours.map(({ what }) => `  ${oneLine(what)}`)].join("\n"));
  return confirm("Replace them, so that nothing fires twice?", "yes") ? ours : [];
}

function knownEvents(wirings: Wiring[]): Wiring[] {
  const version = versionOf("claude");
  const unknown = new Set(wirings.map(({ event }) => event).filter((event) => !knowsEvent(version, event)));
  if (unknown.size) {
    warn(`Claude Code ${version} does not know ${[...unknown].join(", ")} (upgrade it, and install again)`);
  }
  return wirings.filter(({ event }) => !unknown.has(event));
}

async function planSettings(wirings: Wiring[], gone: object[], statusLine: boolean): Promise<Change[]> {
  const file = settingsFile();
  const { added } = await wireHooks(readText(file), wirings, gone);
  const wantsLine = statusLine && !isOurStatusLine(await readJson(file));
  const make = async (): Promise<void> => {
    // Read again: Claude may have changed it while we were asking.
    if (added.length) rewrite(file, (await wireHooks(readText(file), wirings)).text);
    if (wantsLine) await applyEdits("the status line", [statusLineEdit()]);
  };
  const all = [...added, ...wantsLine ? ["the status line"] : []];
  if (all.length) checkWritable(file);
  return all.length ? [{ what: `add entries to ${tilde(file)}: ${all.join(", ")}`, make }] : [];
}

function planJobs(wanted: string[], noLinger: boolean): Change[] {
  const jobs = [...new Set(wanted)].filter((job) => !isInstalled(job));
  const what = `add the jobs ${jobs.join(", ")}${noLinger ? "" : ", with lingering under systemd"}`;
  return jobs.length ? [{ what, make: async () => void await installServices(jobs, { noLinger }) }] : [];
}
