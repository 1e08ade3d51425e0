/** What describes a companion: another person's program that `claude-kit wire` connects and never downloads unasked. */
import { hooksDir } from "../../../lib/adapters/claude/account-layout.ts";
import { findProgram } from "../../../lib/basics/programs.ts";
import type { Edit } from "../edits.ts";

/** An edit, with its line in the list that the user agrees to. */
export interface WiringStep {
  what: string;
  edit: Edit;
}

/** One entry of the catalog. */
export interface Companion {
  /** The program that must be installed first. */
  program: string;
  howToGet: string;
  /** What the user should know before wiring it. */
  note?: string;
  /** Whether a word may follow the companion's name, as in `wire sqz github`. */
  takesArgument?: boolean;
  /** The arguments of a harmless command that fails if the program is not set up. The doctor runs it. */
  probe?: string[];
  /** The steps that are still to be done. */
  plan(request: { programPath: string; argument?: string }): WiringStep[] | Promise<WiringStep[]>;
}

/** Finds a companion's program. clawband's own installer puts it among the hooks, so that folder is searched too. */
export function findCompanion(program: string): string | undefined {
  return findProgram(program) ?? findProgram(program, hooksDir());
}
