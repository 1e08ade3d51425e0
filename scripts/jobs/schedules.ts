/** Prompts that are sent on a timetable: `claude-kit schedule`. */
import { resolve } from "node:path";
import { projectWord } from "../../lib/adapters/store/projects.ts";
import { UsageError } from "../../lib/basics/cli/errors.ts";
import { readPrompt } from "../../lib/basics/cli/input.ts";
import { printTable } from "../../lib/basics/cli/table.ts";
import type { Config } from "../../lib/basics/config.ts";
import { readText, removeFile, writeAtomic } from "../../lib/basics/files.ts";
import { statePath, tilde } from "../../lib/basics/paths.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { didYouMean } from "../../lib/rules/text.ts";
import { type Installed, installedJobs, installJobs, type InstallOptions, stateOf, uninstallJob } from "./install.ts";
import type { Job } from "./job.ts";
import { parseTimetable } from "./timetable.ts";

const TEMPLATE = "claude-schedule";

export interface ScheduleOptions extends InstallOptions {
  name?: string;
  at?: string;
  every?: string;
  on?: string;
  prompt?: string;
  promptFile?: string;
}

/** `when` is the timetable as the user gave it. */
type Schedule = Installed & { when: string };

const nameOf = ({ name }: Job): string => name.slice(TEMPLATE.length + 1);
const promptFileOf = (name: string): string => statePath("jobs", `${name}.txt`);

function schedules(): Schedule[] {
  return installedJobs().filter(({ template }) => template === TEMPLATE) as Schedule[];
}

/** Adds a schedule. Its prompt is kept in a file, so that no unit, plist or list of processes has it. */
export async function addSchedule(word: string, config: Config, options: ScheduleOptions): Promise<number> {
  const { at, every, on, promptFile } = options;
  const timetable = parseTimetable(options);
  const prompt = await readPrompt(options.prompt, promptFile);
  if (!prompt) throw new UsageError("Give --prompt or --prompt-file");
  const project = projectWord(word, config);
  const taken = schedules().map(nameOf);
  const stem =
    project.replace(/.*\//, "").toLowerCase().replace(/[^a-z\d]+/g, "-").replace(/^-|-$/g, "").slice(0, 50) || "prompt";
  let name = options.name ?? stem;
  for (let number = 2; !options.name && taken.includes(name); number++) name = `${stem}-${number}`;
  if (!/^[a-z\d][a-z\d_-]{0,63}$/.test(name)) {
    throw new UsageError("--name takes up to 64 small letters, digits, - and _");
  }
  if (taken.includes(name)) {
    throw new Error(`There is a schedule "${name}" already ("claude-kit schedule rm ${name}" removes it)`);
  }
  const file = promptFile && promptFile !== "-" ? resolve(promptFile) : promptFileOf(name);
  const job: Job & Pick<Schedule, "when"> = {
    name: `${TEMPLATE}-${name}`,
    template: TEMPLATE,
    command: ["ensure-session", project, "--again", "--prompt-file", file],
    timetable,
    when: `${at ? `at ${at}` : `every ${every}`}${on ? ` on ${on}` : ""}`,
  };
  if (!options.dryRun && file === promptFileOf(name)) writeAtomic(file, `${prompt}\n`);
  return await installJobs([job], options);
}

export async function listSchedules(json: boolean): Promise<void> {
  const items = schedules().map((job) => {
    const [project, file] = [job.command[1], job.command.at(-1)!];
    const { active } = stateOf(job);
    return { name: nameOf(job), project, when: job.when, active, file, prompt: readText(file)?.trim() ?? null };
  });
  if (json) return console.log("%s", JSON.stringify(items, null, 2));
  if (!items.length) console.log("Nothing is scheduled");
  await printTable(items.map(({ name, project, when, active, file, prompt }) => [
    name,
    tilde(project),
    when,
    active ? "active" : "inactive",
    prompt === null ? `(${tilde(file)} is gone)` : oneLine(prompt, 50),
  ]));
}

/** Removes schedules, if all of them exist. A prompt file of the user's own stays. */
export async function removeSchedules(names: string[]): Promise<void> {
  const jobs = names.map((name) => {
    const job = schedules().find((job) => [nameOf(job), job.name].includes(name));
    if (!job) throw new Error(`There is no schedule "${name}"${didYouMean(name, schedules().map(nameOf))}`);
    return job;
  });
  for (const job of jobs) {
    await uninstallJob(job);
    removeFile(promptFileOf(nameOf(job)));
  }
}
