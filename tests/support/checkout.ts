/** A fresh clone of the working tree, as a user would have it. */
import { cpSync } from "node:fs";
import { join } from "node:path";
import { DENO_CACHE, ROOT } from "./programs.ts";
import { Sandbox } from "./sandbox.ts";

const OURS = /^\/(\.git|dist|node_modules|tests\/\.programs)$/;

/** Tests have no network, so it comes with what its first run would fetch. */
export async function checkout(box: Sandbox, name: string) {
  const dir = box.path(name);
  cpSync(ROOT, dir, { recursive: true, filter: (path) => !OURS.test(path.slice(ROOT.length)) });
  await box.ok(["sh", "-ec", "git init -q; git add .; git -c user.name=t -c user.email=t@t commit -qm all"], {
    cwd: dir,
  });
  box.env.DENO_DIR = DENO_CACHE;
  await box.ok(["cp", "-RP", join(ROOT, "node_modules"), dir]);
  return dir;
}
