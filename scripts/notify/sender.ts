/** Who a message is from. */
import { dirname } from "node:path";
import process from "node:process";
import { findCaller } from "../../lib/adapters/claude/caller.ts";
import { type NamedClaude, projectName } from "../../lib/adapters/store/projects.ts";
import { UsageError } from "../../lib/basics/cli/errors.ts";
import type { Config } from "../../lib/basics/config.ts";
import { realFolder } from "../../lib/basics/folders.ts";
import { composed, isWithin } from "../../lib/basics/paths.ts";
import type { World } from "../../lib/rules/model.ts";
import { oneLine } from "../../lib/rules/quote.ts";

const MAX_NAME_CHARS = 64;

export interface MessageSender {
  name: string;
  /** The user gave the name with --from or CLAUDE_SESSION_NAME. */
  isGiven: boolean;
  /** The Claude whose tool this is, or whose pane this is. */
  caller?: NamedClaude;
}

/** The sender: the flag's name, else CLAUDE_SESSION_NAME, else the calling Claude's project, else the project that the shell is in. */
export function findSender(
  flag: string | undefined,
  running: NamedClaude[],
  world: World,
  config: Config,
): MessageSender {
  const given = flag ?? (process.env.CLAUDE_SESSION_NAME?.trim() || undefined);
  const caller = findCaller(
    running,
    ({ id, place, claude }) => ({ id, pid: claude.process.pid, paneId: place?.paneId }),
  );
  const found = given ?? caller?.project ?? projectOfSession(running, world, config) ?? projectOfCwd(world, config);
  // A bracket could end the "[from:…]" mark early.
  const name = oneLine(found.replace(/[[\]]/g, ""), MAX_NAME_CHARS);
  if (!name) throw new UsageError("The sender's name is empty");
  return { name, isGiven: given !== undefined, caller };
}

/** For a shell in one of our tmux sessions, the project of that session's Claude. */
function projectOfSession(running: NamedClaude[], world: World, config: Config): string | undefined {
  const session = world.panes.find(({ place }) => place.paneId === process.env.TMUX_PANE)?.place.session;
  if (!session?.startsWith(config.sessionPrefix)) return undefined;
  return running.find(({ place }) => place?.session === session)?.project;
}

/** The nearest directory, from here upwards, that has a conversation or lies directly in a root. */
function projectOfCwd(world: World, config: Config): string {
  const roots = config.roots.map(realFolder);
  const cwd = composed(process.cwd());
  for (let dir = cwd; dir !== "/" && !roots.includes(dir); dir = dirname(dir)) {
    const known = world.conversations.find((conversation) => conversation.dir === dir);
    if (known || roots.includes(dirname(dir))) return projectName(known ?? { dir }, config);
  }
  const isAboveProjects = roots.some((root) => isWithin(root, cwd));
  return isAboveProjects ? "shell" : projectName({ dir: cwd }, config);
}
