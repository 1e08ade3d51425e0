/** A throwaway home with its own tmux server, the real Claude Code on a mock API, and the kit installed. */
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import process from "node:process";
import { findTmux } from "../../lib/adapters/tmux/tmux.ts";
import { listDir, readText, tryJson } from "../../lib/basics/files.ts";
import { readProcesses } from "../../lib/basics/processes.ts";
import { findProgram } from "../../lib/basics/programs.ts";
import { waitFor } from "../../lib/basics/wait.ts";
import type { Conversation } from "../../lib/rules/model.ts";
import { quoteShell } from "../../lib/rules/quote.ts";
import type { ListRow } from "../../scripts/watch/row.ts";
import { startMockApi } from "./mock-api.ts";
import { program, ROOT, runtimeCommand } from "./programs.ts";

const KEY = "sk-ant-made-up-for-tests-0000000000000000";
const PATIENCE_MS = 30_000;
/** The permission mode that Claude starts in when none is given. `TEST_CLAUDE` is taken for an older version. */
export const USUAL_MODE = process.env.TEST_CLAUDE ? "default" : "auto";

/** The sandbox that a failed wait describes. */
let current: Sandbox | undefined;

interface RunOptions {
  input?: string | Uint8Array;
  cwd?: string;
  /** Added to the sandbox's environment or, with `bare`, in place of it. */
  env?: Record<string, string | undefined>;
  bare?: boolean;
}

/** Waits until the check gives something truthy. */
export async function until<T>(what: string, check: () => T | Promise<T>, everyMs = 50) {
  const result = await waitFor(check, PATIENCE_MS, everyMs);
  if (!result) assert.fail(`Gave up waiting until ${what}\n${await current?.describe() ?? ""}`);
  return result as Exclude<NonNullable<T>, false>;
}

export const isAlive = (pid: number) => !!readProcesses().get(pid);

export async function sandbox(
  { install = true, claude = process.env.TEST_CLAUDE || program("claude"), runtime = process.execPath } = {},
) {
  // A socket's path is limited to about 100 bytes, which macOS's own temporary directory would use up.
  const box = new Sandbox(fs.realpathSync(fs.mkdtempSync("/tmp/ctk-")), await startMockApi(), runtime);
  current = box;
  for (const dir of [box.home, box.path("../bin"), box.path("../tmp")]) fs.mkdirSync(dir, { mode: 0o700 });
  const runtimeName = basename(runtime).replace(".exe", "");
  for (const [name, target] of Object.entries({ claude, tmux: findTmux(), [runtimeName]: runtime })) {
    fs.symlinkSync(target, box.path(`../bin/${name}`));
  }
  box.write(".claude.json", box.onboarded());
  box.write(".bash_profile", `PS1='\\W$ '; PATH=${box.env.PATH}\n`);
  if (install) await box.ok([join(ROOT, "dist/claude-kit.js"), "install", "--yes"]);
  return box;
}

export class Sandbox {
  home: string;
  env: Record<string, string>;

  constructor(public root: string, public api: Awaited<ReturnType<typeof startMockApi>>, runtime: string) {
    this.home = join(root, "home");
    const tmp = join(root, "tmp");
    this.env = {
      HOME: this.home,
      PATH: `${this.home}/.local/bin:${root}/bin:/usr/bin:/bin`,
      SHELL: findProgram("bash")!,
      TERM: "xterm-256color",
      LANG: "C.UTF-8",
      ...Object.fromEntries(
        ["TMUX_TMPDIR", "TMPDIR", "XDG_RUNTIME_DIR", "CLAUDE_CODE_TMPDIR"].map((name) => [name, tmp]),
      ),
      CLAUDE_TMUX_RUNTIME: runtime,
      CLAUDE_TMUX_DOCKER: "0",
      DENO_NO_UPDATE_CHECK: "1",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      ANTHROPIC_API_KEY: KEY,
      ANTHROPIC_BASE_URL: api.url,
    };
  }

  /** A `.claude.json` past the first-run questions, which trusts everything in the sandbox's home. */
  onboarded() {
    return {
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: [KEY.slice(-20)], rejected: [] },
      projects: { [this.home]: { hasTrustDialogAccepted: true } },
    };
  }

  path(name: string) {
    return join(this.home, name);
  }

  write(name: string, content: string | Uint8Array | object, mode?: number) {
    const path = this.path(name);
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(
      path,
      typeof content === "string" || content instanceof Uint8Array ? content : JSON.stringify(content),
      { mode },
    );
    return path;
  }

  read(name: string) {
    return readText(this.path(name));
  }

  mkdir(...names: string[]) {
    for (const name of names) fs.mkdirSync(this.path(name), { recursive: true });
    return this.path(names[0]);
  }

  configure(config: object) {
    this.write(".config/claude-tmux/config.jsonc", config);
  }

  addSettings(settings: object) {
    this.write(".claude/settings.json", { ...tryJson<object>(this.read(".claude/settings.json")), ...settings });
  }

  /** Deletes all that the kit has recorded, as for someone who has only another tool's files. */
  forgetRecords() {
    fs.rmSync(this.path(".local/state/claude-tmux/conversations"), { recursive: true });
  }

  /** Puts a shell script on the PATH under that name. The result gives its calls so far, a line each. */
  fake(name: string, script = "") {
    this.write(`../bin/${name}`, `#!/bin/sh\necho "$*" >> ${this.path(`${name}.calls`)}\n${script}\n`, 0o755);
    return () => (this.read(`${name}.calls`) ?? "").split("\n").filter(Boolean);
  }

  /** Puts a shell script in the place of Claude Code. */
  replaceClaude(script: string) {
    fs.unlinkSync(this.path("../bin/claude"));
    this.write("../bin/claude", `#!/bin/sh\n${script}\n`, 0o755);
  }

  /** Puts stand-in.ts in the place of Claude Code. The result gives what has been chosen or submitted in it. */
  useStandIn(...dialog: string[]) {
    const command = runtimeCommand(this.env.CLAUDE_TMUX_RUNTIME, join(ROOT, "tests/support/stand-in.ts"));
    this.replaceClaude([...command, this.path("stand-in.log"), ...dialog].map(quoteShell).join(" "));
    return (): string[] =>
      (this.read("stand-in.log") ?? "").split("\n").filter(Boolean).map((line) => JSON.parse(line));
  }

  run([name, ...args]: string[], options: RunOptions = {}) {
    const env = Object.entries({ ...options.bare ? {} : this.env, ...options.env })
      .flatMap(([key, value]) => value === undefined ? [] : `${key}=${value}`);
    // Through `env -i`, so that nothing of the real environment can be inherited.
    const child = spawn("/usr/bin/env", ["-i", ...env, name, ...args], { cwd: options.cwd ?? this.home });
    const output = { stdout: "", stderr: "" };
    for (const key of ["stdout", "stderr"] as const) {
      child[key].setEncoding("utf8").on("data", (text) => output[key] += text);
    }
    child.stdin.on("error", () => {}).end(options.input);
    return new Promise<typeof output & { code: number | null }>((resolve) =>
      child.on("close", (code) => resolve({ ...output, code }))
    );
  }

  /** The output of a command that must succeed. */
  async ok(argv: string[], options?: RunOptions) {
    const { code, stdout, stderr } = await this.run(argv, options);
    assert.equal(code, 0, `${argv.join(" ").slice(0, 200)} exited ${code}: ${stderr}${stdout}`);
    return stdout;
  }

  /** The error of a command that must fail. */
  async fails(argv: string[], options?: RunOptions & { code?: number }) {
    const { code, stdout, stderr } = await this.run(argv, options);
    assert.equal(code, options?.code ?? 1, `${argv.join(" ").slice(0, 200)} exited ${code}: ${stderr}${stdout}`);
    return stderr;
  }

  async tmux(...args: string[]) {
    return (await this.ok(["tmux", "-u", ...args])).trimEnd();
  }

  /** A line in this format for each pane; none if there is no server. */
  async panes(format = "#{session_name}:#{window_index}.#{pane_index}") {
    return (await this.run(["tmux", "-u", "list-panes", "-a", "-F", format])).stdout.split("\n").filter(Boolean);
  }

  screen(pane: string) {
    return this.tmux("capture-pane", "-p", "-J", "-t", pane);
  }

  /** The list, the logs and every screen. */
  async describe() {
    const screens = await Promise.all(
      (await this.panes("#{pane_id}")).map(async (id) => `${id}:\n${await this.screen(id)}`),
    );
    const { stdout, stderr } = await this.run(["claude-tmux", "list"]);
    const logs = [".claude-tmux/hook.log", ".local/state/claude-tmux/plugin.log"].map((name) => this.read(name));
    return [stdout, stderr, ...logs, ...screens].join("\n").replace(/\s*\n/g, "\n");
  }

  async sees(pane: string, pattern: RegExp) {
    let screen = "";
    await waitFor(async () => pattern.test(screen = await this.screen(pane)), PATIENCE_MS, 50);
    assert.match(screen, pattern);
    return screen;
  }

  /** Opens a pane with a shell at its prompt, by a tmux command such as `new-session -s work`. */
  async shell(dir: string, ...command: string[]) {
    const size = command.includes("new-session") ? ["-x", "160", "-y", "48"] : [];
    const pane = await this.tmux(...command, ...size, "-d", "-P", "-F", "#{pane_id}", "-c", this.mkdir(dir));
    await this.sees(pane, /[$%>#] *$/m);
    return pane;
  }

  /** Types a line as a person would. */
  async type(pane: string, line: string) {
    await this.tmux("send-keys", "-t", pane, "-l", line);
    await until(
      `${line} shows`,
      async () => (await this.screen(pane)).replace(/\s/g, "").includes(line.slice(-20).replace(/\s/g, "")),
    );
    await this.tmux("send-keys", "-t", pane, "Enter");
  }

  async list(): Promise<ListRow[]> {
    return JSON.parse(await this.ok(["claude-tmux", "list", "--json"]));
  }

  /** The first row that matches, once there is one. */
  row(wanted: Partial<ListRow>) {
    const matches = (row: ListRow) =>
      Object.entries(wanted).every(([key, value]) => row[key as keyof ListRow] === value);
    const find = async () => (await this.list()).find(matches) as ListRow & { id: string; pane: string; pid: number };
    return until(`the list has ${JSON.stringify(wanted)}`, find, 100);
  }

  /** Creates a project if need be, and launches it. */
  async launch(name: string, ...args: string[]) {
    const dir = this.mkdir(name);
    await this.ok(["claude-launch", name, "--detach", ...args]);
    return await this.row({ dir, state: "finished" });
  }

  /** Launches a project and has one exchange in it, so that there is something to resume. */
  async converse(name: string, ...args: string[]) {
    const row = await this.launch(name, ...args);
    await this.say(row, "hello there");
    return row;
  }

  async exit({ pane, pid }: { pane: string; pid: number }) {
    await this.type(pane, "/exit");
    await until("Claude has exited", () => !isAlive(pid));
  }

  /** Types a command that gives the pane another conversation, such as /clear. */
  async replace({ pane, id }: { pane: string; id: string }, command: string) {
    await this.type(pane, command);
    await until("the id changes", () => !this.liveIds().includes(id));
    return await this.row({ pane, state: "finished" });
  }

  /** Runs a command in a terminal of its own: a pane of a second tmux server, with `TMUX` unset. */
  async terminal(command: string, columns = 120, lines = 40) {
    const outer = (...args: string[]) => this.tmux("-L", "terminal", ...args);
    const line = `unset TMUX TMUX_PANE; ${command}; echo "exit status $?"; exec cat`;
    const pane = await outer(
      "new-session",
      "-d",
      "-P",
      "-F",
      "#{pane_id}",
      "-x",
      `${columns}`,
      "-y",
      `${lines}`,
      "/bin/sh",
      "-c",
      line,
    );
    const screen = () => outer("capture-pane", "-p", "-J", "-t", pane);
    const log = `../terminal-${pane.slice(1)}`;
    await outer("pipe-pane", "-t", pane, `cat > ${this.path(log)}`);
    return {
      screen,
      /** All that has been written to it. */
      raw: () => this.read(log) ?? "",
      keys: (...keys: string[]) => outer("send-keys", "-t", pane, ...keys),
      async sees(pattern: RegExp) {
        await waitFor(async () => pattern.test(await screen()), PATIENCE_MS, 50);
        assert.match(await screen(), pattern);
      },
    };
  }

  /** Starts Claude by typing in a shell. */
  async byHand(pane: string, command = "claude") {
    await this.type(pane, command);
    await until("Claude registers", async () => {
      const { pid } = await this.row({ pane });
      return this.registered().some((entry) => entry.pid === pid && entry.status);
    });
    await this.sees(pane, /^❯/m);
    return await this.row({ pane, state: "finished" });
  }

  /** Has one exchange, and waits until it is on disk. */
  async say({ pane, id }: { pane: string; id: string }, text: string) {
    const isFirst = !this.transcript(id);
    await this.type(pane, text);
    await until(`"${text}" is answered`, () => {
      const [before, ...after] = this.transcript(id).split(JSON.stringify(text));
      // Older versions can write a first prompt after its reply.
      return after.length && [isFirst && before, ...after].join().includes('"turn_duration"');
    });
  }

  /** Changes the effort, and waits until that is on disk. Older versions ask first. */
  async setEffort({ pane, id }: { pane: string; id: string }, level: string) {
    const isSet = () => this.transcript(id).includes(`Set effort level to ${level}`);
    await this.type(pane, `/effort ${level}`);
    await until("it is set, or asks", async () => isSet() || /Yes, switch to/.test(await this.screen(pane)));
    await until("it is on disk", async () => isSet() || void await this.tmux("send-keys", "-t", pane, "Enter"), 300);
  }

  #accounts() {
    return listDir(this.home).filter((name) => /^\.claude(-work)?$/.test(name));
  }

  transcriptPath(id: string) {
    return this.#accounts()
      .flatMap((account) =>
        listDir(this.path(`${account}/projects`)).map((key) => `${account}/projects/${key}/${id}.jsonl`)
      )
      .map((name) => this.path(name)).find((path) => fs.existsSync(path));
  }

  transcript(id: string) {
    const path = this.transcriptPath(id);
    return path ? readText(path)! : "";
  }

  /** The live entries of Claude Code's own registry: a view that owes nothing to the kit. */
  registered(): { pid: number; sessionId: string; cwd: string; status?: string; tmux?: string; kind: string }[] {
    return this.#accounts().flatMap((account) =>
      listDir(this.path(`${account}/sessions`)).filter((name) => name.endsWith(".json"))
        .flatMap((name) => tryJson<never>(this.read(`${account}/sessions/${name}`)) ?? [])
        // A pid alone may be another process's, as in an entry from a container.
        .filter(({ pid, procStart }) => readProcesses().get(pid)?.id.start === procStart)
    );
  }

  liveIds() {
    return this.registered().map(({ sessionId }) => sessionId).sort();
  }

  argv(pid: number) {
    return readProcesses().argv(pid).slice(1);
  }

  record(id: string) {
    return tryJson<Conversation>(this.read(`.local/state/claude-tmux/conversations/${id}.json`));
  }

  editRecord(id: string, change: (record: Conversation) => object) {
    const record = this.record(id)!;
    this.write(`.local/state/claude-tmux/conversations/${id}.json`, { ...record, ...change(record) });
  }

  async kill(pid: number, signal = "SIGKILL") {
    process.kill(pid, signal);
    await until(`${pid} has ended`, () => !isAlive(pid));
  }

  /** Kills a tmux server of this sandbox, and waits until its programs have ended. */
  async killServer(...server: string[]) {
    const { stdout } = await this.run(["tmux", ...server, "list-panes", "-a", "-F", "#{pane_pid} #{pid}"]);
    const processes = readProcesses();
    const pids = stdout.split(/\s+/).filter(Boolean).map(Number);
    const inPanes = this.registered().filter(({ pid }) => pids.includes(processes.get(pid)?.parent ?? 0));
    await this.run(["tmux", ...server, "kill-server"]);
    await until("the server's programs have ended", () => ![...pids, ...inPanes.map(({ pid }) => pid)].some(isAlive));
  }

  async [Symbol.asyncDispose]() {
    for (const name of listDir(join(this.root, `tmp/tmux-${process.getuid!()}`))) await this.killServer("-L", name);
    for (const { pid } of this.registered()) await this.kill(pid);
    this.api.close();
    // A hook that is still finishing can add a file meanwhile.
    await until("its home is deleted", async () => (await this.run(["rm", "-rf", this.root], { cwd: "/" })).code === 0);
  }
}
