import { Sparkles } from "lucide-preact";
import { useState } from "preact/hooks";
import { randomId } from "../core/api";
import type { Cart } from "../core/cart";
import { useAction, useLoaded } from "../core/hooks";
import { useHost } from "../core/host";
import { day, t } from "../core/locale";
import { Picture, Price, Problem, Rating, Stock } from "../core/parts";
import { cart, cheapest, parameters, type Product, widget } from "./shop";

interface Review {
  rating: number;
  title: string;
  text: string;
  written?: string;
}

function Purchase({ product }: { product: Product }) {
  const { api } = useHost();
  const { variants } = product;
  const [picked, pick] = useState(variants.length === 1 ? variants[0].id : "");
  // The key changes only with an answer, so pressing again after a lost one adds nothing more.
  const [attempt, setAttempt] = useState({ key: randomId(), added: false });
  const { error, run } = useAction();
  const variant = variants.find(({ id }) => id === picked);
  const lowest = cheapest(product);
  const { price, compare_at, availability } = variant ?? lowest;
  const add = async () => {
    const body = { product_id: product.id, variant_id: picked };
    const headers = { "Idempotency-Key": `${attempt.key}.${variants.indexOf(variant!)}` };
    const edited = await api
      .json<{ cart: Cart; problem?: string }>("/v1/cart/lines", { body, headers })
      .catch((error) => {
        if (!error.passing) setAttempt({ key: randomId(), added: false });
        throw error;
      });
    cart.value = edited.cart;
    setAttempt({ key: randomId(), added: !edited.problem });
    widget.refresh();
    if (edited.problem) throw new Error(edited.problem);
  };
  return (
    <form
      class="space-y-4"
      onSubmit={(event) => {
        event.preventDefault();
        run(add);
      }}
    >
      <div class="flex items-baseline gap-4 text-2xl">
        <Price price={price} was={compare_at} from={!variant && lowest.varies} />
        <Stock of={availability} />
      </div>
      {variants.length > 1 && (
        <label class="block space-y-1.5 text-sm font-medium">
          <span class="block">{Object.keys(variants[0].options).join(" / ") || t("Option", "Вариант")}</span>
          <select
            required
            class="select"
            value={picked}
            onChange={(event) => pick(event.currentTarget.value)}
          >
            <option value="">{t("Choose…", "Выберите…")}</option>
            {variants.map(({ id, options, availability }) => (
              <option value={id} disabled={availability === "out_of_stock"}>
                {Object.values(options).join(" / ")}
              </option>
            ))}
          </select>
        </label>
      )}
      <div class="flex flex-wrap gap-2">
        <button
          class="btn btn-primary btn-lg text-base max-sm:w-full sm:px-10"
          disabled={availability === "out_of_stock"}
        >
          {t("Add to cart", "В корзину")}
        </button>
        <button
          type="button"
          class="btn btn-lg text-base max-sm:w-full"
          onClick={() => widget.ask(t("Tell me about this one", "Расскажи об этом товаре"))}
        >
          <Sparkles size={16} /> {t("Ask about it", "Спросить о товаре")}
        </button>
      </div>
      <Problem>{error}</Problem>
      <p role="status" class="text-success text-sm font-medium">
        {attempt.added && t("Added to your cart.", "Добавлено в корзину.")}
      </p>
    </form>
  );
}

export function ProductPage() {
  const { api } = useHost();
  const path = `/v1/product?${new URLSearchParams({ id: parameters.get("id") ?? "" })}`;
  const { value, error } = useLoaded(() => api.json<{ product: Product; reviews: Review[] }>(path), []);
  if (!value) return <Problem>{error}</Problem>;
  const { product, reviews } = value;
  document.title = product.title;
  return (
    <div class="grid items-start gap-8 wrap-anywhere md:grid-cols-2 lg:gap-14">
      <Picture src={product.image} class="aspect-square rounded-3xl" />
      <div class="space-y-5">
        <div class="space-y-2">
          <p class="text-muted text-sm">{[product.brand, product.category].filter(Boolean).join(" · ")}</p>
          <h1 class="text-3xl font-semibold tracking-tight">{product.title}</h1>
          <Rating stars={product.rating} count={product.review_count} />
        </div>
        <Purchase product={product} />
        <p class="leading-relaxed whitespace-pre-line">{product.description}</p>
        {product.legal && <p class="text-muted text-sm">{product.legal}</p>}
        <dl class="text-sm">
          {Object.entries(product.attributes).map(([name, value]) => (
            <div class="grid grid-cols-2 gap-4 border-t py-2.5">
              <dt class="text-muted">{name}</dt>
              <dd>{value}</dd>
            </div>
          ))}
        </dl>
      </div>
      {reviews.length > 0 && (
        <section class="md:col-span-2">
          <h2 class="mb-4 text-xl font-semibold tracking-tight">{t("Reviews", "Отзывы")}</h2>
          <ul class="grid gap-4 md:grid-cols-3">
            {reviews.map(({ rating, title, text, written }) => (
              <li class="panel space-y-1.5 p-5">
                <p class="text-muted flex justify-between text-xs">
                  <Rating stars={rating} /> {written && day(written)}
                </p>
                <p class="font-medium">{title}</p>
                <p class="text-muted text-sm">{text}</p>
              </li>
            ))}
          </ul>
        </section>
      )}
    </div>
  );
}
