/** Docker: its devcontainers, the Claudes inside them, and the command line of `docker exec`. */
import { basename } from "node:path";
import process from "node:process";
import { type ClaudeFiles, parseClaudeFiles, PRINT_CLAUDE_FILES } from "../../lib/adapters/claude/in-container.ts";
import { findProgram, runAsync } from "../../lib/basics/programs.ts";
import { claudeArguments, parseCommandLine } from "../../lib/rules/claude-args.ts";
import { SECOND_MS } from "../../lib/rules/duration.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { arrayOf, isText, parseJsonAs } from "../../lib/rules/shapes.ts";

const LABEL = "devcontainer.local_folder";
const TIMEOUT_MS = 3000;
/** `/proc` gives the start of a process in ticks since the boot. */
const TICK_MS = 10;
/** A container's process list is not trusted, and could have a loop of parents. */
const MAX_ANCESTORS = 64;

/** A running container that has the devcontainer label. */
export interface Devcontainer {
  id: string;
  name: string;
  hostDir: string;
}

/** A Claude in a container. */
export interface ContainedClaude extends ClaudeFiles {
  pid: number;
  /** The process that `docker exec` started, which is Claude or one of its ancestors. */
  root: { argv: string[]; startedAt: number };
}

interface ContainedProcess {
  uid: number;
  pid: number;
  parent: number;
  hasTty: boolean;
  /** The start time in ticks, which is how the registry tells one run of a pid from another. */
  start: string;
  startedAt: number;
  argv: string[];
}

/** Whether the user has left Docker scanning on. */
export function isDockerOn(): boolean {
  return !/^(0|off|false|no)$/i.test(process.env.CLAUDE_TMUX_DOCKER?.trim() ?? "");
}

async function docker(...args: string[]): Promise<string> {
  const run = await runAsync([findProgram("docker") ?? "docker", ...args], { timeoutMs: TIMEOUT_MS });
  if (run.timedOut) throw new Error(`Docker did not answer in ${TIMEOUT_MS / SECOND_MS} s`);
  if (!run.ok) throw new Error(oneLine(run.stderr || run.stdout, 200));
  return run.stdout;
}

/** Whether Docker's error message says that its daemon is not running. In WSL, Docker Desktop's stub says so too. */
export function saysDockerIsStopped(message: string): boolean {
  return /cannot connect|failed to connect|daemon running|could not be found in this WSL/i.test(message);
}

/** The running devcontainers. */
export async function listDevcontainers(): Promise<Devcontainer[]> {
  const format = `[{{json .ID}},{{json .Names}},{{json (.Label "${LABEL}")}}]`;
  const output = await docker("ps", "--filter", `label=${LABEL}`, "--format", format);
  return output.split("\n").flatMap((line) => {
    const [id, name = "", hostDir = ""] = parseJsonAs(arrayOf(isText), line) ?? [];
    return id ? { id, name, hostDir } : [];
  });
}

/** The Claudes in a container that a person could be talking to, oldest first. */
export async function claudesInContainer({ id }: Devcontainer): Promise<ContainedClaude[]> {
  const processes = parseProcessList(await docker("exec", id, "sh", "-c", PRINT_PROCESSES));
  const claudes = processes.filter(isInteractiveClaude);
  // A wrapper script named "claude" looks like a Claude too, so only its child counts.
  const innermost = claudes.filter(({ pid }) => !claudes.some(({ parent }) => parent === pid));
  return await Promise.all(innermost.map(async (claude) => {
    const { uid, pid } = claude;
    // Only its own user may read a process's environment: in a container, even root may not.
    const output = await docker("exec", "--user", `${uid}`, id, "sh", "-c", PRINT_CLAUDE_FILES, "sh", `${pid}`);
    return { ...parseClaudeFiles(output, claude), pid, root: oldestAncestor(claude, processes) };
  }));
}

/** Many images have no `ps`. This script prints the uptime, then each process's owner, stat line and arguments. */
const PRINT_PROCESSES = `cat /proc/uptime; for p in /proc/[0-9]*; do
  { read -r stat < $p/stat && while read -r key uid _; do [ "$key" = Uid: ] && break; done < $p/status; } || continue
  printf '%s %s\\001' "$uid" "$stat"; tr '\\0\\n' '\\1 ' < $p/cmdline; echo
done 2>/dev/null; :`;

function parseProcessList(output: string): ContainedProcess[] {
  const [uptime, ...lines] = output.trim().split("\n");
  const bootedAt = Date.now() - parseFloat(uptime) * SECOND_MS;
  return lines.map((line) => parseProcess(line, bootedAt)).sort((a, b) => a.startedAt - b.startedAt);
}

function parseProcess(line: string, bootedAt: number): ContainedProcess {
  const [head, ...argv] = line.split("\x01");
  const [uid, pid] = head.split(" ").map(Number);
  // The program's name is in brackets, and can itself hold spaces and brackets.
  const stat = head.slice(head.lastIndexOf(")") + 2).split(" ");
  const { 1: parent, 4: tty, 19: start } = stat;
  const startedAt = bootedAt + Number(start) * TICK_MS;
  return { uid, pid, parent: Number(parent), hasTty: tty !== "0", start, startedAt, argv: argv.filter(Boolean) };
}

function isInteractiveClaude({ argv, hasTty }: ContainedProcess): boolean {
  const args = claudeArguments(argv);
  return hasTty && !!args && parseCommandLine(args).interactive;
}

function oldestAncestor(child: ContainedProcess, processes: ContainedProcess[]): ContainedProcess {
  let oldest = child;
  for (let count = 0; count < MAX_ANCESTORS; count++) {
    const parent = processes.find(({ pid }) => pid === oldest.parent);
    if (!parent) break;
    oldest = parent;
  }
  return oldest;
}

const DOCKER_PROGRAM = /^(docker|com\.docker\.cli|podman)$/;
const EXEC_OPTION_WITH_VALUE = /^(-[dit]*[uew]|--(user|env|env-file|workdir|detach-keys))$/;

/** The container and the program of a `docker exec` command line; `undefined` for any other command line. */
export function parseExec(argv: string[]): { container: string; program: string } | undefined {
  // Docker is the second word if it is a script, which an interpreter runs.
  const dockerAt = argv.slice(0, 2).findLastIndex((word) => DOCKER_PROGRAM.test(basename(word)));
  if (dockerAt < 0) return undefined;
  const execAt = argv.indexOf("exec", dockerAt);
  if (execAt < 0) return undefined;
  if (argv.slice(dockerAt, execAt).some((word) => word === "compose" || word === "run")) return undefined;

  let index = execAt + 1;
  while (argv[index]?.startsWith("-")) index += EXEC_OPTION_WITH_VALUE.test(argv[index]) ? 2 : 1;
  const [container, program] = argv.slice(index);
  return program ? { container, program: basename(program) } : undefined;
}
