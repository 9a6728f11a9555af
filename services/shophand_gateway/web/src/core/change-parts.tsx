import { ArrowRight } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { Line, Value } from "./changes";
import { money, number, spelt, t } from "./locale";

export function StatusBadge({ status }: { status: string }) {
  const [tone, words] = {
    pending: ["badge-warning", t("Waiting", "Ожидает")],
    approved: ["badge-info", t("Approved", "Одобрено")],
    scheduled: ["badge-info", t("Scheduled", "Запланировано")],
    applying: ["badge-info", t("Applying", "Выполняется")],
    applied: ["badge-success", t("Applied", "Выполнено")],
    partly_applied: ["badge-warning", t("Partly applied", "Выполнено частично")],
    rejected: ["", t("Rejected", "Отклонено")],
    expired: ["", t("Expired", "Срок истёк")],
    stale: ["badge-error", t("Out of date", "Устарело")],
    failed: ["badge-error", t("Failed", "Не выполнено")],
    outcome_unknown: ["badge-error", t("Outcome unknown", "Результат неизвестен")],
  }[status] ?? ["", spelt(status)];
  return <span class={`badge badge-soft badge-sm flex-none font-medium ${tone}`}>{words}</span>;
}

export function valueText(value: Value): string {
  if (value == null) return t("none", "нет");
  if (typeof value === "boolean") return value ? t("yes", "да") : t("no", "нет");
  if (typeof value === "number") return number(value);
  return typeof value === "string" ? value : money(value);
}

/** Before and after, never shortened: a person must be able to read all that they agree to. */
export function Lines({ lines, aside }: { lines: Line[]; aside?: (line: Line) => ComponentChildren }) {
  return (
    <ul class="rounded-field divide-y border text-sm wrap-anywhere">
      {lines.map((line) => (
        <li class="flex flex-wrap items-center justify-between gap-x-4 gap-y-1 px-3 py-2 [contain-intrinsic-size:auto_3.25rem] [content-visibility:auto]">
          <div class="flex-1 basis-28">
            <p class="font-medium">{line.label}</p>
            <p class="text-muted text-xs">
              {spelt(line.field)}
              {line.refund && ` · ${t("refund", "возврат")} ${money(line.refund)}`}
              {line.charge && ` · ${t("charge", "доплата")} ${money(line.charge)}`}
              {aside?.(line)}
            </p>
          </div>
          <p class="flex flex-wrap items-center gap-x-2 whitespace-pre-wrap">
            <del class="text-muted no-underline">{valueText(line.before)}</del>
            <ArrowRight size={14} class="text-muted" />
            <span class="sr-only">{t("becomes", "станет")}</span>
            <ins class="font-semibold no-underline">{valueText(line.after)}</ins>
          </p>
        </li>
      ))}
    </ul>
  );
}
