/** The status line as Starship draws it, from the variables that starship-claude's configurations read. */
import { existsSync } from "node:fs";
import process from "node:process";
import type { StatusInput } from "../../lib/adapters/claude/status-input.ts";
import { summarise } from "../../lib/adapters/claude/transcript.ts";
import { findProgram, run } from "../../lib/basics/programs.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { formatCost, formatRateLimit } from "./figures.ts";
import type { Others } from "./others.ts";

const MAX_TITLE_CHARS = 100;

/** The variables for Starship. A variable with no value is left out. */
export function starshipVariables(input: StatusInput, others: Others): Record<string, string> {
  const model = input.model?.toLowerCase();
  const values = {
    ...input.verbatim(),
    CURRENT_TOKENS: input.sentTokens,
    PERCENT_RAW: input.sentPercent,
    CONTEXT: `${input.sentPercent ?? "~~"}%`.padStart(3),
    MODEL: model,
    MODEL_NERD: model && `${nerdFontIcon(model)} ${model}`,
    COST: formatCost(input.costDollars),
    RATE_5H: formatRateLimit(input.fiveHourLimit, Date.now()),
    RATE_7D: formatRateLimit(input.sevenDayLimit, Date.now()),
    SUMMARY: input.name ?? oneLine(summarise(input.transcript).title ?? "", MAX_TITLE_CHARS),
    WAITING: others.waiting || undefined,
    STOPPED: others.stopped || undefined,
  };
  const known = Object.entries(values).filter(([, value]) => value !== undefined && value !== "");
  return Object.fromEntries(known.map(([name, value]) => [`CLAUDE_${name}`, `${value}`]));
}

function nerdFontIcon(model: string): string {
  if (model.includes("haiku")) return "\uee0d";
  if (model.includes("opus")) return "\u{f16a6}";
  return "\u{f06a9}";
}

/** What Starship prints with that configuration file. It throws if Starship is missing or fails. */
export function drawWithStarship(configFile: string, input: StatusInput, others: Others): string {
  const starship = findProgram("starship");
  if (!starship) throw new Error(`Cannot use ${configFile}: Starship is not installed`);
  if (!existsSync(configFile)) throw new Error(`Cannot find ${configFile}`);
  if (input.dir && existsSync(input.dir)) process.chdir(input.dir);
  const env = {
    ...process.env,
    ...starshipVariables(input, others),
    PWD: process.cwd(),
    STARSHIP_CONFIG: configFile,
    // With the name of a shell that it knows, Starship would wrap its colours for that shell's prompt.
    STARSHIP_SHELL: "sh",
  };
  const { ok, stdout, stderr } = run([starship, "prompt"], { env });
  if (!ok || /Unable to parse the config/.test(stderr)) throw new Error(`Starship failed: ${stderr}`);
  return stdout;
}
