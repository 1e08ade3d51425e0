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
/** The end of a name that means a secret, in any letter case. */
const SECRET_WORD = String
  .raw`(?:secret|token|passw(?:or)?d|passphrase|[_.-](?:pass|pwd)|(?:api|access|private|secret)[_-]?key)`;
/** The end of a variable's name that means a secret, as in STRIPE_KEY, SECRET_KEY_BASE or API_TOKEN_2. */
const SECRET_VARIABLE = String
  .raw`(?:(?:SECRET|PASSW(?:OR)?D|PASSPHRASE)(?:_[A-Z\d]{1,20}){0,3}|(?:TOKEN|\bPASS|_PASS|_PWD|_KEY)(?:_?\d{1,3})?)`;
/** What comes between a name and its value in a shell, JSON, YAML or code. JSON within JSON escapes its quotes. */
const ASSIGNS = String.raw`(?:\\?["']\]?)?[ \t]{0,20}(?:=>|:=|[=:])[ \t]{0,20}`;
/** Where a space does the same: after an option, fish's "set", csh's "setenv" or a Dockerfile's "ENV". */
const SECRET_OPTION = String.raw`--[a-z-]{0,30}(?:secret|token|password|passphrase|api-key) `;
const SET_WITH_SPACE = String.raw`\b(?:set(?: -\w{1,5}){0,3}|setenv|ENV) \w{0,60}${SECRET_VARIABLE} `;
/** A value that only says where the secret comes from: $NAME, ${…} or $(…). */
const REFERENCE = String.raw`\$(?:[{(]|[A-Z_][A-Z\d_]*(?![^\s\\"'\x60]))`;

/** A pattern for the quoted value after `lead`. The value ends at its own kind of quote, or with its line. */
function quotedAfter(lead: string, flags: string): RegExp {
  const opening = String.raw`\$?(\\?["'\x60])`;
  return new RegExp(String.raw`(${lead}${opening})(?!${REFERENCE})(?:(?!\2)(?:\\.|[^\\\n])){4,2000}`, flags);
}

/** The first group of each pattern is the telling name, which is not masked. */
const IN_CONTEXT = [
  /(\b(?:Bearer|Authorization["']?:\s?["']?(?:Basic|token)) )(?=[\w.~+/=-]*[\dA-Z])[\w.~+/=-]{12,}/g,
  /(:\/\/[^\s/:@]{0,100}:)[^\s/@]{1,200}(?=@)/g,
  /(hooks\.slack\.com\/services\/)[\w/]+/g,
  quotedAfter(`(?:${SECRET_WORD}${ASSIGNS}|${SECRET_OPTION})`, "gi"),
  quotedAfter(`(?:${SECRET_VARIABLE}${ASSIGNS}|${SET_WITH_SPACE})`, "g"),
  // Code has many harmless keys, such as sort_key, so one in lower case needs a long value with a digit.
  new RegExp(String.raw`((?:_key|[a-z]Key)${ASSIGNS}\\?["'\x60])(?=[\w+/=-]{0,200}\d)[\w+/=-]{16,}`, "g"),
  // A shell's variable needs neither quotes nor a digit.
  new RegExp(String.raw`(${SECRET_VARIABLE}=|${SET_WITH_SPACE})(?![$=\x60])[^\s"']{4,}`, "g"),
  bareAfter(`${SECRET_WORD} {0,3}[=:] {0,3}|${SECRET_OPTION}`, "gi"),
  bareAfter(`${SECRET_VARIABLE} {0,3}[=:] {0,3}`, "g"),
];

/** A pattern for a value without quotes after `lead`, if the value has a digit and is no call. */
function bareAfter(lead: string, flags: string): RegExp {
  return new RegExp(String.raw`(${lead})(?=[^\s(]{0,200}\d)(?![^\s"'(),;]{0,200}\()[^\s"'(),;]{8,}`, flags);
}

/** Every pattern of `IN_CONTEXT` needs one of these, and most texts have none. */
const CONTEXT_HINT = /secret|token|pass|pwd|key|bearer|authorization|:\/\/|hooks\.slack/i;

/** The text with each recognised secret replaced by "[masked]". */
export function mask(text: string): string {
  const withoutShapes = text.replace(SHAPES, MASK);
  if (!CONTEXT_HINT.test(withoutShapes)) return withoutShapes;
  return IN_CONTEXT.reduce((rest, pattern) => rest.replace(pattern, `$1${MASK}`), withoutShapes);
}
