/** What the kit assumes about Claude Code, in the order in which the selftest tries it. */
import { isText, objectWith, oneOf } from "../../../lib/rules/shapes.ts";

/** `needs` names the assumption without which this one cannot be tried, and `loss` what the user loses without it. */
interface Assumption {
  step: string;
  text: string;
  needs?: string;
  loss: string;
}

/** The keys are printed by `--json`, so they are released. */
export const ASSUMPTIONS = {
  starts: {
    step: "launch",
    text: "Claude starts in tmux with our options and hook events, and shows no dialog",
    loss: "no command can start Claude",
  },
  registry: {
    step: "launch",
    text: "The registry lists Claude with the id that we chose, and a status",
    needs: "starts",
    loss: "the list has to guess each state",
  },
  hook: {
    step: "launch",
    text: "A hook is told which conversation has started",
    needs: "starts",
    loss: "a restore misses conversations",
  },
  "prompt-argument": {
    step: "launch",
    text: "A prompt given as an argument reaches the model, and the transcript",
    needs: "starts",
    loss: "ensure-session --prompt cannot prompt a new conversation",
  },
  screen: {
    step: "launch",
    text: "The screen shows an empty input box and the permission mode",
    needs: "starts",
    loss: "nothing is pasted, and a restore may miss a change of mode",
  },
  inbox: {
    step: "message",
    text: "The registry names an inbox socket",
    needs: "registry",
    loss: "messages are pasted, and wait behind any draft or dialog",
  },
  message: {
    step: "message",
    text: "A line written to the inbox reaches the model once, and the transcript",
    needs: "inbox",
    loss: "notify-session cannot deliver or confirm a message",
  },
  paste: {
    step: "paste",
    text: "A pasted prompt of several lines reaches the model once, and the transcript",
    needs: "starts",
    loss: "scheduled prompts, the backlog's ticks and --as-user fail",
  },
  dialog: {
    step: "dialog",
    text: "A permission dialog shows in the registry and on the screen",
    needs: "paste",
    loss: "a waiting Claude is not listed as waiting",
  },
  lost: {
    step: "crash",
    text: "A killed Claude leaves a transcript, and counts as lost",
    needs: "prompt-argument",
    loss: "a restore misses conversations",
  },
  resume: {
    step: "restore",
    text: "--resume brings the conversation back under its id",
    needs: "lost",
    loss: "claude-restore cannot bring a conversation back",
  },
  history: {
    step: "restore",
    text: "The model gets the earlier turns, and no prompt is sent again",
    needs: "resume",
    loss: "a restored conversation forgets or repeats its work",
  },
} as const satisfies Record<string, Assumption>;

export type AssumptionName = keyof typeof ASSUMPTIONS;

export const ASSUMPTION_NAMES = Object.keys(ASSUMPTIONS) as AssumptionName[];

/** What came of one assumption. `detail` says why it broke or was not tried, and is otherwise empty. */
export interface Outcome {
  name: AssumptionName;
  result: "held" | "broke" | "not tried";
  detail: string;
}

export const isOutcome = objectWith<Outcome>({
  name: oneOf(...ASSUMPTION_NAMES),
  result: oneOf("held", "broke", "not tried"),
  detail: isText,
});

/** The assumption that this one needs and that has not held, if there is one. */
export function unmetNeed(name: AssumptionName, outcomes: Outcome[]): string | undefined {
  const { needs }: Assumption = ASSUMPTIONS[name];
  return outcomes.some((outcome) => outcome.name === needs && outcome.result === "held") ? undefined : needs;
}
