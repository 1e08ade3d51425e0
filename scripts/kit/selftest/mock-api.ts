/**
 * Enough of the Messages API for the real Claude Code to hold a conversation offline. The selftest, the demo and the
 * tests all use it.
 *
 * A prompt that has "MOCK_HOLD" gets no end to its reply until `release()`. One that has "MOCK_BASH <command>" gets a
 * call of the Bash tool, "MOCK_TOOL <name> <json>" a call of that tool, "MOCK_ERROR <status>" that error, and
 * "MOCK_SAY <text>" that text. Any other gets a short reply. `summaries` answers and keeps the requests for a summary.
 * "MOCK_LIMIT <seconds>" begins a usage limit, once: the weekly one if it lasts over five hours.
 * `model.play` can give the order for each request in place of the prompt.
 */
import type { IncomingHttpHeaders, ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import process from "node:process";

/** One request for a turn, with the text that is new in it. */
export interface Turn {
  at: number;
  session: string;
  model: string;
  effort?: string;
  texts: string[];
  /** The whole conversation, as JSON. */
  history: string;
}

/** A running mock. */
export interface MockApi {
  url: string;
  turns: Turn[];
  summaries: { status: number; hang: boolean; text: string; requests: { body: string; key: string }[] };
  model: { play?: (texts: string[], request: object) => Promise<string> };
  /** How many times the text has reached the model as something new. */
  count(text: string): number;
  /** The usage limit, which lasts until the second `resetsAt`. */
  limit: { resetsAt: number; isWeekly: boolean };
  release(): void;
  close(): void;
}

interface Message {
  role: string;
  content: string | { type: string; text?: string; content?: unknown }[];
}

const API_KEY = "sk-ant-made-up-for-tests-0000000000000000";
const ERRORS: Record<number, string> = { 401: "authentication_error", 429: "rate_limit_error" };

/** The variables that make Claude Code talk to the mock at that URL, and to nothing else. */
export function mockVariables(url: string): Record<string, string> {
  return { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1", ANTHROPIC_API_KEY: API_KEY, ANTHROPIC_BASE_URL: url };
}

/** A `.claude.json` past the first-run questions, which accepts the mock's key and trusts everything in that folder. */
export function onboardedState(trustedDir: string): Record<string, unknown> {
  return {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [API_KEY.slice(-20)], rejected: [] },
    projects: { [trustedDir]: { hasTrustDialogAccepted: true } },
  };
}

/** The headers with which the API refuses a subscriber until that second. */
function limitHeaders({ resetsAt, isWeekly }: MockApi["limit"]): Record<string, string | number> {
  const span = isWeekly ? "7d" : "5h";
  const fields = {
    status: "rejected",
    reset: resetsAt,
    "representative-claim": isWeekly ? "seven_day" : "five_hour",
    [`${span}-utilization`]: "1.0",
    [`${span}-reset`]: resetsAt,
    "overage-status": "rejected",
  };
  return Object.fromEntries(
    Object.entries(fields).map(([name, value]) => [`anthropic-ratelimit-unified-${name}`, value]),
  );
}

function newTexts(messages: Message[]): string[] {
  return messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1)
    .flatMap(({ content }) =>
      typeof content === "string" ? [content] : content.map((block) => block.text ?? String(block.content))
    );
}

/** Starts the mock on a free port of the loopback interface. */
export async function startMockApi(): Promise<MockApi> {
  // An import of these would slow the start of every other subcommand.
  const { createServer } = process.getBuiltinModule("node:http");
  const { text: readAll } = process.getBuiltinModule("node:stream/consumers");
  const turns: Turn[] = [];
  let gate = Promise.withResolvers<void>();
  let serial = 0;
  const model: MockApi["model"] = {};
  const summaries: MockApi["summaries"] = { status: 200, hang: false, text: "A mock summary", requests: [] };
  const limit: MockApi["limit"] = { resetsAt: 0, isWeekly: false };

  async function answer(body: string, headers: IncomingHttpHeaders, response: ServerResponse): Promise<unknown> {
    const request = JSON.parse(body);
    const session = String(headers["x-claude-code-session-id"]);
    const isSummary = body.includes("<excerpt>");
    if (isSummary) summaries.requests.push({ body, key: String(headers["x-api-key"] ?? headers.authorization) });
    if (isSummary && summaries.hang) return;
    // Requests for a title and the like offer no tools.
    const texts = request.tools?.length ? newTexts(request.messages) : [];
    const { output_config: config } = request;
    const history = JSON.stringify(request.messages);
    if (request.tools?.length) {
      turns.push({ at: performance.now(), session, model: request.model, effort: config?.effort, texts, history });
    }
    // A prompt that got an error is sent again with the next one.
    const played = texts.length ? await model.play?.(texts, request) : undefined;
    const latest = played ?? texts.findLast((said) => said.includes("MOCK_")) ?? "";
    const order = (word: string): string | undefined => latest.match(new RegExp(`MOCK_${word} (.*)`))?.[1];
    const limitSeconds = parseInt(order("LIMIT") ?? "0");
    if (limitSeconds && !limit.resetsAt) {
      Object.assign(limit, {
        resetsAt: Math.ceil(Date.now() / 1000) + limitSeconds,
        isWeekly: limitSeconds > 5 * 3600,
      });
    }
    const isLimited = Date.now() < limit.resetsAt * 1000;
    const status = isSummary ? summaries.status : parseInt(isLimited ? "429" : order("ERROR") ?? "200");
    if (status !== 200) {
      const error = { type: ERRORS[status] ?? "api_error", message: `mock ${status}` };
      return response.writeHead(status, {
        "content-type": "application/json",
        "x-should-retry": "false",
        ...isLimited && limitHeaders(limit),
      })
        .end(JSON.stringify({ type: "error", error }));
    }
    const call = order("BASH") ? `Bash ${JSON.stringify({ command: order("BASH") })}` : order("TOOL");
    const [tool, input] = call?.split(/ (.*)/) ?? [];
    const reply = isSummary ? summaries.text : order("SAY") ?? "Noted.";
    const text = config?.format?.schema?.properties?.title ? '{"title":"A mock title"}' : reply;
    const id = `${Date.now()}_${serial++}`;
    const usage = { input_tokens: 100, output_tokens: 5 };
    const message = { id: `msg_${id}`, type: "message", role: "assistant", model: request.model, usage };
    if (!request.stream) {
      response.setHeader("content-type", "application/json");
      return response.end(JSON.stringify({ ...message, content: [{ type: "text", text }], stop_reason: "end_turn" }));
    }
    const [block, delta] = tool
      ? [
        { type: "tool_use", id: `toolu_${id}`, name: tool, input: {} },
        { type: "input_json_delta", partial_json: input },
      ]
      : [{ type: "text", text: "" }, { type: "text_delta", text }];
    const send = (type: string, fields = {}): boolean =>
      response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
    response.setHeader("content-type", "text/event-stream");
    send("message_start", { message: { ...message, content: [] } });
    send("content_block_start", { index: 0, content_block: block });
    send("content_block_delta", { index: 0, delta });
    if (texts.some((said) => said.includes("MOCK_HOLD"))) await gate.promise;
    send("content_block_stop", { index: 0 });
    send("message_delta", { delta: { stop_reason: tool ? "tool_use" : "end_turn" }, usage });
    send("message_stop");
    response.end();
  }

  const server = createServer(async (request, response) => {
    // A Claude that a test kills leaves its request unfinished.
    const body = await readAll(request).catch(() => "");
    if (!body || !/^\/v1\/messages(\?|$)/.test(request.url ?? "")) return response.writeHead(404).end("{}");
    await answer(body, request.headers, response);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    turns,
    summaries,
    model,
    limit,
    count: (text) => turns.flatMap((turn) => turn.texts).join("\0").split(text).length - 1,
    release() {
      gate.resolve();
      gate = Promise.withResolvers();
    },
    close() {
      gate.resolve();
      server.close();
      server.closeAllConnections();
    },
  };
}
