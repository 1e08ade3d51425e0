import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { findProgram } from "../../lib/basics/programs.ts";
import { LAUNCHCTL, NO_DOMAIN } from "../support/launchctl.ts";
import { ROOT } from "../support/programs.ts";
import { sandbox, until } from "../support/sandbox.ts";

const UNITS = ".config/systemd/user";
const AGENTS = "Library/LaunchAgents";
const RECORDS = ".local/state/claude-tmux/jobs";
const JOBS = ["claude-restore", "claude-ensure-session", "claude-keep-restore", "claude-snapshot"];
const AWKWARD = `it's 100% "a" $HOME <b> & é`;
const [analyze, python] = [findProgram("systemd-analyze"), findProgram("python3")];
const cannotHide = !!findProgram(
  "tmux",
  "/opt/homebrew/bin:/usr/local/bin:/opt/local/bin:/home/linuxbrew/.linuxbrew/bin",
);

/** A sandbox in which no real manager can be reached. */
async function withManagers() {
  const box = await sandbox();
  const calls = {
    systemctl: box.fake("systemctl", 'case "$*" in *UnitFileState*) echo enabled ;; *show*) echo active ;; esac'),
    loginctl: box.fake("loginctl"),
    launchctl: box.fake("launchctl", LAUNCHCTL),
    crontab: box.fake("crontab", "cat ~/crontab 2>/dev/null || { echo no crontab for me >&2; exit 1; }"),
  };
  // A job is given no key, so Claude gets the mock's from its settings.
  const { ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL } = box.env;
  box.addSettings({ env: { ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL } });
  return Object.assign(box, { calls });
}

async function readPlist(box, path) {
  const code = "import json, plistlib, sys; print(json.dumps(plistlib.load(open(sys.argv[1], 'rb'))))";
  return JSON.parse(await box.ok([python, "-c", code, path]));
}

/** Each manager's way to a job's command and environment. For units, these have nothing to unquote. */
const READERS = {
  async launchd(box, name) {
    const plist = await readPlist(box, box.path(`${AGENTS}/local.${name}.plist`));
    return [plist.ProgramArguments, plist.EnvironmentVariables];
  },
  systemd(box, name) {
    const text = box.read(`${UNITS}/${name}.service`);
    const variables = [...text.matchAll(/^Environment=(\w+)=(.*)/gm)].map((match) => match.slice(1));
    return [text.match(/^ExecStart=(.*)/m)[1].split(" "), Object.fromEntries(variables)];
  },
  cron(box, name) {
    const line = box.read("printed").match(new RegExp(`^(?:@reboot|(?:\\S+ ){4}\\S+) (.* # ${name})$`, "m"))[1];
    return [["/bin/sh", "-c", line], { PATH: "/usr/bin:/bin" }];
  },
};

for (const [manager, read] of Object.entries(READERS)) {
  test(`each ${manager} job works with only what it declares, and only a schedule sends a prompt`, {
    skip: manager === "launchd" && !python,
  }, async () => {
    await using box = await withManagers();
    const [lost, kept] = [await box.converse("lost"), await box.converse("kept")];
    await box.ok(["claude-keep", "add", "kept"]);
    await box.exit(kept);
    await box.killServer();
    const schedule = ["schedule", "add", "lost", "--at", "7:30", "--prompt", AWKWARD];
    const printed = await box.ok(["claude-kit", "service", "install", "--manager", manager]) +
      await box.ok(["claude-kit", ...schedule, "--manager", manager]);
    box.write("printed", printed);
    const { TMPDIR, XDG_RUNTIME_DIR, CLAUDE_CODE_TMPDIR, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC } = box.env;
    const confined = { TMPDIR, XDG_RUNTIME_DIR, CLAUDE_CODE_TMPDIR, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC };
    const runJob = async (name) => {
      const [argv, env] = await read(box, name);
      assert.doesNotMatch(JSON.stringify([argv, env]), /sk-ant/);
      assert.match(JSON.stringify([argv, env]), /TMUX_TMPDIR/);
      return await box.ok(argv, { bare: true, cwd: "/", env: { ...confined, ...env } });
    };

    const turns = box.api.turns.length;
    for (const name of JOBS) await runJob(name);
    const { id } = await box.row({ project: "main" });
    assert.deepEqual(box.liveIds(), [lost.id, kept.id, id].sort());
    assert.equal(JSON.parse(await box.ok(["claude-snapshot", "list", "--json"]))[0].count, 3);
    assert.equal(box.api.turns.length, turns);
    for (const count of [1, 2]) {
      await runJob("claude-schedule-lost");
      await until("the model has it", () => box.api.count(AWKWARD) === count);
    }
  });
}

test("without tmux, the jobs fail loudly and change nothing", { skip: cannotHide }, async () => {
  await using box = await withManagers();
  const { id, pid } = await box.converse("app");
  await box.ok(["claude-keep", "add", "app"]);
  await box.ok(["claude-snapshot", "save"]);
  await box.quiet();
  await box.kill(pid);
  fs.rmSync(box.path(".local/state/claude-tmux/path"));
  const stores = () => [
    box.record(id),
    box.read(".claude-keep/sessions.tsv"),
    fs.readdirSync(box.path(".cache/tmux-claude-resurrect/snapshots")),
  ];
  const before = stores();
  for (
    const [name, action] of [["claude-keep", "restore"], ["claude-snapshot", "save"], ["claude-snapshot", "restore"]]
  ) {
    const error = await box.fails([box.path(`.local/bin/${name}`), action], { env: { PATH: "/nowhere" } });
    assert.match(error, /Cannot find tmux/);
  }
  assert.deepEqual(stores(), before);
});

test("in a unit, a new tmux server gets a scope of its own, and no unit kills what it started", async () => {
  await using box = await withManagers();
  const calls = box.fake("systemd-run", 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"');
  box.mkdir("a", "b");
  await box.ok(["ensure-session", "a", "b"], { env: { INVOCATION_ID: "1" } });
  const starts = calls().filter((call) => call.includes("new-session"));
  assert.deepEqual(starts.map((call) => /^--user --scope .*OOMPolicy=continue .* claude-a /.test(call)), [true]);
  assert.doesNotMatch(await box.tmux("show-environment", "-g"), /INVOCATION_ID/);

  await box.ok(["claude-kit", "service", "install", "--manager", "systemd"]);
  for (const name of JOBS) assert.match(box.read(`${UNITS}/${name}.service`), /^KillMode=process$/m);
  await box.ok(["claude-kit", "service", "uninstall"]);
  assert.deepEqual(box.calls.systemctl().filter((call) => /(stop|--now).*\.service/.test(call)), []);
  assert.deepEqual([fs.readdirSync(box.path(UNITS)), box.liveIds().length], [[], 2]);
});

test("systemd accepts the templates, and the filled units with awkward paths", { skip: !analyze }, async () => {
  await using box = await withManagers();
  const dir = box.mkdir(AWKWARD);
  const common = ["--manager", "systemd"];
  await box.ok(["claude-kit", "service", "install", "--projects", `main,${dir}`, "--interval", "2", ...common], {
    env: { CLAUDE_KEEP_HOME: dir },
  });
  await box.ok([
    "claude-kit",
    "schedule",
    "add",
    dir,
    "--at",
    "7:30,18:05",
    "--on",
    "Fri-Mon",
    "--prompt",
    "x",
    ...common,
  ]);
  for (const folder of [box.path(UNITS), join(ROOT, "systemd")]) {
    const units = fs.readdirSync(folder).map((name) => join(folder, name));
    assert.equal(units.length, folder === box.path(UNITS) ? 8 : 10);
    assert.deepEqual(await box.run([analyze, "--user", "verify", ...units]), { code: 0, stdout: "", stderr: "" });
  }
  const units = [
    "claude-ensure-session.service",
    "claude-keep-restore.timer",
    "claude-schedule-it-s-100-a-home-b.timer",
  ];
  const { stdout } = await box.run([analyze, "--user", "verify", ...units], { env: { SYSTEMD_LOG_LEVEL: "debug" } });
  assert.ok(stdout.includes(`Environment: CLAUDE_KEEP_HOME=${dir}\n`), stdout);
  assert.match(stdout, /OnUnitActiveSec: 2min/);
  assert.match(box.read(".config/systemd/user/claude-snapshot.timer"), /^OnActiveSec=2min$/m);
  assert.deepEqual(stdout.match(/OnCalendar: .*/g).sort(), [
    "OnCalendar: Mon,Fri..Sun *-*-* 07:30:00",
    "OnCalendar: Mon,Fri..Sun *-*-* 18:05:00",
  ]);
});

test("a real parser reads the plists back, and a second install loads each anew", { skip: !python }, async () => {
  await using box = await withManagers();
  for (const name of fs.readdirSync(join(ROOT, "launchd"))) {
    const { Label, AbandonProcessGroup } = await readPlist(box, join(ROOT, "launchd", name));
    assert.deepEqual([`${Label}.plist`, AbandonProcessGroup], [name, true]);
  }
  const dir = box.mkdir(`${AWKWARD}/deep`);
  await box.ok(["claude-keep", "install-timer", "--interval", "2"], { env: { LANG: "" } });
  await box.ok(["claude-kit", "service", "install", "--projects", dir], { env: { LANG: "" } });
  const plist = (name) => readPlist(box, box.path(`${AGENTS}/local.claude-${name}.plist`));
  assert.deepEqual((await plist("ensure-session")).ProgramArguments, [box.path(".local/bin/ensure-session"), dir]);
  const { StartInterval, EnvironmentVariables } = await plist("keep-restore");
  assert.deepEqual([StartInterval, EnvironmentVariables.LANG], [120, "en_US.UTF-8"]);
  const verbs = box.calls.launchctl().filter((call) => /^boot.*keep/.test(call)).map((call) => call.split(" ")[0]);
  assert.deepEqual(verbs, ["bootstrap", "bootout", "bootstrap"]);
  assert.equal((await box.ok(["claude-kit", "service", "status"])).match(/ active /g).length, 4);

  await box.ok(["claude-kit", "schedule", "add", "main", "--every", "12h", "--on", "sun", "--prompt", "x"]);
  const { StartCalendarInterval, RunAtLoad } = await plist("schedule-main");
  assert.deepEqual(StartCalendarInterval, [0, 12].map((Hour) => ({ Weekday: 0, Hour, Minute: 0 })));
  assert.equal(RunAtLoad, undefined);
  await box.ok(["claude-kit", "service", "uninstall"]);
  assert.deepEqual(fs.readdirSync(box.path("loaded")), ["local.claude-schedule-main.plist"]);
});

test("under launchd an install runs no login job, and doctor tells healthy agents from failing ones", async () => {
  await using box = await withManagers();
  const install = ["claude-kit", "service", "install", "--manager", "launchd"];
  const timers = async () => {
    const findings = JSON.parse((await box.run(["claude-kit", "doctor", "--json"])).stdout);
    return findings.filter(({ check, level }) => check === "timers" && level !== "ok").map(({ message }) => message);
  };
  await box.ok(install);
  const loaded = fs.readdirSync(box.path("loaded")).sort();
  assert.deepEqual(loaded, ["local.claude-keep-restore.plist", "local.claude-snapshot.plist"]);
  assert.deepEqual(await timers(), []);

  box.write("last-run", "last exit code = 1");
  box.write("disabled", '\t"local.claude-restore" => disabled\n');
  const [keep, restore] = await timers();
  assert.match(keep, /^claude-keep-restore: its last run failed \(exit status 1; see ~\/Library\/Logs/);
  assert.match(restore, /^claude-restore will not run: it is switched off/);

  box.fake("launchctl", `echo '${NO_DOMAIN}' >&2; exit 125`);
  assert.match(await box.fails(install), /not logged in at the Mac's screen/);
});

test("a manager or a crontab that gives no answer is never taken to have no jobs", async () => {
  await using box = await withManagers();
  const service = (...words) => ["claude-kit", "service", ...words];
  const managers = { keep: "launchd", snapshot: "systemd", restore: "cron" };
  for (const [job, manager] of Object.entries(managers)) await box.ok(service("install", job, "--manager", manager));
  // A program that is killed has given no answer, like one that runs out of time.
  for (const name of Object.keys(box.calls)) box.fake(name, "kill -KILL $$");
  const { stdout, stderr } = await box.run(service("status", ...Object.keys(managers), "--json"));
  assert.deepEqual(JSON.parse(stdout).map(({ state }) => state), ["unknown", "unknown", "unknown"]);
  assert.match(stderr, /loginctl did not say/);
  assert.match((await box.run(["claude-kit", "doctor"])).stdout, /a crontab that could not be checked/);
  for (const job of ["keep", "snapshot"]) await box.fails(service("uninstall", job));
  assert.equal(fs.readdirSync(box.path(RECORDS)).length, 3);
  assert.doesNotMatch((await box.run(service("install", "keep", "--manager", "launchd"))).stderr, /crontab -e/);
});

test("lingering is turned on or explained, and a systemd that does not answer leaves cron lines", async () => {
  await using box = await withManagers();
  const install = (...more) => box.run(["claude-kit", "service", "install", "keep", "--manager", "systemd", ...more]);
  assert.match((await install("--dry-run")).stdout, /ExecStart=\/.*claude-keep restore/);
  assert.deepEqual([box.calls.systemctl(), fs.existsSync(box.path(UNITS))], [[], false]);
  await install("--no-linger");
  assert.deepEqual(box.calls.loginctl(), []);
  assert.match((await install()).stdout, /Lingering is now on/);
  box.fake("loginctl", "exit 1");
  assert.match((await install()).stderr, /sudo loginctl enable-linger/);

  box.fake("systemctl", "echo Failed to connect to bus >&2; exit 1");
  const { code, stdout, stderr } = await install("--interval", "20");
  assert.deepEqual([code, /Failed to connect to bus/.test(stderr)], [1, true]);
  assert.match(stdout, /^0,20,40 \* \* \* \* .*claude-keep restore/);
  assert.equal((await box.run(["claude-kit", "service", "status"])).code, 1);
  box.write("crontab", stdout);
  assert.match(await box.ok(["claude-kit", "service", "status"]), /keep +active +every 20 min/);
  assert.match(await box.fails(["claude-keep", "install-timer", "--interval", "0"], { code: 2 }), /whole minutes/);
});

test("the old keeper's timer is noticed, and its units are set aside by an install or an uninstall", async () => {
  await using box = await withManagers();
  for (
    const argv of [["claude-keep", "uninstall-timer"], [
      "claude-kit",
      "service",
      "install",
      "keep",
      "--manager=systemd",
    ]]
  ) {
    fs.rmSync(box.path(UNITS), { recursive: true, force: true });
    for (const kind of ["service", "timer"]) box.write(`${UNITS}/claude-keep-restore.${kind}`, "[Unit]\n");
    assert.match((await box.run(["claude-keep", "doctor"])).stderr, /claude-session-keeper's timer is still installed/);
    await box.ok(argv);
    const backups = fs.readdirSync(box.path(UNITS)).filter((name) => name.includes(".backup-"));
    assert.deepEqual(backups.map((name) => box.read(`${UNITS}/${name}`)), ["[Unit]\n", "[Unit]\n"]);
    assert.doesNotMatch((await box.run(["claude-keep", "doctor"])).stderr, /claude-session-keeper/);
  }
  assert.equal(box.calls.systemctl()[0], "--user disable --now claude-keep-restore.timer");
});

test("schedules are listed and removed by name, and a bad one adds nothing", async () => {
  await using box = await withManagers();
  box.mkdir("app");
  const add = (...more) => ["claude-kit", "schedule", "add", ...more, "--manager", "systemd"];
  await box.ok(add("app", "--at", "9:00", "--prompt", "first"));
  await box.ok(add("app", "--every", "30m", "--prompt-file", box.write("mine.md", "second\n")));
  assert.match(await box.fails(add("app", "--at", "25:00", "--prompt", "x"), { code: 2 }), /0:00 to 23:59/);
  assert.match(await box.fails(add("app", "--at", "9:00"), { code: 2 }), /--prompt/);
  assert.match(await box.fails(add("ap", "--at", "9:00", "--prompt", "x")), /did you mean "app"/);
  assert.match(await box.fails(add("app", "--at", "9:00", "--prompt", "x", "--name", "app")), /already/);
  assert.match(await box.fails(["claude-kit", "schedule", "rm", "app", "nothing"]), /no schedule "nothing"/);
  const listed = JSON.parse(await box.ok(["claude-kit", "schedule", "ls", "--json"]));
  assert.deepEqual(listed.map(({ name, when, prompt }) => `${name} ${when} ${prompt}`).sort(), [
    "app at 9:00 first",
    "app-2 every 30m second",
  ]);
  await box.ok(["claude-kit", "schedule", "rm", "app", "app-2"]);
  const left = [UNITS, ".local/state/claude-tmux/jobs"].flatMap((dir) => fs.readdirSync(box.path(dir)));
  assert.deepEqual([left, box.read("mine.md")], [[], "second\n"]);
});

test("--interval and --every take a duration", async () => {
  await using box = await withManagers();
  await box.ok(["claude-kit", "service", "install", "keep", "--interval", "1h", "--manager", "systemd"]);
  assert.match(box.read(`${UNITS}/claude-keep-restore.timer`), /^OnUnitActiveSec=60min$/m);
  const schedule = ["claude-kit", "schedule", "add", "main", "--prompt", "x", "--manager", "cron"];
  assert.match(await box.ok([...schedule, "--every", "1d"]), /^0 0 \* \* \* /);
});

test("a service's damaged record is reported and kept, and a newer one is never replaced", async () => {
  await using box = await withManagers();
  const service = (...words) => ["claude-kit", "service", ...words];
  const install = service("install", "--manager", "systemd");
  const record = `${RECORDS}/claude-keep-restore.json`;
  await box.ok(install);
  box.write(record, '{"name": "claude-keep');
  const status = await box.run(service("status"));
  assert.deepEqual([status.code, /keep +unknown .*is damaged/.test(status.stdout)], [1, true]);
  assert.match(await box.fails(service("uninstall")), /claude-keep-restore.json: it is damaged/);
  assert.deepEqual(fs.readdirSync(box.path(UNITS)).sort(), [
    "claude-keep-restore.service",
    "claude-keep-restore.timer",
  ]);
  assert.match((await box.run(install)).stderr, /was damaged, and is kept/);
  assert.equal(box.read(`${record}.damaged`), '{"name": "claude-keep');
  await box.ok(service("uninstall"));

  box.write(record, '{"version": 2}');
  for (const argv of [install, service("uninstall")]) assert.match(await box.fails(argv), /a newer claude-tmux-kit/);
  assert.deepEqual([box.read(record), fs.readdirSync(box.path(UNITS))], ['{"version": 2}', []]);
});

test("a schedule whose record is damaged is reported, and keeps its name and its prompt", async () => {
  await using box = await withManagers();
  const add = (prompt) => ["claude-kit", "schedule", "add", "main", "--at", "9:00", "--prompt", prompt];
  await box.ok(add("first"));
  box.write(`${RECORDS}/claude-schedule-main.json`, "{}");
  const { stdout, stderr } = await box.run(["claude-kit", "schedule", "ls"]);
  assert.deepEqual([stdout, /claude-schedule-main.json: it is damaged/.test(stderr)], ["", true]);
  assert.match(await box.fails(["claude-kit", "schedule", "rm", "main"]), /it is damaged/);
  assert.match(await box.fails([...add("second"), "--name", "main"]), /it is damaged/);
  await box.ok(add("second"));
  assert.deepEqual([box.read(`${RECORDS}/main.txt`), box.read(`${RECORDS}/main-2.txt`)], ["first\n", "second\n"]);
});
