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
import { installedJobs, installJobs, type InstallOptions, stateOf, uninstallJob } from "./install.ts";
import type { Job } from "./job.ts";
import { type InstalledJob, readJobRecord, recordedJobNames } from "./records.ts";
import { parseTimetable, type TimetableFlags } from "./timetable.ts";

const TEMPLATE = "claude-schedule";
/** A job's name is this prefix and then the schedule's name. */
const JOB_PREFIX = `${TEMPLATE}-`;
const MAX_STEM_CHARS = 50;
const MAX_SHOWN_PROMPT_CHARS = 50;

/** The flags of `claude-kit schedule add`. */
export interface ScheduleOptions extends InstallOptions, TimetableFlags {
  name?: string;
  prompt?: string;
  promptFile?: string;
}

/** One row of `claude-kit schedule ls`. */
interface ScheduleRow {
  name: string;
  project: string;
  when: string;
  /** `null` if the service manager did not say. */
  active: boolean | null;
  file: string;
  /** `null` if the file is gone. */
  prompt: string | null;
}

/** Adds a schedule. Its prompt is kept in a file, so that no unit, plist or list of processes shows it. */
export async function addSchedule(word: string, config: Config, options: ScheduleOptions): Promise<number> {
  const timetable = parseTimetable(options);
  const prompt = await readPrompt(options.prompt, options.promptFile);
  if (!prompt) throw new UsageError("Give --prompt or --prompt-file");
  const project = projectWord(word, config);
  const name = options.name ?? freeNameFor(project);
  checkNewName(name);
  const usersFile = options.promptFile === "-" ? undefined : options.promptFile;
  const file = usersFile ? resolve(usersFile) : storedPromptPath(name);
  if (!usersFile && !options.dryRun) writeAtomic(file, `${prompt}\n`);
  const job: Job = {
    name: JOB_PREFIX + name,
    template: TEMPLATE,
    command: ["ensure-session", project, "--again", "--prompt-file", file],
    timetable,
    when: describeTimetable(options),
  };
  return await installJobs([job], options);
}

/** Prints every schedule. */
export async function listSchedules(json: boolean): Promise<void> {
  const rows = installedJobs().filter(({ template }) => template === TEMPLATE).map(toRow);
  if (json) return console.log("%s", JSON.stringify(rows, null, 2));
  if (!scheduleNames().length) console.log("Nothing is scheduled");
  await printTable(rows.map(({ name, project, when, active, file, prompt }) => [
    name,
    tilde(project),
    when,
    describeActive(active),
    prompt === null ? `(${tilde(file)} is gone)` : oneLine(prompt, MAX_SHOWN_PROMPT_CHARS),
  ]));
}

/** Removes schedules, if all of them exist. A prompt file of the user's own stays. */
export async function removeSchedules(words: string[]): Promise<void> {
  const jobs = words.map(requireSchedule);
  for (const job of jobs) {
    await uninstallJob(job);
    removeFile(storedPromptPath(scheduleName(job.name)));
  }
}

function scheduleName(jobName: string): string {
  return jobName.slice(JOB_PREFIX.length);
}

/** The names that are in use. A schedule whose record cannot be read still has its name, its units and its prompt. */
function scheduleNames(): string[] {
  return recordedJobNames().filter((name) => name.startsWith(JOB_PREFIX)).map(scheduleName);
}

function storedPromptPath(name: string): string {
  return statePath("jobs", `${name}.txt`);
}

/** A name made from the project's, with a number if that name is in use. */
function freeNameFor(project: string): string {
  const folder = project.replace(/.*\//, "");
  const slug = folder.toLowerCase().replace(/[^a-z\d]+/g, "-").replace(/^-|-$/g, "");
  const stem = slug.slice(0, MAX_STEM_CHARS) || "prompt";
  const taken = scheduleNames();
  let name = stem;
  for (let number = 2; taken.includes(name); number++) name = `${stem}-${number}`;
  return name;
}

function checkNewName(name: string): void {
  if (!/^[a-z\d][a-z\d_-]{0,63}$/.test(name)) {
    throw new UsageError("--name takes up to 64 small letters, digits, - and _");
  }
  const record = readJobRecord(JOB_PREFIX + name);
  if ("problem" in record) throw new Error(record.problem);
  if (record.kind === "valid") {
    throw new Error(`There is a schedule "${name}" already ("claude-kit schedule rm ${name}" removes it)`);
  }
}

/** The schedule that a word names. The job's full name is valid too. */
function requireSchedule(word: string): InstalledJob {
  const names = scheduleNames();
  const name = names.find((name) => name === word || JOB_PREFIX + name === word);
  const record = name === undefined ? undefined : readJobRecord(JOB_PREFIX + name);
  if (record?.kind === "valid") return record.value;
  if (record && "problem" in record) throw new Error(record.problem);
  throw new Error(`There is no schedule "${word}"${didYouMean(word, names)}`);
}

function describeTimetable({ at, every, on }: TimetableFlags): string {
  const times = at ? `at ${at}` : `every ${every}`;
  return on ? `${times} on ${on}` : times;
}

function toRow(job: InstalledJob): ScheduleRow {
  const [, project = ""] = job.command;
  const file = job.command.at(-1) ?? "";
  const prompt = readText(file)?.trim() ?? null;
  const { state } = stateOf(job);
  const active = state === "unknown" ? null : state === "active";
  return { name: scheduleName(job.name), project, when: job.when ?? "", active, file, prompt };
}

function describeActive(active: boolean | null): string {
  if (active === null) return "unknown";
  return active ? "active" : "inactive";
}
