/** The user of a case, who picks actions at random. */
import { BY_TEAMMATE, COMMIT, HELPERS, IN_MAIN, IN_SUBMODULE, ON_COPIES, QUIET, UNSAVED } from "./actions.ts";
import type { Scene } from "./scene.ts";

export class User {
  /** Each action that was tried, and whether it ever ran to its end. */
  tried = new Map<string, boolean>();

  constructor(private scene: Scene) {}

  /** Runs an action. False means that it failed part of the way, which leaves a state as good as any other. */
  do(name: string, script: string, cwd: string) {
    const { scene } = this;
    const word = `made-${String(scene.story.length).padStart(3, "0")}`;
    const variables = { T: word, TREE: scene.tree ?? "/nowhere", GIT_EDITOR: ":" };
    const hasWorked = scene.run(cwd, ["sh", "-ec", HELPERS + script], variables).status === 0;
    scene.story.push(`${word} in ${cwd.replace(scene.box.home, "~")}: ${name}${hasWorked ? "" : " (failed)"}`);
    this.tried.set(name, hasWorked || !!this.tried.get(name));
    return hasWorked;
  }

  #doOneOf(actions: Record<string, string>, cwd: string) {
    const name = this.scene.random.pick(Object.keys(actions));
    this.do(name, actions[name], cwd);
  }

  commit(checkout: string) {
    this.#doOneOf(COMMIT, checkout);
  }

  /** Does up to three quiet things in the worktree and, with that chance for each kind, things that are not. */
  workInTree(unsavedPercent: number) {
    const { scene } = this;
    const tree = scene.liveTree;
    if (!tree) return;
    for (let left = scene.random.below(4); left > 0; left--) this.#doOneOf(QUIET, tree);
    if (scene.hasSubmodule && scene.chance(60)) this.#doOneOf(IN_SUBMODULE, tree);
    for (const actions of [ON_COPIES, UNSAVED, UNSAVED]) {
      if (scene.chance(unsavedPercent)) this.#doOneOf(actions, tree);
    }
  }

  /** Does up to two things in the main checkout. */
  workInMain() {
    const { scene } = this;
    const kinds = [QUIET, UNSAVED, IN_MAIN, ...scene.hasSubmodule ? [IN_SUBMODULE] : []];
    for (let left = scene.random.below(3); left > 0; left--) this.#doOneOf(scene.random.pick(kinds), scene.main);
  }

  letTeammatePush() {
    this.#doOneOf(BY_TEAMMATE, this.scene.remote);
  }

  /** What the user does while a command runs. */
  interfere() {
    if (this.scene.chance(25)) this.letTeammatePush();
    if (this.scene.chance(70)) this.workInMain();
    if (this.scene.chance(40)) this.workInTree(25);
  }
}
