import assert from "node:assert/strict";
import { test } from "node:test";
import { DAY_MS } from "../../lib/rules/duration.ts";
import { lostConversations, planRevival } from "../../lib/rules/plan.ts";
import { aClaude, aConversation, aPlace, aWorld, NOW } from "../support/world.ts";

const WITHIN_DAYS = 7;
const CLOSED = { how: "closed", reason: "exited", at: NOW };
const lostDaysAgo = (days) => ({ how: "lost", reason: "killed", at: NOW - days * DAY_MS });

/** The plan, in a line. The default case is a conversation with a transcript, lost from a pane a moment ago. */
function plan({ record, revival, disk, claudes = [] }) {
  const conversation = aConversation({ place: aPlace(), prompted: true, ended: lostDaysAgo(0), ...record });
  const diskState = { id: conversation.id, reachable: true, hasTranscript: true, ...disk };
  const step = planRevival({ conversation, ...revival }, aWorld({ claudes }), diskState, WITHIN_DAYS);
  if (step.kind === "start") return `${step.fresh ? "begin" : "resume"}: ${step.args.join(" ")}`;
  return step.kind === "running" ? `running: ${step.claude.id}` : `${step.kind}: ${step.reason}`;
}

const RESUME = "resume: --resume first";
const chosen = { chosen: true };

const CASES = [
  ["resumes a lost conversation", {}, RESUME],
  ["resumes a saved conversation that has no ending", { record: { ended: undefined } }, RESUME],
  ["resumes beside another conversation in the same directory", { claudes: [aClaude({ id: "other" })] }, RESUME],
  ["resumes under the id that the background gave", { disk: { id: "job" } }, "resume: --resume job"],
  ["begins a conversation that never had a prompt again, under its id", {
    record: { prompted: false },
    disk: { hasTranscript: false },
  }, "begin: --session-id first"],

  ["leaves a running conversation alone, even if chosen", { claudes: [aClaude()], revival: chosen }, "running: first"],
  ["finds a conversation by its former id", { claudes: [aClaude({ id: "job", formerId: "first" })] }, "running: job"],
  ["finds a conversation by its later id", { claudes: [aClaude({ id: "job" })], disk: { id: "job" } }, "running: job"],
  [
    "finds a conversation by its own id, if it has a later one",
    { claudes: [aClaude()], disk: { id: "job" } },
    "running: first",
  ],
  ["says running rather than closed", { claudes: [aClaude()], record: { ended: CLOSED } }, "running: first"],

  ["skips a closed conversation", { record: { ended: CLOSED } }, "skip: it was closed"],
  ["resumes a closed conversation that the user chose", { record: { ended: CLOSED }, revival: chosen }, RESUME],
  ["never takes a conversation out of its container", {
    disk: { inContainer: true },
    revival: chosen,
  }, "skip: it belongs in a container"],
  ["skips a conversation whose directory is away", {
    disk: { reachable: false },
    revival: chosen,
  }, 'skip: cannot reach /api; it stays due (if it has moved, run "claude-tmux move first --dir FOLDER")'],
  ["fails for a directory that is refused, which does not pass by itself", {
    disk: { reachable: false, refusal: "you may not read /api" },
  }, "fail: you may not read /api; it stays due"],
  ["does not replace a deleted transcript with an empty one", {
    disk: { hasTranscript: false },
    revival: chosen,
  }, 'skip: its transcript is gone ("claude-restore --forget first" drops it)'],

  ["resumes a conversation that is exactly at the age limit", { record: { ended: lostDaysAgo(7) } }, RESUME],
  ["only offers an older conversation", { record: { ended: lostDaysAgo(7.9) } }, "offer: lost 7 days ago"],
  [
    "resumes an older conversation that the user chose",
    { record: { ended: lostDaysAgo(90) }, revival: chosen },
    RESUME,
  ],
  ["does not offer an old conversation that could not start", {
    record: { ended: lostDaysAgo(90) },
    disk: { hasTranscript: false },
  }, 'skip: its transcript is gone ("claude-restore --forget first" drops it)'],
  ["only offers a conversation that had no pane", { record: { place: undefined } }, "offer: it ran outside tmux"],
  ["resumes a conversation that had no pane, if chosen", { record: { place: undefined }, revival: chosen }, RESUME],

  ["puts the mode and effort before the user's options, and one-off words last", {
    record: { permissionMode: { value: "plan" }, effort: { value: "low" }, options: ["--add-dir", "/a", "/b"] },
    revival: { once: ["--", "go on"] },
  }, `${RESUME} --permission-mode plan --effort low --add-dir /a /b -- go on`],
  ["brings back bypass mode that was still on", {
    record: { permissionMode: { value: "bypassPermissions" } },
  }, `${RESUME} --dangerously-skip-permissions`],
  ["passes no mode that was left to Claude", { record: { permissionMode: { offset: 9 } } }, RESUME],
  ["passes --name while the transcript has no name", { record: { options: ["-n", "old"] } }, `${RESUME} -n old`],
  ["drops --name once the transcript has a name", {
    record: { options: ["-n", "old", "--verbose"] },
    disk: { name: "renamed" },
  }, `${RESUME} --verbose`],
];

for (const [behaviour, given, expected] of CASES) {
  test(`planRevival ${behaviour}`, () => assert.equal(plan(given), expected));
}

test("lost conversations come in the order of their panes, and the later of two in one pane comes first", () => {
  const lost = (id, place, seenAt = NOW) => aConversation({ id, place: aPlace(place), seenAt, ended: lostDaysAgo(0) });
  const conversations = [
    lost("other session", { session: "claude-web" }),
    lost("window 10", { window: 10 }),
    lost("window 2", { window: 2 }),
    lost("pane 1", { pane: 1 }),
    lost("earlier", {}, NOW - 1),
    lost("later", {}),
    aConversation({ id: "closed", ended: CLOSED }),
    aConversation({ id: "running" }),
  ];
  const ids = lostConversations(aWorld({ conversations })).map(({ id }) => id);
  assert.deepEqual(ids, ["later", "earlier", "pane 1", "window 2", "window 10", "other session"]);
});
