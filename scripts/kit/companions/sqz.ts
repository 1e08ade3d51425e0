/** sqz, whose proxy shortens the results of one MCP server. */
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { isCommandServer, mcpServerTables } from "../../../lib/adapters/claude/mcp-servers.ts";
import { tryGit } from "../../../lib/adapters/git/git.ts";
import { UsageError } from "../../../lib/basics/cli/errors.ts";
import { tilde } from "../../../lib/basics/paths.ts";
import { childProcess, findProgram } from "../../../lib/basics/programs.ts";
import { waitFor } from "../../../lib/basics/wait.ts";
import { type JsonPath, keysOfObject, valueAt } from "../../../lib/rules/json-path.ts";
import { isObject } from "../../../lib/rules/shapes.ts";
import { didYouMean } from "../../../lib/rules/text.ts";
import { isProxied } from "../sqz-proxy.ts";
import { readUserJson } from "../user-files.ts";
import type { Companion } from "./companion.ts";

const PROXY_START_TIMEOUT_MS = 3000;

/** How sqz is wired. The argument is the server's name. */
export const SQZ: Companion = {
  program: "sqz-mcp",
  howToGet: "npm install -g sqz-cli",
  note: "Sessions that are running keep the old server until they start again.",
  takesArgument: true,
  async plan({ programPath, argument: name }) {
    if (!name) throw new UsageError('Name the MCP server, as in "claude-kit wire sqz github"');
    const { file, path, server } = await findServer(name);
    if (!isCommandServer(server)) throw new Error(`Cannot wrap "${name}": sqz takes only a server that is a command`);
    if (isProxied(server)) return [];
    if (!await hasProxyMode(programPath)) {
      throw new Error("This sqz-mcp has no proxy mode, which 1.0.9 and earlier lack (upgrade it)");
    }
    return [{ what: `run ${name} through sqz-mcp, in ${tilde(file)}`, edit: { kind: "proxy", file, path } }];
  },
};

/** The definition that a Claude started in this directory would use for that name. */
async function findServer(name: string): Promise<{ file: string; path: JsonPath; server: object }> {
  const cwd = process.cwd();
  const known: string[] = [];
  for (const { file, path } of mcpServerTables({ cwd, repoTop: findRepoTop() ?? cwd })) {
    const servers = valueAt(await readUserJson(file), path);
    const server = valueAt(servers, [name]);
    if (isObject(server)) return { file, path: [...path, name], server };
    known.push(...keysOfObject(servers));
  }
  throw new Error(`There is no MCP server "${name}"${didYouMean(name, known)}`);
}

function findRepoTop(): string | undefined {
  if (!findProgram("git")) return undefined;
  return tryGit(".", ["rev-parse", "--show-toplevel"]).stdout.trim() || undefined;
}

/** An sqz-mcp without a proxy accepts any arguments and serves its own tools, so the test is whether it starts a command. */
async function hasProxyMode(sqzMcp: string): Promise<boolean> {
  const dir = mkdtempSync(join(tmpdir(), "claude-kit-"));
  const proof = join(dir, "ran");
  const child = childProcess().spawn(sqzMcp, ["proxy", "--", "/bin/mkdir", proof]);
  const hasRun = await waitFor(() => existsSync(proof), PROXY_START_TIMEOUT_MS);
  child.stdin.destroy();
  child.kill("SIGKILL");
  rmSync(dir, { recursive: true });
  return hasRun === true;
}
