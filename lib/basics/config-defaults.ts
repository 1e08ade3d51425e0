// deno-fmt-ignore-file
// "deno task generate" writes this file from config-schema.ts, so that a run with no config file loads no valibot.
import type { FileSettings } from "./config-schema.ts";

/** A new copy of every setting's default. */
export function defaultSettings(): FileSettings {
  return {
    "roots": [
      "~"
    ],
    "sessionPrefix": "claude-",
    "claudeOptions": [],
    "command": [],
    "env": {},
    "remoteControl": false,
    "acceptMessages": false,
    "continue": false,
    "sleepAfter": "off",
    "warmUp": [],
    "accounts": {},
    "messagesPerHour": 200,
    "restoreWithinDays": 7,
    "alerts": {
      "longTurnSeconds": 30,
      "terminal": true,
      "tmux": true,
      "desktop": true,
      "command": ""
    },
    "worktrees": {
      "dir": "../{repo}__worktrees",
      "rebuilt": [],
      "copy": [],
      "setup": [],
      "teardown": [],
      "test": ""
    },
    "history": {
      "exporter": "built-in",
      "exclude": [],
      "notes": [],
      "qmd": true
    },
    "backlog": {
      "test": "",
      "deploy": "",
      "timeoutMinutes": 30,
      "release": "push",
      "branch": "",
      "merge": false,
      "worktree": false,
      "attempts": 3,
      "label": "backlog",
      "anyAuthor": false,
      "reportTo": "main"
    },
    "hosts": [],
    "hostTimeoutSeconds": 3,
    "summaryModel": "claude-haiku-4-5",
    "projects": {}
  };
}
