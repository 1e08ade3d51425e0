/** The ways in which an alert reaches the user. In each of them its text stays text. */
import * as fs from "node:fs";
import process from "node:process";
import { withoutSessionVariables } from "../../adapters/claude/claude.ts";
import { type Client, showMessage } from "../../adapters/tmux/clients.ts";
import { warn } from "../../basics/cli/errors.ts";
import type { AlertSettings } from "../../basics/config.ts";
import { findProgram, runAsync, searchPath } from "../../basics/programs.ts";
import { oneLine } from "../../rules/quote.ts";

export interface Alert {
  project: string;
  state: string;
  title: string;
  body: string;
}

/** The sequence that makes this terminal show a notification. One that does not know it shows nothing. */
export function sequenceFor(terminal: string, title: string, body: string): string {
  if (/kitty/i.test(terminal)) {
    const id = `i=claude${Date.now()}`;
    return `\x1b]99;${id}:d=0;${title}\x1b\\\x1b]99;${id}:d=1:p=body;${body}\x1b\\`;
  }
  if (/ghostty/i.test(terminal)) return `\x1b]777;notify;${title.replaceAll(";", ",")};${body}\x1b\\`;
  // Text that began with a number could be taken for another command.
  const usual = `\x1b]9;${title.replace(/^\d/, " $&")}: ${body}\x07`;
  // An outer tmux passes it on only from a pane in view, but marks the window for a bell.
  return /^(tmux|screen)/.test(terminal) ? `\x1bPtmux;\x1b${usual}\x1b\\\x07` : usual;
}

/** tmux passes nothing on from a pane that is out of view, so this goes straight to the client, in one short write. */
function writeToTty({ tty }: Client, text: string): void {
  try {
    const fd = fs.openSync(tty, fs.constants.O_WRONLY | fs.constants.O_NOCTTY | fs.constants.O_NONBLOCK);
    try {
      fs.writeSync(fd, text);
    } finally {
      fs.closeSync(fd);
    }
  } catch (error) {
    warn(`Cannot write to ${tty}: ${error}`);
  }
}

function desktopCommand(title: string, body: string): string[] | undefined {
  const { DISPLAY, WAYLAND_DISPLAY, DBUS_SESSION_BUS_ADDRESS } = process.env;
  const osascript = findProgram("osascript");
  const script = ["on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run"];
  if (osascript) return [osascript, ...script.flatMap((line) => ["-e", line]), "--", title, body];
  const notifySend = (DISPLAY || WAYLAND_DISPLAY || DBUS_SESSION_BUS_ADDRESS) && findProgram("notify-send");
  // Its body is markup, and has its backslashes read as escapes.
  const markup = body.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll("\\", "\\\\");
  return notifySend ? [notifySend, "--app-name=Claude", "--", title, markup] : undefined;
}

/** Sends the alert through every channel that is on. */
export async function sendAlert(alert: Alert, clients: Client[], settings: AlertSettings): Promise<void> {
  const [title, body] = [oneLine(alert.title, 80), oneLine(alert.body, 200)];
  const text = `${title}: ${body}`;
  const terminals = settings.terminal ? clients.filter(({ tty, controlMode }) => tty && !controlMode) : [];
  for (const client of terminals) writeToTty(client, sequenceFor(client.terminal, title, body));
  for (const client of settings.tmux ? clients : []) showMessage(text, client.name);
  // These terminals have just shown a desktop notification of their own.
  const isShown = terminals.some(({ terminal }) => /iterm|kitty|ghostty|wezterm/i.test(terminal));
  const env = {
    ...withoutSessionVariables(process.env),
    PATH: searchPath(),
    CLAUDE_TMUX_TITLE: title,
    CLAUDE_TMUX_BODY: body,
    CLAUDE_TMUX_PROJECT: oneLine(alert.project),
    CLAUDE_TMUX_STATE: alert.state,
  };
  const commands = [
    settings.desktop && !isShown && desktopCommand(title, body),
    settings.command && ["/bin/sh", "-c", settings.command, "sh", text],
  ];
  await Promise.all(commands.map(async (argv) => {
    const run = argv ? await runAsync(argv, { env, input: `${text}\n` }) : undefined;
    if (run && !run.ok) warn(`An alert through ${argv && argv[0]} failed: ${run.timedOut ? "no answer" : run.stderr}`);
  }));
}
