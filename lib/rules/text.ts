/** Small rules about text: names derived from users' words, plurals, and suggestions for a mistyped name. */

/** A project's tmux session, in letters that no version of tmux alters or takes for part of a target. */
export function sessionName(prefix: string, project: string): string {
  return (prefix + project).replace(/[^\p{L}\p{N}\p{M}_ +,-]/gu, "_");
}

/** "1 pane", "2 panes". */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Eight hex digits that stand for the text (FNV-1a). */
export function shortHash(text: string): string {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return (hash >>> 0).toString(16).padStart(8, "0");
}

/** Up to three of the names that are most like the typed one. */
export function nearNames(typed: string, names: string[]): string[] {
  const wanted = typed.toLowerCase();
  return [...new Set(names)]
    .map((name) => ({ name, distance: editDistance(wanted, name.toLowerCase()) }))
    .filter(({ name, distance }) =>
      distance <= Math.min(2, wanted.length / 2) || (wanted.length > 2 && name.toLowerCase().includes(wanted))
    )
    .sort((a, b) => a.distance - b.distance)
    .slice(0, 3)
    .map(({ name }) => name);
}

/** `; did you mean "a" or "b"?`, or nothing if no name is near. */
export function didYouMean(typed: string, names: string[]): string {
  const near = nearNames(typed, names);
  return near.length ? `; did you mean ${near.map((name) => `"${name}"`).join(" or ")}?` : "";
}

/** How many letters have to be added, dropped or changed. */
export function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) next.push(Math.min(next[j] + 1, row[j + 1] + 1, row[j] + Number(a[i] !== b[j])));
    row = next;
  }
  return row[b.length];
}
