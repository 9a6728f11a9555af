import { ArrowUp, Square } from "lucide-preact";
import { useRef, useState } from "preact/hooks";
import type { Chat } from "./chat";
import { useHost } from "./host";
import { number, t } from "./locale";
import { Problem } from "./parts";

export function Composer({ chat, hint }: { chat: Chat; hint: string }) {
  const { me, say } = useHost();
  const [text, setText] = useState("");
  const field = useRef<HTMLTextAreaElement>(null);
  const most = number(me.max_message_chars);
  const tooLong = [...text].length > me.max_message_chars;
  const stops = !text.trim() && chat.turns.value.some((turn) => turn.running);
  const send = (event: Event) => {
    event.preventDefault();
    if (!text.trim() || tooLong) return;
    say(text.trim());
    setText("");
    field.current!.focus();
  };
  return (
    <form class="mx-auto w-full max-w-3xl space-y-2 px-4 pt-2 pb-4" onSubmit={send}>
      <Problem>{tooLong && t(`The limit is ${most} characters.`, `Не больше ${most} символов.`)}</Problem>
      <div class="panel focus-within:border-primary focus-within:ring-primary flex items-end gap-2 p-1.5 shadow-sm focus-within:ring-1">
        <textarea
          ref={field}
          rows={1}
          dir="auto"
          value={text}
          placeholder={hint}
          enterkeyhint="send"
          aria-label={t("Message", "Сообщение")}
          class="placeholder:text-muted field-sizing-content max-h-32 min-w-0 flex-1 resize-none px-2 py-2 text-base outline-hidden"
          onInput={(event) => setText(event.currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && !event.shiftKey && !event.isComposing && send(event)}
        />
        <button
          type="button"
          class="btn btn-primary btn-square"
          aria-label={stops ? t("Stop", "Остановить") : t("Send", "Отправить")}
          onClick={(event) => (stops ? event.detail < 2 && chat.stop() : send(event))}
        >
          {stops ? <Square size={14} class="fill-current" /> : <ArrowUp size={18} />}
        </button>
      </div>
    </form>
  );
}

/** Messages to send with one press. */
export function Suggestions({ texts }: { texts: string[] }) {
  const { say } = useHost();
  return (
    <div class="flex flex-wrap gap-2">
      {texts.map((text) => (
        <button
          class="btn btn-sm bg-base-100 border-base-300 text-primary hover:border-primary h-auto min-h-9 max-w-full rounded-full py-1 text-start text-sm font-medium wrap-anywhere"
          onClick={() => say(text)}
        >
          {text}
        </button>
      ))}
    </div>
  );
}
