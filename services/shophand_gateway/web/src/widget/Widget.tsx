import { ArrowLeft, BookUser, MessageCircle, ShoppingBag, Sparkles, SquarePen, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import type { Chat } from "../core/chat";
import { Composer, Suggestions } from "../core/Composer";
import { HostContext, useHost } from "../core/host";
import { language, t } from "../core/locale";
import { Memory } from "../core/Memory";
import { DemoNotice, Problem } from "../core/parts";
import { Thread } from "../core/Thread";
import type { Assistant } from "./assistant";

const PHONE = "(width < 640px)";
const name = () => t("Shopping assistant", "Помощник");
const memoryName = () => t("What you remember about me", "Что вы обо мне помните");

function Tool(props: { label: string; onClick(): void; children: ComponentChildren }) {
  return (
    <button
      class="btn btn-ghost btn-square relative size-9"
      title={props.label}
      aria-label={props.label}
      onClick={props.onClick}
    >
      {props.children}
    </button>
  );
}

function Welcome() {
  const { capabilities, actor } = useHost().me;
  const openers = {
    catalog: t("What do you sell?", "Что у вас есть?"),
    policies: t("What is your return policy?", "Какие условия возврата?"),
    orders: actor.guest ? "" : t("Where is my order?", "Где мой заказ?"),
  };
  const offered = Object.entries(openers).filter(([needs, text]) => text && capabilities.includes(needs));
  return (
    <div class="mt-auto space-y-3">
      <p class="text-2xl font-semibold tracking-tight">{t("How can I help?", "Чем помочь?")}</p>
      <p class="text-muted">
        {t(
          "I am an AI assistant. Tell me what you are looking for, and I will find it and compare the choices.",
          "Я ИИ-помощник. Расскажите, что вы ищете, а я найду и сравню варианты.",
        )}
      </p>
      <Suggestions
        texts={offered.length ? offered.map(([, text]) => text) : [t("What can you do?", "Что ты умеешь?")]}
      />
    </div>
  );
}

function Body({ assistant, chat }: { assistant: Assistant; chat: Chat }) {
  const open = assistant.open.value;
  useEffect(() => chat.watch(open), [chat, open]);
  if (assistant.view.value === "memory") {
    return (
      <div class="overflow-y-auto p-4">
        <Memory key={chat.session.key} />
      </div>
    );
  }
  return (
    <>
      <DemoNotice />
      <Thread chat={chat}>
        <Welcome />
      </Thread>
      <Composer chat={chat} hint={t("Ask me anything…", "Спросите о чём угодно…")} />
    </>
  );
}

function Header({ assistant }: { assistant: Assistant }) {
  const { view, items, connection } = assistant;
  const { chat, host } = connection.value ?? {};
  const chatting = view.value === "chat";
  return (
    <div class="flex items-center border-b py-2.5 ps-3 pe-2">
      {chatting ? (
        <span class="bg-primary text-primary-content grid size-9 flex-none place-items-center rounded-full">
          <Sparkles size={18} />
        </span>
      ) : (
        <Tool label={t("Back", "Назад")} onClick={() => (view.value = "chat")}>
          <ArrowLeft size={18} />
        </Tool>
      )}
      <div class="ms-2.5 min-w-0 flex-1 leading-tight">
        <h2 class="truncate text-sm font-semibold">{chatting ? name() : memoryName()}</h2>
        <p class="text-muted truncate text-xs">{host?.me.shop_name}</p>
      </div>
      {chat && host && chatting && (
        <>
          {host.me.capabilities.includes("cart") && (
            <Tool
              label={`${t("Cart", "Корзина")}: ${items.value}`}
              onClick={() => host.press("present_cart")}
            >
              <ShoppingBag size={18} />
              {items.value > 0 && (
                <span class="bg-primary text-primary-content absolute end-0 top-0 min-w-4 rounded-full px-1 text-[10px] leading-4">
                  {items.value}
                </span>
              )}
            </Tool>
          )}
          <Tool label={memoryName()} onClick={() => (view.value = "memory")}>
            <BookUser size={18} />
          </Tool>
          <Tool label={t("New conversation", "Новый разговор")} onClick={() => chat.startAgain()}>
            <SquarePen size={18} />
          </Tool>
        </>
      )}
      <Tool label={t("Close", "Закрыть")} onClick={() => assistant.show(false)}>
        <X size={18} />
      </Tool>
    </div>
  );
}

/** A launcher and its panel. On a phone the panel fills the screen, and so is modal. */
export function Widget({ assistant }: { assistant: Assistant }) {
  const open = assistant.open.value;
  const connection = assistant.connection.value;
  const dialog = useRef<HTMLDialogElement>(null);
  const launcher = useRef<HTMLButtonElement>(null);

  useLayoutEffect(() => {
    const panel = dialog.current!;
    if (!open) {
      panel.close();
      if (assistant.summoned) launcher.current!.focus();
      return;
    }
    assistant.connect();
    if (matchMedia(PHONE).matches) panel.showModal();
    else panel.open = true;
  }, [open]);

  useEffect(() => {
    if (!open || !assistant.summoned) return;
    // On a phone the keyboard would cover what the shopper came to read.
    const field = !matchMedia(PHONE).matches && dialog.current!.querySelector("textarea");
    (field || dialog.current!.querySelector("button")!).focus();
  }, [open, !connection, assistant.view.value]);

  return (
    <div class="root" lang={language()}>
      <button
        ref={launcher}
        part="launcher"
        hidden={open}
        aria-haspopup="dialog"
        class="btn btn-primary fixed end-5 bottom-5 z-[2147483000] h-13 gap-2 rounded-full px-5 text-[15px] shadow-xl"
        onClick={() => assistant.show(true)}
      >
        <MessageCircle size={20} />
        {t("Ask us", "Спросить")}
      </button>
      <dialog
        ref={dialog}
        part="panel"
        aria-label={name()}
        class="bg-base-100 text-base-content sm:rounded-box fixed inset-0 z-[2147483000] h-dvh max-h-none w-full max-w-none flex-col overflow-hidden shadow-2xl open:flex sm:inset-auto sm:end-5 sm:bottom-5 sm:h-[min(720px,100dvh-40px)] sm:w-[420px] sm:border"
        onCancel={() => assistant.show(false)}
        onKeyDown={(event) => {
          // The page's own shortcuts must not fire while the shopper types.
          event.stopPropagation();
          if (event.key === "Escape" && !event.isComposing) assistant.show(false);
        }}
        onClick={({ target }) => {
          // Left open, it would cover the page that the link leads to.
          if (matchMedia(PHONE).matches && (target as Element).closest("a[href]:not([target])"))
            assistant.show(false);
        }}
      >
        <Header assistant={assistant} />
        {connection && (
          <HostContext.Provider value={connection.host}>
            <Body assistant={assistant} chat={connection.chat} />
          </HostContext.Provider>
        )}
        {assistant.problem.value && (
          <div class="space-y-3 p-4">
            <Problem>{assistant.problem.value}</Problem>
            <button class="btn" onClick={() => assistant.connect()}>
              {t("Try again", "Повторить")}
            </button>
          </div>
        )}
      </dialog>
    </div>
  );
}
