/** One trial for each assumption. A trial uses the kit's own code on the real Claude Code, and throws what it saw. */
import { writeToInbox } from "../../../lib/adapters/claude/inbox.ts";
import { promptArguments } from "../../../lib/adapters/claude/prompt-argument.ts";
import { signIn } from "../../../lib/adapters/claude/receipts.ts";
import { currentEntry } from "../../../lib/adapters/claude/registry.ts";
import { findTranscript, followTranscript } from "../../../lib/adapters/claude/transcript.ts";
import { readRecord } from "../../../lib/adapters/store/conversations.ts";
import type { Project } from "../../../lib/adapters/store/projects.ts";
import { readScreen } from "../../../lib/adapters/tmux/screens.ts";
import type { Config } from "../../../lib/basics/config.ts";
import { isRunning } from "../../../lib/basics/processes.ts";
import { waitFor } from "../../../lib/basics/wait.ts";
import { parseCommandLine } from "../../../lib/rules/claude-args.ts";
import type { DeliveryStatus } from "../../../lib/rules/delivery.ts";
import type { Claude } from "../../../lib/rules/model.ts";
import { lostConversations } from "../../../lib/rules/plan.ts";
import { describeResult, type Started } from "../../../lib/rules/revival-result.ts";
import { readFocus, readLiveMode, type Screen, withoutEscapes } from "../../../lib/rules/screen.ts";
import { confirmFirstPrompt, deliverByPaste } from "../../../lib/workflows/message/deliver.ts";
import { observe } from "../../../lib/workflows/observe/observe.ts";
import { launch } from "../../../lib/workflows/revive/launch.ts";
import { planAll } from "../../../lib/workflows/revive/revive-many.ts";
import { carryOut } from "../../../lib/workflows/revive/revive.ts";
import type { AssumptionName } from "./assumptions.ts";
import type { MockApi } from "./mock-api.ts";
import { killServerIn } from "./scratch.ts";

/** What the trials share. `timeoutMs` is the limit of each wait. */
export interface Bench {
  root: string;
  api: MockApi;
  project: Project;
  config: Config;
  timeoutMs: number;
}

const FIRST_PROMPT = "The selftest's first prompt";
/** Older versions show nothing in the footer for the manual mode. */
const MODE = "acceptEdits";
const POLL_MS = 100;

export const TRIALS: Record<AssumptionName, (bench: Bench) => Promise<void>> = {
  starts: tryStart,
  registry: tryRegistry,
  hook: tryHook,
  "prompt-argument": tryPromptArgument,
  screen: tryScreen,
  inbox: tryInbox,
  message: tryMessage,
  paste: tryPaste,
  dialog: tryDialog,
  lost: tryCrash,
  resume: tryResume,
  history: tryHistory,
};

async function tryStart({ project, config, timeoutMs }: Bench): Promise<void> {
  // The prompt is among the options, so that it is an argument also where "claude" is a script.
  const args = ["--permission-mode", MODE, ...promptArguments(FIRST_PROMPT) ?? []];
  requireUp(await launch({ project, args, timeoutMs }, config));
}

async function tryRegistry(bench: Bench): Promise<void> {
  const claude = theClaude();
  const entry = await expect(bench, "sessions/<pid>.json has no entry with a status", () => {
    const current = currentEntry(claude);
    return current?.status && current;
  });
  if (entry.id !== parseCommandLine(claude.args).id) throw new Error("the registry has another id than --session-id");
}

async function tryHook(bench: Bench): Promise<void> {
  const { id = "" } = theClaude();
  await expect(bench, "no hook has recorded the conversation", () => readRecord(id)?.tracked);
}

async function tryPromptArgument(bench: Bench): Promise<void> {
  await expectTurn(bench, FIRST_PROMPT);
  requireReceipt(await confirmFirstPrompt(theClaude(), FIRST_PROMPT, bench.timeoutMs));
}

async function tryScreen(bench: Bench): Promise<void> {
  const claude = theClaude();
  await expect(bench, "the kit sees no empty input box", () => readFocus(screenOf(claude)).kind === "empty");
  const mode = (): string | undefined => readLiveMode(screenOf(claude).rows.map(withoutEscapes));
  await expect(bench, "the footer does not name the mode", () => mode() === MODE);
}

async function tryInbox(bench: Bench): Promise<void> {
  await waitUntilIdle(bench);
  if (!theClaude().inbox) throw new Error("its entry has no messagingSocketPath");
}

async function tryMessage(bench: Bench): Promise<void> {
  const text = "The selftest's message";
  const claude = theClaude();
  const sent = { id: crypto.randomUUID(), text, via: "inbox" } as const;
  const newLines = followTranscript({ ...claude, id: claude.id ?? "" });
  const isWritten = await writeToInbox(claude.inbox ?? "", text, { id: sent.id, timeoutMs: bench.timeoutMs });
  if (!isWritten) throw new Error("nothing listens at the socket");
  await expectTurn(bench, text);
  const hasReceipt = (): boolean => newLines().some((entry) => signIn(entry, sent) === "delivered");
  await expect(bench, "the transcript does not show the message", hasReceipt);
}

async function tryPaste(bench: Bench): Promise<void> {
  await pasteAndExpectTurn(bench, "The selftest's pasted prompt\nand its second line");
}

async function tryDialog(bench: Bench): Promise<void> {
  const claude = theClaude();
  await pasteAndExpectTurn(bench, "MOCK_BASH touch never-approved");
  await expect(bench, 'the registry does not say "waiting"', () => currentEntry(claude)?.status === "waiting");
  await expect(bench, "the kit sees no dialog on the screen", () => readFocus(screenOf(claude)).kind === "dialog");
}

async function tryCrash(bench: Bench): Promise<void> {
  const claude = theClaude();
  killServerIn(bench.root);
  await expect(bench, "Claude is still running", () => !isRunning(claude.process));
  const lost = lostConversations(observe()).find(({ id }) => id === claude.id);
  if (!lost) throw new Error("no record of the conversation counts as lost");
  if (!findTranscript(lost)) throw new Error("its transcript is not in projects/");
}

async function tryResume(bench: Bench): Promise<void> {
  const world = observe();
  const [conversation] = lostConversations(world);
  const [step] = await planAll([{ conversation }], world, bench.config);
  const result = await carryOut(step, bench);
  if (!("place" in result)) throw new Error(describeResult(result, step));
  requireUp(result);
  await expect(bench, "Claude runs under another id", () => theClaude().id === conversation.id);
}

async function tryHistory(bench: Bench): Promise<void> {
  const { api } = bench;
  const text = "The selftest's prompt after the restore";
  await deliverByPaste(theClaude(), text, bench.timeoutMs);
  await expectTurn(bench, text);
  if (!api.turns.at(-1)?.history.includes(FIRST_PROMPT)) throw new Error("the request lacks the first prompt");
  if (api.count(FIRST_PROMPT) > 1) throw new Error("the first prompt was sent again");
}

function theClaude(): Claude {
  const [claude] = observe().claudes.filter(({ pane }) => pane);
  if (!claude) throw new Error("the kit finds no Claude in the pane");
  return claude;
}

function screenOf({ pane }: Claude): Screen {
  const screen = pane && readScreen(pane.place);
  if (!screen) throw new Error("Claude's pane has closed");
  return screen;
}

function requireUp(started: Started): void {
  if (started.kind === "at-dialog") throw new Error(`Claude stopped at a ${started.dialog}`);
  if (started.kind === "not-up-yet") throw new Error("Claude showed neither a status nor an input box in time");
}

function requireReceipt(status: DeliveryStatus): void {
  if (status === "unconfirmed" || status === "held") throw new Error(`by the transcript, the text is ${status}`);
}

/** Waits for the check's first truthy result. `otherwise` says what is wrong if the time runs out. */
async function expect<T>({ timeoutMs }: Bench, otherwise: string, check: () => T | false | undefined): Promise<T> {
  const result = await waitFor(check, timeoutMs, POLL_MS);
  if (!result) throw new Error(`${otherwise} after ${timeoutMs / 1000} s`);
  return result;
}

async function expectTurn(bench: Bench, text: string): Promise<void> {
  const count = await expect(bench, "the model has not had the text", () => bench.api.count(text));
  if (count > 1) throw new Error(`the model had the text ${count} times`);
}

async function pasteAndExpectTurn(bench: Bench, text: string): Promise<void> {
  const { status } = await deliverByPaste(theClaude(), text, bench.timeoutMs);
  await expectTurn(bench, text);
  requireReceipt(status);
}

async function waitUntilIdle(bench: Bench): Promise<void> {
  const claude = theClaude();
  await expect(bench, 'the registry does not say "idle"', () => currentEntry(claude)?.status === "idle");
}
