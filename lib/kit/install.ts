/** Plans and carries out an installation: commands, hooks, skills and our entries in `settings.json`. */
import { existsSync, lstatSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import { confirm } from "../ask.ts";
import { hasTerminal, warn } from "../cli.ts";
import { ifPresent, readText, realPath, writeAtomic } from "../files.ts";
import { scan } from "../observe.ts";
import { tilde } from "../paths.ts";
import { findProgram, joinPaths, rememberPath } from "../programs.ts";
import { quoteShell } from "../quote.ts";
import { build, isBuilt } from "./build.ts";
import { binDir, type Change, COMMANDS, HOOKS, signature, WIRINGS, WORKTREE_WIRINGS } from "./contents.ts";
import { planSection, planSkills } from "./skills.ts";
import { installedPath, settingsFile, type Wanted, wire } from "./settings.ts";

/** What is installed only on request. */
export interface Extras {
  statusLine?: boolean;
  worktrees?: boolean;
  recall?: boolean;
}

/** Installs the kit that `script` is part of, a checkout or a `dist/`. False means that the user said no. */
export async function install(
  script: string,
  answer: "yes" | "ask" | "dry run",
  { statusLine, worktrees, recall }: Extras = {},
): Promise<boolean> {
  const wirings = [...WIRINGS, ...worktrees ? WORKTREE_WIRINGS : []].filter(({ hook }) => !isForeign(hook));
  const changes = [
    ...planFiles(await findBuilt(script)),
    ...planSkills(),
    ...worktrees ? planSection("worktrees", answer === "ask") : [],
    ...recall ? planSection("recall", answer === "ask") : [],
    ...await planSettings({ wirings, statusLine }),
  ];
  if (!changes.length) console.log("claude-tmux-kit is installed and up to date");
  else console.log("%s", ["Installing claude-tmux-kit will:", ...changes.map(({ what }) => `  ${what}`)].join("\n"));
  if (answer === "dry run") return true;
  if (changes.length && answer === "ask") {
    if (!hasTerminal()) throw new Error('Cannot ask without a terminal, so nothing was changed (add "--yes")');
    if (!confirm("Install?", true)) return false;
  }
  for (const change of changes) await change.make();
  rememberPath();
  // A Claude that is running now gets the hook too, but would be recorded only at its next event.
  if (findProgram("tmux")) await scan();
  if (changes.length) console.log("Installed");
  if (!joinPaths(process.env.PATH).split(":").includes(binDir())) {
    warn(`${tilde(binDir())} is not on your PATH; add to your shell's profile: export PATH="$HOME/.local/bin:$PATH"`);
  }
  return true;
}

/** None if the script is the installed copy, which has only settings to add. */
async function findBuilt(script: string): Promise<string | undefined> {
  const dir = dirname(realPath(script));
  const root = dirname(dir);
  if (realPath(script).endsWith(".ts")) {
    if (!isBuilt(root)) await build(root);
    return join(root, "dist");
  }
  const missing = [...COMMANDS, ...HOOKS].find((name) => !existsSync(join(dir, `${name}.js`)));
  if (missing && realPath(script) === realPath(installedPath("claude-kit"))) return undefined;
  if (missing) {
    throw new Error(`Cannot install: ${missing}.js is not beside this file (run it from the checkout or dist/)`);
  }
  return dir;
}

/** Whether another program is where this one of ours would go. */
function isForeign(name: string): boolean {
  const present = ifPresent(() => lstatSync(installedPath(name)));
  const text = readText(installedPath(name));
  return !!present && !text?.includes(signature(name)) &&
    !(present.isSymbolicLink() && text?.includes("/../lib/run.sh"));
}

function planFiles(dist: string | undefined): Change[] {
  if (!dist && !existsSync(installedPath(HOOKS[0]))) {
    throw new Error("Cannot install for this account from here (run it from the checkout or dist/)");
  }
  return (dist ? [...COMMANDS, ...HOOKS] : []).flatMap((name) => {
    const path = installedPath(name);
    // Timers and hooks may not have the runtime on their PATH.
    const text = readText(join(dist!, `${name}.js`))!
      .replace("installed_with=''", () => `installed_with=${quoteShell(process.execPath)}`);
    const present = ifPresent(() => lstatSync(path));
    const old = present && readText(path);
    if (old === text || (present?.isSymbolicLink() && !isForeign(name))) return [];
    const make = (): void => writeAtomic(path, text, 0o755);
    if (!present || old?.includes(signature(name))) {
      return { what: `${present ? "update" : "add"} ${tilde(path)}`, make };
    }
    if (name === "session-track") throw new Error(`Cannot install: ${tilde(path)} is not ours (move it away first)`);
    warn(`Leaving ${tilde(path)} alone, since it is not ours (move it away and install again to get ours)`);
    return [];
  });
}

async function planSettings(wanted: Wanted): Promise<Change[]> {
  const { added } = await wire(readText(settingsFile()), wanted);
  if (!added.length) return [];
  const make = async (): Promise<void> => {
    // Read again: Claude may have changed it while we were asking. A link, as into dotfiles, stays a link.
    const file = realPath(settingsFile());
    const before = readText(file);
    const { text } = await wire(before, wanted);
    if (before === undefined) return writeAtomic(file, text);
    const backup = `${settingsFile()}.backup-${new Date().toISOString().replace(/[-:]|\..*/g, "")}`;
    writeAtomic(backup, before);
    writeAtomic(file, text, statSync(file).mode & 0o777);
    console.log("%s", `Your settings as they were: ${tilde(backup)}`);
  };
  return [{ what: `add entries to ${tilde(settingsFile())}: ${added.join(", ")}`, make }];
}
