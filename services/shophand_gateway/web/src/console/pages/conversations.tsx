import { Cpu, MessagesSquare, Wrench } from "lucide-preact";
import { useState } from "preact/hooks";
import { useLoaded } from "../../core/hooks";
import { moment, number } from "../../core/locale";
import { Problem, Wide } from "../../core/parts";
import { TurnView } from "../../core/Thread";
import { type Message, turnsOf } from "../../core/turns";
import { useDesk } from "../desk";
import { Empty, Figures, Row, Split, TitleBar } from "../layout";
import { definePage } from "../pages";

interface Head {
  id: string;
  person: string;
  title: string;
  active_at: string;
}

interface Step {
  kind: string;
  name: string;
  outcome: string;
  ms?: number;
  usage?: { input: number; cache_write: number; cache_read: number; output: number };
  cost?: string;
}

interface StoredTurn {
  id: string;
  at: string;
  ending?: { outcome: string; message?: string };
  messages: Message[];
  steps: Step[];
}

const LAST_TURNS = 100;

const sum = (steps: Step[], of: (step: Step) => number | undefined) =>
  steps.reduce((total, step) => total + (of(step) ?? 0), 0);
const tokensIn = ({ usage }: Step) => usage && usage.input + usage.cache_write + usage.cache_read;
const tokens = (steps: Step[]) => number(sum(steps, tokensIn) + sum(steps, (step) => step.usage?.output));
const duration = (ms?: number) => (ms === undefined ? "" : `${number(Math.round(ms))} ms`);
const titleOf = (head: Head) => head.title || "Begun with a button";

function cost(steps: Step[]) {
  if (steps.some((step) => step.usage && step.cost === undefined)) return "Not priced";
  const dollars = sum(steps, (step) => Number(step.cost ?? 0));
  return number(dollars, { style: "currency", currency: "USD", minimumFractionDigits: 4 });
}

function Steps({ turn }: { turn: StoredTurn }) {
  const calls = turn.steps.filter(({ kind }) => kind !== "turn");
  const tools = calls.filter(({ kind }) => kind === "tool_call").map(({ name }) => name);
  const took = duration(turn.steps.findLast(({ kind }) => kind === "turn")?.ms);
  const summary = [tools.join(", "), took, `${tokens(calls)} tokens`, cost(calls)];
  return (
    <details class="rounded-field bg-base-200 text-xs">
      <summary class="text-muted cursor-pointer px-3 py-2">{summary.filter(Boolean).join(" · ")}</summary>
      <Wide label="Steps of this turn">
        <table class="table-xs table whitespace-nowrap tabular-nums">
          <thead class="text-muted text-xs">
            <tr>
              {["Step", "Outcome", "Time", "Tokens in", "From cache", "Tokens out", "Cost"].map(
                (name, at) => (
                  <th class={at > 1 ? "text-end" : ""}>{name}</th>
                ),
              )}
            </tr>
          </thead>
          <tbody>
            {calls.map((step) => (
              <tr>
                <td class="flex items-center gap-1.5 font-medium">
                  {step.kind === "model_call" ? <Cpu size={12} /> : <Wrench size={12} />} {step.name}
                </td>
                <td class={step.outcome === "ok" ? "" : "text-error"}>{step.outcome}</td>
                <td class="text-end">{duration(step.ms)}</td>
                {[tokensIn(step), step.usage?.cache_read, step.usage?.output].map((count) => (
                  <td class="text-end">{count === undefined ? "" : number(count)}</td>
                ))}
                <td class="text-end">{step.usage && cost([step])}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </Wide>
    </details>
  );
}

function Transcript({ id }: { id: string }) {
  const { api, me } = useDesk();
  const path = `/v1/transcripts/${id}?last=${LAST_TURNS}`;
  const { value, error } = useLoaded(() => api.json<{ conversation: Head; turns: StoredTurn[] }>(path), [id]);
  if (!value) return <Problem>{error}</Problem>;
  const { conversation, turns } = value;
  const steps = turns.flatMap((turn) => turn.steps).filter(({ kind }) => kind !== "turn");
  return (
    <article class="mx-auto w-full max-w-3xl space-y-6">
      <div class="wrap-anywhere">
        <h2 class="text-2xl font-semibold tracking-tight">{titleOf(conversation)}</h2>
        <p class="text-muted mt-1 text-sm">{conversation.person}</p>
      </div>
      <Figures
        figures={[
          [turns.length < LAST_TURNS ? "Turns" : "Latest turns", number(turns.length)],
          ["Tool calls", number(steps.filter(({ kind }) => kind === "tool_call").length)],
          ["Tokens", tokens(steps)],
          ["Cost", cost(steps)],
        ]}
      />
      <Problem warning>
        {me.dev?.demo && "These tokens and costs are the demo driver’s estimates. Nothing was spent."}
      </Problem>
      {turns.map((turn) => {
        const [shown = { id: turn.id, parts: [] }] = turnsOf(turn.messages);
        const { outcome, message } = turn.ending ?? {};
        // An incomplete card cannot be pressed, and nobody may act in another person's conversation.
        const parts = shown.parts.map((part) => ({ ...part, complete: false }));
        return (
          <div
            key={turn.id}
            class="-mx-4 space-y-3 border-t px-4 pt-4 [contain-intrinsic-size:auto_32rem] [content-visibility:auto]"
          >
            <p class="text-muted text-xs">{moment(turn.at)}</p>
            <TurnView turn={{ ...shown, parts, stopped: outcome === "cancelled" }} />
            <Problem warning>{outcome ? message : "This turn has not ended."}</Problem>
            <Steps turn={turn} />
          </div>
        );
      })}
    </article>
  );
}

function List({ person, item }: { person: string; item?: string }) {
  const { api } = useDesk();
  const [older, setOlder] = useState<{ before?: string; shown: Head[] }>({ shown: [] });
  const { value, error } = useLoaded(async () => {
    const query = new URLSearchParams({
      ...(person && { person }),
      ...(older.before && { before: older.before }),
    });
    const page = await api.json<{ conversations: Head[]; next?: string }>(`/v1/transcripts?${query}`);
    return { shown: [...older.shown, ...page.conversations], before: page.next };
  }, [older]);
  return (
    <>
      <Problem>{error}</Problem>
      <ul aria-label="Conversations">
        {value?.shown.map((head) => (
          <Row href={`#/conversations/${head.id}`} current={head.id === item} title={titleOf(head)}>
            {moment(head.active_at)} · {head.person.startsWith("guest:") ? "Guest" : head.person}
          </Row>
        ))}
      </ul>
      {value?.shown.length === 0 && <Empty Icon={MessagesSquare}>There are no such conversations.</Empty>}
      {value?.before && (
        <button class="btn btn-sm m-4" onClick={() => setOlder(value)}>
          Show older
        </button>
      )}
    </>
  );
}

function View({ item }: { item?: string }) {
  const [person, setPerson] = useState("");
  return (
    <>
      <TitleBar title="Conversations">
        <form
          role="search"
          onSubmit={(event) => {
            event.preventDefault();
            const id = event.currentTarget.querySelector("input")!.value.trim();
            setPerson(!id || /^(shopper|guest|staff):/.test(id) ? id : `shopper:${id}`);
          }}
        >
          <input
            type="search"
            maxLength={190}
            class="input input-sm placeholder:text-muted w-44"
            aria-label="Shopper id"
            placeholder="Find by shopper id"
          />
        </form>
      </TitleBar>
      <Split back="#/conversations" item={item} list={<List key={person} person={person} item={item} />}>
        {item ? (
          <Transcript id={item} />
        ) : (
          <Empty Icon={MessagesSquare}>
            Choose a conversation. Each one that you open is recorded in the audit log.
          </Empty>
        )}
      </Split>
    </>
  );
}

definePage({
  path: "conversations",
  title: "Conversations",
  Icon: MessagesSquare,
  order: 30,
  permission: "conversations",
  View,
});
