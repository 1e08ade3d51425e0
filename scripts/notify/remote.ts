/** Hands a message to `notify-session` on another host. */
import process from "node:process";
import { type HostTarget, printRun, runOn } from "../../lib/adapters/ssh.ts";
import { logMessage, shortened } from "../../lib/adapters/store/message-log.ts";
import { formatFlags } from "../../lib/basics/cli/arguments.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { printJson } from "../../lib/basics/cli/output.ts";
import { SECOND_MS } from "../../lib/rules/duration.ts";
import { NO_REPLY_STATUS, type SendOptions, type SendResult } from "./send.ts";
import type { MessageSender } from "./sender.ts";

/** The exit statuses with which `notify-session` says that it sent nothing. */
const NOT_SENT_STATUSES = [1, 2];

/** Sends the message there, logs it here, and returns the exit status. */
export async function sendToHost(
  { host, name }: HostTarget,
  sender: MessageSender,
  message: string,
  { asUser, afterTurn, start, key, wait, json, timeoutMs }: SendOptions,
): Promise<number> {
  const to = `${host}:${name}`;
  const from = sender.isGiven ? sender.name : `${shortHostname()}:${sender.name}`;
  // The host may have an older release, which takes only seconds.
  const timeout = timeoutMs === undefined ? undefined : String(timeoutMs / SECOND_MS);
  const flags = formatFlags({ from, "as-user": asUser, "after-turn": afterTurn, start, key, wait, json, timeout });
  const at = new Date().toISOString();
  const send = (): ReturnType<typeof runOn> =>
    runOn(host, ["notify-session", ...flags, "--", name, "-"], Infinity, message);
  const first = await send();
  if (!first.started) throw new Error(`Cannot notify "${to}": ${first.problem}`);
  // With a key, asking again is harmless, and tells what became of a message whose connection broke.
  const run = first.problem && key !== undefined ? await send() : first;
  const log = (status: string): Promise<void> =>
    logMessage(shortened({ at, from, to, id: null, status, text: message }));

  if (run.problem) {
    await log("unconfirmed");
    warn(`Sent to "${to}", but unconfirmed: ${run.problem}`);
    const result: SendResult = { id: null, project: name, address: null, status: "unconfirmed", via: null };
    if (json) printJson([result]);
    return wait ? NO_REPLY_STATUS : 0;
  }
  const status = run.status ?? 1;
  await log(NOT_SENT_STATUSES.includes(status) ? "failed" : "relayed");
  printRun(run);
  return status;
}

function shortHostname(): string {
  return process.getBuiltinModule("node:os").hostname().split(".")[0];
}
