/** Sends messages in a sandbox, and reads what became of them. */
import { readdirSync } from "node:fs";
import { until } from "./sandbox.ts";

export const MAIL = ".local/state/claude-tmux/mail";

export const send = (box, ...args) => box.ok(["notify-session", ...args]);

export const pending = async (box) => JSON.parse(await send(box, "--pending", "--json"));

export const fates = async (box) =>
  JSON.parse(await send(box, "--log", "--json")).map(({ text, status }) => `${text} ${status}`);

export const messagesIn = (box, id) => box.received(id).flatMap((text) => text.match(/\[from:\S+\] (.*)/)?.[1] ?? []);

/** Unlike a command, this look at the mailbox cannot be what moves its messages. */
export const untilEmpty = (box) =>
  until("the mailbox is empty", () => !readdirSync(box.path(MAIL)).some((name) => name.endsWith(".json")));
