/** Wakes the conversation that a message is for. */
import { findTranscript, summarise } from "../../adapters/claude/transcript.ts";
import { findProject, type NamedClaude, namedClaudes, namedRecord } from "../../adapters/store/projects.ts";
import type { Config } from "../../basics/config.ts";
import type { World } from "../../rules/model.ts";
import { sleepingConversations } from "../../rules/plan.ts";
import { matchTargets, type Named, shortId } from "../../rules/targets.ts";
import { observe } from "../observe/observe.ts";

/** Another script can put the Claude to sleep again at once. */
const MAX_WAKES = 3;

/** The running Claudes, after a wake of the conversation that the word names if that is asleep. It throws if it cannot. */
export async function withWoken(word: string, first: World, config: Config): Promise<NamedClaude[]> {
  let world = first;
  for (let tries = 0; tries < MAX_WAKES; tries++) {
    const ids = idsToWake(word, world, config);
    if (!ids.length) break;
    // Most messages are for a running Claude, and need none of the code that starts one.
    const { wakeIfAsleep } = await import("./wake.ts");
    const [woken] = await Promise.all(ids.map((id) => wakeIfAsleep(id, config)));
    if (woken && "reason" in woken.result) throw new Error(`Cannot wake "${word}": ${woken.words}`);
    world = observe();
  }
  return namedClaudes(world, config);
}

/** A Claude that is not in the registry may be falling asleep or waking up, so a wake first waits for that. */
function idsToWake(word: string, world: World, config: Config): string[] {
  const dir = word ? findProject(word, config).dir : undefined;
  const running = matchTargets(word, dir, namedClaudes(world, config));
  if (running.length) return running.flatMap(({ claude }) => claude.source === "registry" ? [] : claude.id ?? []);
  const ids = matchTargets(word, dir, namedSleepers(world, config)).flatMap(({ id }) => id ?? []);
  if (ids.length <= 1) return ids;
  throw new Error(
    `"${word}" is ambiguous; give the id of one of these sleeping conversations: ${ids.map(shortId).join(", ")}`,
  );
}

function namedSleepers(world: World, config: Config): Named[] {
  return sleepingConversations(world).map((record) => {
    const { name, title } = summarise(findTranscript(record));
    return { ...namedRecord(record, config), name: name ?? title };
  });
}
