/** Shows snapshots to a person, and lets them choose one. */
import { basename } from "node:path";
import { confirm } from "../../lib/basics/cli/ask.ts";
import { pick, searchable } from "../../lib/basics/cli/pick.ts";
import { formatTable } from "../../lib/basics/cli/table.ts";
import { rerunCommand } from "../../lib/basics/rerun.ts";
import { quoteShell } from "../../lib/rules/quote.ts";
import { counted } from "../../lib/rules/text.ts";
import type { StoredSnapshot } from "./folder.ts";
import { restoreSnapshot } from "./restore.ts";

const PAGE = 15;

/** How many conversations each tmux session had. */
export function breakdown({ conversations }: StoredSnapshot): [string, number][] {
  return [...Map.groupBy(conversations, ({ place }) => place?.session ?? "-")].map(([name, all]) => [name, all.length]);
}

/** The time, the count and the breakdown. */
export function describeSnapshot(snapshot: StoredSnapshot): string[] {
  return [
    new Date(snapshot.at).toLocaleString("sv"),
    counted(snapshot.conversations.length, "conversation"),
    breakdown(snapshot).map(([name, count]) => `${name} (${count})`).join(", "),
  ];
}

/** The chosen snapshot, or none if the user backs out. */
export async function pickSnapshot(all: StoredSnapshot[]): Promise<StoredSnapshot | undefined> {
  const labels = await formatTable(all.map(describeSnapshot));
  const choices = all.map(({ path }, index) => ({ key: basename(path), label: labels[index] }));
  const preview = `${rerunCommand("claude-snapshot", "restore", "--dry-run").map(quoteShell).join(" ")} {1} 2>&1`;
  const options = ["--no-sort", `--preview=${preview}`, "--preview-window=down,50%,wrap"];
  const view = searchable({ fzf: { prompt: "Restore which? ", options }, menu: { pageSize: PAGE } });
  for (;;) {
    const picked = await pick({ question: "Restore which?", choices, view });
    if (picked.kind === "typed" && !/^q/i.test(picked.text)) continue;
    if (picked.kind !== "chosen") return undefined;
    const snapshot = all.find(({ path }) => basename(path) === picked.keys[0]);
    if (picked.via === "fzf") return snapshot;
    // The numbered menu has no preview, so the plan is shown before it is carried out.
    await restoreSnapshot(snapshot, { follow: false, dryRun: true });
    if (confirm("Restore these?", "yes")) return snapshot;
  }
}
