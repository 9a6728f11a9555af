import { LoaderCircle } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { CardView, kindOf, spoken } from "./cards";
import type { Chat } from "./chat";
import { t } from "./locale";
import { Markdown } from "./Markdown";
import { Problem } from "./parts";
import type { Part, Turn } from "./turns";

/** The turns without the cards that a later one has replaced. */
function current(turns: Turn[]): Turn[] {
  const seen = new Set<string>();
  const stays = ({ card }: Part, last: boolean) => {
    const kind = card && kindOf(card);
    if (!kind?.identity) return last || !kind?.passing;
    const identity = `${card!.kind}/${kind.identity(card)}`;
    return !seen.has(identity) && seen.add(identity);
  };
  return turns
    .toReversed()
    .map((turn, age) => {
      const parts = turn.parts.toReversed().filter((part) => stays(part, !age));
      return { ...turn, parts: parts.reverse() };
    })
    .reverse();
}

/** Drawn again only when it changes, so that a long conversation streams as smoothly as a short one. */
function PartView({ part }: { part: Part }) {
  const { text, card, complete } = part;
  return useMemo(
    () =>
      card ? (
        // A card that is still being written may yet be taken back, so it cannot be pressed.
        <fieldset role="none" data-card={card.kind} disabled={!complete} class="min-w-0">
          <CardView card={card} />
        </fieldset>
      ) : (
        <Markdown text={text!} />
      ),
    [part],
  );
}

export function TurnView({ turn, waiting }: { turn: Turn; waiting?: string }) {
  return (
    <>
      {turn.question && (
        <p
          dir="auto"
          class="rounded-box bg-primary text-primary-content ms-auto w-fit max-w-[85%] rounded-ee-sm px-3.5 py-2 wrap-anywhere whitespace-pre-wrap"
        >
          <span class="sr-only">{t("You: ", "Вы: ")}</span>
          {turn.question}
        </p>
      )}
      {turn.parts.map((part) => (
        <PartView key={part.id} part={part} />
      ))}
      {turn.running && (
        <p data-progress class="text-muted flex items-center gap-2 text-sm">
          <LoaderCircle size={14} class="animate-spin" />
          {waiting ?? turn.progress}
        </p>
      )}
      {turn.stopped && <p class="text-muted text-sm">{t("Stopped.", "Остановлено.")}</p>}
      <Problem>{turn.error}</Problem>
    </>
  );
}

const nameOf = (element: Element) => element.ariaLabel ?? element.textContent;

/** The conversation. It keeps the newest turn in view unless the person has scrolled back. */
export function Thread({ chat, children }: { chat: Chat; children: ComponentChildren }) {
  const turns = chat.turns.value;
  const log = useRef<HTMLDivElement>(null);
  const place = useRef({ pinned: true, top: 0, asked: "", focused: null as Element | null }).current;
  const waiting = chat.reconnecting.value ? t("Reconnecting…", "Восстанавливаю связь…") : undefined;

  useLayoutEffect(() => {
    const box = log.current!;
    const resized = new ResizeObserver(() => {
      const newest = [...box.querySelectorAll<HTMLElement>("[data-turn]:not(:empty)")].at(-1);
      if (!place.pinned || !newest) return;
      // An answer taller than the box is read from its beginning.
      box.scrollTop = Math.max(box.scrollTop, newest.offsetTop - 12);
      place.top = box.scrollTop;
    });
    resized.observe(box);
    resized.observe(box.firstElementChild!);
    return () => resized.disconnect();
  }, [chat]);

  useLayoutEffect(() => {
    const last = turns.at(-1);
    if (last?.running && last.id !== place.asked) Object.assign(place, { pinned: true, asked: last.id });
    // When a card is replaced, the keyboard goes on from the same button of the new one.
    const { focused } = place;
    if (focused && !focused.isConnected && document.activeElement === document.body) {
      const buttons = [...log.current!.querySelectorAll("button")];
      (buttons.findLast((it) => nameOf(it) === nameOf(focused)) ?? log.current!).focus({
        preventScroll: true,
      });
    }
  });

  const ended = chat.ended.value;
  const said = ended?.parts.map(({ text, card }) => (card ? spoken(card) : text!.replace(/[*`#]/g, "")));
  return (
    <>
      <div
        ref={log}
        role="log"
        aria-live="off"
        aria-label={t("Conversation", "Разговор")}
        tabIndex={0}
        class="relative min-h-0 flex-1 overflow-x-hidden overflow-y-auto overscroll-contain -outline-offset-2"
        onFocusIn={(event) => (place.focused = event.target as Element)}
        onScroll={({ currentTarget: box }) => {
          if (box.scrollHeight - box.scrollTop - box.clientHeight < 24) place.pinned = true;
          else if (box.scrollTop < place.top) place.pinned = false;
          place.top = box.scrollTop;
        }}
      >
        <div class="mx-auto flex min-h-full max-w-3xl flex-col gap-3 p-4">
          {turns.length
            ? current(turns).map((turn) => (
                <div key={turn.id} data-turn class="flex flex-col gap-3 empty:hidden">
                  <TurnView turn={turn} waiting={waiting} />
                </div>
              ))
            : children}
        </div>
      </div>
      {/* A screen reader gets each answer once and whole, not a word at a time. */}
      <p role="status" class="sr-only">
        {waiting ??
          turns.find((turn) => turn.running)?.progress ??
          (turns.at(-1)?.running ? "" : said?.join(" "))}
      </p>
    </>
  );
}
