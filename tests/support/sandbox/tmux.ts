/** Drives a sandbox's tmux servers: panes, screens, typing, and terminals to attach from. */
import { readProcesses } from "../../../lib/basics/processes.ts";
import { SandboxRecords } from "./records.ts";
import { isAlive, until, untilScreenMatches } from "./wait.ts";

const PRINT_PANE_ID = ["-P", "-F", "#{pane_id}"];
const SHELL_PROMPT = /[$%>#] *$/m;

function withoutSpaces(text: string) {
  return text.replace(/\s/g, "");
}

/** The tmux side of a sandbox. Its sockets are in the sandbox's own `TMUX_TMPDIR`. */
export class SandboxTmux extends SandboxRecords {
  /** The output of a tmux command that must succeed. */
  async tmux(...args: string[]) {
    return (await this.ok(["tmux", "-u", ...args])).trimEnd();
  }

  /** A line in this format for each pane; none if there is no server. */
  async panes(format = "#{session_name}:#{window_index}.#{pane_index}") {
    const { stdout } = await this.run(["tmux", "-u", "list-panes", "-a", "-F", format]);
    return stdout.split("\n").filter(Boolean);
  }

  screen(pane: string) {
    return this.tmux("capture-pane", "-p", "-J", "-t", pane);
  }

  /** Waits until the pane shows the pattern, and returns its screen. */
  sees(pane: string, pattern: RegExp) {
    return untilScreenMatches(() => this.screen(pane), pattern);
  }

  /** Opens a pane with a shell at its prompt, by a tmux command such as `new-session -s work`. */
  async shell(dir: string, ...command: string[]) {
    const size = command.includes("new-session") ? ["-x", "160", "-y", "48"] : [];
    const pane = await this.tmux(...command, ...size, "-d", ...PRINT_PANE_ID, "-c", this.mkdir(dir));
    await this.sees(pane, SHELL_PROMPT);
    return pane;
  }

  /** Types a line as a person would: Enter follows once the end of the line shows. */
  async type(pane: string, line: string) {
    const ending = withoutSpaces(line.slice(-20));
    await this.tmux("send-keys", "-t", pane, "-l", line);
    await until(`${line} shows`, async () => withoutSpaces(await this.screen(pane)).includes(ending));
    await this.tmux("send-keys", "-t", pane, "Enter");
  }

  /** Runs a command in a terminal of its own: a pane of a second tmux server, with `TMUX` unset. */
  async terminal(command: string, columns = 120, lines = 40) {
    const outerTmux = (...args: string[]) => this.tmux("-L", "terminal", ...args);
    const size = ["-x", `${columns}`, "-y", `${lines}`];
    const script = `unset TMUX TMUX_PANE; ${command}; echo "exit status $?"; exec cat`;
    const pane = await outerTmux("new-session", "-d", ...PRINT_PANE_ID, ...size, "/bin/sh", "-c", script);
    const log = `../terminal-${pane.slice(1)}`;
    await outerTmux("pipe-pane", "-t", pane, `cat > ${this.path(log)}`);
    const screen = () => outerTmux("capture-pane", "-p", "-J", "-t", pane);
    return {
      screen,
      /** The screen as it is laid out, with its colours. */
      styledScreen: () => outerTmux("capture-pane", "-p", "-e", "-N", "-t", pane),
      /** All that has been written to the terminal, with its escapes. */
      raw: () => this.read(log) ?? "",
      keys: (...keys: string[]) => outerTmux("send-keys", "-t", pane, ...keys),
      sees: (pattern: RegExp) => untilScreenMatches(screen, pattern),
    };
  }

  /** Kills a tmux server of this sandbox, and waits until its programs have ended. */
  async killServer(...server: string[]) {
    const { stdout } = await this.run(["tmux", ...server, "list-panes", "-a", "-F", "#{pane_pid} #{pid}"]);
    const tmuxPids = stdout.split(/\s+/).filter(Boolean).map(Number);
    const processes = readProcesses();
    const claudePids = this.registered()
      .map(({ pid }) => pid)
      .filter((pid) => tmuxPids.includes(processes.get(pid)?.parent ?? 0));
    await this.run(["tmux", ...server, "kill-server"]);
    await until("the server's programs have ended", () => ![...tmuxPids, ...claudePids].some(isAlive));
  }
}
