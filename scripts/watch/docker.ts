/** Docker: its devcontainers, the Claudes inside them, and the command line of `docker exec`. */
import { basename } from "node:path";
import process from "node:process";
import { parseRegistryEntry, type RegistryEntry } from "../../lib/adapters/claude/registry.ts";
import type { TranscriptEntry } from "../../lib/adapters/claude/transcript.ts";
import { tryJson } from "../../lib/basics/files.ts";
import { findProgram, runAsync } from "../../lib/basics/programs.ts";
import { claudeArguments, parseCommandLine } from "../../lib/rules/claude-args.ts";
import { oneLine } from "../../lib/rules/quote.ts";

const LABEL = "devcontainer.local_folder";
const TIMEOUT_MS = 3000;

export interface Devcontainer {
  id: string;
  name: string;
  hostDir: string;
}

/** A Claude in a container. */
export interface Inside {
  pid: number;
  dir: string;
  configDir: string;
  entry?: RegistryEntry;
  /** The end of its transcript, last line first. */
  lines: { entry: TranscriptEntry; offset: number }[];
  /** The process that `docker exec` started, which is Claude or one of its ancestors. */
  root: { argv: string[]; startedAt: number };
}

/** Whether the user has left Docker scanning on. */
export function isDockerOn(): boolean {
  return !/^(0|off|false|no)$/i.test(process.env.CLAUDE_TMUX_DOCKER?.trim() ?? "");
}

async function docker(...args: string[]): Promise<string> {
  const run = await runAsync([findProgram("docker")!, ...args], { timeoutMs: TIMEOUT_MS });
  if (run.ok) return run.stdout;
  throw new Error(run.timedOut ? `Docker did not answer in ${TIMEOUT_MS / 1000} s` : oneLine(run.stderr, 200));
}

/** The running devcontainers. */
export async function listDevcontainers(): Promise<Devcontainer[]> {
  const format = `[{{json .ID}},{{json .Names}},{{json (.Label "${LABEL}")}}]`;
  return (await docker("ps", "--filter", `label=${LABEL}`, "--format", format)).split("\n").flatMap((line) => {
    const [id, name, hostDir] = tryJson<string[]>(line) ?? [];
    return id ? { id, name, hostDir } : [];
  });
}

/** Many images have no `ps`. It prints the uptime, then for each process its owner, its stat line and its words. */
const LIST_PROCESSES = `cat /proc/uptime; for p in /proc/[0-9]*; do
  { read -r stat < $p/stat && while read -r key uid _; do [ "$key" = Uid: ] && break; done < $p/status; } || continue
  printf '%s %s\\001' "$uid" "$stat"; tr '\\0\\n' '\\1 ' < $p/cmdline; echo
done 2>/dev/null; :`;

/** Prints the account, the directory, the registry entry and the transcript's end of the Claude with the pid $1. */
const READ_CLAUDE = `exec 2>/dev/null; variable() { tr '\\0' '\\n' < /proc/$1/environ | sed -n "s/^$2=//p"; }
account=$(variable $1 CLAUDE_CONFIG_DIR); account=\${account:-$(variable $1 HOME)/.claude}
entry=$(cat "$account/sessions/$1.json")
printf '%s\\0' "$account" "$(readlink /proc/$1/cwd)" "$entry"
id=$(printf '%s\\n' "$entry" | sed -n 's/.*"sessionId": *"\\([0-9A-Za-z_-]*\\)".*/\\1/p')
for file in "$account"/projects/*/"$id".jsonl; do tail -c 1000000 "$file"; break; done; :`;

/** The Claudes in a container that a person could be talking to. */
export async function claudesInContainer({ id }: Devcontainer): Promise<Inside[]> {
  const [uptime, ...rows] = (await docker("exec", id, "sh", "-c", LIST_PROCESSES)).trim().split("\n");
  const bootedAt = Date.now() - parseFloat(uptime) * 1000;
  const all = rows.map((row) => {
    const [head, ...argv] = row.split("\x01");
    const [uid, pid] = head.split(" ").map(Number);
    const stat = head.slice(head.lastIndexOf(")") + 2).split(" ");
    return { uid, pid, parent: Number(stat[1]), hasTty: stat[4] !== "0", start: stat[19], argv: argv.filter(Boolean) };
  }).sort((a, b) => Number(a.start) - Number(b.start));
  const line = (pid: number, left = 64): typeof all =>
    all.filter((one) => one.pid === pid && left).flatMap((one) => [one, ...line(one.parent, left - 1)]);
  const claudes = all.filter(({ argv, hasTty }) => {
    const args = claudeArguments(argv);
    return hasTty && args && parseCommandLine(args).interactive;
  });
  // Of a wrapper script and the Claude that it runs, the inner one counts.
  const innermost = claudes.filter(({ pid }) => !claudes.some(({ parent }) => parent === pid));
  return await Promise.all(innermost.map(async ({ uid, pid, start, argv }): Promise<Inside> => {
    // Only its own user may read a process's environment: in a container, even root may not.
    const output = await docker("exec", "--user", `${uid}`, id, "sh", "-c", READ_CLAUDE, "sh", `${pid}`);
    const [configDir, dir = "", registered, tail = ""] = output.split("\0");
    const info = { id: { pid, start }, parent: 0, group: 0, foregroundGroup: 0 };
    const root = line(pid).at(-1)!;
    return {
      pid,
      dir,
      configDir,
      entry: parseRegistryEntry(registered, pid, { get: () => info, argv: () => argv }),
      lines: tail.split("\n").reverse().flatMap((text) => tryJson<TranscriptEntry>(text) ?? [])
        .map((entry) => ({ entry, offset: 0 })),
      root: { argv: root.argv, startedAt: bootedAt + Number(root.start) * 10 },
    };
  }));
}

/** The container and the program of a `docker exec` command line; `undefined` if it is another. */
export function parseExec(argv: string[]): { container: string; program: string } | undefined {
  const at = argv.slice(0, 2).findLastIndex((word) => /^(docker|com\.docker\.cli|podman)$/.test(basename(word)));
  let index = at < 0 ? -1 : argv.indexOf("exec", at);
  if (index < 0 || argv.slice(at, index).some((word) => word === "compose" || word === "run")) return undefined;
  while (argv[++index]?.startsWith("-")) {
    if (/^(-[dit]*[uew]|--(user|env|env-file|workdir|detach-keys))$/.test(argv[index])) index++;
  }
  return argv[index + 1] ? { container: argv[index], program: basename(argv[index + 1]) } : undefined;
}
