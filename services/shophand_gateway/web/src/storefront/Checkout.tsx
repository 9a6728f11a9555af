import { type Cart, type CartLine, CartSummary } from "../core/cart";
import { useLoaded } from "../core/hooks";
import { useHost } from "../core/host";
import { type Money, money, t } from "../core/locale";
import { Problem } from "../core/parts";
import { cart } from "./shop";

interface Handoff {
  cart: Cart & { lines: (CartLine & { variant_id: string; variant_title: string })[] };
  changes: { title: string; kind: string; now?: Money; available?: number }[];
}

function describe({ kind, now, available }: Handoff["changes"][number]) {
  if (now) return t(`the price is now ${money(now)}.`, `теперь цена ${money(now)}.`);
  if (kind === "sold_out") return t("sold out.", "нет в наличии.");
  return t(`only ${available} left.`, `осталось только ${available} шт.`);
}

/** Where the hand-off lands. A real shop's own checkout takes this page's place. */
export function Checkout() {
  const { api } = useHost();
  const { value, error } = useLoaded(() => api.json<Handoff>("/v1/cart/checkout"), [cart.value]);
  if (!value) return <Problem>{error}</Problem>;
  const stored: Handoff["cart"]["lines"][number][] = value.cart.lines;
  const lines = stored.map((line) => ({ ...line, ref: line.variant_id, variant: line.variant_title }));
  return (
    <div class="mx-auto max-w-xl space-y-5">
      <h1 class="text-3xl font-semibold tracking-tight">{t("Checkout", "Оформление заказа")}</h1>
      {value.changes.map((change) => (
        <Problem warning>{`${change.title}: ${describe(change)}`}</Problem>
      ))}
      <div class="panel space-y-4 p-5">
        <CartSummary cart={{ ...value.cart, lines }} />
      </div>
      <p class="rounded-box bg-base-200 text-muted p-5 text-sm">
        {t(
          "The demo ends here. In a real shop this is the shop’s own checkout: the assistant never places an order or takes a payment.",
          "На этом демонстрация заканчивается. В настоящем магазине здесь его собственная касса: помощник не оформляет заказы и не принимает оплату.",
        )}
      </p>
      <a href="/" class="btn">
        {t("Keep shopping", "Продолжить покупки")}
      </a>
    </div>
  );
}
