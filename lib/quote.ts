/** One quoting function for each reader that would parse our text again. */
// deno-lint-ignore-file no-control-regex

/** One word for sh, bash, zsh or fish. Quotes and backslashes go outside the single quotes, where all four agree. */
export function quoteShell(text: string): string {
  if (/^[\w/.,:@+-]+$/.test(text)) return text;
  return `'${text.replace(/['\\]/g, (mark) => `'\\${mark}'`)}'`;
}

/** One tmux argument. A final ";" would end the command. */
export function quoteTmuxArgument(text: string): string {
  return text.replace(/;$/, "\\;");
}

/** Text for a place where tmux expands formats, so that `#(…)` runs nothing. tmux keeps `#[` and `##[` as they are. */
export function quoteTmuxFormat(text: string): string {
  return text.replace(/#+(?![#[])/g, (run) => run + run);
}

/** Text for one line of a terminal: no escape sequence, line break or direction override survives. */
export function oneLine(text: string, most = Infinity): string {
  const letters = [...text.replace(/[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+/g, " ").trim()];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : letters.join("");
}

/** Text for a bracketed paste, which an escape could end early, leaving the rest to act as keys. */
export function pastable(text: string): string {
  return text.replace(/\r\n?/g, "\n").replace(/[\x00-\x08\x0b-\x1f\x7f-\x9f]/g, "");
}
