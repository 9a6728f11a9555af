import { defineCard } from "../../core/cards";
import { day, type Money, money, number, t } from "../../core/locale";
import { type Button, Press } from "../../core/Press";

interface Plan {
  name: string;
  data_gb?: number;
  minutes?: number;
  features: string;
}

interface Usage {
  data_gb: string;
  minutes: number;
}

interface Line {
  label: string;
  number: string;
  plan: Plan;
  contract_ends?: string;
  months: (Usage & { month: string })[];
  button: Button;
}

interface Column extends Plan {
  current: boolean;
  charges: { label: string; amount: Money }[];
  total: Money;
  difference?: Money;
  switch_fee?: Money;
  button?: Button;
}

interface Comparison {
  line?: string;
  usage: Usage;
  basis: string;
  plans: Column[];
  disclosures: { title: string; text: string }[];
}

function amounts({ data_gb, minutes }: Plan | Usage) {
  const data =
    data_gb == null ? t("Unlimited data", "Безлимитный интернет") : `${number(+data_gb)} ${t("GB", "ГБ")}`;
  return `${data}, ${minutes == null ? t("unlimited calls", "безлимитные звонки") : `${number(minutes)} ${t("min", "мин")}`}`;
}

const Row = ({ label, value, class: style = "" }: { label: string; value: string; class?: string }) => (
  <p class={`flex justify-between gap-3 ${style}`}>
    <span>{label}</span>
    <span class="flex-none">{value}</span>
  </p>
);

defineCard<{ lines: Line[] }>("telecom_account", {
  spoken: ({ lines }) => lines.map((it) => `${it.label}: ${it.plan.name}.`).join(" "),
  View: ({ card }) => (
    <ul class="space-y-2.5">
      {card.lines.map(({ label, number, plan, contract_ends, months, button }) => (
        <li class="panel space-y-2 p-4 text-sm wrap-anywhere">
          <Row label={label} value={number} class="font-semibold" />
          <p class="text-muted text-xs">
            {plan.name}: {amounts(plan)}
            {contract_ends && ` · ${t("contract until", "договор до")} ${day(contract_ends)}`}
          </p>
          {months.map((it, back) => {
            const over = +it.data_gb > (plan.data_gb ?? Infinity) || it.minutes > (plan.minutes ?? Infinity);
            return (
              <Row
                label={back ? it.month : t("This month so far", "С начала месяца")}
                value={`${over ? t("Over: ", "Сверх пакета: ") : ""}${amounts(it)}`}
                class={over ? "text-error" : ""}
              />
            );
          })}
          <Press button={button} about={label} />
        </li>
      ))}
    </ul>
  ),
});

const ColumnView = ({ plan }: { plan: Column }) => (
  <li class="space-y-1 border-t pt-3">
    <Row label={plan.name} value={`${money(plan.total)} ${t("a month", "в месяц")}`} class="font-semibold" />
    <p class="text-xs">{[amounts(plan), plan.features].filter(Boolean).join(" · ")}</p>
    <div class="text-muted text-xs">
      {plan.charges.map(({ label, amount }) => (
        <Row label={label} value={money(amount)} />
      ))}
    </div>
    <div class="flex items-center justify-between gap-2 empty:hidden">
      {plan.current && <span class="badge badge-soft badge-sm">{t("Your plan", "Ваш тариф")}</span>}
      {plan.difference && (
        <p class="text-xs font-medium">
          <span class={+plan.difference.amount < 0 ? "text-success" : ""}>
            {money(plan.difference, "exceptZero")} {t("a month", "в месяц")}
          </span>
          {plan.switch_fee && ` · ${money(plan.switch_fee)} ${t("to switch", "за переход")}`}
        </p>
      )}
      <Press button={plan.button} about={plan.name} />
    </div>
  </li>
);

defineCard<Comparison>("plan_comparison", {
  spoken: ({ plans }) => plans.map((it) => `${it.name}, ${money(it.total)}.`).join(" "),
  View: ({ card }) => (
    <div class="panel space-y-3 p-4 text-sm wrap-anywhere">
      <div>
        <p class="font-semibold">{card.line ?? t("Plans", "Тарифы")}</p>
        <p class="text-muted text-xs">
          {{
            average: `${t("For your average month", "По вашему среднему расходу")}: ${amounts(card.usage)}`,
            stated: `${t("For a month of", "При расходе")} ${amounts(card.usage)}`,
          }[card.basis] ?? t("With no use beyond the allowance", "Без расхода сверх пакета")}
        </p>
      </div>
      <ol class="space-y-3">
        {card.plans.map((plan) => (
          <ColumnView plan={plan} />
        ))}
      </ol>
      {card.disclosures.map(({ title, text }) => (
        <div class="border-t pt-3 text-xs whitespace-pre-wrap">
          <p class="font-medium">{title}</p>
          <p data-disclosure>{text}</p>
        </div>
      ))}
    </div>
  ),
});
