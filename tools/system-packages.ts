/** Offers to install missing programs, such as tmux, with the system's package manager. */
import process from "node:process";
import { confirm, hasTerminal } from "../lib/basics/cli/ask.ts";
import { warn } from "../lib/basics/cli/errors.ts";
import { childProcess, findProgram } from "../lib/basics/programs.ts";

/** How a package manager installs, with no question of its own. */
interface PackageManager {
  install: string[];
  /** A new system has no list of packages until this has run. */
  refresh?: string[];
  /** The package of each program that does not have the program's name. */
  packages: Record<string, string>;
  refusesRoot?: boolean;
}

/** What decides the commands. */
export interface Machine {
  isRoot: boolean;
  has(program: string): boolean;
}

const ON_LINUX = { ip: "iproute2", unshare: "util-linux", ps: "procps" };

/** The system's own manager comes before Homebrew, which Linux may have too. */
const MANAGERS: Record<string, PackageManager> = {
  "apt-get": { refresh: ["update", "-qq"], install: ["install", "-y", "-qq"], packages: ON_LINUX },
  dnf: { install: ["install", "-y"], packages: { ...ON_LINUX, ip: "iproute", ps: "procps-ng" } },
  pacman: { install: ["-S", "--needed", "--noconfirm"], packages: { ...ON_LINUX, ps: "procps-ng" } },
  zypper: { install: ["install", "-y"], packages: ON_LINUX },
  apk: { install: ["add"], packages: ON_LINUX },
  brew: { install: ["install"], packages: {}, refusesRoot: true },
  port: { install: ["-N", "install"], packages: {} },
};

/** The commands that install the programs; none if the machine has no known manager, or no way to become root. */
export function planPackages(programs: string[], { isRoot, has }: Machine): string[][] {
  const name = Object.keys(MANAGERS).find(has);
  if (!name) return [];
  const { refresh, install, packages, refusesRoot } = MANAGERS[name];
  const asRoot = isRoot || refusesRoot ? [] : [["sudo", "doas"].find(has)];
  if (!asRoot.every((word) => word !== undefined)) return [];
  const installing = [...asRoot, name, ...install, ...programs.map((program) => packages[program] ?? program)];
  return refresh ? [[...asRoot, name, ...refresh], installing] : [installing];
}

/** Installs those of the programs that are missing, if the user agrees or has `agreed`. It returns those still missing. */
export function offerMissing(programs: string[], { agreed }: { agreed?: boolean }): string[] {
  const missing = programs.filter((program) => !findProgram(program));
  if (!missing.length) return [];
  const problem = `Cannot find ${missing.join(", ")}`;
  const commands = planPackages(missing, { isRoot: process.getuid?.() === 0, has: (name) => !!findProgram(name) });
  const line = commands.map((argv) => argv.join(" ")).join(" && ");
  if (!commands.length) {
    warn(`${problem}, nor a package manager that you may run (have an administrator install what is missing)`);
  } else if (!agreed && !hasTerminal()) {
    warn(`${problem} (run "${line}", or add --install-missing, which npm takes after "--")`);
  } else if (agreed || confirm(`${problem}. Run "${line}"?`, "yes")) {
    // One unreachable source fails the refresh, and the install may still succeed.
    for (const argv of commands) runVisibly(argv);
  }
  return missing.filter((program) => !findProgram(program));
}

function runVisibly([name, ...args]: string[]): void {
  const { status, signal } = childProcess().spawnSync(findProgram(name) ?? name, args, { stdio: ["inherit", 2, 2] });
  if (signal) throw new Error(`"${name}" was interrupted`);
  if (status !== 0) warn(`"${[name, ...args].join(" ")}" failed`);
}
