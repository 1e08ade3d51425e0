#!/bin/sh
// 2>/dev/null; script=$(readlink -f "$0"); . "${script%/*}/../lib/run.sh"
/** Installs the kit. */
import process from "node:process";
import { type Arguments, runScript, UsageError } from "../lib/cli.ts";
import { install } from "../lib/kit/install.ts";
import { didYouMean } from "../lib/names.ts";

const help = `
Usage: claude-kit install [options]

Puts the commands in ~/.local/bin and the hooks in ~/.claude/hooks, and adds the hooks to settings.json, keeping
the rest of it and a backup. Run it from the checkout or from dist/, once for each CLAUDE_CONFIG_DIR that you use.

  --yes       do not ask
  --dry-run   only say what would change

Examples:
  deno run -A scripts/claude-kit.ts install
  dist/claude-kit.js install --yes`;

const flags = { yes: "boolean", "dry-run": "boolean" } as const;

async function main({ flags, words: [action, ...more] }: Arguments<typeof command.flags>): Promise<number> {
  if (!action) throw new UsageError('Give a command, such as "install"');
  if (action !== "install") throw new UsageError(`Unknown command "${action}"${didYouMean(action, ["install"])}`);
  if (more.length) throw new UsageError('"install" takes no arguments');
  return await install(process.argv[1], flags["dry-run"] ? "dry run" : flags.yes ? "yes" : "ask") ? 0 : 1;
}

const command = { name: "claude-kit", help, flags };
if (import.meta.main) await runScript(command, main);
