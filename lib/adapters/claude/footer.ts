/** What Claude Code shows about Remote Control and the account: in the footer under its input box, and in dialogs. */
import { type Screen, withoutEscapes } from "../../rules/screen.ts";

/** What the rows under the input box say. */
export interface Footer {
  /** "shown" means that the footer mentions Remote Control without a state. */
  remoteControl: "active" | "connecting" | "shown" | "absent";
  /** Notices about a limit, signing in, an update or an error. */
  banners: string[];
  /** It counts background tasks. */
  hasTasks?: boolean;
}

/** A dialog about Remote Control or about signing in. */
export type AccountDialog = "enable-remote-control" | "remote-control-panel" | "login";

/** The command that connects Remote Control. */
export const REMOTE_CONTROL_COMMAND = "/remote-control";

const BOX_EDGE = /^─{3}/;
const BETWEEN_ITEMS = /\n| {2,}| · /;
const BANNER = /limit|log ?in|update|failed|error/i;
const TASKS = /^\d+ background tasks?$/;
const ACCOUNT_DIALOGS: [RegExp, AccountDialog][] = [
  [/Enable Remote Control/i, "enable-remote-control"],
  [/Disconnect this session|Show QR code/i, "remote-control-panel"],
  [/Select login method/i, "login"],
];

/** Reads the footer of a screen that shows the input box. */
export function readFooter(screen: Screen): Footer {
  const rows = screen.rows.map(withoutEscapes);
  const footer = rows.slice(rows.findLastIndex((row) => BOX_EDGE.test(row))).join("\n");
  const items = footer.split(BETWEEN_ITEMS).map((item) => item.trim());
  const banners = items.filter((item) => BANNER.test(item));
  return {
    remoteControl: remoteControlIn(footer),
    banners,
    ...items.some((item) => TASKS.test(item)) && { hasTasks: true },
  };
}

function remoteControlIn(footer: string): Footer["remoteControl"] {
  const [mention, state] = footer.match(/\/rc\b(?: (active|connecting))?/) ?? [];
  if (state === "active" || state === "connecting") return state;
  return mention ? "shown" : "absent";
}

/** The account dialog on a screen that shows no input box, if there is one. */
export function readAccountDialog(screen: Screen): AccountDialog | undefined {
  const text = screen.rows.map(withoutEscapes).join("\n");
  return ACCOUNT_DIALOGS.find(([pattern]) => pattern.test(text))?.[1];
}
