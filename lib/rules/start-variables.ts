/** Decides which variables a Claude starts with: those that its conversation had, or those of whoever starts it. */
import type { Revival } from "./plan.ts";
import { hasSecretName, type Lack, type Recovered, type Values } from "./variables.ts";

/** What is known of the variables around a start. */
export interface VariableFacts {
  /** The caller's variables, with the project's `env` setting over them. */
  caller: Values;
  /** Those of `caller` that an older release passed on at every start. */
  legacy: Values;
  /** The conversation's recorded variables, as far as they were found. Absent if it has none. */
  recovered?: Recovered;
  /** Claude's own variables in which `caller` differs from the record. */
  changed: string[];
  /** Claude sets these itself, from its settings. */
  setBySettings: string[];
  /** A `command` runs Claude, and may fetch a secret that we lack. */
  hasCommand: boolean;
  /** The caller runs under a Claude, and so has that conversation's variables. */
  isCalledByClaude?: boolean;
}

/** Which of its pane's own variables a Claude keeps: all, all but Claude's, or only the login's and these. */
export type Inherited = "all" | "others" | { only: string[] };

export interface VariablePlan {
  env: Values;
  inherited: Inherited;
  /** Whose variables the record then holds. "seen" means those that the running Claude turns out to have. */
  owner: "record" | "caller" | "seen";
  /** Why Claude must not start, unless the user says so. */
  obstacle?: string;
  notes: string[];
  /** The secrets that are left to the `command`. */
  expected: string[];
}

/** Plans a start's variables. */
export function planVariables({ conversation, launchedBy, anyway }: Revival, facts: VariableFacts): VariablePlan {
  const { variables, ended } = conversation;
  const { caller, recovered, changed } = facts;
  const plain = { notes: [], expected: [] };
  const fromCaller: VariablePlan = { ...plain, env: caller, inherited: "others", owner: "caller" };
  if (!variables || !recovered) {
    if (launchedBy === "person") return fromCaller;
    // A timer has no shell, so it relies on what the user has given to the tmux server.
    return { ...plain, env: launchedBy ? caller : facts.legacy, inherited: "all", owner: "seen" };
  }

  const lacking = recovered.lackingSecrets.filter(({ name }) => !facts.setBySettings.includes(name));
  const changesVariables = {
    ...fromCaller,
    notes: changed.length ? [`with other ${changed.join(", ")} than before`] : [],
  };
  const wasClosed = ended?.how === "closed";
  if (anyway || (wasClosed && launchedBy === "person")) return changesVariables;
  if (wasClosed && launchedBy && hasRenewedKeys(lacking, facts)) return changesVariables;

  const asRecorded = fromRecord(recovered, facts);
  if (launchedBy === "person" && changed.some((name) => name in caller)) {
    const ignored = changed.filter((name) => name in caller).join(", ");
    asRecorded.notes.push(`with the variables that it had, not this shell's ${ignored} (--anyway takes this shell's)`);
  }
  if (!lacking.length) return asRecorded;
  if (facts.hasCommand) return { ...asRecorded, expected: lacking.map(({ name }) => name) };
  return { ...asRecorded, obstacle: describeLacks(lacking) };
}

/**
 * Whether the caller looks like the conversation's own timer with a new key. Another gateway or profile, or a call from
 * a Claude, means that the key may be another project's.
 */
function hasRenewedKeys(lacking: Lack[], { caller, changed, isCalledByClaude }: VariableFacts): boolean {
  const keys = lacking.map(({ name }) => name);
  if (isCalledByClaude || !keys.length) return false;
  return keys.every((name) => name in caller && hasSecretName(name)) && changed.every((name) => keys.includes(name));
}

function fromRecord({ env, lackingOthers }: Recovered, { hasCommand }: VariableFacts): VariablePlan {
  // Another value under a secret's name may be another project's secret.
  const mayInherit = ({ name, differs }: Lack): boolean => !differs || !hasSecretName(name);
  const keys = lackingOthers.map(({ name }) => name).filter(hasSecretName);
  return {
    env,
    inherited: { only: lackingOthers.filter(mayInherit).map(({ name }) => name) },
    owner: "record",
    notes: keys.length && !hasCommand ? [`without the ${keys.join(", ")} that it had`] : [],
    expected: [],
  };
}

function describeLacks(lacking: Lack[]): string {
  const clauses = lacking.map(({ name, differs }) =>
    `${name} ${differs ? "differs from the one it had" : "is not set"}`
  );
  return `its ${
    clauses.join(", and its ")
  }; use a shell that has the right value, or have the "command" setting fetch it`;
}
