/** The user's tmux.conf: where it is, and the lines in it that load our plugin. */
import { join } from "node:path";
import { home, tilde, xdg } from "../../lib/basics/paths.ts";
import { quoteShell } from "../../lib/rules/quote.ts";

/** The files that tmux reads for this user, whether or not they exist. */
export function tmuxConfigFiles(): string[] {
  return [join(home(), ".tmux.conf"), join(xdg("XDG_CONFIG_HOME", ".config"), "tmux/tmux.conf")];
}

/** Whether a line of the text loads our plugin, through TPM or with `run`. */
export function loadsOurPlugin(tmuxConfig: string, checkout: string | undefined): boolean {
  const lines = tmuxConfig.split("\n").filter((line) => /^[ \t]*(set|run|if)/.test(line));
  if (lines.some((line) => line.includes("claude-tmux-kit"))) return true;
  if (checkout === undefined) return false;
  const spellings = [`${checkout}/claude.tmux`, `${tilde(checkout)}/claude.tmux`, lineThatLoads(checkout).trimEnd()];
  return lines.some((line) => spellings.some((spelling) => line.includes(spelling)));
}

/** The line that loads the plugin. It does nothing once the checkout is gone, or tmux would open on an error. */
export function lineThatLoads(checkout: string): string {
  // tmux parses the line, then expands the formats in it, and then the shell parses it.
  const forShell = quoteShell(`${checkout}/claude.tmux`).replaceAll("#", "##");
  return `run ${quoteShell(`test ! -e ${forShell} || ${forShell}`)}\n`;
}
