/** The optional settings file, checked once where it enters. */
import { resolve } from "node:path";
import { messageOf, warn } from "./cli.ts";
import { readText } from "./files.ts";
import { readUserFile } from "./input.ts";
import { type Document, isObject, parseJsonc } from "./jsonc.ts";
import { didYouMean } from "./names.ts";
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

/** What a key accepts, in words and as a test; and, if it is one of a few words in any letter case, those. */
type Rule = [string, (value: unknown) => boolean, string[]?];

function oneOf(...words: string[]): Rule {
  return [
    words.map((word) => `"${word}"`).join(" or "),
    (value) => typeof value === "string" && words.includes(value.toLowerCase()),
    words,
  ];
}

const TEXT: Rule = ["a string", (value) => typeof value === "string"];
const TEXTS: Rule = ['a list of strings, such as ["a", "b"]', (value) => Array.isArray(value) && value.every(TEXT[1])];
const AMOUNT: Rule = ["a number, 0 or more", (value) => typeof value === "number" && value >= 0];
const OBJECT: Rule = ["an object", isObject];
const SWITCH: Rule = ["true or false", (value) => typeof value === "boolean"];
const LAUNCH_RULES: Record<string, Rule> = {
  claudeOptions: [
    'a list with one word in each string, such as ["--model", "opus"]',
    (value) => TEXTS[1](value) && !(value as string[]).some((word) => /^--[\w-]+\s/.test(word)),
  ],
  acceptMessages: SWITCH,
  warmUp: TEXTS,
};
const PROJECT_RULES: Record<string, Rule> = { ...LAUNCH_RULES, dir: TEXT, worktrees: OBJECT, backlog: OBJECT };
const REPO_RULES: Record<string, Rule> = { copy: TEXTS, setup: TEXTS, teardown: TEXTS };
/** The keys that hold an object of further settings. */
const SECTIONS: Record<string, Record<string, Rule>> = {
  alerts: { longTurnSeconds: AMOUNT, terminal: SWITCH, tmux: SWITCH, desktop: SWITCH, command: TEXT },
  history: { exporter: oneOf("built-in", "specstory"), exclude: TEXTS, notes: TEXTS, qmd: SWITCH },
  worktrees: { ...REPO_RULES, dir: TEXT },
  backlog: {
    test: TEXT,
    deploy: TEXT,
    timeoutMinutes: AMOUNT,
    release: oneOf("push", "pull-request", "none"),
    branch: TEXT,
    merge: SWITCH,
    worktree: SWITCH,
    attempts: AMOUNT,
    label: TEXT,
    anyAuthor: SWITCH,
    reportTo: TEXT,
  },
};
const RULES: Record<string, Rule> = {
  ...LAUNCH_RULES,
  $schema: TEXT,
  roots: ["a list of one or more directories", (value) => TEXTS[1](value) && (value as string[]).length > 0],
  sessionPrefix: TEXT,
  messagesPerHour: AMOUNT,
  restoreWithinDays: AMOUNT,
  ...Object.fromEntries(Object.keys(SECTIONS).map((name) => [name, OBJECT])),
  hosts: [
    'a list of names that ssh knows, such as ["work", "me@server"]',
    (value) => TEXTS[1](value) && (value as string[]).every((host) => /^\w[\w.@+-]*$/.test(host)),
  ],
  hostTimeoutSeconds: AMOUNT,
  summaryModel: TEXT,
  projects: [
    "an object with an object for each project",
    (value) => isObject(value) && Object.values(value).every(isObject),
  ],
};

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

/** The settings in force. A bad value is an error that names its line. */
export async function readConfig(): Promise<Config> {
  const text = readText(configFile());
  if (text === undefined) return defaultConfig();
  const document = await parseJsonc(tilde(configFile()), text);
  if (!isObject(document.value)) throw new Error(`Cannot read ${tilde(configFile())}: it must hold one { … } object`);
  const config = { ...defaultConfig(), ...check(document, [], document.value, RULES), projects: new Map() };
  const absolute = (path: string): string => resolve(home(), expandHome(path));
  config.roots = config.roots.map(absolute);
  for (const [key, value] of Object.entries(document.value)) {
    const section = normalise(key) as keyof Config;
    if (Object.hasOwn(SECTIONS, section)) {
      const given = check(document, [key], value as Record<string, unknown>, SECTIONS[section]);
      Object.assign(config, { [section]: { ...defaultConfig()[section] as object, ...given } });
    }
    if (section !== "projects") continue;
    for (const [name, given] of Object.entries(value as Record<string, Record<string, unknown>>)) {
      const settings: ProjectSettings = check(document, [key, name], given, PROJECT_RULES);
      for (const [inner, value] of Object.entries(given)) {
        const part = normalise(inner);
        if (PROJECT_RULES[part] !== OBJECT) continue;
        const checked = check(document, [key, name, inner], value as Record<string, unknown>, SECTIONS[part]);
        Object.assign(settings, { [part]: checked });
      }
      config.projects.set(name, { ...settings, dir: settings.dir && absolute(settings.dir) });
    }
  }
  return config;
}

/** A repository's own settings for worktrees; none if it has no such file. */
export async function readRepoSettings(file: string): Promise<Partial<WorktreeSettings>> {
  const text = readUserFile(file, 1e6);
  if (text === undefined) return {};
  const document = await parseJsonc(tilde(file), text);
  if (!isObject(document.value)) throw new Error(`Cannot read ${tilde(file)}: it must hold one { … } object`);
  return check(document, [], document.value, REPO_RULES);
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

function normalise(key: string): string {
  return key.toLowerCase().replace(/[-_]/g, "");
}

function check(
  document: Document,
  path: string[],
  given: Record<string, unknown>,
  rules: Record<string, Rule>,
): object {
  const checked: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(given)) {
    const where = (): string => `${document.file}, line ${document.lineOf([...path, key])}`;
    const name = Object.keys(rules).find((known) => normalise(known) === normalise(key));
    // Scripts of different ages share this file, so a key that this one does not know is no error.
    if (!name) warn(`${where()}: ignoring the unknown key "${key}"${didYouMean(key, Object.keys(rules))}`);
    else if (name in checked) throw new Error(`Cannot read ${where()}: "${name}" is given twice`);
    else if (!rules[name][1](value)) throw new Error(`Cannot read ${where()}: "${key}" must be ${rules[name][0]}`);
    else checked[name] = rules[name][2] ? String(value).toLowerCase() : value;
  }
  return checked;
}
