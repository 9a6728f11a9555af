// A conversation as it is shown, and how AG-UI events change it. Everything here is pure.

export interface Card {
  kind: string;
}

export interface Part {
  id: string;
  text?: string;
  card?: Card;
  complete?: boolean;
}

export interface Turn {
  id: string;
  question?: string;
  parts: Part[];
  running?: boolean;
  progress?: string;
  stopped?: boolean;
  error?: string;
}

export interface Message {
  id: string;
  role: "user" | "assistant" | "activity";
  content: string | { card: Card; complete: boolean };
}

export type RunEvent =
  | { type: "RUN_STARTED"; runId: string }
  | { type: "TEXT_MESSAGE_CONTENT"; messageId: string; delta: string }
  | { type: "ACTIVITY_SNAPSHOT"; messageId: string; content: { card: Card; complete: boolean } }
  | { type: "CUSTOM"; name: string; value: { text?: string } }
  | { type: "MESSAGES_SNAPSHOT"; messages: Message[] }
  | { type: "RUN_FINISHED"; outcome: { type: string } }
  | { type: "RUN_ERROR"; code: string; message: string };

export function turnsOf(messages: Message[]): Turn[] {
  const turns = new Map<string, Turn>();
  for (const { id, role, content } of messages) {
    const [name] = id.split("/");
    const turn = turns.get(name) ?? { id: name, parts: [] };
    turns.set(name, turn);
    if (typeof content !== "string") turn.parts.push({ id, ...content });
    else if (role === "user") turn.question = content;
    else turn.parts.push({ id, text: content });
  }
  return [...turns.values()];
}

function withPart(turn: Turn, id: string, change: (old?: Part) => Omit<Part, "id">): Turn {
  const at = turn.parts.findIndex((part) => part.id === id);
  const part = { id, ...change(turn.parts[at]) };
  return { ...turn, progress: undefined, parts: at < 0 ? [...turn.parts, part] : turn.parts.with(at, part) };
}

/** The turn after one event of its run. */
export function advanced(turn: Turn, event: RunEvent): Turn {
  switch (event.type) {
    case "TEXT_MESSAGE_CONTENT":
      if (event.messageId === turn.id) return { ...turn, question: event.delta };
      return withPart(turn, event.messageId, (old) => ({ text: (old?.text ?? "") + event.delta }));
    case "ACTIVITY_SNAPSHOT":
      return withPart(turn, event.messageId, () => event.content);
    case "CUSTOM":
      return event.name === "progress" ? { ...turn, progress: event.value.text } : turn;
    case "MESSAGES_SNAPSHOT":
      return { ...turn, parts: turnsOf(event.messages).find(({ id }) => id === turn.id)?.parts ?? [] };
    case "RUN_FINISHED":
      return { ...turn, running: false, stopped: event.outcome.type === "cancelled" };
    case "RUN_ERROR":
      return { ...turn, running: false, error: event.message };
    default:
      return turn;
  }
}

/** The server's finished turns, then those that are newer. A turn that this page streamed is kept as it is. */
export function withHistory(known: Turn[], history: Turn[], own: Set<string>): Turn[] {
  const stored = new Set(history.map(({ id }) => id));
  const newest = known.findLastIndex(({ id }) => stored.has(id));
  const kept = new Map(known.filter(({ id }) => own.has(id)).map((turn) => [turn.id, turn]));
  const newer = known.filter((turn, at) => !stored.has(turn.id) && (at > newest || turn.running));
  return [...history.map((turn) => kept.get(turn.id) ?? turn), ...newer];
}
