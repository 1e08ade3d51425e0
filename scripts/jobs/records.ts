/** The record of each installed job, in `jobs/<name>.json` of our state directory. */
import { listDir, removeFile, writeAtomic } from "../../lib/basics/files.ts";
import { statePath } from "../../lib/basics/paths.ts";
import { type Format, readAllStored, readStored, readStoredOrSetAside, type Stored } from "../../lib/basics/stored.ts";
import { arrayOf, isNumber, isText, objectWith, oneOf, optional } from "../../lib/rules/shapes.ts";
import type { Job } from "./job.ts";
import type { TimesOfDay, Timetable } from "./timetable.ts";

/** A job as it was installed. */
export interface InstalledJob extends Job {
  version: 1;
  /** "launchd", "systemd" or "cron". */
  manager: string;
  /** The plist or the units that were written for the job. */
  paths: string[];
}

const isTimesOfDay = objectWith<TimesOfDay>({ hours: arrayOf(isNumber), minutes: arrayOf(isNumber) });
const isTimetable = objectWith<Timetable>({ times: arrayOf(isTimesOfDay), days: arrayOf(isNumber) });

/** The format of `jobs/` in the state directory. */
export const JOB_FORMAT: Format<InstalledJob> = {
  isValid: objectWith<InstalledJob>({
    version: oneOf(1),
    name: isText,
    template: isText,
    command: arrayOf(isText),
    everyMinutes: optional(isNumber),
    timetable: optional(isTimetable),
    when: optional(isText),
    manager: isText,
    paths: arrayOf(isText),
  }),
  fix: "repair it, or move it away and install the job again",
};

function recordPath(name: string): string {
  return statePath("jobs", `${name}.json`);
}

/** The name of every job that has a record, including a record that cannot be read. */
export function recordedJobNames(): string[] {
  const files = listDir(statePath("jobs")).filter((file) => /^[^.].*\.json$/.test(file));
  return files.sort().map((file) => file.replace(/\.json$/, ""));
}

/** Every record that can be read, and a sentence for each that cannot. */
export function readJobRecords(): { values: InstalledJob[]; problems: string[] } {
  return readAllStored(recordedJobNames().map(recordPath), JOB_FORMAT);
}

/** One job's record. */
export function readJobRecord(name: string): Stored<InstalledJob> {
  return readStored(recordPath(name), JOB_FORMAT);
}

/** The record that an install is about to replace. A damaged record is set aside, and a newer one is an error. */
export function readJobRecordToReplace(name: string): InstalledJob | undefined {
  return readStoredOrSetAside(recordPath(name), JOB_FORMAT);
}

/** Stores a job's record. */
export function writeJobRecord(job: InstalledJob): void {
  writeAtomic(recordPath(job.name), `${JSON.stringify(job)}\n`);
}

/** Deletes a job's record. */
export function removeJobRecord(name: string): void {
  removeFile(recordPath(name));
}
