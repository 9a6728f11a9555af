import { defineCard } from "../../core/cards";
import { type Cart, CartSummary } from "../../core/cart";
import { webLink } from "../../core/links";
import { t } from "../../core/locale";
import { Problem } from "../../core/parts";

const name = () => t("Your order", "Ваш заказ");

defineCard<{ cart: Cart; changes: string[]; url?: string }>("checkout", {
  identity: () => "",
  spoken: ({ changes }) => [`${name()}.`, ...changes].join(" "),
  View({ card }) {
    const link = webLink(card.url)?.href;
    return (
      <div class="panel space-y-3 p-4 text-sm">
        <p class="font-semibold">{name()}</p>
        {card.changes.map((change) => (
          <Problem warning>{change}</Problem>
        ))}
        <CartSummary cart={card.cart} />
        {link ? (
          <a class="btn btn-primary w-full" href={link}>
            {t("Continue to payment", "Перейти к оплате")}
          </a>
        ) : (
          <Problem warning>
            {t("None of this can be bought now.", "Сейчас ничего из этого купить нельзя.")}
          </Problem>
        )}
      </div>
    );
  },
});
