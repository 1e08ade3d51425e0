/** Puts sqz's proxy in front of an MCP server's command, and takes it away again. */
import { type CommandServer, isCommandServer } from "../../lib/adapters/claude/mcp-servers.ts";
import { type JsonPath, valueAt } from "../../lib/rules/json-path.ts";
import { readUserJson, setValue } from "./user-files.ts";

/** Whether the server already runs through the proxy. */
export function isProxied({ command }: CommandServer): boolean {
  return /(^|\/)sqz-mcp$/.test(command);
}

/** Wraps the command of the server that is defined at that path. */
export async function addProxy(file: string, path: JsonPath): Promise<void> {
  const server = valueAt(await readUserJson(file), path);
  if (!isCommandServer(server) || isProxied(server)) return;
  const args = ["proxy", "--", server.command, ...server.args ?? []];
  await setValue(file, path, { ...server, command: "sqz-mcp", args });
}

/** Unwraps the server's command as it now stands, so that the user's later changes to the server stay. */
export async function removeProxy(file: string, path: JsonPath): Promise<void> {
  const server = valueAt(await readUserJson(file), path);
  if (!isCommandServer(server) || !isProxied(server)) return;
  const proxyArgs = server.args ?? [];
  const [command, ...args] = proxyArgs.slice(proxyArgs.indexOf("--") + 1);
  await setValue(file, path, { ...server, command, args });
}
