/**
 * A property test: whatever state the user's git is in, and whatever the user does meanwhile, a removal, a merge or a
 * release loses nothing, disturbs nothing, and lands only what was tested.
 *
 * Each case has a seed of its own. NO_LOSS_SEED is the first, and NO_LOSS_CASES their number. NO_LOSS_DIST tries another
 * build, and skips the commands that it lacks.
 */
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { test } from "node:test";
import { installPauses, Kit } from "../support/no-loss/kit.ts";
import { Oracle } from "../support/no-loss/oracle.ts";
import { PLAYS } from "../support/no-loss/plays.ts";
import { buildTemplates, Scene } from "../support/no-loss/scene.ts";
import { setOddSettings } from "../support/no-loss/states.ts";
import { User } from "../support/no-loss/user.ts";
import { ROOT } from "../support/programs.ts";
import { repository } from "../support/repo.ts";
import { type Sandbox, sandbox } from "../support/sandbox.ts";

const FIRST_SEED = Number(process.env.NO_LOSS_SEED ?? 1);
const CASES = Number(process.env.NO_LOSS_CASES ?? 28);
const DIST = process.env.NO_LOSS_DIST ?? join(ROOT, "dist");

const MAX_CASE_MS = 30_000;
/** A command that refused everything would lose nothing. It must act in this share of its cases, given enough of them. */
const MIN_ACTED_SHARE = 0.25;
const ENOUGH_CASES = 6;
/** An action that fails in so many cases, and works in none, is broken. */
const ENOUGH_TRIES = 8;

test("no removal, merge or release loses work, disturbs the user, or lands what was not tested", {
  timeout: CASES * MAX_CASE_MS,
}, async () => {
  assert.ok(Number.isInteger(FIRST_SEED) && CASES > 0, "NO_LOSS_SEED and NO_LOSS_CASES must be whole numbers");
  await using box = await sandbox({ install: false });
  await buildTemplates(box);
  await installPauses(box);
  const names = Object.keys(PLAYS);
  const results = [];
  for (let seed = FIRST_SEED; seed < FIRST_SEED + CASES; seed++) {
    const play = names[seed % names.length];
    if (play !== "merge" || existsSync(join(DIST, "worktree-merge.js"))) results.push(await runCase(box, play, seed));
  }

  const tallies = names.map((play) => tally(play, results.filter((result) => result.play === play)));
  for (const counts of tallies) console.log(JSON.stringify(counts));
  const failed = results.filter(({ hasFailed }) => hasFailed).map(({ seed }) => seed);
  assert.ok(!failed.length, `These seeds failed (NO_LOSS_SEED=n NO_LOSS_CASES=1 runs one): ${failed.join(" ")}`);
  for (const { play, cases, acted } of tallies.filter(({ cases }) => cases >= ENOUGH_CASES)) {
    assert.ok(acted >= cases * MIN_ACTED_SHARE, `${play} acted in only ${acted} of ${cases} cases`);
  }
  assert.deepEqual(brokenActions(results), []);
});

test("a renamed worktree is not taken for a deleted one, and what is staged beside a conflict outlives git gc", async () => {
  await using box = await sandbox();
  const { tree, sh, fails } = await repository(box);
  await sh(`worktree-create a; mv "${tree("a")}" "${tree("b")}"`);
  assert.match(await fails(["worktree-remove", "a"]), /b was moved from .* without git/);
  await sh(`git worktree repair "${tree("b")}"; echo theirs > src/a; git commit -qam theirs`);
  await sh("echo ours > src/a; git commit -qam ours; git merge main || echo only > staged; git add staged", "b");
  await sh("rm staged", "b");
  const saved = (await sh("worktree-remove --force b")).match(/--undo .*/)?.[0];
  await sh(`git gc -q --prune=now; worktree-remove ${saved}`);
  assert.equal(await sh("git show :staged :3:src/a", "b"), "only\ntheirs");
});

/** Plays one case. If it fails, its seed and its story are printed. */
async function runCase(box: Sandbox, play: string, seed: number) {
  const scene = new Scene(box, seed);
  const user = new User(scene);
  const oracle = new Oracle(scene);
  const kit = new Kit(scene, user, oracle, DIST);
  const result = { play, seed, kit, tried: user.tried, hasActed: false, hasFailed: false };
  try {
    setOddSettings(scene, user);
    result.hasActed = await PLAYS[play]({ scene, user, kit, oracle });
    oracle.assertNothingLost();
  } catch (error) {
    result.hasFailed = true;
    console.error("%s", `Seed ${seed} (${play}): ${error.message}\n  ${scene.story.join("\n  ")}\n`);
  }
  return result;
}

function tally(play: string, results) {
  return {
    play,
    cases: results.length,
    acted: results.filter(({ hasActed }) => hasActed).length,
    paused: results.filter(({ kit }) => kit.pauses).length,
    killed: results.filter(({ kit }) => kit.kills).length,
    failed: results.filter(({ hasFailed }) => hasFailed).length,
  };
}

function brokenActions(results) {
  const tries = results.flatMap(({ tried }) => [...tried]);
  return [...new Set(tries.map(([name]) => name))].filter((action) => {
    const outcomes = tries.filter(([name]) => name === action).map(([, hasWorked]) => hasWorked);
    return outcomes.length >= ENOUGH_TRIES && !outcomes.includes(true);
  });
}
