/** The commands of a project's `.backlog.yml`, which run only once the user has approved their text. */
import { join } from "node:path";
import { commandEnvironment } from "../../lib/adapters/claude/variables.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { findProgram } from "../../lib/basics/programs.ts";
import { quoteShell } from "../../lib/rules/quote.ts";
import { type ApprovalRequest, approveCommands } from "../worktree/approval.ts";
import { runGuarded } from "../worktree/landing/guarded-command.ts";
import type { Backlog } from "./model.ts";
import { notifyLogPath } from "./state.ts";
import { YML_NAME } from "./yml-format.ts";

const NOTIFY_TIMEOUT_MINUTES = 1;
/** This is one word with the variable's text, both inside double quotes and outside any. */
const MESSAGE_WORD = '${BACKLOG_MESSAGE+"$BACKLOG_MESSAGE"}';

type YmlProject = Pick<Backlog, "dir" | "yml">;

/** What the user has to approve; `undefined` if the file has no command. */
export function ymlApproval({ dir, yml: { deploy, notify } }: YmlProject): ApprovalRequest | undefined {
  if (!deploy && !notify) return undefined;
  const commands = { deploy: deploy ? [deploy] : [], notify: notify ? [notify] : [] };
  return { file: join(dir, YML_NAME), commands, key: [YML_NAME, dir, commands] };
}

/** Throws if the file has a deploy command that is not approved. Without it, items would be done and not deployed. */
export function requireApprovedDeploy(project: YmlProject): void {
  if (project.yml.deploy) requireApproval(project);
}

function requireApproval(project: YmlProject): void {
  const approval = ymlApproval(project);
  if (!approval || approveCommands(approval)) return;
  const fix = `"claude-backlog approve ${quoteShell(project.dir)}" approves them`;
  throw new Error(`The commands of ${tilde(approval.file)} are not approved (${fix})`);
}

/** A command of the file, for `/bin/sh`. claude-tmux-multisession ran these in bash. */
export function inBash(command: string): string {
  return findProgram("bash") ? `bash -c ${quoteShell(command)}` : command;
}

/** Runs the file's `notify` command, if it has one. A failure is only a warning, which has the message. */
export async function runNotifyCommand(backlog: Backlog, message: string): Promise<void> {
  const { name, dir, yml: { notify } } = backlog;
  if (!notify) return;
  try {
    requireApproval(backlog);
    await runGuarded({
      name: "notify",
      command: inBash(withMessageVariable(notify)),
      cwd: dir,
      env: { ...commandEnvironment(), BACKLOG_MESSAGE: message },
      logPath: notifyLogPath(name),
      timeoutMinutes: NOTIFY_TIMEOUT_MINUTES,
    });
  } catch (error) {
    warn(`Cannot send "${message}": ${messageOf(error)}`);
  }
}

/** Replaces each `{message}` with the variable that holds the message, so the shell never parses the message itself. */
export function withMessageVariable(command: string): string {
  let openQuote = "";
  return command.replace(/\{message\}|\\+["']?|["']/g, (token) => {
    if (token === "{message}") return openQuote === "'" ? `'${MESSAGE_WORD}'` : MESSAGE_WORD;
    const mark = token.replaceAll("\\", "");
    const isEscaped = openQuote !== "'" && (token.length - mark.length) % 2 === 1;
    if (!mark || isEscaped) return token;
    if (!openQuote) openQuote = mark;
    else if (openQuote === mark) openQuote = "";
    return token;
  });
}
