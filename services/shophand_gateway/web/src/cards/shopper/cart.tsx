import { Minus, Plus } from "lucide-preact";
import { defineCard } from "../../core/cards";
import { type Cart, type CartLine, CartSummary, itemsIn } from "../../core/cart";
import { useHost } from "../../core/host";
import { money, t } from "../../core/locale";

function Quantity({ line: { ref: item, title, variant, quantity } }: { line: CartLine }) {
  const { press } = useHost();
  const name = `${title} ${variant}`.trim();
  const step = (by: number, label: string, Icon: typeof Plus) => (
    <button
      class="btn btn-sm btn-square"
      aria-label={`${label}: ${name}`}
      onClick={() => press("update_cart", { item, quantity: quantity + by })}
    >
      <Icon size={14} />
    </button>
  );
  return (
    <div class="mt-1.5 flex items-center gap-1">
      {step(-1, t("One fewer", "Убавить"), Minus)}
      <span class="w-7 text-center font-medium">{quantity}</span>
      {step(1, t("One more", "Добавить"), Plus)}
      <button
        class="btn btn-sm btn-ghost text-muted font-normal"
        aria-label={`${t("Remove", "Убрать")}: ${name}`}
        onClick={() => press("remove_from_cart", { item })}
      >
        {t("Remove", "Убрать")}
      </button>
    </div>
  );
}

defineCard<Cart>("cart", {
  identity: () => "",
  spoken: (cart) =>
    `${t("Items in your cart", "Товаров в корзине")}: ${itemsIn(cart)}. ${cart.total ? money(cart.total) : ""}`,
  View({ card }) {
    const { press } = useHost();
    return (
      <div class="panel space-y-3 p-4 text-sm">
        <p class="font-semibold">{t("Your cart", "Ваша корзина")}</p>
        <CartSummary cart={card} controls={(line) => <Quantity line={line} />} />
        {card.lines.length > 0 && (
          <button class="btn btn-primary w-full" onClick={() => press("checkout")}>
            {t("Check out", "Оформить заказ")}
          </button>
        )}
      </div>
    );
  },
});
