/** `claude-tmux restart` is a sleep and a wake. The first Claude goes alone, so that a bad upgrade costs only one. */
import { isCallingClaude } from "../../../lib/adapters/claude/caller.ts";
import { newerVersions } from "../../../lib/adapters/claude/installed-version.ts";
import { messageOf, warn } from "../../../lib/basics/cli/errors.ts";
import { printText } from "../../../lib/basics/cli/output.ts";
import type { Config } from "../../../lib/basics/config.ts";
import { pause } from "../../../lib/basics/wait.ts";
import { type Claude, isSameProcess, type World } from "../../../lib/rules/model.ts";
import { isUp } from "../../../lib/rules/revival-result.ts";
import { observe, observeAndRecord } from "../../../lib/workflows/observe/observe.ts";
import { putToSleep } from "../../../lib/workflows/sleep/sleep.ts";
import { wake } from "../../../lib/workflows/sleep/wake.ts";
import { hasClaude } from "../row.ts";
import { inBatches, type Selection, selectTargets, type Target, whyNoClaude } from "./select.ts";

const RESTARTS_AT_ONCE = 3;
const RETRY_MS = 2000;

interface RestartRequest extends Selection {
  /** Only the Claudes that are older than the installed one. */
  outdated?: boolean;
  /** How long to go on trying those that have something under way. */
  waitMs: number;
}

type Running = Target & { claude: Claude };

/** What became of one try. `words` end the conversation's line, and "later" means that another try may succeed. */
interface Attempt {
  kind: "restarted" | "later" | "left" | "failed";
  words: string;
}

/** Restarts Claudes. The status is 1 after a failure, or if one that was named or waited for is left as it was. */
export async function restartSelected(request: RestartRequest, config: Config): Promise<number> {
  const { world, targets } = await selectTargets(request, hasClaude, config);
  const running = chooseRunning(targets, request);
  if (!running.length && !request.names.length) {
    printText(request.outdated ? "Nothing is outdated" : "Nothing is awake");
  }
  const kinds = await restartAll(running, world, request, config);
  const mustRestart = request.names.length > 0 || request.waitMs > 0;
  const isAnyLeft = kinds.some((kind) => kind !== "restarted");
  return kinds.includes("failed") || (mustRestart && isAnyLeft) ? 1 : 0;
}

function chooseRunning(targets: Target[], { names, outdated }: RestartRequest): Running[] {
  const newerVersion = newerVersions({ isFresh: true });
  return targets.flatMap((target) => {
    const { claude, record, say } = target;
    if (claude && (!outdated || newerVersion(claude, record))) return [{ ...target, claude }];
    if (names.length || !outdated) {
      say(`left alone: it ${claude ? "is not known to be outdated" : whyNoClaude(target)}`);
    }
    return [];
  });
}

async function restartAll(
  all: Running[],
  first: World,
  request: RestartRequest,
  config: Config,
): Promise<Attempt["kind"][]> {
  const deadline = performance.now() + (request.dryRun ? 0 : request.waitMs);
  const last = new Map<Running, Attempt>();
  const hasAny = (kind: Attempt["kind"]): boolean => [...last.values()].some((attempt) => attempt.kind === kind);
  const isOpen = (target: Running): boolean => (last.get(target)?.kind ?? "later") === "later";
  let world = first;
  const tryOne = async (target: Running): Promise<void> => {
    if (hasAny("failed")) return;
    const attempt = await restartOne(target, world, request, config);
    if (attempt.kind !== "later") target.say(attempt.words);
    else if (request.waitMs && !last.has(target)) warn(`Waiting for ${target.row.project}: ${attempt.words}`);
    last.set(target, attempt);
  };
  for (;;) {
    const afterFirst: Running[] = [];
    for (const target of all.filter(isOpen)) {
      if (hasAny("restarted")) afterFirst.push(target);
      else await tryOne(target);
    }
    await inBatches(afterFirst, RESTARTS_AT_ONCE, tryOne);
    if (!all.some(isOpen) || hasAny("failed") || performance.now() >= deadline) break;
    await pause(RETRY_MS);
    world = await observeAndRecord({ world: observe(undefined, { recent: true }) });
  }
  for (const target of all.filter(isOpen)) {
    target.say(`left running: ${last.get(target)?.words ?? "an earlier one did not come up"}`);
  }
  return all.map((target) => last.get(target)?.kind ?? "left");
}

async function restartOne(target: Running, world: World, { dryRun }: RestartRequest, config: Config): Promise<Attempt> {
  // A /clear during the wait gives the same process another conversation.
  const claude = world.claudes.find(({ process }) => isSameProcess(process, target.claude.process));
  if (!claude) return { kind: "left", words: "left alone: it has ended" };
  if (isCallingClaude(claude)) return { kind: "left", words: "left running: it is running this command" };
  try {
    const slept = await putToSleep(claude, world, config, { dryRun });
    if (slept.kind === "would-sleep") return { kind: "restarted", words: "would be restarted" };
    if (slept.kind === "stays") {
      const mayPass = !slept.isLasting && !slept.isFailure;
      if (mayPass) return { kind: "later", words: `it ${slept.reason}` };
      return { kind: slept.isFailure ? "failed" : "left", words: `left running: it ${slept.reason}` };
    }
    const { result, words } = slept.kind === "woken" ? slept.woken : await wake(claude.id ?? "", config);
    if (!isUp(result)) return { kind: "failed", words };
    const notes = "notes" in result ? result.notes ?? [] : [];
    return { kind: "restarted", words: ["restarted", ...notes].join(", ") };
  } catch (error) {
    return { kind: "failed", words: `failed: ${messageOf(error)}` };
  }
}
