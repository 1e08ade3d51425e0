/** The dialogs at which kept conversations wait. */
import { readScreen } from "../../lib/adapters/tmux/screens.ts";
import type { Place } from "../../lib/rules/model.ts";
import { readFocus, RESUME_DIALOG } from "../../lib/rules/screen.ts";
import { chooseFullResume } from "../../lib/workflows/revive/start-claude.ts";
import type { Kept } from "./kept.ts";

/** A dialog that has the keyboard in a pane. */
export interface OpenDialog {
  name: string;
  place: Place;
}

/** The dialog at which a kept conversation waits, if any. */
export function findOpenDialog({ claude }: Kept): OpenDialog | undefined {
  const place = claude?.pane?.place;
  const screen = place && readScreen(place);
  if (!place || !screen) return undefined;
  const focus = readFocus(screen);
  return focus.kind === "dialog" ? { name: focus.name, place } : undefined;
}

/** Chooses the full session at the resume dialog, and returns whether it did. Only the user answers other dialogs. */
export async function answerIfResumeDialog({ name, place }: OpenDialog): Promise<boolean> {
  return name === RESUME_DIALOG && await chooseFullResume(place);
}
