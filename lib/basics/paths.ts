/** Where the kit keeps its files. */
import { isAbsolute, join } from "node:path";
import process from "node:process";

/** The user's home directory, also where `HOME` is not set. */
export function home(): string {
  return process.env.HOME || process.getBuiltinModule("node:os").homedir();
}

/** The directory that an XDG variable names, or its default below the home. */
export function xdg(variable: string, fallback: string): string {
  const value = process.env[variable];
  return value && isAbsolute(value) ? value : join(home(), fallback);
}

/** The optional settings file. */
export function configFile(): string {
  return join(xdg("XDG_CONFIG_HOME", ".config"), "claude-tmux", "config.jsonc");
}

/** A path in the kit's state directory. */
export function statePath(...parts: string[]): string {
  return join(xdg("XDG_STATE_HOME", ".local/state"), "claude-tmux", ...parts);
}

/** A path in `~/.claude-tmux`. Users mount it into containers, so nothing in it is trusted. */
export function untrustedStatusPath(...parts: string[]): string {
  return join(home(), ".claude-tmux", ...parts);
}

/** Expands a leading `~`. */
export function expandHome(path: string): string {
  return path.replace(/^~(?=\/|$)/, home);
}

/** A path as users write it, with `~` for their home. */
export function tilde(path: string): string {
  return isWithin(path, home()) ? `~${composed(path).slice(composed(home()).length)}` : path;
}

/** Whether the path is the directory or lies below it. */
export function isWithin(path: string, dir: string): boolean {
  return composed(`${path}/`).startsWith(composed(`${dir}/`));
}

/**
 * A name or path as Claude Code spells it. On macOS it composes accents (NFC), while the system reports them as they
 * are stored, and the disk takes either form. On Linux the two forms are two names.
 */
export function composed(path: string): string {
  return process.platform === "darwin" ? path.normalize() : path;
}
