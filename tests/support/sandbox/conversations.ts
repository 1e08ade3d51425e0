/** Does what a user does with Claude in a sandbox: launch it, talk to it, and end it. */
import process from "node:process";
import { readText } from "../../../lib/basics/files.ts";
import type { ListRow } from "../../../scripts/watch/list-json.ts";
import { SandboxTmux } from "./tmux.ts";
import { isAlive, until } from "./wait.ts";

/** A row of the list whose Claude is running in a pane. */
type LiveRow = ListRow & { id: string; pane: string; pid: number };

/** The conversations of a sandbox. Each method returns once its effect can be seen. */
export class SandboxConversations extends SandboxTmux {
  /** The rows of `claude-tmux list`. */
  async list(): Promise<ListRow[]> {
    return JSON.parse(await this.ok(["claude-tmux", "list", "--json"]));
  }

  /** The first row that matches, once there is one. */
  row(wanted: Partial<ListRow>) {
    const matches = (row: ListRow) =>
      Object.entries(wanted).every(([key, value]) => row[key as keyof ListRow] === value);
    const find = async () => (await this.list()).find(matches) as LiveRow;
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

  /** Starts a Bash call that never ends, in a Claude that may run it. The call adds a line to the file `ran`. */
  async startLongCall({ pane, id, dir }: { pane: string; id: string; dir: string }) {
    await this.type(pane, "MOCK_BASH echo once >> ran; sleep 600");
    await until("the call runs", () => readText(`${dir}/ran`) && this.transcript(id).includes('"name":"Bash"'));
  }

  /** Has later launches sign in as a subscriber, for whom a refusal with a reset time is a usage limit. */
  subscribe() {
    delete this.env.ANTHROPIC_API_KEY;
    this.env.CLAUDE_CODE_OAUTH_TOKEN = "sk-ant-oat01-made-up";
  }

  /** Ends Claude with /exit. */
  async exit({ pane, pid }: { pane: string; pid: number }) {
    await this.type(pane, "/exit");
    await until("Claude has exited", () => !isAlive(pid));
  }

  /** Puts a conversation to sleep, and waits until its pane says so. */
  async sleep({ id, pane }: { id: string; pane: string }) {
    await this.row({ id, state: "finished", pending: 0 });
    const output = await this.ok(["claude-tmux", "sleep", id]);
    await this.sees(pane, /asleep: press Enter\s*$/);
    return output;
  }

  /** The row of a conversation, once it has another Claude than it had, with an input box in the same pane. */
  async woken({ id, pane, pid }: { id: string; pane: string; pid: number }) {
    const isNew = (entry) => entry.sessionId === id && entry.pid !== pid && entry.status;
    await until("another Claude has it", () => this.registered().some(isNew));
    await this.sees(pane, /^❯/m);
    return await this.row({ id, pane, state: "finished" });
  }

  /** Answers the trust dialog with yes. */
  async trustFolder(pane: string) {
    await this.tmux("send-keys", "-t", pane, "Down");
    await this.sees(pane, /❯ Yes, I trust/);
    await this.tmux("send-keys", "-t", pane, "Enter");
  }

  /** Types text into a pane, with no Enter, and waits until the end of it shows. */
  async draft(pane: string, ...lines: string[]) {
    for (const [index, line] of lines.entries()) {
      if (index) await this.tmux("send-keys", "-t", pane, "C-j");
      await this.tmux("send-keys", "-t", pane, "-l", "--", line);
      await until(`${line} shows`, async () => (await this.screen(pane)).includes(line.trim().slice(-8)));
    }
  }

  /** Types a command that gives the pane another conversation, such as /clear. */
  async replace({ pane, id }: { pane: string; id: string }, command: string) {
    await this.type(pane, command);
    await until("the id changes", () => !this.liveIds().includes(id));
    return await this.row({ pane, state: "finished" });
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
    const isFirstPrompt = !this.transcript(id);
    await this.type(pane, text);
    await until(`"${text}" is answered`, () => {
      const transcript = this.transcript(id);
      const promptAt = transcript.indexOf(JSON.stringify(text));
      if (promptAt === -1) return false;
      // Older versions can write a first prompt after its reply.
      return transcript.includes('"turn_duration"', isFirstPrompt ? 0 : promptAt);
    });
  }

  /** Changes the effort, and waits until that is on disk. Older versions ask first. */
  async setEffort({ pane, id }: { pane: string; id: string }, level: string) {
    const isSet = () => this.transcript(id).includes(`Set effort level to ${level}`);
    // A hook that is still running would record the old effort as the newer one.
    await this.quiet();
    await this.type(pane, `/effort ${level}`);
    await until("it is set, or asks", async () => isSet() || /Yes, switch to/.test(await this.screen(pane)));
    await until("it is on disk", async () => {
      if (isSet()) return true;
      await this.tmux("send-keys", "-t", pane, "Enter");
      return false;
    }, 300);
  }

  /** The command lines of the installed scripts and hooks that are running, with the watchers of turns. */
  async kitProcesses() {
    const lines = (await this.ok(["ps", "-A", "-ww", "-o", "args="])).split("\n");
    const folders = [this.path(".local/bin/"), this.path(".claude/hooks/")];
    return lines.filter((line) => folders.some((folder) => line.includes(folder)));
  }

  /**
   * Waits until nothing of the kit runs, so that a test can edit or compare records. Hooks outlive their turn, and
   * for up to 3 s the turn's watcher would record a kill, so a test that kills Claude calls this first.
   */
  async quiet() {
    await until("no hook or watcher runs", async () => !(await this.kitProcesses()).length, 200);
  }

  /** Signals a process of this sandbox, and waits until it has ended. */
  async kill(pid: number, signal = "SIGKILL") {
    process.kill(pid, signal);
    await until(`${pid} has ended`, () => !isAlive(pid));
  }
}
