/** One row for each conversation that is running or lost. */
import type { Config } from "./config.ts";
import { addressOf, type Claude, claudeOf, type World } from "./model.ts";
import { lostConversations } from "./plan.ts";
import { namedClaudes, projectName } from "./projects.ts";
import { readFocus } from "./screen.ts";
import { readScreen } from "./tmux.ts";
import { findTranscript, summarise } from "./transcript.ts";

/** An item of `claude-tmux list --json`. What is not known, or does not apply, is null. */
export interface Row {
  id: string | null;
  project: string;
  address: string | null;
  state: "running" | "waiting" | "finished" | "dead";
  title: string;
  waitingFor: string | null;
  dir: string;
  pane: string | null;
  pid: number | null;
}

const STATES = { busy: "running", waiting: "waiting", idle: "finished" } as const;

/** The running conversations in the order of their panes, then the lost ones. */
export function overview(world: World, config: Config): Row[] {
  const live = namedClaudes(world, config).map(({ id, project, dir, place, claude }): Row => {
    const { status = "idle", waitingFor } = claude.status ? claude : statusFromScreen(claude);
    return {
      id: id ?? null,
      project,
      address: place ? addressOf(place) : null,
      state: STATES[status],
      title: claude.title ?? summarise(id && findTranscript({ ...claude, id })).title ?? "",
      waitingFor: waitingFor ?? null,
      dir,
      pane: place?.paneId ?? null,
      pid: claude.process.pid,
    };
  });
  const dead = lostConversations(world).flatMap((record): Row[] => {
    const { title = "", continuedIn } = summarise(findTranscript(record));
    if (claudeOf(continuedIn ?? record.id, world)) return [];
    const { id, dir, place } = record;
    const address = place ? addressOf(place) : null;
    const project = projectName(record, config);
    return [{ id, project, address, state: "dead", title, waitingFor: null, dir, pane: null, pid: null }];
  });
  return [...live, ...dead];
}

/** A Claude at a start-up dialog is not in the registry yet, and an old one never is. */
function statusFromScreen({ pane }: Claude): Pick<Claude, "status" | "waitingFor"> {
  const screen = pane && readScreen(pane.place);
  const focus = screen && readFocus(screen);
  if (focus?.kind === "dialog") return { status: "waiting", waitingFor: focus.name };
  return { status: focus?.kind === "empty" && focus.busy ? "busy" : "idle" };
}
