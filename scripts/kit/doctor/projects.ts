/** Checks that the config names accounts and programs that exist, so that each project can be started. */
import { basename, dirname, isAbsolute, resolve } from "node:path";
import { findAccount } from "../../../lib/adapters/store/accounts.ts";
import { findProject } from "../../../lib/adapters/store/projects.ts";
import { messageOf } from "../../../lib/basics/cli/errors.ts";
import { type Config, readConfigOrDefaults } from "../../../lib/basics/config.ts";
import { configFile, expandHome, tilde } from "../../../lib/basics/paths.ts";
import { findProgram } from "../../../lib/basics/programs.ts";
import { counted } from "../../../lib/rules/text.ts";
import { fault, type Finding, orHealthy } from "./finding.ts";

/** Checks each `account` and each `command` in the config. */
export async function checkProjects(): Promise<Finding[]> {
  const config = await readConfigOrDefaults();
  const findings = checkCommand("every project", config.command);
  for (const [name, { account, command = [] }] of config.projects) {
    if (account !== undefined) findings.push(...checkAccount(name, account, config));
    if (command.length) findings.push(...checkCommand(name, command, findProject(name, config).dir));
  }
  return orHealthy(findings, `${counted(config.projects.size, "project")} in the config`);
}

function checkAccount(project: string, account: string, config: Config): Finding[] {
  try {
    findAccount(account, config);
    return [];
  } catch (error) {
    return [fault(`${project}: ${messageOf(error)}`, `correct "account" or "accounts" in ${tilde(configFile())}`)];
  }
}

function checkCommand(project: string, [program]: string[], dir?: string): Finding[] {
  if (program === undefined || !isMissing(expandHome(program), dir)) return [];
  const message = `${project}: cannot find "${program}", the program of its command`;
  return [fault(message, `install it, or correct "command" in ${tilde(configFile())}`)];
}

function isMissing(program: string, dir: string | undefined): boolean {
  if (!program.includes("/")) return !findProgram(program);
  // A relative path in the command of all projects is another file in each project.
  if (dir === undefined && !isAbsolute(program)) return false;
  const path = resolve(dir ?? "/", program);
  return !findProgram(basename(path), dirname(path));
}
