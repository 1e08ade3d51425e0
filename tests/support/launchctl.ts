/** A stand-in for `launchctl`. Its wording, layout and exit statuses follow captures that Mac users have published. */

export const NO_SERVICE = 'Bad request.\nCould not find service "local.job" in domain for user gui: 501';
export const NO_DOMAIN = "Could not print domain: 125: Domain does not support specified action";

/** What `launchctl print` gives for a loaded agent, with that line about its last run. */
export function printedService(lastRun: string): string {
  const lines = [
    "active count = 0",
    "type = LaunchAgent",
    "state = not running",
    "arguments = {",
    "\t/Users/me/.local/bin/ensure-session",
    "\tlast exit code = 9",
    "}",
    "domain = gui/501 [100015]",
    "runs = 1",
    lastRun,
    "properties = runatload | inferred program",
  ];
  return `gui/501/local.job = {\n${lines.map((line) => `\t${line}\n`).join("")}}\n`;
}

/** The script for `box.fake`. `~/loaded` has the loaded plists, `~/last-run` a line, and `~/disabled` more lines. */
export const LAUNCHCTL = `plist=~/loaded/\${2##*/}.plist
case $1 in
print)
  [ -f "$plist" ] || { echo '${NO_SERVICE}' >&2; exit 113; }
  printf '${printedService("%s")}' "$(cat ~/last-run 2>/dev/null || echo 'last exit code = 0')" ;;
print-disabled) echo 'disabled services = {'; cat ~/disabled 2>/dev/null; echo '}' ;;
bootstrap)
  [ ! -f ~/loaded/"\${3##*/}" ] || { echo 'Bootstrap failed: 5: Input/output error' >&2; exit 5; }
  mkdir -p ~/loaded; cp "$3" ~/loaded ;;
bootout) rm "$plist" 2>/dev/null || { echo 'Boot-out failed: 3: No such process' >&2; exit 3; } ;;
esac`;
