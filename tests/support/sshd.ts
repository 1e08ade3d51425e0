/** A real sshd on loopback that logs in to another sandbox. nss_wrapper gives both ends a home of their own. */
import { existsSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import process from "node:process";
import { listDir } from "../../lib/basics/files.ts";
import { findProgram } from "../../lib/basics/programs.ts";
import { Sandbox, until } from "./sandbox.ts";

const SSHD = findProgram("sshd", "/usr/sbin:/usr/bin");
const WRAPPER = ["", ...listDir("/usr/lib")].map((dir) => `/usr/lib/${dir}/libnss_wrapper.so`).find((path) =>
  existsSync(path)
);

export const canServeSsh = !!(SSHD && WRAPPER && findProgram("ssh"));

/** A port that takes connections and never says a word. */
export async function silentPort() {
  const server = createServer((socket) => socket.on("error", () => {}).resume());
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  return { port: (server.address() as AddressInfo).port, [Symbol.dispose]: () => void server.close() };
}

function asOwnUser(box: Sandbox, shell: string) {
  const [uid, gid] = [process.getuid!(), process.getgid!()];
  const passwd = box.write("passwd", `tester:x:${uid}:${gid}::${box.home}:${shell}\n`);
  return [
    `LD_PRELOAD=${WRAPPER}`,
    `NSS_WRAPPER_PASSWD=${passwd}`,
    `NSS_WRAPPER_GROUP=${box.write("group", `tester:x:${gid}:\n`)}`,
  ];
}

/** Makes `remote` the host "work" of `local`. `others` are further hosts, each a port on loopback. */
export async function connect(local: Sandbox, remote: Sandbox, others: Record<string, number> = {}) {
  const free = await silentPort();
  free[Symbol.dispose]();
  await remote.ok(["ssh-keygen", "-qt", "ed25519", "-N", "", "-C", "", "-f", "key"], {
    env: Object.fromEntries(asOwnUser(remote, "/bin/sh").map((pair) => pair.split("="))),
  });
  const env = Object.entries({ ...remote.env, PATH: `${remote.root}/bin:/usr/bin:/bin` }).filter(([name]) =>
    name !== "TERM"
  );
  const settings = remote.write(
    "sshd_config",
    `ListenAddress 127.0.0.1:${free.port}
HostKey ${remote.path("key")}
AuthorizedKeysFile ${remote.path("key.pub")}
StrictModes no
PidFile none
SetEnv ${env.map((pair) => pair.join("=")).join(" ")}\n`,
  );
  const login = asOwnUser(remote, findProgram("fish") ?? "/bin/sh");
  remote.write(".config/fish/config.fish", "echo Welcome\n");
  // sshd takes a hang-up for an order to restart.
  await remote.tmux(
    "-L",
    "sshd",
    "new",
    "-d",
    "sh",
    "-c",
    `"$@" & trap 'kill $!' HUP; wait`,
    "sh",
    "env",
    ...login,
    SSHD!,
    "-De",
    "-f",
    settings,
  );
  const hosts = Object.entries({ work: free.port, ...others }).map(([name, port]) => `Host ${name}\nPort ${port}\n`);
  const config = local.write(
    ".ssh/config",
    `HostName 127.0.0.1
IdentityFile ${remote.path("key")}
StrictHostKeyChecking accept-new
LogLevel ERROR\n${hosts.join("")}`,
  );
  local.fake("ssh", `${asOwnUser(local, "/bin/sh").join(" ")} exec ${findProgram("ssh")} -F ${config} "$@"`);
  await until("sshd answers", async () => (await local.run(["ssh", "work", "true"])).code === 0);
}
