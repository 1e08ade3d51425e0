/** The ways in which an alert reaches the user. No channel interprets the alert's text. */
import * as fs from "node:fs";
import process from "node:process";
import { commandEnvironment } from "../../adapters/claude/variables.ts";
import { type Client, showMessage } from "../../adapters/tmux/clients.ts";
import { warn } from "../../basics/cli/errors.ts";
import type { AlertSettings } from "../../basics/config.ts";
import { findProgram, runAsync, searchPath } from "../../basics/programs.ts";
import { oneLine } from "../../rules/quote.ts";

const MAX_TITLE_CHARS = 80;
const MAX_BODY_CHARS = 200;
/** These terminals turn our sequence into a desktop notification of their own. */
const NOTIFYING_TERMINALS = /iterm|kitty|ghostty|wezterm/i;

/** What the user is told. Only the user's own command gets `project` and `state`. */
export interface Alert {
  project: string;
  state: string;
  title: string;
  body: string;
}

/** Sends the alert through every channel that the settings turn on. */
export async function sendAlert(given: Alert, clients: Client[], settings: AlertSettings): Promise<void> {
  const alert = { ...given, title: oneLine(given.title, MAX_TITLE_CHARS), body: oneLine(given.body, MAX_BODY_CHARS) };
  const terminals = settings.terminal ? clients.filter(({ tty, controlMode }) => tty && !controlMode) : [];
  for (const { tty, terminal } of terminals) writeToTty(tty, notificationSequence(terminal, alert));
  for (const { name } of settings.tmux ? clients : []) showMessage(wholeText(alert), name);

  const isOnDesktop = terminals.some(({ terminal }) => NOTIFYING_TERMINALS.test(terminal));
  const desktop = settings.desktop && !isOnDesktop ? desktopCommand(alert) : undefined;
  const own = settings.command ? ["/bin/sh", "-c", settings.command, "sh", wholeText(alert)] : undefined;
  await Promise.all([desktop, own].map((argv) => argv && runAlertCommand(argv, alert)));
}

function wholeText({ title, body }: Alert): string {
  return `${title}: ${body}`;
}

/** The sequence that makes this terminal show a notification. A terminal that does not know it shows nothing. */
function notificationSequence(terminal: string, { title, body }: Alert): string {
  if (/kitty/i.test(terminal)) {
    const id = `i=claude${Date.now()}`;
    return `\x1b]99;${id}:d=0;${title}\x1b\\\x1b]99;${id}:d=1:p=body;${body}\x1b\\`;
  }
  if (/ghostty/i.test(terminal)) return `\x1b]777;notify;${title.replaceAll(";", ",")};${body}\x1b\\`;
  // A terminal could take text that begins with a number for another command.
  const iterm = `\x1b]9;${title.replace(/^\d/, " $&")}: ${body}\x07`;
  // An outer tmux passes the sequence on only from a pane in view, but it marks the window for a bell.
  return /^(tmux|screen)/.test(terminal) ? `\x1bPtmux;\x1b${iterm}\x1b\\\x07` : iterm;
}

/** tmux passes nothing on from a pane that is out of view, so the text goes straight to the client, in one write. */
function writeToTty(tty: string, text: string): void {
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

function desktopCommand({ title, body }: Alert): string[] | undefined {
  const osascript = findProgram("osascript");
  if (osascript) {
    const script = ["on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run"];
    return [osascript, ...script.flatMap((line) => ["-e", line]), "--", title, body];
  }
  const { DISPLAY, WAYLAND_DISPLAY, DBUS_SESSION_BUS_ADDRESS } = process.env;
  const hasDesktop = DISPLAY || WAYLAND_DISPLAY || DBUS_SESSION_BUS_ADDRESS;
  const notifySend = hasDesktop && findProgram("notify-send");
  return notifySend ? [notifySend, "--app-name=Claude", "--", title, quoteForNotifySend(body)] : undefined;
}

/** notify-send reads its body as markup, and a backslash in the body as an escape. */
function quoteForNotifySend(body: string): string {
  return body.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll("\\", "\\\\");
}

async function runAlertCommand(argv: string[], alert: Alert): Promise<void> {
  const env = {
    ...commandEnvironment(),
    PATH: searchPath(),
    CLAUDE_TMUX_TITLE: alert.title,
    CLAUDE_TMUX_BODY: alert.body,
    CLAUDE_TMUX_PROJECT: oneLine(alert.project),
    CLAUDE_TMUX_STATE: alert.state,
  };
  const run = await runAsync(argv, { env, input: `${wholeText(alert)}\n` });
  if (!run.ok) warn(`An alert through ${argv[0]} failed: ${run.timedOut ? "no answer" : run.stderr}`);
}
