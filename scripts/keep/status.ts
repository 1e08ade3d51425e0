/** The output of `claude-keep ls` and `claude-keep status`. */
import { type AccountDialog, type Footer, readAccountDialog, readFooter } from "../../lib/adapters/claude/footer.ts";
import { findTranscript, summarise } from "../../lib/adapters/claude/transcript.ts";
import { readScreen } from "../../lib/adapters/tmux/screens.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { readProcesses } from "../../lib/basics/processes.ts";
import { type Claude, isAsleep } from "../../lib/rules/model.ts";
import { type Focus, readFocus, type Screen } from "../../lib/rules/screen.ts";
import { shortId } from "../../lib/rules/targets.ts";
import { crashWaitMs } from "./crashes.ts";
import type { Kept } from "./kept.ts";

/** The table that `ls` prints, with its heading. */
export function keptTable(kept: Kept[]): string[][] {
  return [["NAME", "STATE", "ID", "EFFORT", "RC", "DIRECTORY"], ...kept.map(tableCells)];
}

function tableCells(kept: Kept): string[] {
  const { name, id, effort = "-", remoteControl, dir } = kept.row;
  return [name, stateWord(kept), shortId(id), effort, remoteControl ? "on" : "off", tilde(dir)];
}

function stateWord(kept: Kept): string {
  if (kept.claude) return kept.row.paused ? "live, paused" : "live";
  if (isAsleep(kept.record)) return kept.row.paused ? "asleep, paused" : "asleep";
  if (kept.row.paused) return "paused";
  return isCrashing(kept) ? "crashing" : "down";
}

function isCrashing({ claude, notes }: Kept): boolean {
  return !claude && crashWaitMs(notes, Date.now()) > 0;
}

/** One item of `status`. Its keys and words are claude-session-keeper's. */
export function keptStatus(kept: Kept): Record<string, unknown> {
  const { row, claude, notes } = kept;
  const { footer, dialog, composer } = describeScreen(claude?.pane && readScreen(claude.pane.place));
  const actualDir = claude && readProcesses().cwd(claude.process.pid);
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
    status: claude?.status ?? (isAsleep(kept.record) ? "asleep" : "unknown"),
    rc_bridge: claude?.bridged ? "present" : "absent",
    rc_footer: FOOTER_WORDS[footer.remoteControl],
    rc_health: remoteControlHealth(claude, footer),
    dialog,
    composer,
    cwd_actual: actualDir ?? null,
    drift: !!actualDir && actualDir !== row.dir,
    banners: footer.banners,
    last_gen: activeAt ? new Date(activeAt) : null,
    crashing: isCrashing(kept),
  };
}

const FOOTER_WORDS: Record<Footer["remoteControl"], string> = {
  active: "active",
  connecting: "connecting",
  shown: "rc",
  absent: "none",
};

const DIALOG_WORDS: Record<AccountDialog, string> = {
  "enable-remote-control": "enable-rc",
  "remote-control-panel": "rc-panel",
  login: "login",
};

const NO_FOOTER: Footer = { remoteControl: "absent", banners: [] };

/** claude-session-keeper calls the input box the composer. */
function describeScreen(screen: Screen | undefined): { footer: Footer; dialog: string; composer: string } {
  if (!screen) return { footer: NO_FOOTER, dialog: "none", composer: "unknown" };
  const focus = readFocus(screen);
  if (focus.kind === "empty") return { footer: readFooter(screen), dialog: "none", composer: "empty" };
  if (focus.kind === "draft") return { footer: readFooter(screen), dialog: "none", composer: "nonempty" };
  return { footer: NO_FOOTER, dialog: dialogWord(screen, focus), composer: "unknown" };
}

function dialogWord(screen: Screen, focus: Focus): string {
  const accountDialog = readAccountDialog(screen);
  if (accountDialog) return DIALOG_WORDS[accountDialog];
  return focus.kind === "dialog" ? focus.name.replace(/ dialog$/, "") : "none";
}

function remoteControlHealth(claude: Claude | undefined, footer: Footer): string {
  if (!claude?.bridged) return "down";
  return footer.remoteControl === "active" ? "up" : "unknown";
}
