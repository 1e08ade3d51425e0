/** Jobs as systemd user units. */
import { join } from "node:path";
import process from "node:process";
import { warn } from "../../lib/basics/cli/errors.ts";
import { xdg } from "../../lib/basics/paths.ts";
import { runChecked } from "../../lib/basics/programs.ts";
import { quoteUnit } from "../../lib/rules/quote.ts";
import { argvOf, type Job, jobEnvironment, type Manager } from "./job.ts";
import { TEMPLATES } from "./templates.ts";
import { DAYS, listOf, type Timetable } from "./timetable.ts";

function fill(template: string, key: string, values: string[] | undefined): string {
  const lines = values?.map((value) => `${key}=${value}`).join("\n");
  return template.replace(new RegExp(`^${key}=.*`, "m"), (line) => lines ?? line);
}

function calendar({ times, days }: Timetable): string[] {
  const on = days.length < 7 ? `${days.map((day) => DAYS[day].slice(0, 3)).join(",")} ` : "";
  return times.map(({ hours, minutes }) => `${on}*-*-* ${listOf(hours, 24)}:${listOf(minutes, 60)}:00`);
}

/** The unit that is enabled: the timer, if the job has one. */
function unitOf({ name, template }: Job): string {
  return `${name}.${TEMPLATES[template].timer ? "timer" : "service"}`;
}

/** Where the user's unit of that name goes. */
export function unitPath(name: string): string {
  return join(xdg("XDG_CONFIG_HOME", ".config"), "systemd/user", name);
}

function systemctl(...args: string[]): string {
  return runChecked("systemctl", "--user", ...args);
}

export const systemd: Manager = {
  name: "systemd",
  files(job) {
    const { service, timer } = TEMPLATES[job.template];
    const path = unitPath(job.name);
    const command = argvOf(job).map((word) => quoteUnit(word.split("$").join("$$"))).join(" ");
    const variables = Object.entries(jobEnvironment("C.UTF-8")).map(([name, value]) => quoteUnit(`${name}=${value}`));
    const files = { [`${path}.service`]: fill(fill(service, "ExecStart", [command]), "Environment", variables) };
    if (!timer) return files;
    const every = fill(timer, "OnUnitActiveSec", [`${job.everyMinutes}min`])
      .replace(/(?<=^OnActiveSec=)\d+(?=min)/m, (first) => `${Math.min(Number(first), job.everyMinutes!)}`);
    return { ...files, [`${path}.timer`]: fill(every, "OnCalendar", job.timetable && calendar(job.timetable)) };
  },
  enable(job) {
    systemctl("daemon-reload");
    systemctl("enable", unitOf(job));
    if (unitOf(job).endsWith(".timer")) systemctl("restart", unitOf(job));
  },
  disable(job) {
    systemctl("disable", ...unitOf(job).endsWith(".timer") ? ["--now"] : [], unitOf(job));
  },
  state(job) {
    const show = (unit: string, key: string): string => systemctl("show", "--value", `--property=${key}`, unit).trim();
    const isWaiting = !unitOf(job).endsWith(".timer") || show(unitOf(job), "ActiveState") === "active";
    const failed = show(`${job.name}.service`, "ActiveState") === "failed";
    return {
      active: show(unitOf(job), "UnitFileState") === "enabled" && isWaiting,
      detail: failed ? `its last run failed (journalctl --user -u ${job.name})` : "",
    };
  },
};

/** Whether the user's units run from boot, and on after the last logout. */
export function isLingering(): boolean {
  try {
    return runChecked("loginctl", "show-user", String(process.getuid!()), "--property=Linger").includes("=yes");
  } catch {
    return false;
  }
}

/** Turns lingering on, or says how to. */
export function linger(): void {
  if (isLingering()) return;
  try {
    runChecked("loginctl", "--no-ask-password", "enable-linger", String(process.getuid!()));
    console.log('Lingering is now on, so jobs run with nobody logged in ("loginctl disable-linger" undoes that)');
  } catch {
    warn('Until you run "sudo loginctl enable-linger $USER", jobs run only while you are logged in');
  }
}
