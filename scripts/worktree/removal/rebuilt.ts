/** Which ignored files are build output: a tool makes them again, so a removal may delete them. */

/** `build` and `dist` are not here, because people also keep files of their own under those names. */
const USUAL = [
  "node_modules",
  ".next/",
  ".nuxt/",
  ".svelte-kit/",
  ".angular/",
  ".turbo/",
  ".parcel-cache/",
  ".eslintcache",
  "*.tsbuildinfo",
  "target/",
  ".gradle/",
  ".venv/",
  "venv/",
  ".tox/",
  "__pycache__/",
  "*.pyc",
  "*.egg-info/",
  ".pytest_cache/",
  ".mypy_cache/",
  ".ruff_cache/",
  ".dart_tool/",
  ".zig-cache/",
  ".DS_Store",
];

/** Whether a path from the top of a worktree is build output. */
export type RebuiltRule = (path: string, kind: "file" | "directory") => boolean;

/**
 * The rule for the usual patterns and the user's. A pattern is a name at any depth, or with a "/" in it a path from the
 * top. A final "/" matches only a directory, "*" any part of one name, and "**" any number of folders.
 */
export function rebuiltRule(patterns: string[]): RebuiltRule {
  const rules = [...USUAL, ...patterns].map((pattern) => ({
    matcher: toRegExp(pattern.trim().replace(/\/$/, "")),
    onlyDirectories: pattern.trim().endsWith("/"),
  }));
  return (path, kind) =>
    rules.some(({ matcher, onlyDirectories }) => matcher.test(path) && (kind === "directory" || !onlyDirectories));
}

function toRegExp(pattern: string): RegExp {
  const start = pattern.includes("/") ? "^" : "(^|/)";
  const body = pattern.replace(/^\.?\//, "")
    .replace(/[.+?^${}()|[\]\\]/g, "\\$&")
    .replace(/\*\*\/|\*/g, (star) => star === "*" ? "[^/]*" : "(.*/)?");
  return new RegExp(`${start}${body}$`, "s");
}
