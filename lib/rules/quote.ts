/** One quoting function for each reader that would parse our text again. */
// deno-lint-ignore-file no-control-regex

/** One word for sh, bash, zsh or fish. Quotes and backslashes go outside the single quotes, where all four agree. */
export function quoteShell(text: string): string {
  if (/^[\w/.,:@+-]+$/.test(text)) return text;
  return `'${text.replace(/['\\]/g, (mark) => `'\\${mark}'`)}'`;
}

/** The words of a command line, with their quotes removed. Nothing is expanded, and nothing is run. */
export function splitShell(line: string): string[] {
  const words = line.match(/(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^ \t\n;&|])+/gs) ?? [];
  return words.map((word) =>
    word.replace(
      /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)/gs,
      (_, single, double, escaped) => single ?? escaped ?? double.replace(/\\([$`"\\])/g, "$1"),
    )
  );
}

/** One word of a systemd unit's `Environment=` or, with `$` doubled first, of its `ExecStart=`. */
export function quoteUnit(text: string): string {
  if (/^[\w/.,:=+-]+$/.test(text)) return text;
  const hex = (mark: string): string => `\\x${mark.charCodeAt(0).toString(16).padStart(2, "0")}`;
  return `"${text.replace(/["\\]/g, "\\$&").replace(/[\x00-\x1f\x7f]|^;$/g, hex).replaceAll("%", "%%")}"`;
}

/** The text of an XML element. */
export function quoteXml(text: string): string {
  return text.replace(/[&<>\r]/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

/** One tmux argument. A final ";" would end the command. */
export function quoteTmuxArgument(text: string): string {
  return text.replace(/;$/, "\\;");
}

/** One word of a tmux configuration file. Every byte that could mean something there is written in octal. */
export function quoteTmuxConfig(text: string): string {
  const octal = (letter: string): string =>
    [...new TextEncoder().encode(letter)].map((byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("");
  return `"${text.replace(/[^\w%./-]/gu, octal)}"`;
}

/** Text for a place where tmux expands formats, so that `#(…)` runs nothing. tmux keeps `#[` and `##[` as they are. */
export function quoteTmuxFormat(text: string): string {
  return text.replace(/#+(?![#[])/g, (run) => run + run);
}

/** Text for `display-message`, which also expands strftime's `%` and draws `#[…]` as a style. */
export function quoteTmuxMessage(text: string): string {
  return quoteTmuxFormat(oneLine(text).replaceAll("#[", "# [")).replaceAll("%", "%%");
}

/** Text for one line of a terminal: no escape sequence, line break or direction override survives. */
export function oneLine(text: string, maxChars = Infinity): string {
  const letters = [...text.replace(/[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+/g, " ").trim()];
  return letters.length > maxChars ? `${letters.slice(0, maxChars - 1).join("")}…` : letters.join("");
}

/** Text for a bracketed paste, which an escape could end early, leaving the rest to act as keys. */
export function pastable(text: string): string {
  return text.replace(/\r\n?/g, "\n").replace(/[\x00-\x08\x0b-\x1f\x7f-\x9f]/g, "");
}
