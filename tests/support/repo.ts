/** Real git repositories in a sandbox. */
import { Sandbox } from "./sandbox.ts";

/** Makes "~/my repo", with one commit, and has Claude trust it. `sh` runs a line in it, or in one of its worktrees. */
export async function repository(box: Sandbox, name = "my repo") {
  box.write(
    ".gitconfig",
    '[user]\nname = t\nemail = t@t\n[init]\ndefaultBranch = main\n[protocol "file"]\nallow = always\n',
  );
  const dir = box.mkdir(name);
  const tree = (worktree: string) => `${dir}__worktrees/${worktree}`;
  const sh = async (line: string, worktree?: string) =>
    (await box.ok(["sh", "-ec", line], { cwd: worktree ? tree(worktree) : dir })).trimEnd();
  await sh(
    "git init -q; mkdir src; echo one > src/a; printf '.env\\ndata/\\nbuild/\\n' > .gitignore; git add .; git commit -qm first",
  );
  const trusted = box.onboarded();
  box.write(".claude.json", { ...trusted, projects: { ...trusted.projects, [dir]: { hasTrustDialogAccepted: true } } });
  return {
    dir,
    tree,
    sh,
    fails: (argv: string[], code = 1) => box.fails(argv, { cwd: dir, code }),
    list: async () => JSON.parse(await sh("worktree-create --list --json")),
  };
}

/** A line of shell that adds the text to a file, by default of that name, and commits it with the text as its subject. */
export function commit(text: string, file = text) {
  return `echo '${text}' >> ${file}; git add ${file}; git commit -qm '${text}'`;
}
