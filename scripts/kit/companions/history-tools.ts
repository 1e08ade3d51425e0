/** The companions that work on the history of conversations: qmd searches it, and SpecStory exports it. */
import { readConfig } from "../../../lib/basics/config.ts";
import { runAsync } from "../../../lib/basics/programs.ts";
import type { Companion, WiringStep } from "./companion.ts";
import { LCM_WARM_UP } from "./lcm.ts";
import { configStep } from "./steps.ts";

const QMD_COLLECTIONS = ["specstory", "clippings"];

/** How qmd is wired. */
export const QMD: Companion = {
  program: "qmd",
  howToGet: "npm install -g @tobilu/qmd",
  probe: ["collection", "show", "specstory"],
  async plan({ programPath }) {
    const missing = await missingCollections(programPath);
    const { warmUp, history } = await readConfig();
    const argv = ["specstory-sync", "--setup-qmd"];
    // With LCM wired, the history is left out of qmd's default queries.
    if (warmUp.includes(LCM_WARM_UP)) argv.push("--exclude-history");
    const steps: WiringStep[] = [];
    if (!history.qmd) steps.push(await configStep(["history", "qmd"], true));
    for (const name of missing) {
      const undo = ["qmd", "collection", "remove", name];
      steps.push({ what: `add qmd's collection ${name}`, edit: { kind: "run", argv, undo } });
    }
    return steps;
  },
};

async function missingCollections(qmd: string): Promise<string[]> {
  const runs = await Promise.all(
    QMD_COLLECTIONS.map((name) => runAsync([qmd, "collection", "show", name], { cwd: "/" })),
  );
  if (runs.some(({ timedOut }) => timedOut)) throw new Error("qmd did not say which collections it has (try again)");
  return QMD_COLLECTIONS.filter((_, index) => !runs[index].ok);
}

/** How SpecStory is wired. */
export const SPECSTORY: Companion = {
  program: "specstory",
  howToGet: "brew install specstoryai/tap/specstory",
  async plan() {
    const { history } = await readConfig();
    if (history.exporter === "specstory") return [];
    return [await configStep(["history", "exporter"], "specstory")];
  },
};
