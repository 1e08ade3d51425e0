/** Messaging and restoring, against doing the same by hand. */
import { pause } from "../../lib/basics/wait.ts";
import { Sandbox, until } from "../support/sandbox.ts";
import { compare } from "./compare.ts";

export async function notify(box: Sandbox) {
  const { pane } = await box.row({ project: "app" });
  let serial = 0;
  const timed = (send: (text: string) => Promise<unknown>) => async () => {
    await box.row({ project: "app", state: "finished" });
    const text = `message ${serial++}.`;
    const start = performance.now();
    await send(text);
    return (await until("the model has it", () => box.api.turns.find(({ texts }) => texts.join().includes(text)))).at -
      start;
  };
  return await compare(
    9,
    timed((text) => box.ok(["notify-session", "app", text])),
    timed(async (text) => {
      await box.tmux("send-keys", "-t", pane, "-l", text);
      await pause(600);
      await box.tmux("send-keys", "-t", pane, "Enter");
    }),
  );
}

/** Both sides are timed until Claude's own registry has six that are idle, and ours also until it has exited. */
export async function restore(box: Sandbox) {
  for (const name of ["b", "c", "d", "e", "f"]) await box.converse(name);
  const rows = await box.list();
  const timed = (start: () => Promise<unknown>) => async () => {
    await until(
      "all are recorded",
      () => box.registered().every(({ sessionId, pid }) => box.record(sessionId)?.process?.pid === pid),
    );
    await box.killServer();
    const began = performance.now();
    await start();
    await until("six are up", () => box.registered().filter(({ status }) => status === "idle").length === 6, 20);
    return performance.now() - began;
  };
  const byHand = rows.flatMap((
    { id, dir, project },
  ) => [
    "new-session",
    "-d",
    "-s",
    `claude-${project}`,
    "-x",
    "160",
    "-y",
    "48",
    "-c",
    dir,
    "claude",
    "--resume",
    id!,
    ";",
  ]);
  return await compare(3, timed(() => box.ok(["claude-restore"])), timed(() => box.tmux(...byHand)));
}
