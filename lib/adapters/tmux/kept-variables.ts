/**
 * Keeps a conversation's variables in the memory of its tmux session, so that a timer can start it again. They are in
 * one hidden variable, which tmux gives to no pane.
 */
import type { Place } from "../../rules/model.ts";
import { quoteTmuxConfig } from "../../rules/quote.ts";
import { isText, parseJsonAs, recordOfShape } from "../../rules/shapes.ts";
import type { Values } from "../../rules/variables.ts";
import { SEPARATOR, tmux, unlessNoServer } from "./tmux.ts";

/** The salt tells one conversation's variables from another's. */
function nameFor(salt: string): string {
  return `CLAUDE_TMUX_KEPT_${salt.replace(/\W/g, "")}`;
}

/** Keeps the variables. With `shared`, the session's new panes get them too. */
export function keepVariables(place: Place, salt: string, env: Values, { shared }: { shared: boolean }): void {
  const set = `set-environment -t ${quoteTmuxConfig(place.sessionId)}`;
  const hidden = `${set} -h ${nameFor(salt)} ${quoteTmuxConfig(encodeURIComponent(JSON.stringify(env)))}`;
  const visible = Object.entries(shared ? env : {}).map(([name, value]) => `${set} ${name} ${quoteTmuxConfig(value)}`);
  // Commands on standard input do not show in a list of processes.
  tmux(place.socket, [["source-file", "-"]], { input: `${[hidden, ...visible].join("\n")}\n` });
}

/** The variables that any session keeps under that salt, and then the server's global ones. */
export function readServerVariables(socket: string | undefined, salt: string): Values[] {
  const commands = [
    ["list-sessions", "-F", `#{${nameFor(salt)}}`],
    ["display-message", "-p", SEPARATOR],
    ["show-environment", "-g"],
  ];
  const [kept = "", global = ""] = unlessNoServer(() => tmux(socket, commands).split(`${SEPARATOR}\n`));
  const inSessions = kept.split("\n").map((line) => parseJsonAs(recordOfShape(isText), decodeURIComponent(line)) ?? {});
  const pairs = [...global.matchAll(/^(\w+)=(.*)$/gm)].map(([, name, value]) => [name, value]);
  return [...inSessions, Object.fromEntries(pairs)];
}
