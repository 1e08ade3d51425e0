/** Cuts long text into pieces. */

/** Where to cut, from best to worst. */
const GAPS = ["\n\n", "\n", " "];
const HALF_CHARACTER_AT_END = /(?<=.)[\ud800-\udbff]$/s;

/** The text in pieces of at most `maxChars`, cut after a paragraph, a line or a word where possible. */
export function splitText(text: string, maxChars: number): string[] {
  const pieces: string[] = [];
  let from = 0;
  while (from < text.length) {
    const window = text.slice(from, from + maxChars);
    const isLast = from + maxChars >= text.length;
    const cut = isLast ? undefined : gapInSecondHalf(window);
    const piece = cut ? window.slice(0, cut) : window.replace(HALF_CHARACTER_AT_END, "");
    pieces.push(piece);
    from += piece.length;
  }
  return pieces;
}

function gapInSecondHalf(window: string): number | undefined {
  return GAPS.map((gap) => window.lastIndexOf(gap) + gap.length).find((end) => end > window.length / 2);
}
