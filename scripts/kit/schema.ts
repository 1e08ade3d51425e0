/** The config's JSON Schema, made from the rules that check it. */
import { OBJECT, PROJECT_RULES, type Rule, RULES, SECTIONS } from "../../lib/basics/config-schema.ts";
import { defaultConfig } from "../../lib/basics/config.ts";

const MEANINGS: Record<string, string> = {
  $schema: "Where your editor finds this schema",
  claudeOptions: "Options for Claude, one word in each string",
  acceptMessages: "Lets a session in bypass mode take messages",
  warmUp: "Commands to run in the background when a launch starts Claude",
  roots: "Where a project's name is looked for, in order",
  sessionPrefix: "Goes before the project's name in its tmux session's",
  messagesPerHour: "The most from one sender to one project",
  restoreWithinDays: "A conversation lost longer ago is offered, not started",
  hosts: "Other machines, by the names that ssh knows",
  hostTimeoutSeconds: "How long a list waits for them",
  summaryModel: "The model that writes titles",
  projects: "Settings for one project, by its name",
  dir: "The project's directory",
  alerts: "How you are told that Claude waits, or has ended a long turn",
  "alerts.longTurnSeconds": "The end of a shorter turn is not announced",
  "alerts.terminal": "Through the terminal's own notifications",
  "alerts.tmux": "In tmux's status bar",
  "alerts.desktop": "As a desktop notification",
  "alerts.command": "A shell command, which gets the text as $1",
  history: "What is exported and searched",
  "history.exporter": "What writes the Markdown",
  "history.exclude": "Projects and directories that are not exported",
  "history.notes": "More folders to search",
  "history.qmd": "Keep qmd's index up to date",
  worktrees: "What worktrees get",
  "worktrees.dir": "Where they go, from the main checkout",
  "worktrees.copy": "Untracked files to copy, as patterns of a .gitignore",
  "worktrees.setup": "Commands to run in a new one",
  "worktrees.teardown": "Commands to run before one is removed",
  backlog: "How a backlog is tested and released",
  "backlog.test": "A command that must pass before an item is released or done",
  "backlog.deploy": "A command to run once an item has landed",
  "backlog.timeoutMinutes": "The limit for each of those commands",
  "backlog.release": "How an item's commits reach the remote",
  "backlog.branch": "Where items land, if not on the remote's default branch",
  "backlog.merge": "Squash-merge a pull request once its checks and reviews allow that",
  "backlog.worktree": "Give every item a worktree",
  "backlog.attempts": "Failures before an item is blocked",
  "backlog.label": "The label of the issues to take",
  "backlog.anyAuthor": "Also take issues that were not opened by a collaborator",
  "backlog.reportTo": "The session that is told of each outcome",
};

function objectOf(rules: Record<string, Rule>, defaults: object, prefix = ""): object {
  const properties = Object.entries(rules).map(([key, rule]) => {
    const usual = defaults[key as keyof object];
    const inner = key === "projects"
      ? { additionalProperties: objectOf(PROJECT_RULES, {}) }
      : rule === OBJECT
      ? objectOf(SECTIONS[key], usual ?? {}, `${key}.`)
      : { default: key === "roots" ? ["~"] : usual };
    return [key, { description: MEANINGS[prefix + key], ...rule.schema, ...inner }];
  });
  return { type: "object", properties: Object.fromEntries(properties), additionalProperties: false };
}

export function configSchema(): object {
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "claude-tmux-kit's config.jsonc",
    ...objectOf(RULES, defaultConfig()),
  };
}
