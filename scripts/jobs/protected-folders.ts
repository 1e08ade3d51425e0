/** Finds the projects that macOS's privacy protection will refuse to a job, which has none of a terminal's grants. */
import { readRecords } from "../../lib/adapters/store/conversations.ts";
import { readConfigOrDefaults } from "../../lib/basics/config.ts";
import { realFolder } from "../../lib/basics/folders.ts";
import { mayHang } from "../../lib/basics/mounts.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { protectedFolderOf } from "../../lib/basics/privacy.ts";

/** The protected folders that hold a root, a project of the config, or a conversation that may come back. */
export async function protectedFoldersInUse(): Promise<string[]> {
  const { roots, projects } = await readConfigOrDefaults();
  const configured = [...roots, ...[...projects.values()].flatMap(({ dir }) => dir ?? [])];
  const open = readRecords().records.filter(({ ended }) => ended?.how !== "closed");
  const dirs = [...configured.map((dir) => mayHang(dir) ? dir : realFolder(dir)), ...open.map(({ dir }) => dir)];
  return [...new Set(dirs.flatMap((dir) => protectedFolderOf(dir) ?? []))].sort();
}

/** The warning about those folders, if there are any. */
export function describeProtected(folders: string[]): string | undefined {
  if (!folders.length) return undefined;
  const names = folders.map(tilde).join(" and ");
  return `You have projects in ${names}, which macOS refuses to a job and its tmux server until you allow it`;
}
