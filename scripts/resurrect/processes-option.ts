/** `@resurrect-processes`, the list of the programs that tmux-resurrect starts again. */

/** The list, with Claude added. A name without "~" before it matches only the first word of a command. */
export function withClaudeListed(processes: string): string {
  // "false" turns the restoring of programs off, and ":all:" restores every program.
  const needsNoChange = /^(false|:all:)$|(^|\s)claude(\s|$)/.test(processes);
  return needsNoChange ? processes : `${processes} claude`.trim();
}
