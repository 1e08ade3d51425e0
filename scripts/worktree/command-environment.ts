/** The environment of the user's setup, teardown, test, deploy and notify commands. */
import process from "node:process";
import { withoutSessionVariables } from "../../lib/adapters/claude/variables.ts";
import { type Environment, searchPath } from "../../lib/basics/programs.ts";

/** A git alias or hook passes these on. With them, a test that makes a repository of its own would commit to the user's. */
const GIT_LOCATION = /^GIT_(DIR|WORK_TREE|IMPLICIT_WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX)$/;

/** Our own environment, without what ties it to the caller's Claude or checkout. */
export function commandEnvironment(): Environment {
  const inherited = Object.entries(withoutSessionVariables(process.env));
  return { ...Object.fromEntries(inherited.filter(([name]) => !GIT_LOCATION.test(name))), PATH: searchPath() };
}
