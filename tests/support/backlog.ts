/** A project, ~/app, with a bare remote and a backlog. */
import { join } from "node:path";
import { quoteShell } from "../../lib/rules/quote.ts";
import { ROOT, runtimeCommand } from "./programs.ts";
import { repository } from "./repo.ts";
import { Sandbox } from "./sandbox.ts";

/** `source` is a file in the project, with that text, or else me/app. `cb` runs claude-backlog on it. */
export async function project(box: Sandbox, text?: string) {
  const repo = await repository(box, "app");
  const remote = box.path("hub/me/app.git");
  const source = text === undefined ? "me/app" : box.write("app/backlog.md", text);
  await repo.sh(
    `git add .; git commit -qm list --allow-empty; git init -q --bare ${remote}; git remote add origin ${remote}; git push -qu origin main`,
  );
  const argv = (action: string, words: string[]) => ["claude-backlog", action, source, ...words];
  const cb = (action: string, ...words: string[]) => box.ok(argv(action, words));
  return {
    ...repo,
    remote,
    source,
    cb,
    refuses: (action: string, ...words: string[]) => box.fails(argv(action, words)),
    next: async (...words: string[]) => JSON.parse(await cb("next", "--json", ...words)),
    /** Commits a new file of that name, as the model would. */
    work: ({ dir }: { dir: string }, name: string) =>
      box.ok(["sh", "-ec", `echo ${name} >> ${name}; git add ${name}; git commit -qm ${name}`], { cwd: dir }),
    /** The subjects of the remote's commits since the start, oldest first. */
    landed: async () =>
      (await repo.sh(`git -C ${remote} log --reverse --topo-order --no-merges --format=%s main`)).split("\n").slice(2),
  };
}

/** Puts the stand-in for gh on the PATH. `change` edits its repository, and returns it. */
export function github(box: Sandbox, issues: object[] = []) {
  const blank = { body: "", state: "OPEN", createdAt: "2026-01-01T00:00:00Z", author: { login: "me" }, comments: [] };
  const command = runtimeCommand(box.env.CLAUDE_TMUX_RUNTIME, join(ROOT, "tests/support/gh.ts"));
  box.write("../bin/gh", `#!/bin/sh\nexec ${command.map(quoteShell).join(" ")} "$@"\n`, 0o755);
  box.write("github.json", {
    remote: box.path("hub/me/app.git"),
    blank,
    labels: ["backlog"],
    collaborators: ["me"],
    pulls: [],
    issues: issues.map((issue, index) => ({ ...blank, number: index + 1, labels: [{ name: "backlog" }], ...issue })),
  });
  return (change = (_) => {}) => {
    const hub = JSON.parse(box.read("github.json")!);
    change(hub);
    box.write("github.json", hub);
    return hub;
  };
}
