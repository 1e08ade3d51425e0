/** Creating and removing a worktree of 1,000 files, against git alone. */
import { repository } from "../support/repo.ts";
import { Sandbox } from "../support/sandbox.ts";
import { compare, wallMs } from "./compare.ts";

export async function worktrees(box: Sandbox) {
  const { sh } = await repository(box, "repo");
  for (let n = 0; n < 1000; n++) box.write(`repo/src/${n % 20}/${n}.txt`, `line ${n}\n`.repeat(100));
  await sh("git add .; git commit -qm files; echo rules > CLAUDE.md");
  const ours = "cd ~/repo; name=a$RANDOM$n; worktree-create $name 2>/dev/null; worktree-remove $name";
  const bare = "cd ~/repo; name=b$RANDOM$n; git worktree add -q ../$name; git worktree remove ../$name";
  return await compare(5, wallMs(box, ours), wallMs(box, bare));
}
