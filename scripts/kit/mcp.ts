/** Claude Code's MCP servers, and running one through sqz's proxy. */
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { accountOf } from "../../lib/adapters/claude/claude.ts";
import { tryGit } from "../../lib/adapters/git/git.ts";
import { home } from "../../lib/basics/paths.ts";
import { childProcess, findProgram } from "../../lib/basics/programs.ts";
import { waitFor } from "../../lib/basics/wait.ts";
import { isObject } from "../../lib/rules/shapes.ts";
import { didYouMean } from "../../lib/rules/text.ts";
import { type Path, readJson, setValue, valueAt } from "./user-files.ts";

export interface Server {
  command?: string;
  args?: string[];
}

export const isProxied = ({ command = "" }: Server): boolean => /(^|\/)sqz-mcp$/.test(command);

/** The server that a Claude started here would take for that name. */
export async function findServer(name: string): Promise<{ file: string; path: Path; server: Server }> {
  const own = join(accountOf() ?? home(), ".claude.json");
  const top = (findProgram("git") && tryGit(".", ["rev-parse", "--show-toplevel"]).stdout.trim()) || process.cwd();
  const places: [string, ...Path][] = [
    [own, "projects", top],
    ...[process.cwd(), top].map((dir): [string] => [join(dir, ".mcp.json")]),
    [own],
  ];
  const known: string[] = [];
  for (const [file, ...scope] of places) {
    const servers = valueAt(await readJson(file), [...scope, "mcpServers"]);
    const server = valueAt(servers, [name]);
    if (isObject(server)) return { file, path: [...scope, "mcpServers", name], server };
    known.push(...Object.keys(servers ?? {}));
  }
  throw new Error(`There is no MCP server "${name}"${didYouMean(name, known)}`);
}

/** Puts the proxy before the server's command as it now stands, or takes it away. */
export async function setProxy(file: string, path: Path, on: boolean): Promise<void> {
  const server = valueAt(await readJson(file), path) as Server | undefined;
  if (!server || isProxied(server) === on) return;
  const { command, args = [] } = server;
  const [first, ...rest] = on ? ["sqz-mcp", "proxy", "--", command, ...args] : args.slice(args.indexOf("--") + 1);
  await setValue(file, path, { ...server, command: first, args: rest });
}

/** An sqz-mcp without a proxy takes any arguments, and serves its own tools. So we see whether it starts a command. */
export async function hasProxy(): Promise<boolean> {
  const dir = mkdtempSync(join(tmpdir(), "claude-kit-"));
  const child = childProcess().spawn(findProgram("sqz-mcp")!, ["proxy", "--", "/bin/mkdir", join(dir, "ran")]);
  const ran = await waitFor(() => existsSync(join(dir, "ran")), 3000);
  child.stdin.destroy();
  child.kill();
  rmSync(dir, { recursive: true });
  return !!ran;
}
