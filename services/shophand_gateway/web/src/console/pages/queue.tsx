import { Headset } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { ApiError, randomId } from "../../core/api";
import { useAction } from "../../core/hooks";
import { moment } from "../../core/locale";
import { Problem } from "../../core/parts";
import { TurnView } from "../../core/Thread";
import { type Message, turnsOf } from "../../core/turns";
import { useDesk } from "../desk";
import { Empty, Row, Split, TitleBar } from "../layout";
import { definePage } from "../pages";

interface Queued {
  id: string;
  person: string;
  title: string;
  handoff: { since: string; summary: string; staff?: string };
}

const ACTED = "shophand-handoff";

const nameOf = ({ person }: Queued) => (person.startsWith("guest:") ? "Guest" : person);

/** Asks again every few seconds while the tab is in view, and at once after an action here. */
function usePolled<T>(path: string, seconds: number) {
  const { api } = useDesk();
  const [state, setState] = useState<{ value?: T; error?: ApiError }>({});
  useEffect(() => {
    let seen = "";
    let asked = 0;
    const poll = async () => {
      if (document.hidden) return;
      const turn = ++asked;
      try {
        const value = await api.json<(T & { version: string }) | undefined>(`${path}?seen=${seen}`);
        if (turn !== asked) return;
        seen = value?.version ?? seen;
        setState((before) => (value || before.error ? { value: value ?? before.value } : before));
      } catch (error) {
        if (turn === asked) setState((before) => ({ ...before, error: error as ApiError }));
      }
    };
    let timer: number;
    const life = new AbortController();
    const repeat = () =>
      poll().then(() => life.signal.aborted || (timer = setTimeout(repeat, seconds * 1000)));
    repeat();
    addEventListener(ACTED, poll, { signal: life.signal });
    return () => {
      life.abort();
      clearTimeout(timer);
    };
  }, [path]);
  return state;
}

const useQueue = () => usePolled<{ conversations: Queued[] }>("/v1/handoffs", 3);

function Controls({ head }: { head: Queued }) {
  const { api, me } = useDesk();
  const { busy, error, run } = useAction();
  const [text, setText] = useState("");
  /** Kept while the outcome is not known, so that pressing again cannot send it twice. */
  const unsure = useRef<{ what: string; id: string } | undefined>(undefined);
  const act = (action: string, fields: object) =>
    run(async () => {
      const what = JSON.stringify([action, fields]);
      const id = unsure.current?.what === what ? unsure.current.id : randomId();
      unsure.current = undefined;
      try {
        await api.json(`/v1/handoffs/${head.id}/${action}`, { body: { id, ...fields } });
      } catch (error) {
        if (error instanceof ApiError && error.passing) unsure.current = { what, id };
        throw error;
      } finally {
        dispatchEvent(new Event(ACTED));
      }
      setText((now) => (now === text ? "" : now));
      if (action === "hand-back") location.hash = "#/queue";
    });
  const holder = head.handoff.staff;
  const said = text.trim();
  return (
    <div class="bg-base-100 sticky -bottom-4 space-y-2 border-t py-4 md:-bottom-8">
      <Problem>{error}</Problem>
      {holder === me.person ? (
        <>
          <textarea
            class="textarea placeholder:text-muted w-full"
            aria-label="Reply"
            placeholder="Write to the shopper, or a note for the assistant"
            dir="auto"
            value={text}
            onInput={(event) => setText(event.currentTarget.value)}
          />
          <div class="flex flex-wrap justify-end gap-2">
            <button class="btn" disabled={busy} onClick={() => act("hand-back", said ? { text: said } : {})}>
              {said ? "Hand back with this note" : "Hand back"}
            </button>
            <button
              class="btn btn-primary"
              disabled={busy || !said}
              onClick={() => act("reply", { text: said })}
            >
              Send
            </button>
          </div>
        </>
      ) : (
        <div class="flex flex-wrap items-center justify-between gap-2">
          <p class="text-muted text-sm">
            {holder ? `${holder} has this conversation.` : "The assistant answers until someone takes over."}
          </p>
          <button
            class="btn btn-primary"
            disabled={busy}
            onClick={() => act("take-over", { force: !!holder })}
          >
            {holder ? "Take it from them" : "Take over"}
          </button>
        </div>
      )}
    </div>
  );
}

function Conversation({ id }: { id: string }) {
  type Answer = { conversation: Queued; turns: { id: string; messages: Message[] }[] };
  const { value, error } = usePolled<Answer>(`/v1/handoffs/${id}`, 1.5);
  const article = useRef<HTMLElement>(null);
  useEffect(() => article.current?.parentElement!.scrollTo(0, 1e9), [value?.turns.at(-1)?.id]);
  if (error?.status === 404) return <Empty Icon={Headset}>This conversation has left the queue.</Empty>;
  if (!value) return <Problem>{error?.message}</Problem>;
  const head = value.conversation;
  return (
    <article ref={article} class="mx-auto flex w-full max-w-3xl flex-1 flex-col gap-4">
      <h2 class="text-2xl font-semibold tracking-tight wrap-anywhere">{nameOf(head)}</h2>
      {head.handoff.summary && (
        <div class="rounded-box bg-base-200 px-4 py-3 text-sm wrap-anywhere">
          <p class="text-muted text-xs">The assistant’s summary, which may be wrong</p>
          <p dir="auto">{head.handoff.summary}</p>
        </div>
      )}
      <div role="log" aria-label="Conversation with the shopper" class="flex-1 space-y-3">
        {turnsOf(value.turns.flatMap(({ messages }) => messages)).map((turn) => (
          // Cards are shown as incomplete, so that staff cannot press a shopper's buttons.
          <TurnView
            key={turn.id}
            turn={{ ...turn, parts: turn.parts.map((it) => ({ ...it, complete: false })) }}
          />
        ))}
      </div>
      <Problem>{error?.message}</Problem>
      <Controls head={head} />
    </article>
  );
}

function View({ item }: { item?: string }) {
  const { me } = useDesk();
  const { value, error } = useQueue();
  const state = ({ handoff: { staff } }: Queued) => (
    <span class={`badge badge-sm flex-none ${staff ? "badge-ghost" : "badge-primary"}`}>
      {!staff ? "Waiting" : staff === me.person ? "Yours" : "Taken"}
    </span>
  );
  const list = (
    <>
      <Problem>{error?.message}</Problem>
      <ul aria-label="Queue">
        {value?.conversations.map((head) => (
          <Row
            href={`#/queue/${head.id}`}
            current={head.id === item}
            title={head.handoff.summary || head.title || nameOf(head)}
            aside={state(head)}
          >
            {moment(head.handoff.since)} · {nameOf(head)}
          </Row>
        ))}
      </ul>
      {value?.conversations.length === 0 && <Empty Icon={Headset}>Nobody is waiting for a person.</Empty>}
    </>
  );
  return (
    <>
      <TitleBar title="Queue" />
      <Split back="#/queue" item={item} list={list}>
        {item ? (
          <Conversation key={item} id={item} />
        ) : (
          <Empty Icon={Headset}>Choose a conversation. The assistant is silent once you take it over.</Empty>
        )}
      </Split>
    </>
  );
}

function Waiting() {
  const waiting = useQueue().value?.conversations.filter(({ handoff }) => !handoff.staff).length;
  return waiting ? <span class="badge badge-primary badge-sm">{waiting}</span> : null;
}

/** The gateway refuses a seller's staff, so there is nothing to ask for. */
const Badge = () => (useDesk().me.actor.seller ? null : <Waiting />);

definePage({ path: "queue", title: "Queue", Icon: Headset, order: 25, permission: "handoff", View, Badge });
