/** Lets a program outlive the systemd unit that starts it, by giving it a scope of its own. */
import process from "node:process";
import { findProgram, run } from "../../basics/programs.ts";

/** Whether systemd started this process, and would count its children as the unit's. */
export function isInUnit(): boolean {
  return !!process.env.INVOCATION_ID;
}

/** The words that go before a command to run it in a new scope; none if no user manager will make one. */
export function ownScope(): string[] {
  const program = findProgram("systemd-run");
  if (!program) return [];
  const common = [program, "--user", "--scope", "--quiet", "--collect", "--description=tmux server"];
  // By default, one Claude that runs out of memory stops the whole scope. Older versions refuse these options.
  const survives = "--property=OOMPolicy=continue";
  const attempts = [[survives, "--expand-environment=no"], [survives], []].map((more) => [...common, ...more, "--"]);
  return attempts.find((words) => run([...words, "/bin/sh", "-c", ":"]).ok) ?? [];
}
