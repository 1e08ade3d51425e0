/** Stores what is in each Claude's input box, so that a restore after a crash can bring it back. */
import { hasStashedDraft, readWholeDraft } from "../../adapters/claude/draft.ts";
import { draftIds, forgetDraft, readDraft, storeDraft } from "../../adapters/store/drafts.ts";
import { readScreens } from "../../adapters/tmux/screens.ts";
import { messageOf, warn } from "../../basics/cli/errors.ts";
import { measureFor } from "../../basics/cli/table.ts";
import { readText, writeAtomic } from "../../basics/files.ts";
import { statePath } from "../../basics/paths.ts";
import { SECOND_MS } from "../../rules/duration.ts";
import type { Place, World } from "../../rules/model.ts";
import { readFocus, type Screen } from "../../rules/screen.ts";
import { shortHash } from "../../rules/text.ts";
import { isInputBoxTaken } from "../message/paste.ts";

/** A message that the kit is typing. The mailbox has it already. */
const OUR_PASTE = /^\[from:/;

/** Reads only the panes that have been drawn in since the last look. A failure is only a warning. */
export async function noteDrafts({ claudes, panes, now }: World): Promise<void> {
  if (!panes.length) return;
  const file = statePath("drafts", `looked-${shortHash(panes[0].place.socket)}`);
  try {
    const lookedAt = Number(readText(file)) || 0;
    const isNew = (drawnAt: number): boolean => lookedAt > now || drawnAt + SECOND_MS > lookedAt;
    const changed = claudes.flatMap(({ id, formerId = id, pane }) =>
      formerId && pane && isNew(pane.drawnAt) ? [{ id: formerId, place: pane.place }] : []
    );
    if (!changed.length) return;
    // What the kit types, such as a backlog's tick, is no draft. Brought back, it would block the next one.
    const isFree = ({ place }: { place: Place }): boolean => !isInputBoxTaken(place);
    const free = changed.filter(isFree);
    const screens = readScreens(free.map(({ place }) => place));
    const stillFree = free.filter(isFree);
    const drafted = new Set(draftIds());
    for (const { id, place } of stillFree) {
      const text = await draftOn(screens.get(place.paneId));
      if (text && text !== readDraft(id)?.text) storeDraft(id, { text, at: now });
      if (text === "" && drafted.has(id)) forgetDraft(id);
    }
    if (screens.size === changed.length && stillFree.length === changed.length) writeAtomic(file, `${now}`);
  } catch (error) {
    warn(`Cannot store the drafts: ${messageOf(error)}`);
  }
}

/** `undefined` means that the screen does not tell, so the last draft that was read whole stays. */
async function draftOn(screen: Screen | undefined): Promise<string | undefined> {
  const focus = screen && readFocus(screen);
  if (screen && focus?.kind === "empty") return hasStashedDraft(screen) ? undefined : "";
  if (!screen || focus?.kind !== "draft" || OUR_PASTE.test(focus.text)) return undefined;
  return readWholeDraft(screen, await measureFor([focus.text])).text;
}
