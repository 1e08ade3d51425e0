/** Which project an item is worked on in: the one that its `[tag]` names, or else the list's own. */
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { findProject, noSuchProject, projectName, projectNames } from "../../lib/adapters/store/projects.ts";
import { listDir, realPath } from "../../lib/basics/files.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { type Backlog, type Claim, isFileBacklog, type Item } from "./model.ts";
import { requireFirstCommit } from "./open.ts";
import { readProjectRules } from "./project-rules.ts";
import { YML_NAME } from "./yml-format.ts";

/** A name in brackets, perhaps in bold or as code. "[text](address)" is a link. */
const TAG = /^[*_`]*\[\s*([\p{L}\p{N}_][\p{L}\p{N}\p{M}_. -]*?)\s*\](?!\()/u;

/** The tag at the start of a title. */
export function tagOf(title: string): string | undefined {
  return title.match(TAG)?.[1];
}

/** The backlog, with the directory and the rules of the claim's project. An item that has a workspace keeps its project. */
export async function backlogForClaim(list: Backlog, { workspace, project, item }: Claim): Promise<Backlog> {
  const dir = workspace ? project : taggedProject(list, item);
  if (!dir || dir === list.dir) return list;
  requireFirstCommit(dir);
  return { ...list, dir, ...await readProjectRules(dir, list.config) };
}

/** A sentence for an item whose tag names no project, since it may be meant for one that the kit cannot find. */
export function describeUnknownTag(backlog: Backlog, item: Item): string | undefined {
  const tag = isFileBacklog(backlog.name) ? tagOf(item.title) : undefined;
  if (!tag || taggedProject(backlog, item)) return undefined;
  return `No project is called "${tag}", so the item is for ${tilde(backlog.dir)}; block it if it is meant for another`;
}

/** A tag is looked for among the user's projects, and then beside the list's own. Exact letter case comes first. */
function taggedProject({ name, dir, config }: Backlog, { title }: Item): string | undefined {
  const tag = isFileBacklog(name) ? tagOf(title) : undefined;
  if (!tag) return undefined;
  const matching = (names: string[]): string[] => {
    const found = names.filter((name) => name.toLowerCase() === tag.toLowerCase());
    return found.includes(tag) ? [tag] : found;
  };
  if (projectName({ dir }, config) === tag) return dir;
  for (const name of matching(projectNames(config))) {
    const project = findProject(name, config);
    const isConfigured = config.projects.has(name);
    if (isConfigured && !project.exists) throw noSuchProject(name, project, config);
    if (isConfigured || looksLikeProject(project.dir)) return project.dir;
  }
  const neighbours = matching(listDir(dirname(dir))).map((name) => realPath(join(dirname(dir), name)));
  return neighbours.find(looksLikeProject);
}

/** A tag such as "[docs]" or "[music]" must not send an item to any folder of that name. */
function looksLikeProject(dir: string): boolean {
  return [".git", YML_NAME].some((name) => existsSync(join(dir, name)));
}
