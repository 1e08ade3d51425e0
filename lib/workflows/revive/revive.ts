/** Plans and carries out the return of a conversation. Every command that starts Claude comes through here. */
import { findTranscript, summarise } from "../../adapters/claude/transcript.ts";
import { isContained, updateRecord } from "../../adapters/store/conversations.ts";
import { currentSocket } from "../../adapters/tmux/tmux.ts";
import { withLock } from "../../basics/lock.ts";
import { isReachable } from "../../basics/programs.ts";
import { type Claude, claudeOf, type Conversation, type World } from "../../rules/model.ts";
import { lostConversations, planRevival, type Start, startStep, type Step, type Wish } from "../../rules/plan.ts";
import { replaced } from "../../rules/record-changes.ts";
import { readLatest } from "../observe/latest-settings.ts";
import { observe, record } from "../observe/observe.ts";
import { startClaude, type Started } from "./start-claude.ts";

/** How long Claude gets to come up. */
export const START_TIMEOUT_MS = 60_000;

export type Outcome = Started | { state: "running"; claude: Claude } | { state: "closed" };

/** Looks at the disk, and decides what to do about a wish. `adjust` can change the settings that it comes back with. */
export async function plan(
  wish: Wish,
  world: World,
  withinDays: number,
  adjust = (latest: Conversation): Conversation => latest,
): Promise<Step> {
  const { conversation, ...latest } = readLatest(wish.conversation);
  const facts = { ...latest, inContainer: isContained(latest.id), reachable: await isReachable(conversation.dir) };
  return planRevival({ ...wish, conversation: adjust(conversation) }, world, facts, withinDays);
}

/** Starts a conversation, holding its claim until Claude is up, so that nothing else starts it too. */
export function carryOut(step: Start, timeoutMs = START_TIMEOUT_MS): Promise<Outcome> {
  const { conversation, session, chosen, program, newShells } = step.wish;
  const socket = (session ? undefined : conversation.place?.socket) ?? currentSocket();
  return withLock(`claim-${conversation.id}`, async () => {
    const world = observe(socket);
    const claude = claudeOf(conversation.id, world) ?? claudeOf(step.id, world);
    if (claude) return { state: "running", claude };
    const now = world.conversations.find(({ id }) => id === conversation.id);
    if (!chosen && now?.ended?.how === "closed") return { state: "closed" };

    const reserved = lostConversations(world).filter(({ id }) => id !== conversation.id).flatMap(({ place }) =>
      place ?? []
    );
    const to = { session: session ?? conversation.place!.session, place: conversation.place, newShells };
    const start = ({ args }: Start): Promise<Started> =>
      startClaude({ conversation, program, args, socket, to, reserved, timeoutMs });
    let used = step;
    const started = await start(used).catch((error) => {
      // A transcript with notices but no message can be neither resumed nor begun again under its id.
      if (conversation.prompted || !step.id || !/No conversation found with/.test(String(error))) throw error;
      if (summarise(findTranscript(conversation)).activeAt) throw error;
      return start(used = startStep(step.wish, crypto.randomUUID(), true));
    });
    await recordStart(used, started, observe(socket));
    return started;
  }, 2 * START_TIMEOUT_MS);
}

/** Adds what only the starter knows, and closes a record whose conversation now runs under another id. */
async function recordStart({ wish: { conversation } }: Start, { place, state }: Started, world: World): Promise<void> {
  await record(world);
  const { id, source } = world.claudes.find(({ pane }) => pane?.place.paneId === place.paneId) ?? {};
  if (!id) return;
  await updateRecord(id, (now) => {
    const { project, projectDir, dir, options } = conversation;
    return now && {
      ...now,
      project,
      projectDir: projectDir ?? (project && now.dir !== dir ? dir : undefined),
      // Where `ps` shows the arguments, their quoting is lost.
      options: now.options.join(" ") === options.join(" ") ? options : now.options,
      atDialog: state === "waiting" && source !== "registry" && !now.tracked || undefined,
    };
  });
  if (id === conversation.id) return;
  await updateRecord(conversation.id, (old) => old && { ...old, ended: replaced(id, world.now) });
}
