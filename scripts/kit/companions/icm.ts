/** ICM, a memory that Claude chooses to store in. */
import { sectionEdit } from "../claude-md.ts";
import type { Companion } from "./companion.ts";

/** How ICM is wired. */
export const ICM: Companion = {
  program: "icm",
  howToGet: "brew install rtk-ai/tap/icm",
  plan() {
    const edit = sectionEdit("icm");
    return edit ? [{ what: "add a section on when to store and recall to CLAUDE.md", edit }] : [];
  },
};
