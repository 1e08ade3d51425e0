/** Brings the text of an older export up to today's rules for secrets and titles, without its transcript. */
import { withoutAddedContext } from "../../lib/adapters/claude/utterance.ts";
import { mask } from "../../lib/rules/mask.ts";
import type { ExportHead, ExportPart } from "./part.ts";
import { asTitle } from "./render.ts";

/** Raise this when the rules hide more, so that they reach the exports that are there already. */
export const EDITION = 2;

const FIRST_PROMPT = /^## (?:You|Task) · .*\n+(?!## |<!-- )(.+)/m;

/** Whether the part was written under rules that hid less. */
export function isOlderEdition({ edition = 1 }: ExportHead): boolean {
  return edition < EDITION;
}

/** The part as today's rules would have cleaned it. Any edit that the user has made to it stays. */
export function inTodaysEdition(part: ExportPart): ExportPart {
  if (!isOlderEdition(part.head)) return part;
  const body = mask(withoutAddedContext(part.body));
  const { name, generated, prompt } = part.head.titles;
  const typed = prompt?.startsWith("<ide_") ? body.match(FIRST_PROMPT)?.[1] : prompt;
  const clean = (title: string | undefined): string | undefined => title && asTitle(title);
  const titles = { name: clean(name), generated: clean(generated), prompt: clean(typed) };
  return { head: { ...part.head, titles, edition: EDITION }, body };
}
