/** Hides keys and tokens that have a known shape, or stand beside a telling name. */

const MASK = "[masked]";
const SHAPES = new RegExp(
  [
    "-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----[^]*?(?:-----END [A-Z ]*-----|$)",
    "\\b(?:sk|rk)[-_](?:ant-|proj-|live_|test_)[\\w-]{10,}",
    "\\bsk-[A-Za-z0-9_-]{20,}",
    "\\b(?:gh[pousr]_|github_pat_|glpat-|npm_|hf_|xox[abeprs]-|xapp-|pypi-|whsec_|AIza|ya29\\.)[\\w-]{20,}",
    "\\b(?:AKIA|ASIA)[A-Z0-9]{16}\\b",
    "\\beyJ[\\w-]{8,2000}\\.[\\w-]{8,}\\.[\\w-]{8,}",
  ].join("|"),
  "g",
);
/** The first group of each pattern is the telling name, which is not masked. */
const IN_CONTEXT = [
  /(\b(?:Bearer|Authorization["']?:\s?["']?(?:Basic|token)) )(?=[\w.~+/=-]*[\dA-Z])[\w.~+/=-]{12,}/g,
  /(:\/\/[^\s/:@]{0,100}:)[^\s/@]{1,200}(?=@)/g,
  /(hooks\.slack\.com\/services\/)[\w/]+/g,
  // A quoted value, any value of a shell's variable, or one that has a digit and is no call.
  /((?:secret|token|passw(?:or)?d|(?:api|access|private|secret)[_-]?key)\\?["']? {0,3}[=:] {0,3}\\?["'])[^"'\\\n]{6,500}/gi,
  /((?:SECRET|TOKEN|PASSW(?:OR)?D|_PASS|_KEY)=)[^\s"'$]{4,}/g,
  /((?:secret|token|passw(?:or)?d|(?:api|access|private|secret)[_-]?key) {0,3}[=:] {0,3})(?=[^\s(]{0,200}\d)[^\s"'(),;]{8,}(?![^\s"',;)])/gi,
];

/** The text with each recognised secret replaced by "[masked]". */
export function mask(text: string): string {
  return IN_CONTEXT.reduce((rest, pattern) => rest.replace(pattern, `$1${MASK}`), text.replace(SHAPES, MASK));
}
