/** Shows snapshots to a person, and lets them choose one. */
import { basename } from "node:path";
import { ask, confirm } from "../../lib/basics/cli/ask.ts";
import { table } from "../../lib/basics/cli/cli.ts";
import { runFzf } from "../../lib/basics/cli/fzf.ts";
import { again, findProgram } from "../../lib/basics/programs.ts";
import { quoteShell } from "../../lib/rules/quote.ts";
import { counted } from "../../lib/rules/text.ts";
import type { Shelved } from "./folder.ts";
import { restoreSnapshot } from "./restore.ts";

const PAGE = 15;

/** How many conversations each tmux session had. */
export function breakdown({ conversations }: Shelved): [string, number][] {
  return [...Map.groupBy(conversations, ({ place }) => place?.session ?? "-")].map(([name, all]) => [name, all.length]);
}

/** The time, the count and the breakdown. */
export function describeSnapshot(snapshot: Shelved): string[] {
  return [
    new Date(snapshot.at).toLocaleString("sv"),
    counted(snapshot.conversations.length, "conversation"),
    breakdown(snapshot).map(([name, count]) => `${name} (${count})`).join(", "),
  ];
}

/** The chosen snapshot, or none if the user backs out. */
export async function pickSnapshot(all: Shelved[]): Promise<Shelved | undefined> {
  const labels = table(all.map(describeSnapshot));
  const fzf = findProgram("fzf");
  return fzf ? withFzf(fzf, all, labels) : await withMenu(all, labels);
}

function withFzf(fzf: string, all: Shelved[], labels: string[]): Shelved | undefined {
  const preview = `${again("restore", "--dry-run").map(quoteShell).join(" ")} {1} 2>&1`;
  const text = all.map(({ path }, index) => `${basename(path)}\t${labels[index]}\n`).join("");
  const options = ["--no-sort", "--prompt=Restore which? ", `--preview=${preview}`, "--preview-window=down,50%,wrap"];
  const [line] = runFzf(fzf, { text }, options);
  return all.find(({ path }) => line.startsWith(`${basename(path)}\t`));
}

async function withMenu(all: Shelved[], labels: string[]): Promise<Shelved | undefined> {
  for (let from = 0;;) {
    const page = labels.map((label, index) => `${String(index + 1).padStart(3)}  ${label}`).slice(from, from + PAGE);
    console.error("%s", page.join("\n"));
    const answer = ask(`Restore which? (its number${all.length > PAGE ? ", m for more" : ""}, or Enter for none)`);
    if (!answer || /^q/i.test(answer)) return undefined;
    if (/^m/i.test(answer)) from = from + PAGE < all.length ? from + PAGE : 0;
    const snapshot = all[Number(answer) - 1];
    if (!snapshot) continue;
    await restoreSnapshot(snapshot, { follow: false, dryRun: true });
    if (confirm("Restore these?", true)) return snapshot;
  }
}
