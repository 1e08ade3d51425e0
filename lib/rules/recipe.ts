/** Decides whether a conversation can be started as it was, and with which words and variables. */
import { type NeededFile, parseCommandLine, withoutAdded, withoutFiles } from "./claude-args.ts";
import { mayRestrict } from "./joined-args.ts";
import type { Conversation } from "./model.ts";
import { type OfferStep, type Revival, type StartStep, startStep, type Step } from "./plan.ts";
import { sandboxNamedIn } from "./sandboxes.ts";
import type { VariablePlan } from "./start-variables.ts";
import { runsShell } from "./wrappers.ts";

/** All that the start of a Claude needs, apart from its arguments. It holds secrets, so it is never stored or printed. */
export interface Recipe {
  /** The words that run Claude. */
  runs: string[];
  path: string;
  variables: VariablePlan;
  /** How the start differs from the last one, each as the rest of a sentence that begins "Claude started". */
  notes: string[];
}

/** A start that can be carried out. */
export type ReadyStep = StartStep & { recipe: Recipe };

/** A step with all that `carryOut` needs. */
export type FullStep = Step<ReadyStep>;

/** What the disk and the settings say about a start. */
export interface StartFacts {
  /** From `chooseCommand`. */
  command?: string[];
  /** The `command` with its program found, or else Claude Code's executable. */
  runs: string[];
  path: string;
  /** The text of the program, if that is a script. */
  script: string;
  /** The options that the command and the script add by themselves. */
  added: string[];
  missingFiles: NeededFile[];
  variables: VariablePlan;
}

/** A conversation keeps its command. It takes today's if it had none, or if the user has closed it or says so. */
export function chooseCommand(
  { conversation, launchedBy, anyway }: Revival,
  configured: string[],
): string[] | undefined {
  const todays = configured.length ? configured : undefined;
  const startsAnew = anyway || (conversation.ended?.how === "closed" && launchedBy);
  return startsAnew ? todays : conversation.command ?? todays;
}

/**
 * The step with its recipe, or an offer if the start would differ in a way that the user has not accepted.
 * It throws if the conversation would be in bypass mode without the limits that it had.
 */
export function planRecipe(step: StartStep, facts: StartFacts): ReadyStep | OfferStep {
  const { revival } = step;
  const { conversation, anyway, launchedBy } = revival;
  // A launch starts a closed conversation from today's settings, which are the user's own choice.
  const goesOn = !launchedBy || conversation.ended?.how === "lost";
  const lostSandbox = staysConfined(conversation, facts) ? undefined : conversation.confinedBy;
  const unread = unreadOptionsOf(conversation);
  const unreadLimits = unread.filter(mayRestrict);
  const obstacles = [
    (goesOn || launchedBy !== "person") && lostSandbox && describeSandbox(lostSandbox, facts),
    goesOn && addsBypass(conversation, facts) && "its wrapper would turn on bypass mode, which you had left",
    ...facts.missingFiles.map(({ option, path }) => `its ${option} file ${path} is gone`),
    unreadLimits.length > 0 && describeUnread(unreadLimits),
    facts.variables.obstacle,
  ].filter((reason) => typeof reason === "string");
  if (obstacles.length && !anyway) return { kind: "offer", revival, reason: obstacles.join("; "), needsAnyway: true };

  const notes = [
    ...lostSandbox ? [`outside the sandbox that it had (${lostSandbox})`] : [],
    ...facts.missingFiles.map(({ option, path }) => `without ${option} ${path}`),
    ...unread.length ? [`without ${unread.join(", ")}, which it may have had`] : [],
    ...facts.variables.notes,
  ];
  // The sandbox, or a file of settings, may be all that made bypass mode safe.
  const hasLostLimits = (goesOn && !!lostSandbox) || facts.missingFiles.length > 0 || unreadLimits.length > 0;
  const dropsBypass = hasLostLimits && conversation.permissionMode?.value === "bypassPermissions";
  if (hasLostLimits && parseCommandLine(facts.added).permissionMode === "bypassPermissions") {
    throw new Error(
      "its wrapper would turn on bypass mode without the limits that it had (take that option out of it)",
    );
  }
  const regainsBypass = (dropsBypass && mayAddBypassAgain(conversation, facts)) ||
    (goesOn && addsBypass(conversation, facts));
  if (regainsBypass) notes.push("in bypass mode, if its wrapper still turns that on");
  else if (dropsBypass) notes.push("without bypass mode");
  else if (goesOn && conversation.modeUnread) notes.push("without bypass mode, which its screen no longer showed");
  const starting: Conversation = {
    ...conversation,
    command: facts.command,
    options: withoutFiles(conversation.options, facts.missingFiles),
    permissionMode: dropsBypass ? { value: "default", offset: 0 } : conversation.permissionMode,
  };
  const planned = startStep({ ...revival, conversation: starting }, step);
  const { runs, path, variables } = facts;
  return { ...planned, args: withoutAdded(planned.args, facts.added), recipe: { runs, path, variables, notes } };
}

/** A hook or the transcript reports the permission mode, once Claude has had a prompt. */
function unreadOptionsOf({ unreadOptions = [], permissionMode }: Conversation): string[] {
  return unreadOptions.filter((name) => name !== "--permission-mode" || !permissionMode?.value);
}

function describeUnread(names: string[]): string {
  const cure = 'to start it with that, give it again after "claude-launch PROJECT --"';
  return `it may have had ${names.join(", ")}, which ps does not tell apart from a prompt; ${cure}`;
}

/** A command counts if it is the one that confined this conversation before, or if it names a sandbox. */
function staysConfined(conversation: Conversation, { command, script }: StartFacts): boolean {
  const isSameCommand = !!command && command.join("\0") === conversation.command?.join("\0");
  return isSameCommand || !!sandboxNamedIn(`${command?.join(" ") ?? ""}\n${script}`);
}

function describeSandbox(sandbox: string, { command }: StartFacts): string {
  const cure = command ? 'its "command" setting names none' : 'the "command" setting can start it in one';
  return `it ran in a sandbox (${sandbox}), and ${cure}`;
}

function addsBypass(conversation: Conversation, facts: StartFacts): boolean {
  const mode = conversation.permissionMode?.value;
  if (!mode || mode === "bypassPermissions") return false;
  return parseCommandLine(facts.added).permissionMode === "bypassPermissions" || mayAddBypassAgain(conversation, facts);
}

/** An alias, or a script with branches, cannot be read. But the last process shows whether something added the flag. */
function mayAddBypassAgain(conversation: Conversation, { command, script }: StartFacts): boolean {
  const { bypassFlags = 0, gaveBypass, startedByKit } = conversation;
  if (bypassFlags <= Number(!!gaveBypass)) return false;
  if (startedByKit) return !!command || !!script;
  return runsShell(command ?? []) || script.includes("--dangerously-skip-permissions");
}
