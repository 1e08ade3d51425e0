/** Starship, a shell prompt that can draw our status line. */
import { existsSync } from "node:fs";
import starter from "../../../templates/starship.toml" with { type: "text" };
import { pathInAccount } from "../../../lib/adapters/claude/account-layout.ts";
import { settingsFile } from "../../../lib/adapters/claude/settings.ts";
import { tilde } from "../../../lib/basics/paths.ts";
import { installedPath } from "../installed-files.ts";
import { readUserJson } from "../user-files.ts";
import { isOurStatusLine, statusLineEdit } from "../wire-settings.ts";
import type { Companion, WiringStep } from "./companion.ts";

/** How Starship is wired. */
export const STARSHIP: Companion = {
  program: "starship",
  howToGet: "https://starship.rs",
  probe: ["--version"],
  async plan() {
    if (!existsSync(installedPath("status-line"))) {
      throw new Error('Cannot find our status line (run "claude-kit install" first)');
    }
    const file = pathInAccount("starship.toml");
    const steps: WiringStep[] = [];
    if (!existsSync(file)) {
      steps.push({ what: `add ${tilde(file)}`, edit: { kind: "text", file, from: "", to: starter, whole: true } });
    }
    if (!isOurStatusLine(await readUserJson(settingsFile()))) {
      steps.push({ what: "make ours the status line, in place of any other", edit: statusLineEdit() });
    }
    return steps;
  },
};

/** Whether Starship draws the status line. */
export function isStarshipOn(settings: unknown): boolean {
  return isOurStatusLine(settings) && existsSync(pathInAccount("starship.toml"));
}
