/** Jobs as LaunchAgents. */
import { dirname, join } from "node:path";
import process from "node:process";
import { makeDir } from "../../lib/basics/files.ts";
import { home, tilde } from "../../lib/basics/paths.ts";
import { runChecked } from "../../lib/basics/programs.ts";
import { waitFor } from "../../lib/basics/wait.ts";
import { quoteXml } from "../../lib/rules/quote.ts";
import { argvOf, type Job, jobEnvironment, type Manager } from "./job.ts";
import { TEMPLATES } from "./templates.ts";
import type { Timetable } from "./timetable.ts";

const labelOf = ({ name }: Job): string => `local.${name}`;
const fileOf = (job: Job): string => join(home(), "Library/LaunchAgents", `${labelOf(job)}.plist`);
const logOf = ({ name }: Job): string => join(home(), "Library/Logs", `${name}.log`);
const domain = (): string => `gui/${process.getuid!()}`;

const string = (text: string): string => `<string>${quoteXml(text)}</string>`;
const list = (tag: string, items: string[]): string =>
  `<${tag}>\n${items.map((item) => `    ${item}\n`).join("")}  </${tag}>`;

/** A key that is left out matches every value. */
function calendar({ times, days }: Timetable): string[] {
  const keys = (name: string, values: number[], all: number): string[] =>
    values.length === all ? [""] : values.map((value) => `<key>${name}</key><integer>${value}</integer>`);
  return times.flatMap(({ hours, minutes }) =>
    keys("Weekday", days, 7).flatMap((day) =>
      keys("Hour", hours, 24).flatMap((hour) =>
        keys("Minute", minutes, Infinity).map((minute) => `<dict>${day}${hour}${minute}</dict>`)
      )
    )
  );
}

function isLoaded(job: Job): boolean {
  try {
    runChecked("launchctl", "print", `${domain()}/${labelOf(job)}`);
    return true;
  } catch {
    return false;
  }
}

export const launchd: Manager = {
  name: "launchd",
  files(job) {
    const variables = Object.entries(jobEnvironment("en_US.UTF-8"));
    const values: Record<string, string> = {
      Label: string(labelOf(job)),
      ProgramArguments: list("array", argvOf(job).map(string)),
      EnvironmentVariables: list("dict", variables.map(([name, value]) => `<key>${name}</key>${string(value)}`)),
      StartInterval: `<integer>${(job.everyMinutes ?? 0) * 60}</integer>`,
      StartCalendarInterval: list("array", job.timetable ? calendar(job.timetable) : []),
      StandardOutPath: string(logOf(job)),
      StandardErrorPath: string(logOf(job)),
    };
    const text = TEMPLATES[job.template].plist.replace(" By hand, replace USER.", "").replace(
      /(?<=^ {2}<key>(\w+)<\/key>\n {2})<(\w+)>.*?<\/\2>/gms,
      (usual, key) => values[key] ?? usual,
    );
    return { [fileOf(job)]: text };
  },
  async enable(job) {
    makeDir(dirname(logOf(job)));
    await launchd.disable(job);
    runChecked("launchctl", "enable", `${domain()}/${labelOf(job)}`);
    runChecked("launchctl", "bootstrap", domain(), fileOf(job));
  },
  async disable(job) {
    if (!isLoaded(job)) return;
    runChecked("launchctl", "bootout", `${domain()}/${labelOf(job)}`);
    // A job that is still going cannot be loaded again.
    await waitFor(() => !isLoaded(job), 3000, 100);
  },
  state: (job) => ({ active: isLoaded(job), detail: `its log is ${tilde(logOf(job))}` }),
};
