import { useEffect } from "preact/hooks";
import { defineCard } from "../../core/cards";
import { Lines, StatusBadge } from "../../core/change-parts";
import type { Line } from "../../core/changes";
import { useAction } from "../../core/hooks";
import { useHost } from "../../core/host";
import { type Money, moment, money, t } from "../../core/locale";
import { More, Problem } from "../../core/parts";

interface ChangeCard {
  change: string;
  digest: string;
  revision: number;
  title: string;
  status: string;
  status_text: string;
  reason?: string;
  note?: string;
  lines: Line[];
  more_lines: number;
  impact?: Money;
  warnings: string[];
  expires_at?: string;
  actions: string[];
}

const UNFINISHED = ["pending", "approved", "scheduled", "applying"];

function Impact({ impact }: { impact: Money }) {
  const refund = impact.amount.startsWith("-");
  const [label, amount] =
    useHost().me.actor.role === "staff"
      ? [t("Impact", "Эффект"), money(impact, "exceptZero")]
      : [
          refund ? t("Refund to you", "Вам вернётся") : t("You pay", "К доплате"),
          money({ ...impact, amount: impact.amount.replace("-", "") }),
        ];
  return (
    <p class="flex justify-between font-semibold">
      {label} <span>{amount}</span>
    </p>
  );
}

function View({ card }: { card: ChangeCard }) {
  const { changes, changeLink, me } = useHost();
  const { busy, error, run } = useAction();
  // A card from the history shows the change as it was then.
  useEffect(() => {
    if (UNFINISHED.includes(card.status)) changes.refresh(card.change).catch(() => {});
  }, [card.change]);
  const known = changes.known.value.get(card.change);
  const newer = known && known.revision > card.revision ? known : undefined;
  const status = newer?.status ?? card.status;
  const agreed = newer?.approvals.some(({ by }) => by.role === me.actor.role && by.id === me.actor.id);
  const offers = (action: string) => status === "pending" && !agreed && card.actions.includes(action);
  const button = (action: string, label: string, look: string, more = {}) => (
    <button
      class={`btn ${look}`}
      aria-busy={busy}
      onClick={() => run(() => changes.decide(card.change, action, { digest: card.digest, ...more }))}
    >
      {label}
    </button>
  );
  const worded = !newer;
  const link = changeLink?.(card.change);
  return (
    <div class="panel flex flex-col gap-3 p-4 text-sm wrap-anywhere">
      <div role="status" class="flex items-start justify-between gap-3">
        <p class="font-semibold">{card.title}</p>
        <StatusBadge status={status} />
      </div>
      {card.reason && <p class="text-muted">{card.reason}</p>}
      <Lines lines={card.lines} />
      <More count={card.more_lines} />
      {card.impact && Number(card.impact.amount) !== 0 && <Impact impact={card.impact} />}
      {card.note && <p class="text-muted">{card.note}</p>}
      {card.warnings.map((warning) => (
        <Problem warning>{warning}</Problem>
      ))}
      <p class="text-muted text-xs empty:hidden">
        {worded ? card.status_text : newer?.problem?.message}
        {status === "pending" &&
          card.expires_at &&
          ` ${t("Open until", "Действует до")} ${moment(card.expires_at)}.`}
      </p>
      <Problem>{error}</Problem>
      <div class="flex flex-wrap gap-2 empty:hidden">
        {offers("confirm") && (
          <>
            {button("confirm", t("Confirm", "Подтвердить"), "btn-primary flex-1")}
            {button("decline", t("Decline", "Отказаться"), "flex-1")}
          </>
        )}
        {offers("approve") &&
          !card.more_lines &&
          button("approve", t("Approve and apply", "Одобрить и применить"), "btn-primary btn-sm", {
            apply: true,
          })}
        {link && (
          <a class="btn btn-sm" href={link}>
            Open in approvals
          </a>
        )}
      </div>
    </div>
  );
}

defineCard<ChangeCard>("change", { View, identity: (card) => card.change });
