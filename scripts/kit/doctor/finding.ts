/** What a check finds. */

/** One line of the doctor's report. `doctor --json` prints these fields, so their names are released. */
export interface Finding {
  level: "ok" | "warning" | "fault";
  message: string;
  cure: string | null;
}

/** The cure for anything that the installer puts in place. */
export const RUN_INSTALL = 'run "claude-kit install" from the checkout or package';

/** A finding that all is well. */
export function healthy(message: string): Finding {
  return { level: "ok", message, cure: null };
}

/** A finding that deserves a look, and leaves the exit status at 0. */
export function warning(message: string, cure: string): Finding {
  return { level: "warning", message, cure };
}

/** A finding that makes the doctor exit with 1. */
export function fault(message: string, cure: string): Finding {
  return { level: "fault", message, cure };
}

/** The findings or, if there are none, one that says that all is well. */
export function orHealthy(findings: Finding[], message: string): Finding[] {
  return findings.length ? findings : [healthy(message)];
}
