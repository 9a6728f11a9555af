import { defineCard } from "../../core/cards";
import { money, t } from "../../core/locale";
import { ProductTile, type Tile } from "../../core/products";

// The layout is kept at every width, because the shopper may say "the left one" next.
const LAYOUTS = {
  carousel: "-mx-4 auto-cols-[172px] grid-flow-col overflow-x-auto px-4 pb-2 snap-x scroll-px-4",
  grid: "grid-cols-2",
  list: "",
};

defineCard<{ title?: string; layout: keyof typeof LAYOUTS; products: Tile[] }>("products", {
  spoken: ({ products }) => products.map(({ title, price }) => `${title}, ${money(price)}.`).join(" "),
  View: ({ card }) => (
    <>
      {card.title && <p class="mb-2 text-sm font-semibold">{card.title}</p>}
      <ul
        tabIndex={card.layout === "carousel" ? 0 : undefined}
        aria-label={card.title ?? t("Products", "Товары")}
        class={`relative grid gap-2.5 -outline-offset-2 ${LAYOUTS[card.layout]}`}
      >
        {card.products.map((product) => (
          <ProductTile key={product.ref} product={product} row={card.layout === "list"} />
        ))}
      </ul>
    </>
  ),
});
