/** A sandbox's folder: its home, its environment, the programs on its PATH, and the commands that run in it. */
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import { readText } from "../../../lib/basics/files.ts";
import { findProgram } from "../../../lib/basics/programs.ts";
import { quoteShell } from "../../../lib/rules/quote.ts";
import { isObject, parseJsonAs } from "../../../lib/rules/shapes.ts";
import { type MockApi, mockVariables, onboardedState } from "../../../scripts/kit/selftest/mock-api.ts";
import { ROOT, runtimeCommand } from "../programs.ts";

/** macOS may have no C.UTF-8, and its bash greets each new shell with a note about zsh. */
const MACOS_VARIABLES = { LANG: "en_US.UTF-8", BASH_SILENCE_DEPRECATION_WARNING: "1" };

interface RunOptions {
  input?: string | Uint8Array;
  cwd?: string;
  /** Added to the sandbox's environment or, with `bare`, in place of it. */
  env?: Record<string, string | undefined>;
  bare?: boolean;
}

/** The files and commands of a sandbox. A file's name is its path from the sandbox's home. */
export class SandboxHome {
  home: string;
  env: Record<string, string>;

  constructor(public root: string, public api: MockApi, runtime: string) {
    this.home = join(root, "home");
    const tmp = join(root, "tmp");
    this.env = {
      HOME: this.home,
      PATH: [`${this.home}/.local/bin:${root}/bin`, process.env.TEST_PATH, "/usr/bin:/bin"].filter(Boolean).join(":"),
      SHELL: findProgram("bash") ?? assert.fail("The tests need bash"),
      TERM: "xterm-256color",
      LANG: "C.UTF-8",
      TMUX_TMPDIR: tmp,
      TMPDIR: tmp,
      XDG_RUNTIME_DIR: tmp,
      CLAUDE_CODE_TMPDIR: tmp,
      CLAUDE_TMUX_RUNTIME: runtime,
      CLAUDE_TMUX_DOCKER: "0",
      DENO_NO_UPDATE_CHECK: "1",
      ...mockVariables(api.url),
    };
    if (process.platform === "darwin") Object.assign(this.env, MACOS_VARIABLES);
    if (process.env.TEST_PROCESSES) this.env.CLAUDE_TMUX_PROCESSES = process.env.TEST_PROCESSES;
  }

  /** A `.claude.json` past the first-run questions, which trusts everything in the sandbox's home. */
  onboarded() {
    return onboardedState(this.home);
  }

  path(name: string) {
    return join(this.home, name);
  }

  /** Writes a file, and returns its path. An object is written as JSON. */
  write(name: string, content: string | Uint8Array | object, mode?: number) {
    const path = this.path(name);
    const isRaw = typeof content === "string" || content instanceof Uint8Array;
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, isRaw ? content : JSON.stringify(content), { mode });
    return path;
  }

  read(name: string) {
    return readText(this.path(name));
  }

  /** A file's lines that are not empty; none if the file is not there. */
  #readLines(name: string) {
    return (this.read(name) ?? "").split("\n").filter(Boolean);
  }

  /** Makes directories, and returns the path of the first. */
  mkdir(...names: string[]) {
    for (const name of names) fs.mkdirSync(this.path(name), { recursive: true });
    return this.path(names[0]);
  }

  /** Replaces the kit's config. */
  configure(config: object) {
    this.write(".config/claude-tmux/config.jsonc", config);
  }

  /** Sets these keys of Claude Code's settings, and keeps the others. */
  addSettings(settings: object) {
    const old = parseJsonAs(isObject, this.read(".claude/settings.json"));
    this.write(".claude/settings.json", { ...old, ...settings });
  }

  /** Puts a shell script on the PATH under that name. The result gives its calls so far, a line each. */
  fake(name: string, script = "") {
    // A write to a link would replace the real program.
    fs.rmSync(this.path(`../bin/${name}`), { force: true });
    this.write(`../bin/${name}`, `#!/bin/sh\necho "$*" >> ${this.path(`${name}.calls`)}\n${script}\n`, 0o755);
    return () => this.#readLines(`${name}.calls`);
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
    return (): string[] => this.#readLines("stand-in.log").map((line) => JSON.parse(line));
  }

  /** Runs a command to its end, and returns its output and exit code. */
  run([name, ...args]: string[], options: RunOptions = {}) {
    const variables = options.bare ? { ...options.env } : { ...this.env, ...options.env };
    const env = Object.entries(variables)
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => `${key}=${value}`);
    // `env -i` makes sure that the command inherits nothing from the real environment.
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
}
