/** The state of the kept conversations, for people and for scripts. */
import { isHookWired } from "../../lib/adapters/claude/settings.ts";
import { findTranscript, summarise } from "../../lib/adapters/claude/transcript.ts";
import { readScreen } from "../../lib/adapters/tmux/screens.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { readProcesses } from "../../lib/basics/processes.ts";
import { isReachable } from "../../lib/basics/programs.ts";
import { addressOf } from "../../lib/rules/model.ts";
import { type Focus, readFocus, RESUME_DIALOG, withoutEscapes } from "../../lib/rules/screen.ts";
import { shortId } from "../../lib/rules/targets.ts";
import { chooseFullResume } from "../../lib/workflows/revive/start-claude.ts";
import type { Kept } from "./kept.ts";
import { describeBackoff, waitLeftMs } from "./start-history.ts";

const DIALOGS: [RegExp, string][] = [
  [/Enable Remote Control/i, "enable-rc"],
  [/Disconnect this session|Show QR code/i, "rc-panel"],
  [/Select login method/i, "login"],
];

function look({ claude }: Kept): { focus?: Focus; rows: string[] } {
  const screen = claude?.pane && readScreen(claude.pane.place);
  return { focus: screen && readFocus(screen), rows: screen?.rows.map(withoutEscapes) ?? [] };
}

/** A line of `ls`. */
export function listCells({ row, claude, notes }: Kept): string[] {
  const down = row.paused ? "paused" : waitLeftMs(notes, Date.now()) ? "crashing" : "down";
  const state = claude ? `live${row.paused ? ", paused" : ""}` : down;
  return [row.name, state, shortId(row.id), row.effort ?? "-", row.remoteControl ? "on" : "off", tilde(row.dir)];
}

/** An item of `status`, with claude-session-keeper's keys. */
export function statusOf(kept: Kept): Record<string, unknown> {
  const { row, claude, notes } = kept;
  const { focus, rows } = look(kept);
  const hasBox = focus?.kind === "empty" || focus?.kind === "draft";
  const footer = hasBox ? rows.slice(rows.findLastIndex((text) => /^─{3}/.test(text))).join("\n") : "";
  const [shown, detail] = footer.match(/\/rc\b(?: (active|connecting))?/) ?? [];
  const other = focus?.kind === "dialog" ? focus.name.replace(/ dialog$/, "") : "none";
  const dir = claude && readProcesses().cwd(claude.process.pid);
  const { activeAt } = summarise(findTranscript({ ...row, account: notes.account }));
  return {
    name: row.name,
    uuid: row.id,
    cwd_registered: row.dir,
    effort: row.effort ?? "",
    rc_desired: row.remoteControl,
    paused: row.paused,
    live: !!claude,
    pane_id: claude?.pane?.place.paneId ?? null,
    pid: claude?.process.pid ?? null,
    status: claude?.status ?? "unknown",
    rc_bridge: claude?.bridged ? "present" : "absent",
    rc_footer: detail ?? (shown ? "rc" : "none"),
    rc_health: !claude?.bridged ? "down" : detail === "active" ? "up" : "unknown",
    dialog: hasBox ? "none" : DIALOGS.find(([pattern]) => pattern.test(rows.join("\n")))?.[1] ?? other,
    composer: hasBox ? focus.kind === "empty" ? "empty" : "nonempty" : "unknown",
    cwd_actual: dir ?? null,
    drift: !!dir && dir !== row.dir,
    banners: footer.split(/\n| {2,}| · /).map((text) => text.trim()).filter((text) =>
      /limit|log ?in|update|failed|error/i.test(text)
    ),
    last_gen: activeAt ? new Date(activeAt) : null,
    crashing: !claude && waitLeftMs(notes, Date.now()) > 0,
  };
}

/** What would keep these conversations from coming back, each with its cure. */
export async function findFaults(all: Kept[]): Promise<string[]> {
  const faults = await Promise.all(
    all.filter(({ row }) => !row.paused).map(async (kept) => {
      const { row, claude, record, notes } = kept;
      const { focus } = look(kept);
      const twin = all.find((other) => other.row.id === row.id)!;
      const hasTranscript = findTranscript({ ...row, account: notes.account }) || (record && !record.prompted);
      return [
        !await isReachable(row.dir) &&
        `cannot reach ${row.dir} (if it has moved: claude-keep migrate ${row.name} <dir>)`,
        !hasTranscript && `its transcript is gone ("claude-keep rm ${row.name}" drops it)`,
        twin !== kept && `it is the same conversation as ${twin.row.name} (delete one of the two lines)`,
        !claude && describeBackoff(row.name, notes, Date.now()),
        focus?.kind === "dialog" &&
        `it waits at the ${focus.name} in ${addressOf(claude!.pane!.place)} (answer it there)`,
      ].flatMap((fault) => fault ? `${row.name}: ${fault}` : []);
    }),
  );
  return [...faults.flat(), ...isHookWired() ? [] : ['The hook is not installed (run "claude-kit install")']];
}

/** Answers the resume dialog wherever a kept conversation waits at it. Every other dialog is the user's. */
export async function answerResumeDialogs(all: Kept[]): Promise<string[]> {
  const lines: string[] = [];
  for (const kept of all) {
    const { focus } = look(kept);
    if (focus?.kind !== "dialog") continue;
    const answered = focus.name === RESUME_DIALOG && await chooseFullResume(kept.claude!.pane!.place);
    lines.push(`${kept.row.name}: ${answered ? "resumed in full" : `left at the ${focus.name}, for you to answer`}`);
  }
  return lines;
}
