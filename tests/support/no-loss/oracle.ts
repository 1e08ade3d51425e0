/**
 * Judges a case, with none of the kit's code. The user and the kit take turns. What appears in a turn of the user's must
 * be found at the end, and what changes in a turn of the kit's must be something that its command is allowed.
 */
import assert from "node:assert/strict";
import { assertUndisturbed, readCheckout } from "./checkouts.ts";
import { takeInventory } from "./inventory.ts";
import type { Scene } from "./scene.ts";

/** What a command may change. */
export interface Allowed {
  /** These branches may be deleted. */
  deletes?: string[];
  /** The local main may be fast-forwarded: to a commit that passed the tests, or to the remote's. */
  advancesMain?: "tested" | "remote";
  /** This branch may be put at the commit that landed. */
  replaces?: string;
  /** The remote's main may be fast-forwarded to a commit that passed the tests, and that adds only these commits. */
  pushes?: string[];
}

export class Oracle {
  /** The commits on which the tests have passed. */
  tested = new Set<string>();
  #made = new Map<string, string>();

  constructor(private scene: Scene) {}

  /** Gives the user a turn. What the user destroys in it is no longer looked for. */
  userTurn(act: () => void) {
    const before = takeInventory(this.scene);
    act();
    const after = takeInventory(this.scene);
    for (const [id, place] of after) if (!before.has(id)) this.#made.set(id, place);
    for (const id of before.keys()) if (!after.has(id)) this.#made.delete(id);
  }

  assertNothingLost() {
    const found = takeInventory(this.scene);
    const lost = [...this.#made].filter(([id]) => !found.has(id)).map(([id, place]) => `${id} ${place}`);
    assert.ok(!lost.length, `Lost:\n${lost.join("\n")}`);
  }

  /** Begins a turn of the kit's. The result ends that turn, and checks it. */
  kitTurn(allowed: Allowed) {
    const before = this.#look();
    return () => {
      const after = this.#look();
      this.#checkRefs(before, after, allowed);
      this.#checkRemote(before.remote, after.remote, allowed);
      for (const name of ["main", "tree"] as const) {
        const [old, now] = [before[name], after[name]];
        if (!old || !now) continue;
        assertUndisturbed(this.scene, old, now);
        if (old.branch === "HEAD") assert.equal(now.head, old.head, `Changed: the detached HEAD of ${old.dir}`);
      }
    };
  }

  #look() {
    const { scene } = this;
    const refsIn = (dir: string, ...patterns: string[]): Record<string, string> => {
      const lines = scene.git(dir, "for-each-ref", "--format=%(refname) %(objectname)", ...patterns);
      return Object.fromEntries(lines.map((line) => line.split(" ")));
    };
    return {
      main: readCheckout(scene, scene.main),
      tree: scene.liveTree ? readCheckout(scene, scene.liveTree) : undefined,
      refs: refsIn(scene.main, "refs/heads", "refs/tags", "refs/stash"),
      remote: refsIn(scene.remote),
    };
  }

  #checkRefs(before, after, { deletes = [], advancesMain, replaces }: Allowed) {
    for (const [ref, old] of Object.entries<string>(before.refs)) {
      const now = after.refs[ref];
      const branch = ref.replace("refs/heads/", "");
      if (now === old || (!now && deletes.includes(branch)) || (now && branch === replaces)) continue;
      assert.ok(now && branch === "main" && advancesMain, `Changed: ${ref}`);
      const isRight = advancesMain === "tested" ? this.tested.has(now) : now === after.remote[ref];
      assert.ok(isRight, `Untested: main is at ${now}`);
      this.#assertFastForward(this.scene.main, old, now);
    }
  }

  #checkRemote(before, after, { pushes }: Allowed) {
    const { scene } = this;
    const { "refs/heads/main": old, ...oldOthers } = before;
    const { "refs/heads/main": now, ...others } = after;
    assert.deepEqual(others, oldOthers, "Pushed: another ref than main");
    if (now === old) return;
    assert.ok(pushes, "Pushed: by a command that must not push");
    assert.ok(this.tested.has(now), `Untested: the remote is at ${now}`);
    this.#assertFastForward(scene.remote, old, now);
    // A replayed commit has a new id, but no two of the user's commits have the same subject.
    const added = scene.git(scene.remote, "log", "--no-merges", "--format=%s", `${old}..${now}`);
    const foreign = added.filter((subject) => !pushes.includes(subject));
    assert.ok(!foreign.length, `Pushed: commits that are not the item's:\n${foreign.join("\n")}`);
    const note = scene.git(scene.remote, "show", `${now}:backlog.md`).find((line) => line.startsWith("made-"));
    assert.ok(!note, "Pushed: a private note in the backlog");
  }

  #assertFastForward(dir: string, old: string, now: string) {
    assert.ok(this.scene.tryGit(dir, "merge-base", "--is-ancestor", old, now), `Changed: main was rewritten in ${dir}`);
  }
}
