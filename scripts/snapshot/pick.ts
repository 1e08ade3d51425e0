/** Lets the user choose a snapshot, with a preview of what restoring it would do. */
import { basename } from "node:path";
import { confirm } from "../../lib/basics/cli/ask.ts";
import { pick, searchable, type View } from "../../lib/basics/cli/pick.ts";
import { formatTable } from "../../lib/basics/cli/table.ts";
import { rerunCommand } from "../../lib/basics/rerun.ts";
import { quoteShell } from "../../lib/rules/quote.ts";
import { snapshotCells } from "./describe.ts";
import type { StoredSnapshot } from "./folder.ts";
import { restoreSnapshot } from "./restore.ts";

const QUESTION = "Restore which?";
const MENU_PAGE_LINES = 15;

/** The chosen snapshot, or `undefined` if the user chooses none. */
export async function pickSnapshot(all: StoredSnapshot[]): Promise<StoredSnapshot | undefined> {
  const labels = await formatTable(all.map(snapshotCells));
  const choices = all.map(({ path }, index) => ({ key: basename(path), label: labels[index] }));
  for (;;) {
    const picked = await pick({ question: QUESTION, choices, view: viewWithPreview() });
    // In the numbered menu, "q" quits, and any other text that is not a number asks again.
    if (picked.kind === "typed" && !/^q/i.test(picked.text)) continue;
    if (picked.kind !== "chosen") return undefined;
    const snapshot = all.find(({ path }) => basename(path) === picked.keys[0]);
    if (picked.via === "fzf") return snapshot;
    // The numbered menu has no preview, so the plan is shown before it is carried out.
    await restoreSnapshot(snapshot, { follow: false, dryRun: true });
    if (confirm("Restore these?", "yes")) return snapshot;
  }
}

function viewWithPreview(): View {
  const dryRun = rerunCommand("claude-snapshot", "restore", "--dry-run").map(quoteShell).join(" ");
  const options = ["--no-sort", `--preview=${dryRun} {1} 2>&1`, "--preview-window=down,50%,wrap"];
  return searchable({ fzf: { prompt: `${QUESTION} `, options }, menu: { pageSize: MENU_PAGE_LINES } });
}
