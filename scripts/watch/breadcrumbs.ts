/** Breadcrumbs: the files in `~/.claude-tmux/notifications` by which a hook in a container asks the host for an alert. */
import { warn } from "../../lib/basics/cli/errors.ts";
import { tilde, untrustedStatusPath } from "../../lib/basics/paths.ts";
import { parseStored } from "../../lib/basics/stored.ts";
import { HOUR_MS } from "../../lib/rules/duration.ts";
import { isConversationId } from "../../lib/rules/model.ts";
import { either, isNumber, isText, objectWith, oneOf, optional } from "../../lib/rules/shapes.ts";
import { counted } from "../../lib/rules/text.ts";
import type { OverviewRow } from "./row.ts";
import { STATE_WORDS } from "./state-words.ts";
import { openStatusFolder } from "./status-folder.ts";

const MAX_AGE_MS = HOUR_MS;
const MAX_TITLE_CHARS = 200;
/** A container that floods us with breadcrumbs must not flood the user. */
const MAX_DELIVERED = 10;

/** A breadcrumb as it is stored. */
export interface Breadcrumb {
  id: string;
  at: number;
  project?: string;
  state?: string;
  title?: string;
  why?: string | null;
  error?: string | null;
  /** The length of the turn that ended. */
  turnMs?: number;
}

const isValid = objectWith<Breadcrumb>({
  id: isConversationId,
  at: isNumber,
  project: optional(isText),
  state: optional(isText),
  title: optional(isText),
  why: optional(either(isText, oneOf(null))),
  error: optional(either(isText, oneOf(null))),
  turnMs: optional(isNumber),
});

/** Leaves a breadcrumb for the row's wait, or for the end of its turn. */
export function leaveBreadcrumb({ id, project, status, title, why, error }: OverviewRow, turnMs?: number): void {
  const at = Date.now();
  const state = STATE_WORDS[status];
  const crumb = { id, project, state, title: title.slice(0, MAX_TITLE_CHARS), why, error, turnMs, at };
  openStatusFolder("notifications").write(`${at}-${id}.json`, JSON.stringify(crumb));
}

/** Deletes the breadcrumbs, and returns the latest of each conversation unless it is too old. */
export function takeBreadcrumbs(): Breadcrumb[] {
  const recent = takeAll().filter(({ at }) => Date.now() - at < MAX_AGE_MS);
  const latest = new Map(recent.map((crumb) => [crumb.id, crumb]));
  return [...latest.values()].slice(-MAX_DELIVERED);
}

/** The process that deletes a breadcrumb owns it, so no breadcrumb is delivered twice. */
function takeAll(): Breadcrumb[] {
  const folder = openStatusFolder("notifications");
  const taken: Breadcrumb[] = [];
  let damagedCount = 0;
  let newerCount = 0;
  for (const name of folder.names()) {
    const stored = parseStored(name, folder.read(name), { isValid });
    if (stored.kind === "newer") newerCount++;
    if (stored.kind === "newer" || !folder.remove(name)) continue;
    if (stored.kind === "valid") taken.push(stored.value);
    else damagedCount++;
  }
  const dir = tilde(untrustedStatusPath("notifications"));
  if (damagedCount) warn(`Deleted ${counted(damagedCount, "damaged alert")} from ${dir}`);
  if (newerCount) {
    warn(`Cannot read ${counted(newerCount, "alert")} in ${dir}: a container has a newer kit (upgrade this one)`);
  }
  return taken;
}
