import { useState } from "preact/hooks";
import { useHost } from "./host";
import { webLink } from "./links";
import { type Money, t } from "./locale";
import { type Availability, More, Picture, Price, Rating, Stock } from "./parts";

export interface Choice {
  ref: string;
  title: string;
  price: Money;
  compare_at?: Money;
  availability: Availability;
}

export interface Tile extends Choice {
  brand?: string;
  price_varies?: boolean;
  rating?: number;
  review_count?: number;
  image?: string;
  url?: string;
  legal?: string;
  variants: Choice[];
  more_variants?: number;
  reason?: string;
}

/** Price, stock, the choice of a variant and the button. No variant is ever picked for the shopper. */
export function Offer({ product }: { product: Tile }) {
  const { press, me } = useHost();
  const [picked, pick] = useState("");
  const { variants, title } = product;
  const asks = variants.length > 1 || !!product.more_variants;
  const variant = asks ? variants.find(({ ref }) => ref === picked) : variants[0];
  const { price, compare_at, availability } = variant ?? product;
  return (
    <form
      class="mt-auto space-y-2 pt-1"
      onSubmit={(event) => {
        event.preventDefault();
        press("add_to_cart", { item: variant!.ref });
      }}
    >
      <div class="flex flex-wrap items-baseline justify-between gap-x-2">
        <Price price={price} was={compare_at} from={!variant && product.price_varies} />
        <Stock of={availability} />
      </div>
      {asks ? (
        <select
          required
          class="select select-sm w-full"
          aria-label={`${t("Option", "Вариант")}: ${title}`}
          value={picked}
          onChange={(event) => pick(event.currentTarget.value)}
        >
          <option value="">{t("Choose…", "Выберите…")}</option>
          {variants.map((choice) => (
            <option value={choice.ref} disabled={choice.availability === "out_of_stock"}>
              {choice.title}
              {choice.availability === "out_of_stock" && t(" (sold out)", " (нет в наличии)")}
            </option>
          ))}
        </select>
      ) : (
        variant?.title && <p class="text-muted text-xs">{variant.title}</p>
      )}
      <More count={product.more_variants} />
      {me.capabilities.includes("cart_editing") && (
        <button
          class="btn btn-primary btn-sm w-full"
          aria-label={`${t("Add to cart", "В корзину")}: ${title}`}
          disabled={availability === "out_of_stock" || !variants.length}
        >
          {t("Add to cart", "В корзину")}
        </button>
      )}
      {product.legal && <p class="text-muted text-xs">{product.legal}</p>}
    </form>
  );
}

export function Heading({ product }: { product: Tile }) {
  const link = webLink(product.url)?.href;
  return (
    <>
      <div class="text-muted flex justify-between gap-x-2 text-xs">
        <span class="truncate">{product.brand}</span>
        <Rating stars={product.rating} count={product.review_count} />
      </div>
      <p class="leading-snug font-semibold">
        {link ? (
          <a href={link} class="hover:underline">
            {product.title}
          </a>
        ) : (
          product.title
        )}
      </p>
      {product.reason && <p class="text-muted text-xs">{product.reason}</p>}
    </>
  );
}

export function ProductTile({ product, row }: { product: Tile; row?: boolean }) {
  return (
    <li class={`panel flex snap-start overflow-hidden text-sm wrap-anywhere ${row ? "" : "flex-col"}`}>
      <Picture src={product.image} class={row ? "w-28" : "aspect-4/3"} />
      <div class="flex min-w-0 flex-1 flex-col gap-1 p-3">
        <Heading product={product} />
        <Offer product={product} />
      </div>
    </li>
  );
}
