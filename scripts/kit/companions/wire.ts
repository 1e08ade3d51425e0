/** `claude-kit wire` and `unwire`: the catalog of companions, and the plans that connect and disconnect one. */
import { UsageError, warn } from "../../../lib/basics/cli/errors.ts";
import { didYouMean } from "../../../lib/rules/text.ts";
import type { Change } from "../changes.ts";
import { planEdits, planUndo, recordedPurposes } from "../ledger.ts";
import { COMPACT_PLUS } from "./compact-plus.ts";
import { type Companion, findCompanion } from "./companion.ts";
import { CLAWBAND, RTK } from "./guards.ts";
import { QMD, SPECSTORY } from "./history-tools.ts";
import { ICM } from "./icm.ts";
import { LCM } from "./lcm.ts";
import { SQZ } from "./sqz.ts";
import { STARSHIP } from "./starship.ts";

/** Every companion, by the name that `wire` takes. */
export const COMPANIONS: Record<string, Companion> = {
  lcm: LCM,
  icm: ICM,
  qmd: QMD,
  specstory: SPECSTORY,
  rtk: RTK,
  sqz: SQZ,
  clawband: CLAWBAND,
  "compact-plus": COMPACT_PLUS,
  starship: STARSHIP,
};

/** The changes that connect a companion; none if it is connected already. */
export async function planWire(name: string, argument?: string): Promise<Change[]> {
  checkCompanionName(name);
  const { program, howToGet, note, takesArgument, plan } = COMPANIONS[name];
  if (argument && !takesArgument) throw new UsageError("Wire one at a time");
  const programPath = findCompanion(program);
  if (!programPath) throw new Error(`Cannot find ${program}, and it is not downloaded for you (${howToGet})`);
  const steps = await plan({ programPath, argument });
  if (note) warn(note);
  const purpose = purposeOf(name, argument);
  return steps.map(({ what, edit }) => planEdits({ what, purpose, edits: [edit] }));
}

/** The changes that take back what `wire` did. `unwire sqz` with no server unwraps every server. */
export function planUnwire(name: string, argument?: string): Change[] {
  checkCompanionName(name);
  const isMeant = (purpose: string): boolean =>
    argument ? purpose === purposeOf(name, argument) : companionInPurpose(purpose) === name;
  return recordedPurposes().filter(isMeant).map(planUndo);
}

/** Whether the ledger has edits for that companion. It throws if the ledger cannot be used. */
export function hasRecordedWiring(name: string): boolean {
  return recordedPurposes().some((purpose) => companionInPurpose(purpose) === name);
}

function checkCompanionName(name = ""): void {
  const names = Object.keys(COMPANIONS);
  if (!names.includes(name)) throw new UsageError(`Name one of ${names.join(", ")}${didYouMean(name, names)}`);
}

/** A companion's key in the ledger. Each of sqz's servers has a key of its own, so that it can be unwired alone. */
function purposeOf(name: string, argument?: string): string {
  return name === "sqz" ? `sqz ${argument}` : name;
}

function companionInPurpose(purpose: string): string {
  return purpose.split(" ")[0];
}
