/** Offers to load the tmux plugin from the user's tmux.conf, with its keys and its count. */
import { existsSync } from "node:fs";
import { readBindings } from "../../../lib/adapters/tmux/keys.ts";
import { readOptions, tmux } from "../../../lib/adapters/tmux/tmux.ts";
import { readText } from "../../../lib/basics/files.ts";
import { tilde } from "../../../lib/basics/paths.ts";
import { findProgram } from "../../../lib/basics/programs.ts";
import { isSameKey, isUsersBinding, keysBoundIn, PLUGIN_KEYS } from "../../../lib/rules/plugin-keys.ts";
import type { Change } from "../changes.ts";
import { planEdits } from "../ledger.ts";
import { lineThatLoads, loadsOurPlugin, tmuxConfigFiles } from "../tmux-config.ts";
import { checkWritable } from "../user-files.ts";
import type { OfferOrReason } from "./offer.ts";

/** The name of this offer's edits in the ledger. */
export const TMUX_KEYS_PURPOSE = "the tmux keys";

const HEADING = '# Added by "claude-kit setup": keys for Claude sessions, and their count in the status bar\n';
const SETTINGS = [
  ["@claude-count", "on"],
  // Without this, a pane in a hidden terminal gets no alert.
  ["focus-events", "on"],
  // The default of 10 cuts every session's name to "[claude-ma".
  ["status-left-length", "30"],
];

/** `checkout` holds the plugin, which runs from source. */
export function offerTmuxKeys(checkout: string | undefined): OfferOrReason {
  const files = tmuxConfigFiles();
  const config = files.map((file) => readText(file) ?? "").join("\n");
  if (loadsOurPlugin(config, checkout)) return { reason: "your tmux.conf loads the plugin already" };
  if (!checkout) return { reason: "the tmux plugin needs the checkout or the package, which is gone" };
  const file = files.findLast((path) => existsSync(path)) ?? files[0];
  checkWritable(file);

  const isRunning = isServerRunning();
  const liveKeys = isRunning ? readBindings().filter(isUsersBinding).map(({ key }) => key) : [];
  const usersKeys = [...keysBoundIn(config), ...liveKeys];
  const unset = PLUGIN_KEYS.filter(({ option }) => !setsOption(config, option));
  const taken = unset.filter(({ defaultKey }) => usersKeys.some((key) => isSameKey(key, defaultKey)));
  const settings = [...SETTINGS, ...taken.map(({ option }) => [option, "off"])]
    .filter(([option]) => !setsOption(config, option));
  const lines = settings.map(([option, value]) => `set -g ${option} ${value}\n`).join("") + lineThatLoads(checkout);

  const before = readText(file) ?? "";
  const gap = before && (before.endsWith("\n") ? "\n" : "\n\n");
  const edit = { kind: "text", file, from: "", to: gap + HEADING + lines } as const;
  const changes = [planEdits({ what: `load the plugin in ${tilde(file)}`, purpose: TMUX_KEYS_PURPOSE, edits: [edit] })];
  if (isRunning) changes.push(planLoading(lines));

  const free = unset.filter((key) => !taken.includes(key)).map(({ defaultKey }) => defaultKey);
  const kept = taken.length ? ` Your own ${taken.map(({ defaultKey }) => defaultKey).join(", ")} will stay.` : "";
  const keys = free.length ? `the keys (prefix + ${free.join(", ")}) for the switcher and snapshots,` : "the plugin,";
  return { question: `Add ${keys} and a count of sessions, to ${tilde(file)}?${kept}`, byDefault: "yes", changes };
}

function isServerRunning(): boolean {
  return !!findProgram("tmux") && readOptions("exit-unattached")[0] !== "";
}

function setsOption(tmuxConfig: string, option: string): boolean {
  return tmuxConfig.split("\n").some((line) => /^\s*set/.test(line) && line.split(/\s+/).includes(option));
}

/** Only our lines are run: the rest of the user's file may not be safe to run twice. */
function planLoading(lines: string): Change {
  const make = (): void => {
    tmux(undefined, [["source-file", "-"]], { input: lines });
  };
  return { what: "load the plugin in the running tmux server", make };
}
