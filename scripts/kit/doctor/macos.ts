/** Checks what macOS keeps from a job or a tmux server: protected folders, and the Keychain. */
import { tmux, unlessNoServer } from "../../../lib/adapters/tmux/tmux.ts";
import { tilde } from "../../../lib/basics/paths.ts";
import { privacyCure } from "../../../lib/basics/privacy.ts";
import { findProgram } from "../../../lib/basics/programs.ts";
import { reach } from "../../../lib/basics/reach.ts";
import { quoteShell, quoteTmuxFormat } from "../../../lib/rules/quote.ts";
import { describeProtected, protectedFoldersInUse } from "../../jobs/protected-folders.ts";
import { readJobRecords } from "../../jobs/records.ts";
import { fault, type Finding, orHealthy, warning } from "./finding.ts";

/** The exit status of `security` for errSecInteractionNotAllowed. */
const KEYCHAIN_IS_LOCKED = 36;

/** Checks that this shell, the tmux server and the jobs can have what Claude needs. */
export async function checkAccess(): Promise<Finding[]> {
  const folders = await protectedFoldersInUse();
  const refused = (await Promise.all(folders.map(checkFolder))).flat();
  const findings = [...refused.length ? refused : checkForJobs(folders), ...checkKeychain()];
  return orHealthy(findings, "nothing is known to be refused");
}

async function checkFolder(folder: string): Promise<Finding[]> {
  const { reachable, refusal } = await reach(folder);
  if (refusal) return [fault(refusal, "do that, and run this again")];
  if (!reachable || !holdsInServer(`! ls -f -- ${quoteShell(folder)}`)) return [];
  return [fault(`the tmux server is refused ${tilde(folder)}, and so is every pane`, privacyCure())];
}

/** Only a job itself could find out what it has been granted. */
function checkForJobs(folders: string[]): Finding[] {
  const hasAgents = readJobRecords().values.some(({ manager }) => manager === "launchd");
  const problem = hasAgents && describeProtected(folders);
  return problem ? [warning(problem, `unless you have done so, ${privacyCure()}`)] : [];
}

/** A server that was started over SSH, or by cron, is outside the login session that unlocked the Keychain. */
function checkKeychain(): Finding[] {
  const security = findProgram("security");
  if (!security) return [];
  if (!holdsInServer(`${quoteShell(security)} show-keychain-info; [ $? = ${KEYCHAIN_IS_LOCKED} ]`)) return [];
  const cure = 'run "security unlock-keychain" in a pane, or restart tmux at the Mac\'s own screen';
  return [warning("the Keychain is locked for the tmux server, so Claude may not be logged in there", cure)];
}

/** Whether a shell condition holds for the processes of the tmux server. With no server, none does. */
function holdsInServer(condition: string): boolean {
  const test = quoteTmuxFormat(`{ ${condition}; } >/dev/null 2>&1`);
  return unlessNoServer(() => [tmux(undefined, [["if-shell", test, "display-message -p yes"]]).trim()]).includes("yes");
}
