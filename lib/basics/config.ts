/** The settings in force: the user's optional file, checked once where it enters, over the defaults. */
import { resolve } from "node:path";
import { isObject } from "../rules/shapes.ts";
import { messageOf, warn } from "./cli/errors.ts";
import { readUserFile } from "./cli/input.ts";
import { defaultSettings } from "./config-defaults.ts";
import { findMiscasedProject } from "./config-letter-case.ts";
import type { FileSettings } from "./config-schema.ts";
import { readText } from "./files.ts";
import { composed, configFile, expandHome, home, tilde } from "./paths.ts";

const MAX_REPO_FILE_BYTES = 1e6;

/** The settings in force. `roots`, the accounts and each project's `dir` are absolute paths. */
export interface Config extends Omit<FileSettings, "$schema" | "projects" | "accounts"> {
  accounts: Map<string, string>;
  projects: Map<string, ProjectSettings>;
}

/** What the file says about one project. */
export type ProjectSettings = FileSettings["projects"][string];
/** How the user is told that Claude waits, or has ended a long turn. */
export type AlertSettings = Config["alerts"];
/** Where worktrees go and how they are prepared. */
export type WorktreeSettings = Config["worktrees"];
/** How a backlog is tested and released. */
export type BacklogSettings = Config["backlog"];

/** The settings, and the line of each that the file gives, by a path such as "alerts.tmux". */
export interface ConfigWithLines {
  config: Config;
  lines: Map<string, number>;
}

/** The settings in force. A mistake in the file is an error that names its line. */
export async function readConfig(): Promise<Config> {
  const { config } = await readConfigWithLines();
  return config;
}

/** As `readConfig`, for a caller that shows where each setting came from. */
export async function readConfigWithLines(): Promise<ConfigWithLines> {
  const loaded = await loadConfig();
  const mistake = describeMiscasedProject(loaded);
  if (mistake) throw new Error(`Cannot use ${mistake}`);
  return loaded;
}

/**
 * For commands that must work whatever state the file is in: a bad file is reported and the defaults apply.
 * A command that pushes, exports or deletes must use `readConfig`, since the defaults may allow more than the file does.
 */
export async function readConfigOrDefaults(): Promise<Config> {
  try {
    const loaded = await loadConfig();
    const mistake = describeMiscasedProject(loaded);
    if (mistake) warn(mistake);
    return loaded.config;
  } catch (error) {
    warn(`${messageOf(error)}; using the default settings`);
    return defaultConfig();
  }
}

/** The settings in force when there is no file. */
export function defaultConfig(): Config {
  return toConfig(defaultSettings());
}

/** A repository's own settings for worktrees; none if it has no such file. */
export async function readRepoSettings(file: string): Promise<Partial<WorktreeSettings>> {
  const text = readUserFile(file, MAX_REPO_FILE_BYTES);
  if (text === undefined) return {};
  const { checkRepoFile } = await import("./config-check.ts");
  const { values } = await checkRepoFile({ file: tilde(file), text, warn });
  return values;
}

/** What the check of one text of the file gave. */
interface CheckedText {
  text: string;
  values: Record<string, unknown>;
  lines: Map<string, number>;
  warnings: string[];
}

/** A hook asks for the settings more than once, and checks them once. */
let lastChecked: CheckedText | undefined;

async function loadConfig(): Promise<ConfigWithLines> {
  const text = readText(configFile());
  if (text === undefined) return { config: defaultConfig(), lines: new Map() };
  if (lastChecked?.text === text) lastChecked.warnings.forEach((warning) => warn(warning));
  else lastChecked = await checkText(text);
  return { config: toConfig(overDefaults(lastChecked.values)), lines: lastChecked.lines };
}

async function checkText(text: string): Promise<CheckedText> {
  const { checkConfigFile } = await import("./config-check.ts");
  const warnings: string[] = [];
  const warnAndKeep = (warning: string): void => {
    warn(warning);
    warnings.push(warning);
  };
  return { text, warnings, ...await checkConfigFile({ file: tilde(configFile()), text, warn: warnAndKeep }) };
}

/** The defaults, with the given values in their place. A section keeps the defaults of the keys that it leaves out. */
function overDefaults(given: Record<string, unknown>): FileSettings {
  const settings: FileSettings & Record<string, unknown> = defaultSettings();
  for (const [key, value] of Object.entries(given)) {
    const usual = settings[key];
    settings[key] = isObject(usual) && isObject(value) ? { ...usual, ...value } : value;
  }
  return settings;
}

function toConfig({ $schema: _forEditors, projects, accounts, ...settings }: FileSettings): Config {
  const absolute = (path: string): string => composed(resolve(home(), expandHome(path)));
  const config: Config = {
    ...settings,
    roots: settings.roots.map(absolute),
    accounts: new Map(Object.entries(accounts).map(([name, dir]) => [name, absolute(dir)])),
    projects: new Map(),
  };
  for (const [name, project] of Object.entries(projects)) {
    config.projects.set(composed(name), { ...project, dir: project.dir && absolute(project.dir) });
  }
  return config;
}

function describeMiscasedProject({ config, lines }: ConfigWithLines): string | undefined {
  const miscased = findMiscasedProject(config.projects, config.roots);
  if (!miscased) return undefined;
  const { key, written, actual, dir } = miscased;
  const place = `${tilde(configFile())}, line ${lines.get(`projects.${key}`)}`;
  const cause = `the settings for "${written}" do not apply to ${tilde(dir)}, because the letter case differs`;
  return `${place}: ${cause} (write "${actual}")`;
}
