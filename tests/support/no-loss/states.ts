/** The states that are more than one action in a checkout: git's settings, moved folders and damaged records. */
import type { Scene } from "./scene.ts";
import type { User } from "./user.ts";

const GIT_SETTINGS = [
  "status.showUntrackedFiles no",
  "diff.ignoreSubmodules all",
  "submodule.lib.ignore all",
  "submodule.recurse true",
  "core.fileMode false",
  "core.trustctime false",
  "core.checkStat minimal",
  "core.ignoreStat true",
  "core.autocrlf true",
  "core.untrackedCache true",
  "core.splitIndex true",
  "core.logAllRefUpdates false",
  "rebase.autoStash true",
  "rebase.updateRefs true",
  "merge.autoStash true",
  "merge.ff false",
  "pull.rebase true",
  "pull.rebase false",
  "rerere.enabled true",
  "push.default matching",
  "push.followTags true",
  "fetch.prune true",
  "color.ui always",
  "branch.main.mergeOptions --squash",
];

/** Gives the user up to four settings. */
export function setOddSettings(scene: Scene, user: User) {
  for (let left = scene.random.below(5); left > 0; left--) {
    const setting = scene.random.pick(GIT_SETTINGS);
    user.do(`sets ${setting}`, `git config ${scene.random.pick(["--global", "--local"])} ${setting}`, scene.main);
  }
}

const RECORDS = "~/.local/state/claude-tmux/worktrees";

const MISHAPS = {
  "damages the worktree's record": { script: `for file in ${RECORDS}/*.json; do [ -f $file ]; echo { > $file; done` },
  "deletes the worktree's record": { script: `rm ${RECORDS}/*.json` },
  "locks the worktree": { script: 'git worktree lock "$TREE"' },
  "deletes the worktree's folder": { script: 'rm -r "$TREE"' },
  "moves the worktree with git": { script: 'git worktree move "$TREE" "$TREE-moved"', moves: "tree" },
  "moves the worktree without git": { script: 'mv "$TREE" "$TREE-moved"', moves: "tree" },
  "moves the project and its worktrees": { script: "mv ~/code ~/code-moved", moves: "code" },
  "moves the project and its worktrees, and repairs them": {
    script: "mv ~/code ~/code-moved; cd ~/code-moved/app; git worktree repair ../app__worktrees/*",
    moves: "code",
  },
};

/** Moves or damages something, and has the scene follow a move. */
export function causeMishap(scene: Scene, user: User) {
  const name = scene.random.pick(Object.keys(MISHAPS));
  const { script, moves } = MISHAPS[name];
  if (!user.do(name, script, scene.main)) return;
  if (moves === "tree") scene.tree += "-moved";
  if (moves !== "code") return;
  scene.tree = scene.tree?.replace(scene.code, `${scene.code}-moved`);
  scene.code += "-moved";
}
