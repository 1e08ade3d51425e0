import assert from "node:assert/strict";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import process from "node:process";
import { test } from "node:test";
import { projectFolder } from "../../lib/adapters/claude/transcript.ts";
import { noteAccounts } from "../../lib/adapters/store/accounts.ts";
import { HOUR_MS } from "../../lib/rules/duration.ts";
import { findClaudes } from "../../lib/workflows/observe/find-claudes.ts";
import { aConversation, aPane, aPlace } from "../support/world.ts";

const UUID = "3f2a9c1e-0000-4000-8000-000000000000";
const SAMPLE_ENTRY = JSON.parse(fs.readFileSync(`${import.meta.dirname}/../samples/sessions/pid-idle.json`, "utf8"));
/** A start time long ago, in the form that this system gives. */
const START = process.platform === "linux" ? "1" : "Sat Mar 14 12:00:00 2020";
const processId = (pid) => ({ pid, start: START });
const paneOf = (pid, fields) => aPane({ pid, place: aPlace({ paneId: `%${pid}` }), ...fields });
const recordOf = (pid, fields) => aConversation({ id: "recorded", process: processId(pid), seenAt: 0, ...fields });

/** A process table. Each row is a command line, or that with a `parent`, `group`, `cwd` or `env`. */
function processTable(rows) {
  const rowOf = (pid) => typeof rows[pid] === "string" ? { command: rows[pid] } : rows[pid];
  const get = (pid) => {
    const row = rowOf(pid);
    return row && { id: processId(pid), parent: row.parent ?? 1, group: row.group ?? pid, foregroundGroup: pid };
  };
  return {
    get,
    children: (pid) => Object.keys(rows).map(Number).map(get).filter(({ parent }) => parent === pid),
    argv: (pid) => rowOf(pid)?.command.split(" ") ?? [],
    cwd: (pid) => ({ cwd: "/api", ...rowOf(pid) }).cwd,
    environment: (pid) => rowOf(pid)?.env ?? {},
  };
}

/** Runs the function with an empty home, and puts the environment back. */
function inEmptyHome(run) {
  const home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "ctk-unit-")));
  const saved = ["HOME", "XDG_STATE_HOME", "CLAUDE_CONFIG_DIR"].map((name) => [name, process.env[name]]);
  for (const [name] of saved) delete process.env[name];
  process.env.HOME = home;
  try {
    return run(home);
  } finally {
    for (const [name, value] of saved) {
      if (value === undefined) delete process.env[name];
      else process.env[name] = value;
    }
    fs.rmSync(home, { recursive: true });
  }
}

function write(path, value) {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, `${JSON.stringify(value)}\n`);
}

function register(account, pid, fields) {
  const entry = { ...SAMPLE_ENTRY, pid, procStart: START, sessionId: "registered", cwd: "/api", ...fields };
  write(join(account, `sessions/${pid}.json`), entry);
}

/** The default case is a Claude with pid 10 as the program of the only pane. `transcripts` has each one's time. */
function find({ processes = { 10: "claude" }, panes = [paneOf(10)], records = [], registry = {}, transcripts = {} }) {
  return inEmptyHome((home) => {
    for (const [pid, fields] of Object.entries(registry)) register(join(home, ".claude"), Number(pid), fields);
    for (const [id, changedAt] of Object.entries(transcripts)) {
      const path = join(projectFolder(undefined, "/api"), `${id}.jsonl`);
      write(path, { type: "user", cwd: "/api" });
      fs.utimesSync(path, new Date(changedAt), new Date(changedAt));
    }
    return findClaudes(panes, records, processTable(processes));
  });
}

function describe({ process, pane, id, source }) {
  return `${process.pid} in ${pane?.place.paneId ?? "no pane"}: ${id ?? "no id"} (${source})`;
}

const RECENTLY = Date.now();
const LONG_AGO = HOUR_MS;
const ENDED = { how: "closed", reason: "exited", at: 0 };
const UNKNOWN = "10 in %10: no id (unknown)";
const REGISTERED = "10 in %10: registered (registry)";
const RECORDED = "10 in %10: recorded (record)";
const resuming = { 10: `claude --resume ${UUID}` };
const under = (parent, command, fields) => ({ parent, command, ...fields });

const CASES = [
  ["believes the registry first", { registry: { 10: {} }, records: [recordOf(10)], processes: resuming }, [REGISTERED]],
  ["believes our record before the arguments", { records: [recordOf(10)], processes: resuming }, [RECORDED]],
  ["believes the arguments before a transcript", { processes: resuming, transcripts: { only: RECENTLY } }, [
    `10 in %10: ${UUID} (arguments)`,
  ]],
  ["takes the only transcript that changed since the start", { transcripts: { only: RECENTLY, old: LONG_AGO } }, [
    "10 in %10: only (transcript)",
  ]],
  ["reports a Claude whose id nothing gives", {}, [UNKNOWN]],
  ["does not guess between two transcripts", { transcripts: { one: RECENTLY, two: RECENTLY } }, [UNKNOWN]],
  ["does not guess between two Claudes in one directory", {
    processes: { 10: "claude", 20: "claude" },
    panes: [paneOf(10), paneOf(20)],
    transcripts: { only: RECENTLY },
  }, [UNKNOWN, "20 in %20: no id (unknown)"]],
  ["does not take a running Claude's transcript", {
    processes: { 10: "claude", 20: "claude" },
    registry: { 20: {} },
    transcripts: { registered: RECENTLY },
  }, ["20 in no pane: registered (registry)", UNKNOWN]],
  ["does not take the transcript of a Claude that has since ended", {
    records: [recordOf(20, { seenAt: RECENTLY, ended: ENDED })],
    transcripts: { recorded: RECENTLY },
  }, [UNKNOWN]],

  ["ignores a registry entry whose process is dead", { processes: { 10: "bash" }, registry: { 20: {} } }, []],
  ["ignores a registry entry whose pid was reused", { registry: { 10: { procStart: "0" } } }, [UNKNOWN]],
  ["ignores a record whose pid was reused", { records: [recordOf(10, { process: { pid: 10, start: "0" } })] }, [
    UNKNOWN,
  ]],
  ["ignores a record whose process is dead", { processes: { 10: "bash" }, records: [recordOf(20)] }, []],
  ["prefers a process's open record to a later, ended one", {
    records: [recordOf(10, { id: "cleared", seenAt: 2, ended: ENDED }), recordOf(10, { seenAt: 1 })],
  }, [RECORDED]],
  ["knows an exiting Claude by its latest ended record", {
    records: [recordOf(10, { id: "earlier", seenAt: 1, ended: ENDED }), recordOf(10, { seenAt: 2, ended: ENDED })],
  }, [RECORDED]],
  ["finds a recorded Claude outside tmux", { panes: [], records: [recordOf(10)] }, [
    "10 in no pane: recorded (record)",
  ]],
  ["counts a registered and recorded Claude outside tmux once", {
    panes: [],
    records: [recordOf(10)],
    registry: { 10: {} },
  }, ["10 in no pane: registered (registry)"]],
  ["drops an ended record outside tmux", { panes: [], records: [recordOf(10, { ended: ENDED })] }, []],

  [
    "finds a Claude under a pane's shells",
    { processes: { 10: "bash", 11: under(10, "zsh"), 12: under(11, "claude") } },
    [
      "12 in %10: no id (unknown)",
    ],
  ],
  ["ignores a dead pane, whose pid may be another's", { panes: [paneOf(10, { dead: true })] }, []],
  ["ignores claude -p", { processes: { 10: "claude -p hello" }, registry: { 10: {} } }, []],
  ["counts a wrapper script and its child as one", {
    processes: { 10: "sh /bin/claude", 11: under(10, "claude", { group: 10 }) },
    registry: { 11: {} },
  }, ["11 in %10: registered (registry)"]],
  ["gives no pane to a Claude that is another's tool", {
    processes: { 10: "claude", 11: under(10, "bash"), 12: under(11, "claude") },
    registry: { 10: {}, 12: { sessionId: "nested" } },
  }, [REGISTERED, "12 in no pane: nested (registry)"]],
  ["gives no pane to a background job", {
    processes: { 10: "bash", 11: under(10, "claude bg-pty-host") },
    registry: { 11: { kind: "bg", jobId: "j" } },
  }, ["11 in no pane: registered (registry)"]],
];

for (const [behaviour, given, expected] of CASES) {
  test(`findClaudes ${behaviour}`, () => assert.deepEqual(find(given).map(describe).sort(), expected.toSorted()));
}

test("findClaudes counts a pane and the background job that took its conversation as one", () => {
  const claudes = find({
    processes: { 10: "claude", 20: "claude bg-pty-host" },
    registry: { 10: { parkedJobId: "j" }, 20: { sessionId: "moved", kind: "bg", jobId: "j" } },
  });
  assert.deepEqual(claudes.map(describe), ["10 in %10: moved (registry)"]);
  assert.deepEqual([claudes[0].formerId, claudes[0].background], ["registered", false]);
});

test("findClaudes keeps the directory that a Claude began in, after a move into a worktree", () => {
  const registry = { 10: { cwd: "/trees/fix" } };
  const [moved] = find({ registry, records: [recordOf(10, { dir: "/began" })] });
  assert.deepEqual([moved.dir, moved.currentDir], ["/began", "/trees/fix"]);
  assert.equal(find({ registry })[0].dir, "/trees/fix");
});

test("findClaudes takes the session's directory where the system does not show a process's", () => {
  const processes = { 10: { command: "claude", cwd: undefined } };
  assert.equal(find({ processes, panes: [paneOf(10, { sessionDir: "/session" })] })[0].dir, "/session");
});

/** Each is one way in which the kit can hear of an account. It returns that part of the case. */
const ACCOUNT_SOURCES = {
  "a pane's environment": (account) => ({ env: { CLAUDE_CONFIG_DIR: account } }),
  "a record": (account) => ({ records: [recordOf(99, { account })] }),
  "the caller's environment": (account) => void (process.env.CLAUDE_CONFIG_DIR = account),
  "the list of known accounts": (account) => noteAccounts([account]),
};

for (const [source, mention] of Object.entries(ACCOUNT_SOURCES)) {
  test(`findClaudes reads the registry of an account from ${source}`, () =>
    inEmptyHome((home) => {
      const account = join(home, "work");
      register(account, 10, {});
      const { env, records = [] } = mention(account) ?? {};
      const claudes = findClaudes([paneOf(10)], records, processTable({ 10: { command: "claude", env } }));
      assert.deepEqual(claudes.map((claude) => [describe(claude), claude.account]), [[REGISTERED, account]]);
    }));
}

test("findClaudes reads an account once under two names, and keeps the name that Claude has", () =>
  inEmptyHome((home) => {
    const link = join(home, "link");
    register(join(home, ".claude"), 10, {});
    fs.symlinkSync(join(home, ".claude"), link);
    const processes = processTable({ 10: { command: "claude", env: { CLAUDE_CONFIG_DIR: link } } });
    assert.deepEqual(findClaudes([paneOf(10)], [], processes).map(({ account }) => account), [link]);
  }));
