/** Reads what `launchctl` prints. Apple promises nothing about that text, so an unfamiliar answer is an error. */
import type { Output } from "../../lib/basics/programs.ts";

/** What launchd says of one service. `failure` says how its last run ended, if that went wrong. */
export type Service = { kind: "loaded"; failure?: string } | { kind: "not loaded" } | { kind: "no login" };

/** Exit status 113. */
const NO_SERVICE = /Could not find (specified )?service/;
/** Exit statuses 125 and 112. The user's domain exists only while the user is logged in at the screen. */
const NO_DOMAIN = /Domain does not support specified action|Could not find domain/;

/** Reads the output of `launchctl print gui/UID/LABEL`. */
export function parseService({ ok, stdout, stderr }: Output): Service {
  if (ok) return { kind: "loaded", failure: lastFailure(stdout) };
  if (NO_SERVICE.test(stderr + stdout)) return { kind: "not loaded" };
  if (NO_DOMAIN.test(stderr + stdout)) return { kind: "no login" };
  throw new Error(`"launchctl print" failed: ${(stderr || stdout).trim()}`);
}

/** The service's own lines have one tab. Its arguments and variables have more. */
function lastFailure(printed: string): string | undefined {
  const signal = printed.match(/^\tlast terminating signal = (.+)/m)?.[1];
  const status = printed.match(/^\tlast exit code = (-?[1-9].*)/m)?.[1];
  return signal ?? (status && `exit status ${status}`);
}

/** Reads the output of `launchctl print-disabled gui/UID`. Older systems print "true" for "disabled". */
export function isListedAsDisabled(label: string, printed: string): boolean {
  return ["disabled", "true"].some((word) => printed.includes(`"${label}" => ${word}`));
}
