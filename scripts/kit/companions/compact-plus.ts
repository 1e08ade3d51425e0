/** compact-plus, a Claude Code plugin that carries the working state over a compaction. */
import {
  addMarketplaceCommand,
  enabledPluginsIn,
  hasMarketplace,
  installPluginCommand,
} from "../../../lib/adapters/claude/plugins.ts";
import { settingsFile } from "../../../lib/adapters/claude/settings.ts";
import { readUserJson } from "../user-files.ts";
import type { Companion } from "./companion.ts";
import { variableSteps } from "./steps.ts";

const MARKETPLACE = "compact-plus";
const PLUGIN_ID = `compact-plus@${MARKETPLACE}`;
const CHEAP_BACKEND = "claude -p --model claude-haiku-4-5 --permission-mode dontAsk --output-format text " +
  '--no-session-persistence --system-prompt "$SYSTEM_PROMPT"';

/** How compact-plus is wired. The argument is another source for its marketplace. */
export const COMPACT_PLUS: Companion = {
  program: "jq",
  howToGet: "it needs jq, from your package manager",
  note: 'If its backend fails, compact-plus would send part of the transcript to OpenAI, through "codex exec". ' +
    "An empty COMPACT_PLUS_FALLBACK_BACKEND in settings.json keeps it from that.",
  takesArgument: true,
  async plan({ argument: source = "u-ichi/compact-plus" }) {
    const settings = await readUserJson(settingsFile());
    const steps = [
      ...await variableSteps("COMPACT_PLUS_PRIMARY_BACKEND", CHEAP_BACKEND),
      ...await variableSteps("COMPACT_PLUS_FALLBACK_BACKEND", ""),
    ];
    if (!hasMarketplace(settings, MARKETPLACE)) {
      const command = addMarketplaceCommand({ name: MARKETPLACE, source });
      steps.push({ what: `have Claude Code download ${source}`, edit: { kind: "run", ...command } });
    }
    if (!isCompactPlusOn(settings)) {
      steps.push({ what: "install its plugin", edit: { kind: "run", ...installPluginCommand(PLUGIN_ID) } });
    }
    return steps;
  },
};

/** Whether the settings have the plugin switched on. */
export function isCompactPlusOn(settings: unknown): boolean {
  return enabledPluginsIn(settings).includes(PLUGIN_ID);
}
