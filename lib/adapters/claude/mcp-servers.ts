/** Where Claude Code keeps the definitions of MCP servers, and their shape. */
import { join } from "node:path";
import { home } from "../../basics/paths.ts";
import type { JsonPath } from "../../rules/json-path.ts";
import { arrayOf, isText, objectWith, optional } from "../../rules/shapes.ts";
import { accountOf } from "./claude.ts";

/** A server that Claude starts as a program. A server at a URL has no `command`. */
export interface CommandServer {
  command: string;
  args?: string[];
}

/** Whether a server's definition is that of a program. */
export const isCommandServer = objectWith<CommandServer>({ command: isText, args: optional(arrayOf(isText)) });

/** The objects that hold servers by name, for a Claude started in `cwd`. The first that has a name wins. */
export function mcpServerTables(
  { cwd, repoTop }: { cwd: string; repoTop: string },
): { file: string; path: JsonPath }[] {
  const userFile = join(accountOf() ?? home(), ".claude.json");
  return [
    { file: userFile, path: ["projects", repoTop, "mcpServers"] },
    { file: join(cwd, ".mcp.json"), path: ["mcpServers"] },
    { file: join(repoTop, ".mcp.json"), path: ["mcpServers"] },
    { file: userFile, path: ["mcpServers"] },
  ];
}
