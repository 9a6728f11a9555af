import { defineCard } from "../../core/cards";
import { t } from "../../core/locale";

defineCard<{ text: string }>("handoff", {
  spoken: ({ text }) => text,
  View: ({ card }) => (
    <p class="text-muted flex items-center gap-3 text-center text-xs before:min-w-4 before:flex-1 before:bg-base-300 before:h-px after:min-w-4 after:flex-1 after:bg-base-300 after:h-px">
      {card.text}
    </p>
  ),
});

defineCard<{ text: string }>("staff_message", {
  spoken: ({ text }) => text,
  View: ({ card }) => (
    <div class="rounded-box bg-base-200 w-fit max-w-[85%] rounded-es-sm px-3.5 py-2 wrap-anywhere whitespace-pre-wrap">
      <p class="text-primary text-xs font-semibold">{t("A member of staff", "Сотрудник магазина")}</p>
      <p dir="auto">{card.text}</p>
    </div>
  ),
});
