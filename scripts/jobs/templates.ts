/** The files of `launchd/` and `systemd/`, which the build embeds in each script that installs a job. */
import backlogPlist from "../../launchd/local.claude-backlog.plist" with { type: "text" };
import ensurePlist from "../../launchd/local.claude-ensure-session.plist" with { type: "text" };
import keepPlist from "../../launchd/local.claude-keep-restore.plist" with { type: "text" };
import restorePlist from "../../launchd/local.claude-restore.plist" with { type: "text" };
import schedulePlist from "../../launchd/local.claude-schedule.plist" with { type: "text" };
import snapshotPlist from "../../launchd/local.claude-snapshot.plist" with { type: "text" };
import backlogService from "../../systemd/claude-backlog.service" with { type: "text" };
import backlogTimer from "../../systemd/claude-backlog.timer" with { type: "text" };
import ensureService from "../../systemd/claude-ensure-session.service" with { type: "text" };
import keepService from "../../systemd/claude-keep-restore.service" with { type: "text" };
import keepTimer from "../../systemd/claude-keep-restore.timer" with { type: "text" };
import restoreService from "../../systemd/claude-restore.service" with { type: "text" };
import scheduleService from "../../systemd/claude-schedule.service" with { type: "text" };
import scheduleTimer from "../../systemd/claude-schedule.timer" with { type: "text" };
import snapshotService from "../../systemd/claude-snapshot.service" with { type: "text" };
import snapshotTimer from "../../systemd/claude-snapshot.timer" with { type: "text" };

/** One job's templates. A job that runs at login has no timer. */
export interface JobTemplate {
  plist: string;
  service: string;
  timer?: string;
}

/** The templates, by the name of their unit. */
export const TEMPLATES: Record<string, JobTemplate> = {
  "claude-restore": { plist: restorePlist, service: restoreService },
  "claude-ensure-session": { plist: ensurePlist, service: ensureService },
  "claude-keep-restore": { plist: keepPlist, service: keepService, timer: keepTimer },
  "claude-snapshot": { plist: snapshotPlist, service: snapshotService, timer: snapshotTimer },
  "claude-backlog": { plist: backlogPlist, service: backlogService, timer: backlogTimer },
  "claude-schedule": { plist: schedulePlist, service: scheduleService, timer: scheduleTimer },
};
