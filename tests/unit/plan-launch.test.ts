import assert from "node:assert/strict";
import { test } from "node:test";
import { planLaunch } from "../../lib/rules/launch-plan.ts";
import { destinationOf } from "../../lib/rules/placement.ts";
import { aClaude, aConversation, aPane, aPlace, aWorld, NOW } from "../support/world.ts";

const UUID = "3f2a9c1e-0000-4000-8000-000000000000";
const closed = (fields) => aConversation({ prompted: true, ended: { how: "closed", at: NOW }, ...fields });
const lost = (fields) => aConversation({ prompted: true, ended: { how: "lost", at: NOW }, ...fields });
const inSession = (session, fields) => aClaude({ pane: aPane({ place: aPlace({ session }) }), ...fields });

/** Plans a launch of /api. `past` is latest first, and `disk` gives by id what is unusual about a conversation's files. */
function plan({ past = [], disk = {}, claudes = [], records = [], added = [], onInspect, ...intent }) {
  const inspect = (conversation) => {
    const { id, prompted } = conversation;
    onInspect?.(id);
    return Promise.resolve({ conversation, disk: { id, reachable: true, hasTranscript: !!prompted, ...disk[id] } });
  };
  return planLaunch(
    { project: { name: "api", dir: "/api" }, session: "claude-api", configured: [], typed: [], ...intent },
    aWorld({ claudes, conversations: [...past, ...records] }),
    {
      pastConversations: () => past,
      inspect,
      completeOptions: (options) => [...options, ...added],
      newId: () => "new",
    },
  );
}

function describe(step) {
  if (step.kind === "found") return `found in ${step.pane.place.session}`;
  if (step.kind !== "start") return step.kind;
  return step.args.join(" ") + (step.lastIsElsewhere ? " (the last is elsewhere)" : "");
}

const BEGIN = "--session-id new";
const RESUME = "--resume first";
const SETTINGS = { permissionMode: { value: "plan" }, effort: { value: "low" }, options: ["--model", "opus"] };
const CONFIGURED = ["--permission-mode", "acceptEdits", "--effort", "high", "--model", "haiku", "--verbose"];
const inWorktree = (name) => closed({ id: name, dir: `/api/.claude/worktrees/${name}`, projectDir: "/api" });

const CASES = [
  ["goes to the project's Claude in any session", { claudes: [inSession("side")] }, "found in side"],
  ["goes to a running Claude even with --new", { claudes: [inSession("side")], fresh: true }, "found in side"],
  ["prefers the Claude in the project's own session", {
    claudes: [inSession("side"), inSession("claude-api", { id: "second" })],
  }, "found in claude-api"],
  ["goes to a Claude that --worktree took out of the project", {
    claudes: [inSession("side", { dir: "/trees/fix" })],
    records: [aConversation({ dir: "/trees/fix", projectDir: "/api" })],
  }, "found in side"],
  ["ignores another directory's Claude", { claudes: [inSession("claude-api", { dir: "/api-v2" })] }, BEGIN],

  ["opens another conversation beside a running one", { claudes: [inSession("side")], another: true }, BEGIN],
  ["takes another to mean a new one, also with none running", { past: [closed()], another: true }, BEGIN],
  ["resumes another by its id", { claudes: [inSession("side")], another: true, typed: ["-r", UUID] }, `-r ${UUID}`],
  ["forks the running one", {
    claudes: [inSession("side")],
    another: true,
    typed: ["-c", "--fork-session"],
  }, "-c --fork-session"],
  ["refuses another that may be the running one", {
    claudes: [inSession("side")],
    another: true,
    typed: ["--continue"],
  }, "may-run-twice"],

  ["refuses typed options that are not interactive", { typed: ["-p", "hello"] }, "not-interactive"],
  ["refuses configured options that are not interactive", { configured: ["--print"] }, "not-interactive"],

  ["adds no id to a typed choice of conversation", { past: [closed()], typed: ["--continue"] }, "--continue"],
  ["adds no id to a configured choice of conversation", { past: [closed()], configured: ["-c"] }, "-c"],
  ["prefers a typed choice to a configured one", { configured: ["-c"], typed: ["-r", UUID] }, `-r ${UUID}`],
  ["refuses a typed id that is running", { claudes: [aClaude({ id: UUID })], typed: ["-r", UUID] }, "id-in-use"],
  ["forks a conversation that is running", {
    claudes: [aClaude({ id: UUID })],
    typed: ["-r", UUID, "--fork-session"],
  }, `-r ${UUID} --fork-session`],

  ["begins a conversation in a new project", {}, BEGIN],
  ["begins a conversation with --new", { past: [lost()], fresh: true }, BEGIN],
  ["resumes the latest conversation, even a closed one", { past: [closed(), lost({ id: "older" })] }, RESUME],
  ["resumes a conversation of any age", { past: [lost({ ended: { how: "lost", at: 0 } })] }, RESUME],
  ["passes over a conversation whose transcript is gone", {
    past: [closed({ id: "gone" }), closed()],
    disk: { gone: { hasTranscript: false } },
  }, RESUME],
  ["passes over a conversation that was closed before a prompt", {
    past: [closed({ id: "empty", prompted: false }), closed()],
  }, RESUME],
  ["keeps the id of a conversation that was lost before a prompt", {
    past: [lost({ prompted: false }), closed({ id: "older" })],
  }, "--session-id first"],
  ["begins a conversation, and not an older one, if the last is open outside tmux", {
    past: [aConversation(), closed({ id: "older" })],
    claudes: [aClaude()],
  }, `${BEGIN} (the last is elsewhere)`],

  ["gives a closed conversation today's settings", {
    past: [closed(SETTINGS)],
    configured: CONFIGURED,
  }, `${RESUME} ${CONFIGURED.join(" ")}`],
  ["does not give a closed conversation bypass mode back", {
    past: [closed({ permissionMode: { value: "bypassPermissions" } })],
  }, RESUME],
  ["gives a lost conversation the settings that it had", {
    past: [lost(SETTINGS)],
    configured: CONFIGURED,
  }, `${RESUME} --permission-mode plan --effort low --verbose --model opus`],
  ["prefers typed settings to recorded and configured ones", {
    past: [lost(SETTINGS)],
    configured: CONFIGURED,
    typed: ["--permission-mode", "manual", "--effort", "max", "--model", "sonnet"],
  }, `${RESUME} --permission-mode default --effort max --verbose --model sonnet`],
  ["keeps every forbidden tool forbidden", {
    configured: ["--disallowedTools", "Bash"],
    typed: ["--disallowedTools", "Edit"],
  }, `${BEGIN} --disallowedTools Bash --disallowedTools Edit`],
  ["adds the options that other settings need, before a prompt", {
    added: ["--settings", "{}"],
    typed: ["hello"],
  }, `${BEGIN} --settings {} -- hello`],

  ["resumes in the named worktree without making it again", {
    past: [closed(), inWorktree("prefix"), inWorktree("fix")],
    typed: ["-w", "fix"],
  }, "--resume fix"],
  ["finds a worktree whose name has a slash", { past: [inWorktree("a+b")], typed: ["-w", "a/b"] }, "--resume a+b"],
  ["resumes in any worktree if none is named", { past: [closed(), inWorktree("fix")], typed: ["-w"] }, "--resume fix"],
  ["begins a conversation in a new worktree", { past: [inWorktree("fix")], typed: ["-w", "ui"] }, `${BEGIN} -w ui`],
];

for (const [behaviour, given, expected] of CASES) {
  test(`planLaunch ${behaviour}`, async () => assert.equal(describe(await plan(given)), expected));
}

test("planLaunch keeps a lost conversation's PATH, and its pane if that is in the project's session", async () => {
  const kept = async (conversation) => {
    const { place, envPath } = (await plan({ past: [conversation] })).revival.conversation;
    return [place?.window, envPath];
  };
  const before = { place: aPlace({ window: 3 }), envPath: "/old/bin" };
  assert.deepEqual(await kept(lost(before)), [3, "/old/bin"]);
  assert.deepEqual(await kept(lost({ ...before, place: aPlace({ session: "side" }) })), [undefined, "/old/bin"]);
  assert.deepEqual(await kept(closed(before)), [undefined, undefined]);
});

test("planLaunch gives a new conversation the project, its session and the caller's account", async () => {
  const { session, conversation: { id, dir, project, account } } = (await plan({ account: "/work" })).revival;
  assert.deepEqual([session, id, dir, project, account], ["claude-api", "new", "/api", "api", "/work"]);
});

test("planLaunch reads no transcript beyond the one that it resumes", async () => {
  const inspected = [];
  await plan({ past: [closed(), closed({ id: "older" })], onInspect: (id) => inspected.push(id) });
  assert.deepEqual(inspected, ["first"]);
});

test("only a session that the kit made for a project gets a window named for it", () => {
  const nameIn = (session, project) =>
    destinationOf({ conversation: aConversation({ project }), session }).ownWindowName;
  const names = [
    nameIn("claude-api", "api"),
    nameIn("claude-api_fix-3f2a", "api@fix"),
    nameIn("work", "api"),
    nameIn("api"),
  ];
  assert.deepEqual(names, ["api", "fix", undefined, undefined]);
});
