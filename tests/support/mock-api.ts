/**
 * Enough of the Messages API for the real Claude Code to hold a conversation offline.
 *
 * A prompt that has "MOCK_HOLD" gets no end to its reply until `release()`. One that has "MOCK_BASH <command>" gets a
 * call of the Bash tool. Any other gets a short reply.
 */
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readAll } from "node:stream/consumers";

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

interface Message {
  role: string;
  content: string | { type: string; text?: string; content?: unknown }[];
}

function newTexts(messages: Message[]): string[] {
  return messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1)
    .flatMap(({ content }) =>
      typeof content === "string" ? [content] : content.map((block) => block.text ?? String(block.content))
    );
}

export async function startMockApi() {
  const turns: Turn[] = [];
  let gate = Promise.withResolvers<void>();
  let serial = 0;

  async function answer(body: string, session: string, response: ServerResponse) {
    const request = JSON.parse(body);
    // Requests for a title and the like offer no tools.
    const texts = request.tools?.length ? newTexts(request.messages) : [];
    const { model, output_config: config } = request;
    const history = JSON.stringify(request.messages);
    if (request.tools?.length) {
      turns.push({ at: performance.now(), session, model, effort: config?.effort, texts, history });
    }
    const command = texts.join("\n").match(/MOCK_BASH (.*)/)?.[1];
    const text = config?.format?.schema?.properties?.title ? '{"title":"A mock title"}' : "Noted.";
    const id = `${Date.now()}_${serial++}`;
    const usage = { input_tokens: 100, output_tokens: 5 };
    const message = { id: `msg_${id}`, type: "message", role: "assistant", model, usage };
    if (!request.stream) {
      response.setHeader("content-type", "application/json");
      return response.end(JSON.stringify({ ...message, content: [{ type: "text", text }], stop_reason: "end_turn" }));
    }
    const [block, delta] = command
      ? [
        { type: "tool_use", id: `toolu_${id}`, name: "Bash", input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify({ command }) },
      ]
      : [{ type: "text", text: "" }, { type: "text_delta", text }];
    const send = (type: string, fields = {}) =>
      response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
    response.setHeader("content-type", "text/event-stream");
    send("message_start", { message: { ...message, content: [] } });
    send("content_block_start", { index: 0, content_block: block });
    send("content_block_delta", { index: 0, delta });
    if (texts.some((said) => said.includes("MOCK_HOLD"))) await gate.promise;
    send("content_block_stop", { index: 0 });
    send("message_delta", { delta: { stop_reason: command ? "tool_use" : "end_turn" }, usage });
    send("message_stop");
    response.end();
  }

  const server = createServer(async (request, response) => {
    // A Claude that a test kills leaves its request unfinished.
    const body = await readAll(request).catch(() => "");
    if (!body || !/^\/v1\/messages(\?|$)/.test(request.url!)) return response.writeHead(404).end("{}");
    await answer(body, String(request.headers["x-claude-code-session-id"]), response);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    turns,
    /** How many times the text has reached the model as something new. */
    count: (text: string) => turns.flatMap((turn) => turn.texts).join("\0").split(text).length - 1,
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
