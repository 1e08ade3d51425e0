/** The format of `.backlog.yml`, the project file of claude-tmux-multisession. */
import { messageOf } from "../../lib/basics/cli/errors.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { isObject, isText } from "../../lib/rules/shapes.ts";
import { editDistance } from "../../lib/rules/text.ts";
import type { BacklogYml } from "./model.ts";

export const YML_NAME = ".backlog.yml";

/** That tool reads YAML 1.1, which has these words. */
const YES = /^(true|yes|on)$/i;
const NO = /^(false|no|off)$/i;
const NO_VALUE = /^(|~|null)$/i;
const PR_REQUIRED = "prrequired";
const MAX_TYPOS = 2;

/** What each key means, under its name as `plainKey` gives it. */
const KEYS = new Map<string, (value: unknown) => Partial<BacklogYml>>([
  ["repo", (value) => ({ repo: asText(value) })],
  ["file", (value) => ({ file: asText(value) })],
  ["deploy", (value) => ({ deploy: asText(value) })],
  ["notify", (value) => ({ notify: asText(value) })],
  ["label", (value) => ({ label: asText(value) })],
  ["priority", (value) => ({ priority: asLabels(value) })],
  [PR_REQUIRED, (value) => ({ requiresPullRequest: asSwitch(value) })],
  ["prpollinterval", (value) => ({ pollSeconds: asSeconds(value) })],
  ["prtimeout", (value) => ({ reviewTimeoutSeconds: asSeconds(value) })],
]);

/** What the text says. Any mistake is an error, since the defaults would push where the file may forbid that. */
export async function parseBacklogYml(shownName: string, text: string): Promise<BacklogYml> {
  const { parse } = await import("yaml");
  // The package does not end a line at a lone "\r", so a comment would hide the rest of the file.
  const lines = text.replace(/\r\n?/g, "\n");
  try {
    // With this schema every scalar is a string, so `label: 2024` and `deploy: true` stay as they are written.
    return fromMapping(parse(lines, { schema: "failsafe", logLevel: "error" }) ?? {});
  } catch (error) {
    const [reason] = messageOf(error).split("\n");
    throw new Error(`Cannot use ${shownName}: ${oneLine(reason.replace(/:$/, ""))}`);
  }
}

function fromMapping(mapping: unknown): BacklogYml {
  if (mapping === "") return { ignored: [] };
  if (!isObject(mapping)) throw new Error('it must be lines of "key: value"');
  const yml: BacklogYml = { ignored: [] };
  const seen = new Set<string>();
  for (const [key, value] of Object.entries(mapping)) {
    if (seen.has(plainKey(key))) throw new Error(`"${key}" is there twice`);
    seen.add(plainKey(key));
    Object.assign(yml, readKey(key, value) ?? { ignored: [...yml.ignored, key] });
  }
  return yml;
}

/** `undefined` means that the key has no effect here. */
function readKey(key: string, value: unknown): Partial<BacklogYml> | undefined {
  const read = KEYS.get(plainKey(key));
  if (!read && mayMeanPrRequired(key, value)) {
    throw new Error(`"${key}" is not a key, and may be meant as "pr_required" (write that at the start of a line)`);
  }
  try {
    return read?.(value);
  } catch (error) {
    throw new Error(`"${key}" must be ${messageOf(error)}`);
  }
}

function mayMeanPrRequired(key: string, value: unknown): boolean {
  if (editDistance(plainKey(key), PR_REQUIRED) <= MAX_TYPOS) return true;
  return plainKey(JSON.stringify([key, value])).includes(PR_REQUIRED);
}

/** "pr_required", "PR-Required" and "prRequired" are one key. */
function plainKey(key: string): string {
  return key.toLowerCase().replace(/[-_\s]/g, "");
}

function asText(value: unknown): string | undefined {
  if (value === null) return undefined;
  if (!isText(value)) throw new Error("text (put it in quotes)");
  return NO_VALUE.test(value.trim()) ? undefined : value.trim();
}

function asLabels(value: unknown): string[] | undefined {
  if (Array.isArray(value) && value.every(isText)) return value;
  if (value === null || (isText(value) && NO_VALUE.test(value))) return undefined;
  throw new Error("a list of labels, such as [P0, P1, P2]");
}

function asSwitch(value: unknown): boolean {
  if (isText(value) && YES.test(value)) return true;
  if (isText(value) && NO.test(value)) return false;
  throw new Error("true or false");
}

function asSeconds(value: unknown): number | undefined {
  const text = asText(value);
  if (text === undefined) return undefined;
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new Error("a whole number of seconds, 1 or more");
  return Number(text);
}
