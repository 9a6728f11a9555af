import type { ComponentChildren } from "preact";
import { type Money, money, t } from "./locale";
import { type Availability, Picture, Stock } from "./parts";

export interface CartLine {
  ref: string;
  title: string;
  variant: string;
  quantity: number;
  unit_price: Money;
  total?: Money;
  availability: Availability;
  image?: string;
}

export interface Cart {
  lines: CartLine[];
  discount?: Money;
  coupons: string[];
  total?: Money;
  note?: string;
}

export const itemsIn = (cart: Cart) => cart.lines.reduce((sum, line) => sum + line.quantity, 0);

/** Lines and totals. `controls` takes the place of a line's plain quantity. */
export function CartSummary({
  cart,
  controls,
}: {
  cart: Cart;
  controls?: (line: CartLine) => ComponentChildren;
}) {
  if (!cart.lines.length) return <p class="text-muted">{t("Your cart is empty.", "Корзина пуста.")}</p>;
  return (
    <>
      <ul class="space-y-3">
        {cart.lines.map((line) => (
          <li key={line.ref} class="flex gap-3">
            <Picture src={line.image} class="rounded-field size-14" />
            <div class="min-w-0 flex-1 wrap-anywhere">
              <p class="leading-snug font-medium">{line.title}</p>
              <p class="text-muted text-xs">
                {line.variant && `${line.variant} · `}
                {line.quantity} × {money(line.unit_price)}{" "}
                {line.availability !== "in_stock" && <Stock of={line.availability} />}
              </p>
              {controls?.(line)}
            </div>
            {line.total && <span class="font-medium">{money(line.total)}</span>}
          </li>
        ))}
      </ul>
      <div class="space-y-1 border-t pt-3">
        {cart.discount && (
          <p class="text-success flex justify-between gap-3">
            {[t("Discount", "Скидка"), ...cart.coupons].join(" · ")}
            <span>−{money(cart.discount)}</span>
          </p>
        )}
        {cart.total && (
          <p class="flex justify-between text-base font-semibold">
            {t("Total", "Итого")} <span>{money(cart.total)}</span>
          </p>
        )}
        {cart.note && <p class="text-muted text-xs">{cart.note}</p>}
      </div>
    </>
  );
}
