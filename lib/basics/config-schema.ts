/**
 * Every setting: its type, check, default and description. After a change here, run `deno task generate`.
 * Loading valibot takes milliseconds, so scripts load this file only when there is a file to check.
 */
import * as v from "valibot";
import { parseDurationMs } from "../rules/duration.ts";

// The kinds of value. Each message completes the sentence '"key" must be …'.

const TEXT = v.string("a string");
const SWITCH = v.boolean("true or false");
const TEXTS = v.message(v.array(v.string()), 'a list of strings, such as ["a", "b"]');
const DIRECTORIES = v.message(v.pipe(v.array(v.string()), v.minLength(1)), "a list of one or more directories");
const CLAUDE_OPTIONS = v.message(
  v.array(v.pipe(v.string(), v.regex(/^(?!--[\w-]+\s)/))),
  'a list with one word in each string, such as ["--model", "opus"]',
);
const HOSTS = v.message(
  v.array(v.pipe(v.string(), v.regex(/^\w[\w.@+-]*$/))),
  'a list of names that ssh knows, such as ["work", "me@server"]',
);
const COMMAND = v.message(
  v.array(v.string()),
  'a list with one word in each string, such as ["direnv", "exec", ".", "claude"]',
);
const VARIABLE_NAME = v.pipe(v.string(), v.regex(/^[A-Za-z_]\w*$/));
const VARIABLES = v.message(
  v.union([v.array(VARIABLE_NAME), v.record(VARIABLE_NAME, v.string())]),
  'an object of strings, such as {"AWS_PROFILE": "work"}, or a list of the names of variables',
);
const ACCOUNTS = v.record(v.string(), TEXT, 'an object of directories, such as {"work": "~/.claude-work"}');
const COUNT = v.message(v.pipe(v.number(), v.integer(), v.minValue(1)), "a whole number, 1 or more");
const COUNT_OR_ZERO = v.message(v.pipe(v.number(), v.integer(), v.minValue(0)), "a whole number, 0 or more");
const DURATION_OR_OFF = v.message(
  v.pipe(v.string(), v.check((text) => text.toLowerCase() === "off" || !!parseDurationMs(text))),
  'a duration such as "4h", or "off"',
);

function atLeast(min: number): v.GenericSchema<number> {
  return v.message(v.pipe(v.number(), v.minValue(min)), `a number, ${min} or more`);
}

/** One of these words, in any letter case. */
function anyCaseOf<const Word extends string>(...words: Word[]): v.GenericSchema<string, Word> {
  const choices = words.map((word) => `"${word}"`).join(" or ");
  return v.message(v.pipe(v.string(), v.toLowerCase(), v.picklist(words)), choices);
}

// The settings.

const LAUNCH = {
  claudeOptions: setting(CLAUDE_OPTIONS, [], "Options for Claude, one word in each string"),
  command: setting(COMMAND, [], "The words that run Claude, if they are not just claude"),
  env: setting(VARIABLES, {}, "More variables for Claude: their values, or the names of those to record"),
  remoteControl: setting(SWITCH, false, "Whether Claude starts with Remote Control on, under the project's name"),
  acceptMessages: setting(SWITCH, false, "Whether a session in bypass mode takes messages"),
  continue: setting(SWITCH, false, "Whether a turn goes on by itself after a crash, a usage limit or a passing error"),
  sleepAfter: setting(DURATION_OR_OFF, "off", "How long a Claude is idle before it is put to sleep"),
  warmUp: setting(TEXTS, [], "Commands to run in the background when a launch starts Claude"),
};

const ALERTS = {
  longTurnSeconds: setting(atLeast(0), 30, "The shortest turn whose end is announced"),
  terminal: setting(SWITCH, true, "Whether alerts go to the terminal's own notifications"),
  tmux: setting(SWITCH, true, "Whether alerts appear in tmux's status bar"),
  desktop: setting(SWITCH, true, "Whether alerts appear as desktop notifications"),
  command: setting(TEXT, "", "A shell command to run for each alert, with the alert's text as $1"),
};

const WORKTREE_CONTENTS = {
  copy: setting(TEXTS, [], "Untracked files to copy into a new worktree, as .gitignore patterns"),
  setup: setting(TEXTS, [], "Commands to run in a new worktree"),
  teardown: setting(TEXTS, [], "Commands to run before a worktree is removed"),
  test: setting(TEXT, "", "A command that must pass before worktree-merge lands a worktree"),
};

const WORKTREES = {
  dir: setting(TEXT, "../{repo}__worktrees", "Where worktrees go, relative to the main checkout; {repo} is its name"),
  rebuilt: setting(TEXTS, [], "More ignored files and directories that a build makes again, so a removal deletes them"),
  ...WORKTREE_CONTENTS,
};

const HISTORY = {
  exporter: setting(anyCaseOf("built-in", "specstory"), "built-in", "The program that writes the Markdown"),
  exclude: setting(TEXTS, [], "Projects and directories that are not exported"),
  notes: setting(TEXTS, [], "More folders to search"),
  qmd: setting(SWITCH, true, "Whether to keep qmd's index up to date"),
};

const BACKLOG = {
  test: setting(TEXT, "", "A command that must pass before an item is released or done"),
  deploy: setting(TEXT, "", "A command to run once an item has landed"),
  timeoutMinutes: setting(atLeast(0.01), 30, "The time limit for the test command, and for the deploy command"),
  release: setting(anyCaseOf("push", "pull-request", "none"), "push", "How an item's commits reach the remote"),
  branch: setting(TEXT, "", "The branch that items land on, if it is not the remote's default branch"),
  merge: setting(SWITCH, false, "Whether to squash-merge a pull request once its checks and reviews allow that"),
  worktree: setting(SWITCH, false, "Whether every item gets a worktree"),
  attempts: setting(COUNT, 3, "The number of failures after which an item is blocked"),
  label: setting(TEXT, "backlog", "The label of the issues to take"),
  anyAuthor: setting(SWITCH, false, "Whether to take issues that were not opened by a collaborator"),
  reportTo: setting(TEXT, "main", "The session that is told of each outcome"),
};

const PROJECT = v.strictObject({
  ...withoutDefaults(LAUNCH),
  dir: optionalSetting(TEXT, "The project's directory"),
  account: optionalSetting(TEXT, 'The project\'s account: a name in "accounts", or "default"'),
  worktrees: optionalSetting(section(withoutDefaults(WORKTREES)), "Worktree settings for this project"),
  backlog: optionalSetting(section(withoutDefaults(BACKLOG)), "Backlog settings for this project"),
});

const PROJECTS = v.record(v.string(), PROJECT, "an object with an object for each project");

/** The user's `config.jsonc`. */
export const CONFIG_SCHEMA = v.strictObject({
  $schema: optionalSetting(TEXT, "Where your editor finds this schema"),
  roots: setting(DIRECTORIES, ["~"], "The directories in which a project's name is looked for, in order"),
  sessionPrefix: setting(TEXT, "claude-", "A tmux session's name is this prefix and then the project's name"),
  ...LAUNCH,
  accounts: setting(ACCOUNTS, {}, "Names for Claude Code's config directories, other than ~/.claude"),
  messagesPerHour: setting(atLeast(0), 200, "The maximum number of messages from one sender to one project in an hour"),
  restoreWithinDays: setting(atLeast(0), 7, "A conversation that was lost longer ago is offered, not started"),
  restoreAwake: optionalSetting(COUNT_OR_ZERO, "How many conversations a restore starts, besides those with work left"),
  alerts: setting(section(ALERTS), {}, "How you are told that Claude waits, or has ended a long turn"),
  worktrees: setting(section(WORKTREES), {}, "Where worktrees go and how they are prepared"),
  history: setting(section(HISTORY), {}, "What is exported and searched"),
  backlog: setting(section(BACKLOG), {}, "How a backlog is tested and released"),
  hosts: setting(HOSTS, [], "Other machines, by the names that ssh knows"),
  hostTimeoutSeconds: setting(atLeast(0.1), 3, "How long a list waits for another machine"),
  summaryModel: setting(TEXT, "claude-haiku-4-5", "The model that writes titles"),
  projects: setting(PROJECTS, {}, "Settings for one project, under its name"),
});

/** A repository's `.claude/worktree.jsonc`. */
export const REPO_SCHEMA = v.strictObject(withoutDefaults(WORKTREE_CONTENTS));

/** The contents of `config.jsonc`, with every default filled in. */
export type FileSettings = v.InferOutput<typeof CONFIG_SCHEMA>;

// The helpers that the settings are written with.

type Setting<S extends v.GenericSchema> = v.OptionalSchema<
  v.GenericSchema<v.InferInput<S>, Output<S>>,
  v.InferInput<S>
>;
type OptionalSetting<Value> = v.OptionalSchema<v.GenericSchema<unknown, Value>, undefined>;
type Output<S extends v.GenericSchema> = v.InferOutput<S>;

function setting<S extends v.GenericSchema>(kind: S, defaultValue: v.InferInput<S>, description: string): Setting<S> {
  return v.optional(v.pipe(kind, v.description(description)), defaultValue);
}

/** A setting that has no default. */
function optionalSetting<S extends v.GenericSchema>(kind: S, description: string): OptionalSetting<Output<S>> {
  return v.optional(v.pipe(kind, v.description(description)));
}

/** An object of further settings. */
function section<Entries extends v.ObjectEntries>(entries: Entries): v.StrictObjectSchema<Entries, string> {
  return v.strictObject(entries, "an object");
}

/** The same settings for one project or repository, where a missing value means "use the shared one". */
function withoutDefaults<Entries extends Record<string, Setting<v.GenericSchema>>>(entries: Entries) {
  const pairs = Object.entries(entries).map(([key, { wrapped }]) => [key, v.optional(wrapped)]);
  return Object.fromEntries(pairs) as { [Key in keyof Entries]: OptionalSetting<Output<Entries[Key]>> };
}
