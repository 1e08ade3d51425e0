/** Parses and formats the pane lines of a tmux-resurrect save. */
import { placeholderCommand, sleeperOfCommand } from "../../lib/adapters/store/placeholders.ts";
import { claudeArguments, parseCommandLine } from "../../lib/rules/claude-args.ts";
import { addressOf, type Conversation, isAsleep, type Place, placeAt } from "../../lib/rules/model.ts";
import { startStep } from "../../lib/rules/plan.ts";
import { quoteShell, splitShell } from "../../lib/rules/quote.ts";
import type { SavedConversation } from "../../lib/workflows/revive/from-saved.ts";

/** Where the forms of a pane line differ. The command is the last field, and can itself contain tabs. */
const FORMS = {
  current: { headFields: 6, hasTitle: true, commandField: 10 },
  /** From August 2021 to March 2022, there were ten fields and no title. */
  untitled: { headFields: 6, hasTitle: false, commandField: 9 },
  /** Before that, the window's name was the fourth field. */
  withWindowName: { headFields: 7, hasTitle: false, commandField: 10 },
};

/** A line that describes a pane. */
export interface PaneLine {
  address: string;
  /** The fields up to the pane's number, which are never out of place. */
  head: string[];
  /** A save from before March 2022 has no field for it. */
  title?: string;
  /** The directory as it is written, with its backslashes. */
  dir: string;
  active: string;
  program: string;
  command: string;
  /** An empty title has moved the later fields to the left. */
  shifted: boolean;
}

/** Parses a pane's line. Any other line, such as a window's or the rest of a multi-line command, gives `undefined`. */
export function parsePaneLine(line: string): PaneLine | undefined {
  const fields = line.replace(/\r$/, "").split("\t");
  const { headFields, hasTitle, commandField } = formOf(fields);
  if (fields[0] !== "pane" || fields.length <= commandField) return undefined;
  const head = fields.slice(0, headFields);
  const [, session, window] = head;
  const tail = fields.slice(headFields);
  // tmux-resurrect writes ":" before the directory and before the command. The directory follows the title.
  const shifted = hasTitle && !tail[1].startsWith(":");
  if (shifted) tail.unshift("");
  const title = hasTitle ? tail.shift() : undefined;
  const [dir, active, program] = tail;
  const command = fields.slice(commandField).join("\t").slice(1);
  const address = `${session}:${window}.${head[headFields - 1]}`;
  return { address, head, title, dir: dir.slice(1), active, program, command, shifted };
}

function formOf(fields: string[]): typeof FORMS.current {
  if (fields[3]?.startsWith(":")) return FORMS.withWindowName;
  // Where an untitled line has its command, a current line has a program and a shifted line has a process id.
  const isUntitled = fields[6]?.startsWith(":") && /^[01]$/.test(fields[7]) && fields[9]?.startsWith(":");
  return isUntitled ? FORMS.untitled : FORMS.current;
}

/** Whether a conversation's place is at that address. */
export function isAtAddress({ place }: { place?: Place }, address: string): boolean {
  return !!place && addressOf(place) === address;
}

/** The directory that a restore would open. tmux-resurrect reads each line twice, and unescapes it each time. */
function directoryOf({ dir }: PaneLine): string {
  return dir.replace(/\\(.)/g, "$1").replace(/\\(.)/g, "$1");
}

/** The arguments and the account of the Claude that a line's command runs, if it runs Claude. */
export function claudeIn({ command }: PaneLine): { args: string[]; account?: string } | undefined {
  const words = splitShell(command);
  const account = words[0] === "env" ? words[1]?.match(/^CLAUDE_CONFIG_DIR=(.*)/)?.[1] : undefined;
  const args = claudeArguments(account ? words.slice(2) : words);
  return args && { args, account };
}

/** Whether the line was saved from a pane with Claude in it. */
export function showsClaude(line: PaneLine): boolean {
  return !!claudeArguments([line.program]) || !!claudeIn(line);
}

/** The conversation whose placeholder the line's command runs, if it runs one. */
export function sleeperOfLine({ command }: PaneLine): string | undefined {
  return sleeperOfCommand(splitShell(command));
}

/** The conversation that a line resumes, or leaves asleep, if it names one. */
export function savedIn(line: PaneLine, socket: string, at: number): SavedConversation | undefined {
  const sleeper = sleeperOfLine(line);
  if (sleeper) return { id: sleeper, at, dir: directoryOf(line), place: placeAt(line.address, socket), asleep: true };
  const { args = [], account } = claudeIn(line) ?? {};
  const { id, interactive, options, permissionMode, effort } = parseCommandLine(args);
  if (!id || !interactive) return undefined;
  return {
    id,
    at,
    dir: directoryOf(line),
    account,
    place: placeAt(line.address, socket),
    options,
    permissionMode,
    effort,
  };
}

/** The text of the line, changed to start that conversation in the directory that it began in. */
export function formatPaneLine(
  line: PaneLine,
  conversation: Conversation,
  start: { id: string; fresh: boolean; name?: string },
): string {
  const { account } = conversation;
  const setAccount = account ? ["env", `CLAUDE_CONFIG_DIR=${account}`] : [];
  const direct = [...setAccount, "claude", ...startStep({ conversation }, start).args];
  // Where our plugin does not take over, tmux-resurrect types this line, and would leave out a wrapper or a limit.
  const needsKit = conversation.command || conversation.confinedBy || conversation.unreadOptions;
  const awake = needsKit ? ["claude-restore", conversation.id] : direct;
  const words = isAsleep(conversation) ? placeholderCommand(conversation.id) : awake;
  const command = words.map((word) => quoteShell(withoutControls(word))).join(" ");
  const dir = directoryOf(line) === conversation.dir ? line.dir : escapeDirectory(conversation.dir);
  // A line keeps its form, since the tmux-resurrect that wrote it will read it.
  const title = line.title === undefined ? [] : [line.title || "Claude Code"];
  return [...line.head, ...title, `:${dir}`, line.active, line.program, `:${command}`].join("\t");
}

/** The text of the line, changed to leave a shell in its pane. A teammate's command has a key, and needs its lead. */
export function formatWithoutCommand(line: PaneLine): string {
  return [...line.head, line.title || "Claude Code", `:${line.dir}`, line.active, "sh", ":"].join("\t");
}

/** A save has no way to hold a tab or a line break, and tmux-resurrect types the command as it stands. */
function withoutControls(text: string): string {
  return text.replace(/\p{Cc}/gu, " ");
}

/** Four backslashes become one in tmux-resurrect's two readings. */
function escapeDirectory(dir: string): string {
  return withoutControls(dir).replaceAll("\\", "\\".repeat(4));
}
