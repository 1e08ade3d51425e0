/** Prepares text for the index, and users' queries for FTS5. */

/** A zero-width space. SQLite takes it for a space, and it can be removed from an excerpt again. */
const GAP = "\u200b";
/** Scripts without spaces between words. Each character is indexed alone, and a word is searched for as a phrase. */
const UNSPACED = /[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\u{20000}-\u{3ffff}]/gu;
/** The speakers' headings, the fences and the folds that an export adds, which no search should find. */
const OUR_MARKUP =
  /^## (?:(?:You|Task|Another session|Claude) · .*|Claude|You|Task)$|^`{3,}\w*$|<\/?(?:details|summary)>(?:Result(?=<))?/gm;
const PHRASE_OR_WORD = /(?<=^|\s)["“]([^"“”]+)["”](?=\s|$)|\S+/g;
const LETTER_OR_DIGIT = /[\p{L}\p{N}]/u;

/** The text as it is indexed. */
export function toIndexText(text: string): string {
  return withGaps(text.replace(OUR_MARKUP, ""));
}

/** Text from the index as it is shown. */
export function fromIndexText(text: string): string {
  return text.replaceAll(GAP, "");
}

/**
 * The FTS5 query in which every word and quoted phrase must occur; empty if there is nothing to search for.
 * With `isTyping`, the last word may be the start of a longer one.
 */
export function toMatch(query: string, { isTyping = false } = {}): string {
  const terms = [...query.matchAll(PHRASE_OR_WORD)]
    .map(([word, phrase]) => phrase ?? word)
    .filter((term) => LETTER_OR_DIGIT.test(term))
    .map((term) => `"${withGaps(term).replace(/["\0]/g, " ")}"`);
  const endsInMidWord = isTyping && terms.length > 0 && /\w$/.test(query);
  return terms.join(" ") + (endsInMidWord ? "*" : "");
}

function withGaps(text: string): string {
  const isAscii = !/[^\0-~]/.test(text);
  return isAscii ? text : text.normalize("NFC").replace(UNSPACED, `${GAP}$&${GAP}`);
}
