/** Text as the index and its queries need it. */

/** SQLite takes it for a space, and it can be taken out again. */
const GAP = "\u200b";
/** Scripts without spaces between words. Each character is indexed alone, and a word is searched for as a phrase. */
const UNSPACED = /[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\u{20000}-\u{3ffff}]/gu;

/** The text without our own markup, ready to be indexed. */
export function forIndex(text: string): string {
  return spaced(
    text.replace(
      /^## (?:(?:You|Task|Another session|Claude) · .*|Claude|You)$|^`{3,}\w*$|<\/?(?:details|summary)>(?:Result(?=<))?/gm,
      "",
    ),
  );
}

function spaced(text: string): string {
  return /[^\0-~]/.test(text) ? text.normalize("NFC").replace(UNSPACED, `${GAP}$&${GAP}`) : text;
}

export function fromIndex(text: string): string {
  return text.replaceAll(GAP, "");
}

/** FTS5's query for text in which every word and quoted phrase must occur. With `partial`, the last may go on. */
export function toMatch(query: string, partial = false): string {
  const terms = [...query.matchAll(/(?<=^|\s)["“]([^"“”]+)["”](?=\s|$)|\S+/g)].map(([word, phrase]) => phrase ?? word)
    .filter((term) => /[\p{L}\p{N}]/u.test(term))
    .map((term) => `"${spaced(term).replace(/["\0]/g, " ")}"`);
  return terms.join(" ") + (partial && terms.length && /\w$/.test(query) ? "*" : "");
}
