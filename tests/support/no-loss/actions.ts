/**
 * What users do, as shell commands that run in a checkout. `$T` is a word that no other action has, so no other copy
 * of what an action writes can hide its loss. An action may fail, such as a commit in a paused merge.
 */

/** The shell functions that the actions share. */
export const HELPERS = `
  put() { mkdir -p "$(dirname "$1")"; echo "$T $1 $2" >> "$1"; }
  commit() { put "$@"; git add -- "$1"; git commit -qm "$T $1 $2" -- "$1"; }
  repo() { git init -q --template= "$1"; (cd "$1"; commit code "$1"); }
  diverge() { git switch -qc "side-$T"; commit shared theirs; git switch -q -; commit shared ours; }
  in_lib() { [ -e lib/.git ]; cd lib; }
`;

export const COMMIT = { "commits": "commit work-$T" };

/** These leave `git status` clean, or nearly, so a command has reason to go on. */
export const QUIET = {
  ...COMMIT,
  "commits to a file that others change too": "commit shared",
  "amends a commit": "commit work-$T; put work-$T again; git commit -q --amend -m $T -- work-$T",
  "resets a commit away": "commit dropped-$T; git reset -q --keep HEAD~",
  "commits on a detached HEAD, and goes back": "git switch -q --detach; commit dropped-$T; git switch -q @{-1}",
  "commits on a branch, and deletes it": "git switch -qc $T; commit dropped-$T; git switch -q -; git branch -qD $T",
  "keeps a commit in a ref of the checkout's own": `put kept-$T; git add kept-$T
    git update-ref refs/worktree/$T $(git commit-tree -m $T $(git write-tree)); git rm -qf kept-$T`,
  "merges a branch": "git switch -qc $T; commit work-$T; git switch -q -; git merge -q --no-ff -m $T $T",
  "stashes": "put src/a; put stashed-$T; git stash -qu",
  "writes an ignored file": "put $T.local.md",
  "writes in an ignored folder": 'put "build/deep/é $T"',
  "makes an ignored link": "mkdir -p build; ln -s /nowhere/$T build/$T",
  "writes a file that ignores itself": "put notes-$T/idea; echo '*' > notes-$T/.gitignore",
  "builds": "put node_modules/pkg/built.js",
  "commits a nested repository": "repo tool-$T; git add tool-$T; git commit -qm $T tool-$T",
  "makes an ignored repository": "repo vendor/$T; put vendor/$T/draft",
  "makes a repository in build output": "repo node_modules/@me/$T; put node_modules/@me/$T/draft",
  "makes a bare repository in build output": "repo $T; git clone -q --bare $T node_modules/$T.git; rm -rf $T",
  "commits a file in build output": "put node_modules/$T/patch; git add -f node_modules/$T; git commit -qm $T",
};

/** These leave work that is in no commit. */
export const UNSAVED = {
  "edits a file": "put src/a",
  "edits a file, and keeps its size and time": `cp -p src/b ~/old; echo $T | tail -c 6 > src/b; touch -r ~/old src/b`,
  "writes a new file": 'put "new $T/file"',
  "stages a file": "put staged-$T; git add staged-$T",
  "stages an edit, and takes it out of the file": "cp src/a ~/old; put src/a; git add src/a; cp ~/old src/a",
  "stages a file, and deletes it": "put staged-$T; git add staged-$T; rm staged-$T",
  "means to add a file": "put meant-$T; git add -N meant-$T",
  "makes a file executable": "chmod +x src/b",
  "edits an assume-unchanged file": "git update-index --assume-unchanged assumed; put assumed",
  "edits a skip-worktree file": "git update-index --skip-worktree skipped; put skipped",
  "makes an untracked repository": "repo tool-$T",
  "detaches HEAD, and commits": "git switch -q --detach; commit detached-$T",
  "pauses a rebase at a conflict": "diverge; git rebase side-$T || put shared resolved",
  "pauses a rebase with an autostash": `commit work-$T; put src/b; git rebase --autostash -x false HEAD~ || :`,
  "pauses a merge, with the resolution staged": "diverge; git merge side-$T || { put shared both; git add shared; }",
  "pauses a merge, with another file only staged": `diverge; git merge side-$T || :
    put staged-$T; git add staged-$T; rm staged-$T`,
  "pauses a cherry-pick": "diverge; git cherry-pick side-$T || :",
};

export const IN_SUBMODULE = {
  "commits in the submodule": "in_lib; commit code",
  "commits in the submodule, and records that": "(in_lib; commit code); git commit -qm $T lib",
  "commits on a branch of the submodule": "in_lib; git switch -qc $T; commit code; git checkout -q @{-1}",
  "leaves a commit in the submodule's reflog": "in_lib; commit code; git reset -q --hard HEAD~",
  "stashes in the submodule": "in_lib; put code; git stash -q",
  "edits in the submodule": "in_lib; put code",
  "writes a new file in the submodule": "in_lib; put new-$T",
  "writes an ignored file in the submodule": "in_lib; put .env",
  "commits in the submodule, and deinits it": "(in_lib; git switch -qc $T; commit code); git submodule deinit -qf lib",
  "commits in the submodule, and removes it": "(in_lib; commit code); git rm -qf lib; git commit -qm $T",
  "writes in the folder of a submodule that is not checked out": "git submodule deinit -qf lib; put lib/$T",
};

/** These touch the files that a worktree is given. */
export const ON_COPIES = {
  "edits a copied file": "put .env",
  "edits in a copied folder": "put data/seed",
  "edits in a copied folder, and keeps the time": "cp -p data/seed ~/old; put data/seed; touch -r ~/old data/seed",
  "moves an old file into a copied folder": "put $T; touch -t 200001010000 $T; mv $T data/",
  "makes a repository in a copied folder": "repo data/$T",
  "replaces the link to CLAUDE.md": "rm CLAUDE.md; put CLAUDE.md",
  "allows Claude a command": `echo '{"permissions":{"allow":["Bash('$T')"]}}' > .claude/settings.local.json`,
};

export const IN_MAIN = {
  "switches to a private branch": "git switch -qc private-$T; commit private-$T",
  "switches to a new branch": "git switch -qc empty-$T",
  "pulls": "git pull -q --no-edit || { git ls-files -u | grep -q .; put shared both; git add shared; }",
  "writes a private note in the backlog": "put backlog.md",
  "writes an ignored file that the branch also adds": `name=$(ls "$TREE" | grep ^work- | head -1); [ ! -e "./$name" ]
    mkdir -p .git/info; echo "/$name" >> .git/info/exclude; put "$name" mine`,
};

/** These run in the remote. */
export const BY_TEAMMATE = {
  "pushes a new file": "git clone -q . ~/$T; cd ~/$T; commit theirs-$T; git push -q",
  "pushes a change to a shared file": "git clone -q . ~/$T; cd ~/$T; commit shared; git push -q",
};
