/** Creating, removing and merging a worktree of 1,000 files, against the same steps in git alone. */
import { repository } from "../support/repo.ts";
import { Sandbox } from "../support/sandbox.ts";
import { compare, wallMs } from "./compare.ts";

const ROUNDS = 5;
const PACKAGE_FILES = 20_000;

const FILL = "cp -R ~/packages node_modules";
const WORK = "echo $name > $name; git add $name; git commit -qm $name";
const MOVE_MAIN = "echo $name >> log; git add log; git commit -qm log";
const CHECK = 'cd ../$name; test -z "$(git status --porcelain)"';
const REBASE_AND_TEST = "git rebase -q main; sh -c true; commit=$(git rev-parse HEAD); cd ~/repo";
const LAND = "git merge -q --ff-only $commit; git worktree remove ../$name; git branch -qD $name";
/** The steps of worktree-merge, which rebases and tests in a scratch worktree. */
const SAME_STEPS = `${CHECK}; git worktree add -q --detach ../scratch; cd ../scratch; ${REBASE_AND_TEST}
  git worktree remove ../scratch; ${LAND}`;
/** What a person types: the rebase is in the worktree itself, where a failed test leaves the branch changed. */
const IN_PLACE = `${CHECK}; ${REBASE_AND_TEST}; ${LAND}`;

export async function worktrees(box: Sandbox) {
  const { sh } = await repository(box, "repo");
  for (let n = 0; n < 1000; n++) box.write(`repo/src/${n % 20}/${n}.txt`, `line ${n}\n`.repeat(100));
  for (let n = 0; n < PACKAGE_FILES; n++) box.write(`packages/${n % 1000}/${n}.js`, `export default ${n};\n`);
  await sh("echo node_modules >> .gitignore; git add .; git commit -qm files; echo rules > CLAUDE.md");
  const plain = await createAndRemove(box, ":");
  const withPackages = await createAndRemove(box, FILL);
  box.configure({ worktrees: { test: "true" } });
  return { plain, withPackages, merge: await merge(box, SAME_STEPS), mergeInPlace: await merge(box, IN_PLACE) };
}

/** `setup` runs in the new worktree, on both sides. */
function createAndRemove(box: Sandbox, setup: string) {
  const ours = `cd ~/repo; name=a$RANDOM$n; cd "$(worktree-create $name 2>/dev/null)"; ${setup}
    cd ~/repo; worktree-remove $name`;
  const bare = `cd ~/repo; name=b$RANDOM$n; git worktree add -q ../$name; cd ../$name; ${setup}
    cd ~/repo; git worktree remove ../$name`;
  return compare(ROUNDS, wallMs(box, ours), wallMs(box, bare));
}

/** Each side lands five worktrees, each with one commit, on a main that has moved since they were made. */
function merge(box: Sandbox, baseline: string) {
  const afterPreparing = (create: string, land: string) => async () => {
    const prepare = `for n in 1 2 3 4 5; do name=m$n; cd ~/repo; ${create}; ${WORK}; cd ~/repo; ${MOVE_MAIN}; done`;
    await box.ok([
      "sh",
      "-ec",
      `cd ~/repo; git rm -q --ignore-unmatch m?; git commit -qm tidy --allow-empty; ${prepare}`,
    ]);
    return await wallMs(box, `cd ~/repo; name=m$n; ${land}`)();
  };
  const ours = afterPreparing('cd "$(worktree-create $name)"', "worktree-merge $name 2>/dev/null");
  return compare(ROUNDS, ours, afterPreparing("git worktree add -q ../$name; cd ../$name", baseline));
}
