/** Seeded random values for property tests. */

const AWKWARD = [..." \t\n'\"\\$`;#{}()[]<>|&*?~!%=-,.:aZ0é日😀", "#(", "#{", "##", "#[", "\\;", "$(", "--"];

export function seeded(seed: number) {
  const below = (limit: number) => Math.floor((seed = (seed * 48271) % 2147483647) / 2147483647 * limit);
  const pick = <T>(items: T[]) => items[below(items.length)];
  const text = (pieces = AWKWARD) => Array.from({ length: below(10) }, () => pick(pieces)).join("");
  return { below, pick, text };
}
