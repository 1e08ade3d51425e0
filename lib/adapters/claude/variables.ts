/** The environment variables that Claude Code reads and sets. */
import process from "node:process";
import { type Environment, searchPath } from "../../basics/programs.ts";
import type { Conversation, Variables } from "../../rules/model.ts";
import { isObject } from "../../rules/shapes.ts";
import {
  describeVariables,
  LOGIN_VARIABLES,
  matcherFor,
  type NamePatterns,
  type Values,
  variablesWhere,
} from "../../rules/variables.ts";
import { settingsOf } from "./session-settings.ts";

/** What Claude sets for its own children. A Claude or a tmux server that inherits these takes on the wrong identity. */
export const SESSION_VARIABLES = [
  "CLAUDECODE",
  "AI_AGENT",
  "CLAUDE_PID",
  "CLAUDE_EFFORT",
  "CLAUDE_ENV_FILE",
  "CLAUDE_PROJECT_DIR",
  "CLAUDE_CODE_ENTRYPOINT",
  "CLAUDE_CODE_EXECPATH",
  "CLAUDE_CODE_SSE_PORT",
  "CLAUDE_CODE_SESSION_ID",
  "CLAUDE_CODE_SESSION_ATTENDED",
  "CLAUDE_CODE_CHILD_SESSION",
  "CLAUDE_CODE_CHILD_NOTES_DIR",
  "CLAUDE_CODE_MESSAGING_SOCKET",
  "CLAUDE_CODE_MESSAGING_TOKEN",
  "CLAUDE_CODE_PERSONS_COREDUMP_FILTER",
  "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
];

/** A copy of the environment without `SESSION_VARIABLES`. */
export function withoutSessionVariables(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !SESSION_VARIABLES.includes(name)));
}

/** The variables that choose Claude's provider, gateway, proxy, certificates, cloud profile and limits. */
export const CLAUDE_VARIABLES: NamePatterns = `
  ANTHROPIC_* CLAUDE_* AWS_* GOOGLE_APPLICATION_CREDENTIALS GOOGLE_CLOUD_* GCLOUD_PROJECT CLOUDSDK_* CLOUD_ML_REGION
  VERTEX_* AZURE_* HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy
  NODE_EXTRA_CA_CERTS NODE_TLS_REJECT_UNAUTHORIZED SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE CURL_CA_BUNDLE
  DISABLE_* ENABLE_* OTEL_* API_TIMEOUT_MS MAX_THINKING_TOKENS MAX_MCP_OUTPUT_TOKENS MCP_TIMEOUT MCP_TOOL_TIMEOUT
  BASH_DEFAULT_TIMEOUT_MS BASH_MAX_TIMEOUT_MS BASH_MAX_OUTPUT_LENGTH USE_BUILTIN_RIPGREP IS_SANDBOX DO_NOT_TRACK
`.trim().split(/\s+/);

/** What Claude takes out of its hooks' environment, and may have been started with. */
export const HIDDEN_FROM_HOOKS =
  /^(CLAUDE_CODE_(OAUTH_TOKEN|CLIENT_KEY_PASSPHRASE)|OTEL_\w+|ANTHROPIC_\w+|AWS_\w+|AZURE_CLIENT_SECRET|GOOGLE_APPLICATION_CREDENTIALS)$/;

/** What Claude adds to its hooks' environment, besides `SESSION_VARIABLES`. A user may have set these too. */
export const ADDED_FOR_HOOKS = ["COREPACK_ENABLE_AUTO_PIN", "NoDefaultCurrentDirectoryInExePath"];

/** What git sets for an alias or a hook. With these, any other git would work on the caller's repository. */
const SET_BY_GIT = "GIT_DIR GIT_WORK_TREE GIT_IMPLICIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_PREFIX".split(" ");

/** The environment of the user's own commands: ours, without what ties it to the caller's Claude or checkout. */
export function commandEnvironment(): Environment {
  const inherited = Object.entries(withoutSessionVariables(process.env));
  return { ...Object.fromEntries(inherited.filter(([name]) => !SET_BY_GIT.includes(name))), PATH: searchPath() };
}

/** Variables that describe one run of a program, and the account, which has a field of its own in a record. */
const NOT_CARRIED = [
  ...SESSION_VARIABLES,
  "CLAUDE_CONFIG_DIR",
  "CLAUDE_TMUX_*",
  "INVOCATION_ID",
  "JOURNAL_STREAM",
  ...SET_BY_GIT,
];

/** A test of whether a variable configures Claude. `named` are those that the `env` setting adds. */
export function isClaudesOr(named: string[] = []): (name: string) => boolean {
  return matcherFor([...CLAUDE_VARIABLES, ...named]);
}

/** The part of an environment that goes with a conversation: all but the login's variables. */
export function carriedVariables(env: Environment, named: string[] = []): Values {
  const staysBehind = matcherFor([...LOGIN_VARIABLES, ...NOT_CARRIED]);
  return variablesWhere(env, (name) => named.includes(name) || !staysBehind(name));
}

/** The hash is short, so that it can tell two values apart but cannot confirm a guess of a long one. */
export function hashVariable(salt: string, name: string, value: string): string {
  const { createHash } = process.getBuiltinModule("node:crypto");
  return createHash("sha256").update(`${salt}\0${name}\0${value}`).digest("hex").slice(0, 12);
}

/** What a record may hold of these variables, under a new salt. */
export function recordableVariables(env: Values, named: string[] = []): Variables {
  const salt = crypto.randomUUID().replaceAll("-", "");
  return describeVariables(env, { isClaudes: isClaudesOr(named), salt, hash: hashVariable });
}

/** The names under "env" in the settings that apply to a conversation. Claude sets those itself, over the shell's. */
export function namesSetBySettings(conversation: Pick<Conversation, "account" | "dir" | "options">): string[] {
  return settingsOf(conversation).flatMap(({ env }) => isObject(env) ? Object.keys(env) : []);
}

/** Whether the conversation may start an agent team. */
export function usesTeams(env: Values, conversation: Pick<Conversation, "account" | "dir" | "options">): boolean {
  const name = "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS";
  return name in env || namesSetBySettings(conversation).includes(name);
}
