/** What each key of the config accepts. */
import { isObject } from "../rules/shapes.ts";

/** In words, as a test and as JSON Schema. One of the words of an `enum` may be in any letter case. */
export interface Rule {
  wants: string;
  test(value: unknown): boolean;
  schema: { type: string; enum?: string[]; [keyword: string]: unknown };
}

function oneOf(...words: string[]): Rule {
  return {
    wants: words.map((word) => `"${word}"`).join(" or "),
    test: (value) => typeof value === "string" && words.includes(value.toLowerCase()),
    schema: { type: "string", enum: words },
  };
}

function listOf(wants: string, pattern?: RegExp, minItems?: number): Rule {
  return {
    wants,
    test: (value) =>
      Array.isArray(value) && value.length >= (minItems ?? 0) &&
      value.every((item) => typeof item === "string" && (pattern?.test(item) ?? true)),
    schema: { type: "array", items: { type: "string", pattern: pattern?.source }, minItems },
  };
}

const ofType = (type: string, wants: string): Rule => ({
  wants,
  test: (value) => (typeof value as string) === type,
  schema: { type },
});

const TEXT = ofType("string", "a string");
const SWITCH = ofType("boolean", "true or false");
const TEXTS = listOf('a list of strings, such as ["a", "b"]');
const AMOUNT: Rule = {
  wants: "a number, 0 or more",
  test: (value) => typeof value === "number" && value >= 0,
  schema: { type: "number", minimum: 0 },
};
export const OBJECT: Rule = { wants: "an object", test: isObject, schema: { type: "object" } };
const LAUNCH_RULES: Record<string, Rule> = {
  claudeOptions: listOf('a list with one word in each string, such as ["--model", "opus"]', /^(?!--[\w-]+\s)/),
  acceptMessages: SWITCH,
  warmUp: TEXTS,
};
export const PROJECT_RULES: Record<string, Rule> = { ...LAUNCH_RULES, dir: TEXT, worktrees: OBJECT, backlog: OBJECT };
export const REPO_RULES: Record<string, Rule> = { copy: TEXTS, setup: TEXTS, teardown: TEXTS };
/** The keys that hold an object of further settings. */
export const SECTIONS: Record<string, Record<string, Rule>> = {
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
export const RULES: Record<string, Rule> = {
  ...LAUNCH_RULES,
  $schema: TEXT,
  roots: listOf("a list of one or more directories", undefined, 1),
  sessionPrefix: TEXT,
  messagesPerHour: AMOUNT,
  restoreWithinDays: AMOUNT,
  ...Object.fromEntries(Object.keys(SECTIONS).map((name) => [name, OBJECT])),
  hosts: listOf('a list of names that ssh knows, such as ["work", "me@server"]', /^\w[\w.@+-]*$/),
  hostTimeoutSeconds: AMOUNT,
  summaryModel: TEXT,
  projects: {
    wants: "an object with an object for each project",
    test: (value) => isObject(value) && Object.values(value).every(isObject),
    schema: { type: "object" },
  },
};
