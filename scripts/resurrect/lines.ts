/** The pane lines of a tmux-resurrect save. */
import { claudeArguments, parseCommandLine } from "../../lib/rules/claude-args.ts";
import { type Conversation, placeAt } from "../../lib/rules/model.ts";
import { startStep } from "../../lib/rules/plan.ts";
import { quoteShell, splitShell } from "../../lib/rules/quote.ts";
import type { SavedConversation } from "../../lib/workflows/revive/from-saved.ts";

export interface PaneLine {
  address: string;
  /** The six fields before the title, which are never out of place. */
  head: string[];
  title: string;
  /** As written, with its backslashes. */
  dir: string;
  active: string;
  program: string;
  command: string;
  /** An empty title has moved the later fields to the left. */
  shifted: boolean;
}

/** Reads a line, unless it is of another kind or the stray rest of a command. */
export function parsePaneLine(line: string): PaneLine | undefined {
  const fields = line.replace(/\r$/, "").split("\t");
  if (fields[0] !== "pane" || fields.length < 11) return undefined;
  const shifted = !fields[7].startsWith(":");
  const [title, dir, active, program] = shifted ? ["", ...fields.slice(6)] : fields.slice(6);
  const address = `${fields[1]}:${fields[2]}.${fields[5]}`;
  const command = fields.slice(10).join("\t").slice(1);
  return { address, head: fields.slice(0, 6), title, dir: dir.slice(1), active, program, command, shifted };
}

/** The directory that tmux-resurrect would open. It reads each line twice, and each time takes out backslashes. */
function directoryOf({ dir }: PaneLine): string {
  return dir.replace(/\\(.)/g, "$1").replace(/\\(.)/g, "$1");
}

/** The Claude in a line's command, if that is what the command runs. */
export function claudeIn({ command }: PaneLine): { args: string[]; account?: string } | undefined {
  const words = splitShell(command);
  const account = words[0] === "env" ? words[1]?.match(/^CLAUDE_CONFIG_DIR=(.*)/)?.[1] : undefined;
  const args = claudeArguments(words.slice(account ? 2 : 0));
  return args && { args, account };
}

/** Whether the line was saved from a pane with Claude in it. */
export function showsClaude(line: PaneLine): boolean {
  return !!claudeArguments([line.program]) || !!claudeIn(line);
}

/** The conversation that a line resumes, if it names one. */
export function savedIn(line: PaneLine, socket: string, at: number): SavedConversation | undefined {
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

/** The line, made to resume that conversation in the directory that it began in. */
export function formatPaneLine(
  line: PaneLine,
  conversation: Conversation,
  id: string,
  fresh: boolean,
  name?: string,
): string {
  const { account } = conversation;
  const words = [
    ...account ? ["env", `CLAUDE_CONFIG_DIR=${account}`] : [],
    "claude",
    ...startStep({ conversation }, { id, fresh, name }).args,
  ];
  // The file has no way to hold a tab or a line break, and tmux-resurrect types the command as it stands.
  const flat = (text: string): string => text.replace(/\p{Cc}/gu, " ");
  const dir = directoryOf(line) === conversation.dir
    ? line.dir
    : flat(conversation.dir).replaceAll("\\", "\\".repeat(4));
  const command = words.map((word) => quoteShell(flat(word))).join(" ");
  return [...line.head, line.title || "Claude Code", `:${dir}`, line.active, line.program, `:${command}`].join("\t");
}

/** The list of programs to restore, with Claude. Without a "~" before it, a name matches only a command's first word. */
export function withClaude(processes: string): string {
  const isCovered = /^(false|:all:)$|(^|\s)claude(\s|$)/.test(processes);
  return isCovered ? processes : `${processes} claude`.trim();
}
