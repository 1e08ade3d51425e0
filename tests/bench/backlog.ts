/** A backlog of 10,000 items against one of 10. */
import { project } from "../support/backlog.ts";
import { Sandbox } from "../support/sandbox.ts";
import { compare } from "./compare.ts";

/** For each call, the times on the long list and on the short one. Half of each is done, so the item is in the middle. */
export async function backlog(box: Sandbox) {
  await project(box, "");
  box.configure({ backlog: { release: "none" } });
  // Each round has new items, since a run ticks again one that it has finished.
  let round = 0;
  const list = (count: number) =>
    Array.from(
      { length: count },
      (_, n) => `- [${n < count / 2 ? "x" : " "}] Item ${n} of round ${round}: make the page load its prices faster\n`,
    );
  const results = [];
  for (const call of ["next", "done"]) {
    const timed = (count: number) => async () => {
      round++;
      const file = box.write(`${count}.md`, list(count).join(""));
      let ms = 0;
      for (const action of ["next", "done"]) {
        const began = performance.now();
        await box.ok(["claude-backlog", action, file], { cwd: box.path("app") });
        if (action === call) ms = performance.now() - began;
      }
      return ms;
    };
    results.push({ call, times: await compare(11, timed(10_000), timed(10)) });
  }
  return results;
}
