/**
 * Runs the kit's commands, and stops them in mid-step to give the user a turn: in the test, deploy and teardown commands,
 * and before a chosen call of git. At that call the command may be killed instead, and run again.
 */
import assert from "node:assert/strict";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { setTimeout } from "node:timers/promises";
import { quoteShell } from "../../../lib/rules/quote.ts";
import type { Sandbox } from "../sandbox.ts";
import type { Allowed, Oracle } from "./oracle.ts";
import type { Scene } from "./scene.ts";
import type { User } from "./user.ts";

const POLL_MS = 5;
const MAX_INTERFERENCES = 2;

/** Says where it is, waits for the test, and exits with the status that the test gives it. */
const PAUSE = `#!/bin/sh
printf '%s\\n%s' "$1" "$PWD" > ~/pausing; mv ~/pausing ~/paused
read status < ~/../resume; exit $status`;

/** A fast-forward or a switch of a checkout is one act for git, so no program can see a user who comes just before it. */
const countingGit = (git: string) =>
  `#!/bin/sh
if [ -s ~/git-first ]; then
  case "$*" in *"$(cat ~/git-first)"*) rm ~/git-first; esac
  exec ${quoteShell(git)} "$@"
fi
case "$*" in *--ff-only* | *" -B "*) ;; *)
  read left < ~/git-calls; echo $((left - 1)) > ~/git-calls
  [ "$left" != 0 ] || ~/../pause git || exit
esac
exec ${quoteShell(git)} "$@"`;

/** Writes the programs by which a command pauses. */
export async function installPauses(box: Sandbox) {
  box.write("../pause", PAUSE, 0o755);
  box.write("../counting/git", countingGit((await box.ok(["sh", "-c", "command -v git"])).trim()), 0o755);
  await box.ok(["mkfifo", box.path("../resume")]);
}

interface RunOptions {
  allowed?: Allowed;
  /** The command may be interrupted at one of its first so many calls of git. */
  gitCalls?: number;
  /** Those calls are counted from after the first that has this text. */
  afterGitCall?: string;
}

export class Kit {
  pauses = 0;
  kills = 0;
  #interferences = 0;

  constructor(private scene: Scene, private user: User, private oracle: Oracle, private dist: string) {}

  configure({ worktree = false } = {}) {
    const pause = (name: string) => `~/../pause ${name}`;
    this.scene.box.configure({
      worktrees: { copy: [".env", "/data"], teardown: this.scene.chance(30) ? [pause("teardown")] : [] },
      backlog: { test: pause("test"), deploy: pause("deploy"), worktree, reportTo: "" },
    });
  }

  /** Runs a command in the main checkout. After a kill, the result is that of the second run. */
  async run(argv: string[], { allowed = {}, gitCalls, afterGitCall = "" }: RunOptions = {}) {
    const { scene, scene: { box } } = this;
    const [name, ...words] = argv;
    const isInterrupted = !!gitCalls && scene.chance(40);
    if (isInterrupted) box.write("git-calls", `${scene.random.below(gitCalls)}\n`);
    box.write("git-first", afterGitCall);
    const env = isInterrupted ? { PATH: `${box.path("../counting")}:${box.env.PATH}` } : {};
    scene.story.push(argv.join(" "));

    let endTurn = this.oracle.kitTurn(allowed);
    const command = ["sh", "-c", 'echo $$ > ~/pid; exec "$@"', "sh", join(this.dist, `${name}.js`), ...words];
    const running = box.run(command, { cwd: scene.main, env });
    const killsBefore = this.kills;
    try {
      while (await this.#reachesPause(running)) {
        let status = 1;
        try {
          endTurn();
          status = this.#usePause();
          endTurn = this.oracle.kitTurn(allowed);
        } finally {
          this.#resume(status);
        }
      }
    } finally {
      // After a failed check, the command must still end before the next case takes the home.
      while (await this.#reachesPause(running)) this.#resume(1);
    }
    const result = await running;
    scene.story.push(`exit ${result.code}\n${result.stdout}${result.stderr}`.trim().replaceAll("\n", "\n    "));
    endTurn();
    return this.kills > killsBefore ? await this.run(argv, { allowed }) : result;
  }

  async #reachesPause(running: Promise<unknown>) {
    const ended = running.then(() => true);
    while (!existsSync(this.scene.box.path("paused"))) {
      if (await Promise.race([ended, setTimeout(POLL_MS, false)])) return false;
    }
    return true;
  }

  #resume(status: number) {
    rmSync(this.scene.box.path("paused"));
    writeFileSync(this.scene.box.path("../resume"), `${status}\n`);
  }

  /** Does what is due at the pause, and returns the exit status for the paused command. */
  #usePause() {
    const { scene, oracle } = this;
    const [step, dir] = (scene.box.read("paused") ?? "").split("\n");
    this.pauses++;
    scene.story.push(`paused at ${step}`);
    if (step === "git" && scene.chance(40)) return this.#kill();
    const commit = step === "test" || step === "deploy" ? this.#commitIn(dir) : undefined;
    if (step === "deploy") assert.ok(commit && oracle.tested.has(commit), `Untested: the deploy of ${commit}`);
    if (this.#interferences < MAX_INTERFERENCES && (step === "git" || scene.chance(60))) {
      this.#interferences++;
      oracle.userTurn(() => this.user.interfere());
    }
    if (step !== "test") return 0;
    if (scene.chance(10)) return 1;
    // Tests whose files changed under them have shown nothing.
    if (commit && commit === this.#commitIn(dir)) oracle.tested.add(commit);
    return 0;
  }

  /** The commit that is checked out, unless the tracked files differ from it. */
  #commitIn(dir: string) {
    const flags = ["--quiet", "--ignore-submodules=dirty", "--ignore-cr-at-eol"];
    const isClean = this.scene.tryGit(dir, "--no-optional-locks", "diff", ...flags, "HEAD", "--", ":!backlog.md");
    return isClean && this.scene.git(dir, "rev-parse", "HEAD")[0];
  }

  #kill() {
    process.kill(Number(this.scene.box.read("pid")), "SIGKILL");
    this.kills++;
    return 1;
  }
}
