/** The keeper's environment variables, which have the names that claude-session-keeper gave them. */
import process from "node:process";
import { expandHome } from "../../lib/basics/paths.ts";
import { parseDurationMs, SECOND_MS } from "../../lib/rules/duration.ts";

function readNumber(name: string, byDefault: number, expected = "a number"): number {
  const text = process.env[name]?.trim();
  if (!text) return byDefault;
  const number = Number(text);
  if (Number.isNaN(number) || number < 0) throw new Error(`${name} must be ${expected}, not "${text}"`);
  return number;
}

/** Whether a row follows its directory when that directory is renamed. */
export function followsRenames(): boolean {
  return readNumber("KEEP_AUTO_MIGRATE_RENAMED", 1) > 0;
}

/** The free memory that a start needs. */
export function minFreeMib(): number {
  return readNumber("KEEP_RESTORE_MEM_MIN", 400);
}

/** How long Claude gets to come up. A number without a unit is seconds. */
export function keeperTimeoutMs(): number {
  const name = "KEEP_DRIVE_TIMEOUT";
  const durationMs = parseDurationMs(process.env[name] ?? "");
  return durationMs ?? readNumber(name, 180, "a number of seconds, or a duration such as 5m") * SECOND_MS;
}

/** The Claude Code executable, if the user has chosen one. */
export function keeperProgram(): string | undefined {
  return process.env.CLAUDE ? expandHome(process.env.CLAUDE) : undefined;
}

/** The user's command for the keeper's notices, if there is one. */
export function keeperNotifyCommand(): string | undefined {
  return process.env.KEEP_NOTIFY_CMD || undefined;
}
