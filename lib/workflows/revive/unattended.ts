/** Launches a project and prompts it, for timers and other callers that nobody watches. */
import { withBackoff } from "../../adapters/store/failed-starts.ts";
import { type Config, readConfigOrDefaults } from "../../basics/config.ts";
import { waitFor } from "../../basics/wait.ts";
import type { DeliveryStatus } from "../../rules/delivery.ts";
import { type Claude, claudeInPane, type Place } from "../../rules/model.ts";
import { confirmFirstPrompt, deliverByPaste } from "../message/deliver.ts";
import { observe } from "../observe/observe.ts";
import { hasGoneToSleep } from "../sleep/between-runs.ts";
import { wakeIfAsleep } from "../sleep/wake.ts";
import { launch, type Launched, type LaunchRequest } from "./launch.ts";

const APPEAR_TIMEOUT_MS = 1000;
/** Each look reads the whole process table. */
const APPEAR_POLL_MS = 200;

/** Like `launch`, but it backs off from a project whose Claude keeps failing to start. */
export function launchUnattended(request: LaunchRequest, config: Config): Promise<Launched> {
  return launch({ ...request, aroundStart: (start) => withBackoff(request.project, start) }, config);
}

export interface PromptRequest {
  place: Place;
  prompt: string;
  timeoutMs: number;
  /** The launch gave Claude the prompt, so only its receipt is wanted. */
  hasPrompt?: boolean;
  /** Decides, just before the prompt is typed, whether this Claude should get it. */
  shouldSend(claude: Claude): boolean;
}

export type Prompted = { kind: "sent"; claude: Claude; status: DeliveryStatus } | { kind: "not-needed" };

/** Submits a prompt, as the user's own, to the Claude in a pane. If it throws, nothing was submitted. */
export async function promptPane(request: PromptRequest): Promise<Prompted> {
  const { place, prompt, timeoutMs, hasPrompt, shouldSend } = request;
  const claude = await awakeClaudeIn(place);
  if (!shouldSend(claude)) return { kind: "not-needed" };
  if (hasPrompt) return { kind: "sent", claude, status: await confirmFirstPrompt(claude, prompt, timeoutMs) };
  const { status } = await deliverByPaste(claude, prompt, timeoutMs).catch(async (error) => {
    if (!hasGoneToSleep(claude)) throw error;
    return await deliverByPaste(await awakeClaudeIn(place, claude.id), prompt, timeoutMs);
  });
  return { kind: "sent", claude, status };
}

/** The pane's Claude may have been put to sleep since the launch found it. */
async function awakeClaudeIn(place: Place, knownId?: string): Promise<Claude> {
  const find = async (): Promise<Claude | undefined> => {
    const world = observe();
    const id = world.panes.find((pane) => pane.place.paneId === place.paneId)?.sleeper ?? knownId;
    const woken = id && await wakeIfAsleep(id, await readConfigOrDefaults());
    return claudeInPane(place, woken ? observe() : world);
  };
  const claude = await waitFor(find, APPEAR_TIMEOUT_MS, APPEAR_POLL_MS);
  if (!claude) throw new Error("Claude has exited");
  return claude;
}
