/**
 * Stands in for Docker. The container is real enough: its own processes, /proc and home, with the real Claude Code in
 * it. Only the `docker` command is made up, and a second tmux server plays the engine that owns its terminals.
 */
import { spawnSync } from "node:child_process";
import { readProcesses } from "../../lib/basics/processes.ts";
import { Sandbox, until } from "./sandbox.ts";

export const CONTAINER = { id: "7c0a4608d68a", name: "relaxed_mahavira" };
const UNSHARE = ["unshare", "--map-current-user", "--keep-caps", "--pid", "--fork", "--kill-child", "--mount-proc"];

export const canContain = spawnSync(UNSHARE[0], [...UNSHARE.slice(1), "true"]).status === 0;

/** Starts it, for the host's `~/myapp`. `mounts` are the folders of the host's home that it has too. */
export async function startContainer(box: Sandbox, ...mounts: string[]) {
  const [home, workspace] = [box.mkdir("inside/home"), box.mkdir("myapp")];
  box.write("inside/home/.claude.json", {
    ...box.onboarded(),
    projects: { [workspace]: { hasTrustDialogAccepted: true } },
  });
  const binds = mounts.map((name) => `mount --bind ${box.mkdir(name)} ${box.mkdir(`inside/home/${name}`)}; `).join("");
  const init = `${binds}touch ${box.path("started")}; while :; do sleep 1; done`;
  const holder = Number(
    await box.tmux(
      "-L",
      "engine",
      "new",
      "-dP",
      "-F#{pane_pid}",
      "sh",
      "-c",
      `${UNSHARE.join(" ")} sh -c '${init}' & trap 'kill -9 $!' HUP; wait`,
    ),
  );
  await box.tmux("-L", "engine", "set", "-g", "status", "off");
  await until("it has started", () => box.read("started") !== undefined);
  const child = (pid: number) => readProcesses().children(pid)[0].id.pid;
  const enter = `nsenter --preserve-credentials -U -m -p -t ${child(child(holder))} ` +
    `env -C ${workspace} -u TMUX -u TMUX_PANE HOME=${home} TMUX_TMPDIR=${home} DEVCONTAINER=true`;
  const calls = box.fake(
    "docker",
    `[ -e ${box.path("hung")} ] && { while [ -e ${box.path("hung")} ]; do sleep 0.1; done; exit 1; }
[ -e ${
      box.path("stopped")
    } ] && { echo "Cannot connect to the Docker daemon. Is the docker daemon running?" >&2; exit 1; }
case "$1 $2" in
  ps*) echo '${JSON.stringify([CONTAINER.id, CONTAINER.name, workspace])}' ;;
  "exec -it") shift 3; TMUX= tmux -L engine new ${enter} "$@" ;;
  "exec --user") shift 4; exec ${enter} "$@" ;;
  exec*) shift 2; exec ${enter} "$@" ;;
esac`,
  );
  delete box.env.CLAUDE_TMUX_DOCKER;
  return { calls };
}
