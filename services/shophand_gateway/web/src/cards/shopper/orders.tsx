import { Truck } from "lucide-preact";
import { defineCard } from "../../core/cards";
import { useHost } from "../../core/host";
import { webLink } from "../../core/links";
import { day, type Money, money, t } from "../../core/locale";
import { More, Picture } from "../../core/parts";
import type { Choice } from "../../core/products";

interface Shipment {
  carrier?: string;
  tracking_number?: string;
  tracking_url?: string;
  expected?: string;
  delivered?: string;
}

interface Order {
  number: string;
  status: string;
  status_text: string;
  placed?: string;
  lines: { title: string; variant: string; quantity: number; paid: Money; image?: string; today?: Choice }[];
  more_lines: number;
  total: Money;
  address?: string;
  shipments: Shipment[];
  paid: { label: string; amount: Money }[];
  note?: string;
  actions: string[];
  return_by?: string;
}

/** For each action, its button and the start of the message that asks for it. */
const requests = (): Record<string, [string, string]> => ({
  cancel: [t("Cancel order", "Отменить"), t("Cancel order", "Отмени заказ")],
  change_address: [
    t("Change address", "Изменить адрес"),
    t("Change the address of order", "Измени адрес заказа"),
  ],
  change_payment: [
    t("Change payment", "Изменить оплату"),
    t("Change the payment of order", "Измени оплату заказа"),
  ],
  change_items: [
    t("Change items", "Изменить товары"),
    t("Change the items of order", "Измени товары заказа"),
  ],
  return: [t("Return", "Вернуть"), t("Return items from order", "Хочу вернуть товар из заказа")],
  exchange: [t("Exchange", "Обменять"), t("Exchange items from order", "Хочу обменять товар из заказа")],
});

function Tracking({ carrier, tracking_number, tracking_url, expected, delivered }: Shipment) {
  const link = webLink(tracking_url)?.href;
  const parcel = [carrier, tracking_number].filter(Boolean).join(" ") || t("Parcel", "Посылка");
  return (
    <div class="rounded-field bg-base-200 flex items-center gap-3 px-3 py-2">
      <Truck size={18} class="text-primary" />
      <div>
        <p class="font-medium">
          {delivered
            ? `${t("Delivered", "Доставлено")} ${day(delivered)}`
            : expected && `${t("Expected", "Ожидается")} ${day(expected)}`}
        </p>
        <a href={link} target="_blank" rel="noopener noreferrer" class={`text-xs ${link ? "underline" : ""}`}>
          {parcel}
        </a>
      </div>
    </div>
  );
}

function OrderView({ order }: { order: Order }) {
  const { say, press } = useHost();
  const tone = { delivered: "badge-success", cancelled: "", returned: "" }[order.status] ?? "badge-info";
  const facts = [
    order.address,
    ...order.paid.map(({ label, amount }) => `${label}: ${money(amount)}`),
    order.return_by && `${t("Return by", "Возврат до")} ${day(order.return_by)}`,
    order.note,
  ];
  return (
    <li class="panel flex flex-col gap-3 p-4 text-sm wrap-anywhere">
      <div class="flex flex-wrap items-start justify-between gap-2">
        <div>
          <p class="font-semibold">
            {t("Order", "Заказ")} {order.number}
          </p>
          <p class="text-muted text-xs">
            {order.placed && `${day(order.placed)} · `}
            {money(order.total)}
          </p>
        </div>
        <span class={`badge badge-soft badge-sm font-medium ${tone}`}>{order.status_text}</span>
      </div>
      {order.shipments.map((shipment) => (
        <Tracking {...shipment} />
      ))}
      {order.lines.map(({ title, variant, quantity, paid, image, today }) => (
        <div class="flex gap-3">
          <Picture src={image} class="rounded-field size-12" />
          <div class="min-w-0">
            <p class="leading-snug font-medium">{title}</p>
            <p class="text-muted text-xs">
              {variant && `${variant} · `}
              {quantity} × {money(paid)}
            </p>
            {today && today.availability !== "out_of_stock" && (
              <button
                class="text-primary min-h-6 cursor-pointer text-xs font-medium hover:underline"
                onClick={() => press("add_to_cart", { item: today.ref })}
              >
                {t("Buy again for", "Купить снова за")} {money(today.price)}
                <span class="sr-only">: {title}</span>
              </button>
            )}
          </div>
        </div>
      ))}
      <More count={order.more_lines} />
      <div class="text-muted text-xs empty:hidden">{facts.map((fact) => fact && <p>{fact}</p>)}</div>
      <div class="flex flex-wrap gap-2 empty:hidden">
        {order.actions.map((action) => {
          const [label, message] = requests()[action] ?? [];
          return (
            label && (
              <button class="btn btn-sm" onClick={() => say(`${message} ${order.number}`)}>
                {label}
              </button>
            )
          );
        })}
      </div>
    </li>
  );
}

defineCard<{ orders: Order[] }>("orders", {
  spoken: ({ orders }) =>
    orders.map((it) => `${t("Order", "Заказ")} ${it.number}: ${it.status_text}.`).join(" "),
  View: ({ card }) => (
    <ul class="space-y-2.5">
      {card.orders.map((order) => (
        <OrderView order={order} />
      ))}
    </ul>
  ),
});
