/** `claude-kit setup`: offers the tmux keys, the status line, restore at login, and the roots. */
import { statusLineCommandIn } from "../../../lib/adapters/claude/settings-entries.ts";
import { settingsFile } from "../../../lib/adapters/claude/settings.ts";
import { confirm, hasTerminal } from "../../../lib/basics/cli/ask.ts";
import { messageOf, UsageError, warn } from "../../../lib/basics/cli/errors.ts";
import { printLine } from "../../../lib/basics/cli/output.ts";
import { readConfigOrDefaults } from "../../../lib/basics/config.ts";
import { findProgram, run } from "../../../lib/basics/programs.ts";
import { didYouMean } from "../../../lib/rules/text.ts";
import { installServices, isInstalled } from "../../jobs/services.ts";
import { type Answer, makeChanges } from "../changes.ts";
import { changesToMake, collectFromEach, kitAccounts, planInEach, throwIfAnyFailed } from "../each-account.ts";
import { whatIsAt } from "../installed-files.ts";
import { originCheckout } from "../origin.ts";
import { readUserJson } from "../user-files.ts";
import { isOurStatusLine, planSettings } from "../wire-settings.ts";
import type { OfferOrReason } from "./offer.ts";
import { offerRoots } from "./roots.ts";
import { offerTmuxKeys } from "./tmux-keys.ts";

/** What to offer, and how. */
export interface SetupRequest {
  /** The installer that is running. */
  script: string;
  answer: Answer;
  /** The keys of `OFFERS`; all of them if there are none. */
  names?: string[];
  /** Say nothing of an offer that does not apply. */
  isQuiet?: boolean;
}

/** The offers, in the order of their questions, by the names that the user types. */
export const OFFERS: Record<string, (script: string) => OfferOrReason | Promise<OfferOrReason>> = {
  tmux: (script) => offerTmuxKeys(originCheckout(script)),
  "status-line": offerStatusLine,
  restore: offerRestoreAtLogin,
  roots: offerRoots,
};

/** Makes each offer. One that fails is reported and does not stop the others, and the result is then false. */
export async function setUp(request: SetupRequest): Promise<boolean> {
  const all = Object.keys(OFFERS);
  const { names = [], answer } = request;
  const unknown = names.find((name) => !all.includes(name));
  if (unknown !== undefined) throw new UsageError(`There is no offer "${unknown}"${didYouMean(unknown, all)}`);
  if (answer === "ask" && !hasTerminal()) {
    throw new Error('Cannot ask without a terminal, so nothing was changed (add "--yes")');
  }
  let hasFailed = false;
  for (const name of all.filter((name) => !names.length || names.includes(name))) {
    try {
      await makeOffer(name, request);
    } catch (error) {
      warn(`${messageOf(error)}; "claude-kit setup ${name}" tries again`);
      hasFailed = true;
    }
  }
  return !hasFailed;
}

async function makeOffer(name: string, { script, answer, isQuiet }: SetupRequest): Promise<void> {
  const offer = await OFFERS[name](script);
  if ("reason" in offer) return isQuiet ? undefined : printLine(`${name}: ${offer.reason}`);
  if (answer === "ask" && !confirm(offer.question, offer.byDefault)) return;
  if (answer !== "ask") {
    for (const { what } of offer.changes) printLine(`${name}: ${answer === "dry run" ? "would " : ""}${what}`);
  }
  if (answer !== "dry run") await makeChanges(offer.changes);
}

async function offerStatusLine(): Promise<OfferOrReason> {
  const accounts = kitAccounts(await readConfigOrDefaults());
  const planned = await planInEach(accounts, async () => {
    if (!hasProgram("status-line")) throw new Error('Cannot find the status-line hook (run "claude-kit install")');
    return await planSettings({ wirings: [], removedHooks: [], statusLine: true });
  });
  const others = await collectFromEach(accounts, async () => {
    const settings = await readUserJson(settingsFile());
    return statusLineCommandIn(settings) && !isOurStatusLine(settings) ? [settings] : [];
  });
  const changes = changesToMake(planned);
  if (!changes.length) {
    throwIfAnyFailed(accounts, "set up");
    return { reason: "Claude has our status line already" };
  }
  const question = "Show context, cost and who else waits in Claude's status line";
  if (others.length) return { question: `${question}, in place of yours?`, byDefault: "no", changes };
  return { question: `${question}?`, byDefault: "yes", changes };
}

function offerRestoreAtLogin(): OfferOrReason {
  if (isInstalled("restore")) return { reason: "the job is installed already" };
  if (!hasProgram("claude-restore")) throw new Error('Cannot find claude-restore (run "claude-kit install")');
  const manager = hasServiceManager() ? undefined : "cron";
  const make = async (): Promise<void> => {
    const status = await installServices(["restore"], { noLinger: true, manager });
    if (status !== 0) warn('"claude-kit service uninstall restore" takes the files out again');
  };
  const changes = [{ what: "add the job restore", make }];
  if (!manager) return { question: "Bring conversations back at login, after a reboot?", byDefault: "yes", changes };
  const question = "No service manager runs your jobs here. Print a cron line that restores after a reboot?";
  return { question, byDefault: "no", changes };
}

/** Containers and WSL often have systemctl, but no systemd for the user. */
function hasServiceManager(): boolean {
  if (findProgram("launchctl")) return true;
  const systemctl = findProgram("systemctl");
  return !!systemctl && run([systemctl, "--user", "show", "--property=Version"]).ok;
}

function hasProgram(name: string): boolean {
  return ["copy", "link", "package"].includes(whatIsAt(name));
}
