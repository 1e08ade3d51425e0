/** A conversation as lists show it. */

export const MARKS = { running: "▶", waiting: "⏸", finished: "✓", dead: "✗" } as const;

export type State = keyof typeof MARKS;

/** Where a conversation in a devcontainer is. */
export interface Container {
  id: string;
  name: string;
  /** Its directory and its account's, as seen inside. */
  dir: string;
  configDir: string;
}

/** An item of `claude-tmux list --json`. What is not known, or does not apply, is null. */
export interface ListRow {
  id: string | null;
  project: string;
  address: string | null;
  /** "down" is a host that did not answer. */
  state: State | "down";
  title: string;
  /** The kind of wait, in Claude Code's words or as the name of a start-up dialog. */
  waitingFor: string | null;
  /** What it is asking. */
  why: string | null;
  /** How its last turn failed, or why the host is down. */
  error: string | null;
  /** When it came into this state, in milliseconds since the epoch. */
  since: number | null;
  dir: string;
  branch: string | null;
  pane: string | null;
  pid: number | null;
  account: string | null;
  /** It runs in Claude Code's background: this is what `claude attach` takes. */
  job: string | null;
  restorable: boolean;
  container: Container | null;
  host: string | null;
}

/** A row with only these fields known. */
export function makeRow(known: Partial<ListRow> & Pick<ListRow, "project" | "state">): ListRow {
  const { project, state, ...rest } = known;
  const row: ListRow = {
    id: null,
    project,
    address: null,
    state,
    title: "",
    waitingFor: null,
    why: null,
    error: null,
    since: null,
    dir: "",
    branch: null,
    pane: null,
    pid: null,
    account: null,
    job: null,
    restorable: false,
    container: null,
    host: null,
  };
  for (const key of Object.keys(rest) as (keyof typeof rest)[]) {
    if (rest[key] !== undefined) (row[key] as unknown) = rest[key];
  }
  return row;
}

/** A word that finds the row again, and holds nothing that a shell or fzf would read. */
export function rowKey({ host, id, pid }: ListRow): string {
  return `${host ? `${host}:` : ""}${id ?? `pid-${pid}`}`;
}

/** Those that wait, longest first; then the running, the finished and the dead, latest first. */
export function byUrgency(rows: ListRow[]): ListRow[] {
  const rank = ({ state }: ListRow): number => ["waiting", "running", "finished", "dead", "down"].indexOf(state);
  return rows.toSorted((a, b) =>
    rank(a) - rank(b) || ((b.since ?? 0) - (a.since ?? 0)) * (a.state === "waiting" ? -1 : 1)
  );
}

/** "45s", "12m", "3h" or "2d". */
export function formatAge(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const [size, unit] = ([[86_400, "d"], [3600, "h"], [60, "m"]] as const).find(([size]) => seconds >= size) ?? [1, "s"];
  return `${Math.floor(seconds / size)}${unit}`;
}
