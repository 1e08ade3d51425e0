/** Decides which variables belong to a conversation, which of those may be stored, and which it gets back. */
import { mask } from "./mask.ts";
import type { Variables } from "./model.ts";

/** Variables with their values. */
export type Values = Record<string, string>;

/** A one-way function of a salt, a name and a value. */
export type HashVariable = (salt: string, name: string, value: string) => string;

/** Names, as the patterns of a shell's `case`. */
export type NamePatterns = string[];

/** The variables of the user's login and terminal. These belong to no project, so a tmux server may keep them. */
export const LOGIN_VARIABLES: NamePatterns = `
  HOME USER LOGNAME SHELL PATH PWD OLDPWD SHLVL _ MAIL TZ TMPDIR LANG LANGUAGE LC_* LOCALE_ARCHIVE LOCPATH XDG_*
  EDITOR VISUAL PAGER MANPATH INFOPATH BROWSER ZDOTDIR BASH_SILENCE_DEPRECATION_WARNING LD_LIBRARY_PATH NO_COLOR
  TERM TERM_* TERMINFO TERMINFO_DIRS COLORTERM COLORFGBG COLUMNS LINES TMUX TMUX_* GPG_TTY VTE_VERSION WINDOWID
  ITERM_* KITTY_* WEZTERM_* GHOSTTY_* ALACRITTY_* KONSOLE_* WT_* WSL_* WSLENV DISPLAY WAYLAND_DISPLAY XAUTHORITY
  DBUS_SESSION_BUS_ADDRESS SSH_AUTH_SOCK SSH_AGENT_PID SSH_ASKPASS SSH_CLIENT SSH_CONNECTION SSH_TTY KRB5CCNAME
  __CF* XPC_* SECURITYSESSIONID COMMAND_MODE HOMEBREW_PREFIX HOMEBREW_CELLAR HOMEBREW_REPOSITORY NIX_PROFILES
  DENO_DIR DENO_NO_UPDATE_CHECK BUN_INSTALL CLAUDE_TMUX_RUNTIME CLAUDE_TMUX_DOCKER CLAUDE_KEEP_HOME KEEP_*
  CLAUDE_TMUX_PROCESSES
`.trim().split(/\s+/);

/** A test of whether a name fits one of the patterns. */
export function matcherFor(patterns: NamePatterns): (name: string) => boolean {
  const pattern = new RegExp(`^(${patterns.join("|").replaceAll("*", ".*")})$`);
  return (name) => pattern.test(name);
}

/** Whether a shell could export a variable of that name. */
export function isVariableName(name: string): boolean {
  return /^[A-Za-z_]\w*$/.test(name);
}

/** The variables whose names pass the test. */
export function variablesWhere(env: Record<string, string | undefined>, isWanted: (name: string) => boolean): Values {
  const pairs = Object.entries(env).flatMap(([name, value]) => value === undefined ? [] : [[name, value]]);
  return Object.fromEntries(pairs.filter(([name]) => isVariableName(name) && isWanted(name)));
}

/** Claude sets COREPACK_ENABLE_AUTO_PIN for its commands, and that is no PIN. */
const SECRET_NAME =
  /KEY|TOKEN|SECRET|PASS|PWD|CREDENTIAL|AUTH|HEADER|COOKIE|BODY|SIGNATURE|DSN|(^|(?<!AUTO)_)(PAT|PW|PIN)($|_)/i;
const SWITCH_OR_COUNT = /^(|[01]|true|false)$/i;
/** The names of settings, as opposed to names that say nothing about what their value is. */
const SETTING_NAME =
  /^(ANTHROPIC|CLAUDE|AWS|GOOGLE|CLOUDSDK|VERTEX|AZURE|OTEL)_|(PROXY|URL|HOST|REGION|PROFILE|PROJECT|ENV|MODE|LEVEL)$/i;
const RANDOM_TEXT = /(?=[A-Za-z]*\d)[A-Za-z0-9]{20,}/;
/** A login, a query or a UUID in an address can each be its key. */
const ADDRESS_WITH_KEY = /\S:\S*@(?!\d{8}$)|:\/\/\S*([@?]|[0-9a-f]{8}-[0-9a-f]{4}-)/i;

/** Whether a variable's name suggests that it holds a secret. */
export function hasSecretName(name: string): boolean {
  return SECRET_NAME.test(name);
}

/** Whether a value may be written to disk. Only one that is plainly no secret may. */
export function isPlainValue(name: string, value: string): boolean {
  if (SWITCH_OR_COUNT.test(value)) return true;
  if (/^\d{1,9}$/.test(value) && (/_(TOKENS|MS)$/.test(name) || !hasSecretName(name))) return true;
  if (mask(value) !== value) return false;
  const isPath = /^(\/[\w.@ -]+){2,}\/?$/.test(value);
  if (hasSecretName(name)) return isPath && /_(FILE|PATH|DIR|CREDENTIALS|CLIENT_KEY)$/.test(name);
  if (isPath) return true;
  return SETTING_NAME.test(name) && !RANDOM_TEXT.test(value) && !ADDRESS_WITH_KEY.test(value);
}

/** What may be stored of a conversation's variables. `isClaudes` picks those that configure Claude. */
export function describeVariables(
  env: Values,
  { isClaudes, salt, hash }: { isClaudes: (name: string) => boolean; salt: string; hash: HashVariable },
): Variables {
  const variables: Variables = { salt, values: {}, secrets: {}, others: {} };
  for (const [name, value] of Object.entries(env)) {
    if (!isClaudes(name)) variables.others[name] = hash(salt, name, value);
    else if (isPlainValue(name, value)) variables.values[name] = value;
    else variables.secrets[name] = hash(salt, name, value);
  }
  return variables;
}

/** A recorded variable whose value was not found. `differs` means that some source has another value for it. */
export interface Lack {
  name: string;
  differs: boolean;
}

/** What was found of a conversation's variables. */
export interface Recovered {
  env: Values;
  lackingSecrets: Lack[];
  lackingOthers: Lack[];
}

/** Finds the recorded variables again. A source's value counts only if it is the very one that was recorded. */
export function recoverVariables(variables: Variables, sources: Values[], hash: HashVariable): Recovered {
  const env = { ...variables.values };
  const lacksAmong = (hashes: Values): Lack[] =>
    Object.entries(hashes).flatMap(([name, wanted]) => {
      const offered = sources.flatMap((source) => source[name] ?? []);
      const value = offered.find((one) => hash(variables.salt, name, one) === wanted);
      if (value === undefined) return [{ name, differs: offered.length > 0 }];
      env[name] = value;
      return [];
    });
  return { env, lackingSecrets: lacksAmong(variables.secrets), lackingOthers: lacksAmong(variables.others) };
}

/** The names of Claude's own variables that a conversation had. */
export function claudeNamesIn({ values, secrets }: Variables): string[] {
  return [...Object.keys(values), ...Object.keys(secrets)];
}

/** The names of Claude's own variables that are not in `env` as they were recorded, or were not recorded at all. */
export function changedNames(
  variables: Variables,
  env: Values,
  { isClaudes, hash }: { isClaudes: (name: string) => boolean; hash: HashVariable },
): string[] {
  const isAsRecorded = (name: string): boolean => {
    if (env[name] === undefined) return false;
    const recordedHash = variables.secrets[name] ?? variables.others[name];
    return env[name] === variables.values[name] || hash(variables.salt, name, env[name]) === recordedHash;
  };
  const names = new Set([...claudeNamesIn(variables), ...Object.keys(env).filter(isClaudes)]);
  return [...names].filter((name) => !isAsRecorded(name)).sort();
}
