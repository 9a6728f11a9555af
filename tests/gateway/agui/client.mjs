// Runs the official client for each request on standard input, and prints what it sees, one JSON value a line.
import { createInterface } from "node:readline";
import { HttpAgent } from "@ag-ui/client";

class Agent extends HttpAgent {
  // The client can only post. Resuming and following are the same streams, fetched with GET.
  requestInit(input) {
    const request = super.requestInit(input);
    return this.url.endsWith("/events") ? { ...request, method: "GET", body: undefined } : request;
  }
}

const print = (value) => console.log(JSON.stringify(value));
const agent = new Agent({ url: "", threadId: "c1" });

for await (const line of createInterface({ input: process.stdin })) {
  const { url, headers, text, runId } = JSON.parse(line);
  Object.assign(agent, { url, headers });
  if (text) agent.addMessage({ id: crypto.randomUUID(), role: "user", content: text });
  const shown = (messages) => messages.map((message) => message.content);
  const ends = [];
  try {
    await agent.runAgent(
      { runId },
      {
        onMessagesChanged: ({ messages }) => print({ shown: shown(messages) }),
        onEvent: ({ event }) => {
          if (event.type === "RUN_FINISHED") ends.push(event.outcome.type);
          if (event.type === "RUN_ERROR") ends.push(event.code);
        },
      },
    );
    print({ ends, shown: shown(agent.messages) });
  } catch (error) {
    print({ rejected: String(error) });
  }
}
