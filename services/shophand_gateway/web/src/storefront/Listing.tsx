import { Sparkles } from "lucide-preact";
import { useLoaded } from "../core/hooks";
import { useHost } from "../core/host";
import { number, t } from "../core/locale";
import { Picture, Price, Problem, Rating, Stock } from "../core/parts";
import { cheapest, type Found, parameters, type Product, widget } from "./shop";

const PAGE_SIZE = 24;
const MAX_OFFSET = 1000;

function Tile({ product }: { product: Product }) {
  const { price, compare_at, availability, varies } = cheapest(product);
  return (
    <li>
      <a
        href={`/product?${new URLSearchParams({ id: product.id })}`}
        class="group block space-y-1 wrap-anywhere"
      >
        <Picture
          src={product.image}
          class="rounded-box mb-3 aspect-square *:transition-transform group-hover:*:scale-105"
        />
        <span class="text-muted flex justify-between gap-2 text-xs">
          <span>{product.brand}</span>
          <Rating stars={product.rating} count={product.review_count} />
        </span>
        <span class="line-clamp-2 leading-snug font-medium group-hover:underline">{product.title}</span>
        <Price price={price} was={compare_at} from={varies} />
        {availability !== "in_stock" && <Stock of={availability} />}
      </a>
    </li>
  );
}

function Hero({ products }: { products: Product[] }) {
  const pictured = [...new Map(products.filter((it) => it.image).map((it) => [it.image, it])).values()];
  const example = products[0]?.category?.split(" > ").at(-1)?.toLowerCase() ?? products[0]?.title;
  const question = t(`Show me ${example}`, `Покажи ${example}`);
  return (
    <section class="bg-primary text-primary-content mb-10 flex items-center justify-between gap-8 overflow-hidden rounded-3xl p-7 sm:p-12">
      <div class="max-w-lg space-y-4">
        <h1 class="text-3xl font-semibold tracking-tight text-balance sm:text-5xl">
          {t("Say what you need.", "Скажите, что нужно.")}
          <br />
          {t("We’ll find it.", "Мы найдём.")}
        </h1>
        <p class="opacity-90 sm:text-lg">
          {t(
            "Our assistant searches the shelves, compares the choices and fills your cart.",
            "Помощник найдёт товары, сравнит варианты и соберёт корзину.",
          )}
        </p>
        <div class="flex flex-wrap gap-2 pt-2">
          <button
            class="btn bg-base-100 text-primary rounded-full border-0 outline-white"
            onClick={() => widget.open()}
          >
            <Sparkles size={16} /> {t("Shop by chat", "Выбрать в чате")}
          </button>
          {example && (
            <button
              class="btn h-auto min-h-10 max-w-full rounded-full border-white/40 bg-transparent font-medium text-white outline-white hover:bg-white/10"
              onClick={() => widget.ask(question)}
            >
              “{question}”
            </button>
          )}
        </div>
      </div>
      <div class="flex flex-none items-center -space-x-6 max-lg:hidden">
        {pictured.slice(0, 3).map(({ image }, at) => (
          <Picture
            src={image}
            class={`rounded-2xl shadow-xl ${["size-40 -rotate-6", "z-10 size-52", "size-40 rotate-6"][at]}`}
          />
        ))}
      </div>
    </section>
  );
}

export function Listing() {
  const { api } = useHost();
  const [query, category] = [parameters.get("q") ?? "", parameters.get("category")];
  const offset = Number(parameters.get("offset"));
  const search = new URLSearchParams({ query, offset: `${offset}`, ...(category && { category }) });
  const { value: found, error } = useLoaded(() => api.json<Found>(`/v1/products?${search}`), []);
  if (!found) return <Problem>{error}</Problem>;
  const home = !query && !category && !offset;
  const Title = home ? "h2" : "h1";
  const next = offset + PAGE_SIZE;
  const page = (offset: number) =>
    `/?${new URLSearchParams({ ...Object.fromEntries(parameters), offset: `${offset}` })}`;
  return (
    <>
      {home && <Hero products={found.products} />}
      <div class="mb-6 flex flex-wrap items-center gap-x-3 gap-y-2">
        <Title class="text-2xl font-semibold tracking-tight wrap-anywhere">
          {query ? `“${query}”` : (category ?? t("Everything", "Все товары"))}
        </Title>
        {found.total != null && <span class="badge badge-soft">{number(found.total)}</span>}
        {query && (
          <button class="btn btn-sm ms-auto rounded-full" onClick={() => widget.ask(query)}>
            <Sparkles size={14} /> {t("Help me choose", "Помогите выбрать")}
          </button>
        )}
      </div>
      {(found.partial || !found.products.length) && (
        <p class="text-muted mb-6">
          {found.partial
            ? t("These match only some of your words.", "Совпадают только некоторые слова.")
            : t("Nothing was found.", "Ничего не найдено.")}
        </p>
      )}
      <ul class="grid grid-cols-2 gap-x-4 gap-y-8 sm:grid-cols-3 sm:gap-x-6 lg:grid-cols-4">
        {found.products.map((product) => (
          <Tile product={product} />
        ))}
      </ul>
      <div class="mt-10 flex justify-center gap-2">
        {offset > 0 && (
          <a class="btn" href={page(Math.max(offset - PAGE_SIZE, 0))}>
            {t("Previous page", "Назад")}
          </a>
        )}
        {found.products.length === PAGE_SIZE && next < (found.total ?? Infinity) && next <= MAX_OFFSET && (
          <a class="btn" href={page(next)}>
            {t("Next page", "Дальше")}
          </a>
        )}
      </div>
    </>
  );
}
