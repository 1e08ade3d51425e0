/** The optional settings file, checked once where it enters. */
import { resolve } from "node:path";
import { isObject } from "../rules/shapes.ts";
import { didYouMean } from "../rules/text.ts";
import { messageOf, warn } from "./cli/errors.ts";
import { readUserFile } from "./cli/input.ts";
import { OBJECT, PROJECT_RULES, REPO_RULES, type Rule, RULES, SECTIONS } from "./config-schema.ts";
import { readText } from "./files.ts";
import { parseJsonc } from "./jsonc.ts";
import { configFile, expandHome, home, tilde } from "./paths.ts";

/** Settings that can be given for all projects and for one. */
export interface LaunchSettings {
  claudeOptions: string[];
  acceptMessages: boolean;
  warmUp: string[];
}

export interface ProjectSettings extends Partial<LaunchSettings> {
  dir?: string;
  worktrees?: Partial<WorktreeSettings>;
  backlog?: Partial<BacklogSettings>;
}

export interface WorktreeSettings {
  /** Where they go, from the main checkout. `{repo}` is its name. */
  dir: string;
  /** Patterns, as in `.gitignore`. */
  copy: string[];
  setup: string[];
  teardown: string[];
}

/** How the user is told that Claude waits, or has ended a long turn. */
export interface AlertSettings {
  longTurnSeconds: number;
  terminal: boolean;
  tmux: boolean;
  desktop: boolean;
  command: string;
}

export interface HistorySettings {
  exporter: "built-in" | "specstory";
  /** Projects' names, and directories. */
  exclude: string[];
  notes: string[];
  qmd: boolean;
}

export interface BacklogSettings {
  test: string;
  deploy: string;
  timeoutMinutes: number;
  release: "push" | "pull-request" | "none";
  branch: string;
  merge: boolean;
  worktree: boolean;
  attempts: number;
  label: string;
  anyAuthor: boolean;
  reportTo: string;
}

export interface Config extends LaunchSettings {
  roots: string[];
  sessionPrefix: string;
  messagesPerHour: number;
  restoreWithinDays: number;
  alerts: AlertSettings;
  worktrees: WorktreeSettings;
  history: HistorySettings;
  backlog: BacklogSettings;
  hosts: string[];
  hostTimeoutSeconds: number;
  summaryModel: string;
  projects: Map<string, ProjectSettings>;
}

/** The settings in force when there is no file. */
export function defaultConfig(): Config {
  return {
    roots: [home()],
    sessionPrefix: "claude-",
    claudeOptions: [],
    acceptMessages: false,
    warmUp: [],
    messagesPerHour: 200,
    restoreWithinDays: 7,
    alerts: { longTurnSeconds: 30, terminal: true, tmux: true, desktop: true, command: "" },
    worktrees: { dir: "../{repo}__worktrees", copy: [], setup: [], teardown: [] },
    history: { exporter: "built-in", exclude: [], notes: [], qmd: true },
    backlog: {
      test: "",
      deploy: "",
      timeoutMinutes: 30,
      release: "push",
      branch: "",
      merge: false,
      worktree: false,
      attempts: 3,
      label: "backlog",
      anyAuthor: false,
      reportTo: "main",
    },
    hosts: [],
    hostTimeoutSeconds: 3,
    summaryModel: "claude-haiku-4-5",
    projects: new Map(),
  };
}

/** The settings in force. A bad value is an error that names its line. `lines` is given each key's line. */
export async function readConfig(lines?: Map<string, number>): Promise<Config> {
  const config = defaultConfig();
  const text = readText(configFile());
  if (text === undefined) return config;
  const absolute = (path: string): string => resolve(home(), expandHome(path));
  const { projects = {}, $schema: _, ...given } = await parse(configFile(), text, RULES, lines);
  for (const [key, value] of Object.entries(given) as [keyof Config, object][]) {
    Object.assign(config, { [key]: key in SECTIONS ? { ...config[key] as object, ...value } : value });
  }
  config.roots = config.roots.map(absolute);
  for (const [name, settings] of Object.entries(projects as Record<string, ProjectSettings>)) {
    config.projects.set(name, { ...settings, dir: settings.dir && absolute(settings.dir) });
  }
  return config;
}

/** A repository's own settings for worktrees; none if it has no such file. */
export async function readRepoSettings(file: string): Promise<Partial<WorktreeSettings>> {
  const text = readUserFile(file, 1e6);
  return text === undefined ? {} : await parse(file, text, REPO_RULES);
}

/** For commands that must work whatever state the file is in: a bad file is reported and the defaults apply. */
export async function readConfigOrDefaults(): Promise<Config> {
  try {
    return await readConfig();
  } catch (error) {
    warn(`${messageOf(error)}; using the default settings`);
    return defaultConfig();
  }
}

/** A key without its letter case and separators, which do not matter. */
export function normalise(key: string): string {
  return key.toLowerCase().replace(/[-_]/g, "");
}

type Values = Record<string, unknown>;

/** A file's values, checked, under the keys' own spellings. */
async function parse(
  file: string,
  text: string,
  top: Record<string, Rule>,
  lines?: Map<string, number>,
): Promise<Values> {
  const document = await parseJsonc(tilde(file), text);
  if (!isObject(document.value)) throw new Error(`Cannot read ${tilde(file)}: it must hold one { … } object`);
  const check = (given: Values, rules: Record<string, Rule>, path: string[], prefix: string): Values => {
    const checked: Values = {};
    for (const [key, value] of Object.entries(given)) {
      const where = (): string => `${document.file}, line ${document.lineOf([...path, key])}`;
      const name = Object.keys(rules).find((known) => normalise(known) === normalise(key));
      if (!name) {
        // Scripts of different ages share this file, so a key that this one does not know is no error.
        warn(`${where()}: ignoring the unknown key "${key}"${didYouMean(key, Object.keys(rules))}`);
        continue;
      }
      const rule = rules[name];
      if (name in checked) throw new Error(`Cannot read ${where()}: "${name}" is given twice`);
      if (!rule.test(value)) throw new Error(`Cannot read ${where()}: "${key}" must be ${rule.wants}`);
      lines?.set(prefix + name, document.lineOf([...path, key]));
      if (name === "projects") {
        const each = Object.entries(value as Record<string, Values>)
          .map(([project, own]) => [project, check(own, PROJECT_RULES, [key, project], `${name}.${project}.`)]);
        checked[name] = Object.fromEntries(each);
      } else if (rule === OBJECT) {
        checked[name] = check(value as Values, SECTIONS[name], [...path, key], `${prefix}${name}.`);
      } else checked[name] = rule.schema.enum ? String(value).toLowerCase() : value;
    }
    return checked;
  };
  return check(document.value, top, [], "");
}
