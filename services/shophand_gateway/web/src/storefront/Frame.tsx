import { ArrowRight, Search, ShoppingBag, UserRound } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { demoSignIn } from "../core/demo";
import { type Cart, itemsIn } from "../core/cart";
import { useLoaded } from "../core/hooks";
import { useHost } from "../core/host";
import { t } from "../core/locale";
import { cart, type Found, parameters, signIn, widget } from "./shop";

const MAX_DEPARTMENTS = 8;

function Departments() {
  const { api } = useHost();
  // A search that finds nothing is answered with the shop's categories.
  const { value } = useLoaded(() => api.json<Found>("/v1/products?query=*"), []);
  const names = [...new Set(value?.categories.map((category) => category.split(" > ")[0]))];
  const here = location.pathname === "/" && !parameters.get("q") ? (parameters.get("category") ?? "") : null;
  return (
    <nav
      aria-label={t("Departments", "Разделы")}
      class="-mb-px flex gap-6 overflow-x-auto text-sm font-medium"
    >
      {["", ...names.slice(0, MAX_DEPARTMENTS)].map((name) => (
        <a
          href={name ? `/?${new URLSearchParams({ category: name })}` : "/"}
          aria-current={name === here ? "page" : undefined}
          class="text-muted hover:text-base-content aria-[current]:border-primary aria-[current]:text-base-content flex-none border-b-2 border-transparent py-3 -outline-offset-2"
        >
          {name || t("Everything", "Все товары")}
        </a>
      ))}
    </nav>
  );
}

export function Frame({ children }: { children: ComponentChildren }) {
  const { api, me } = useHost();
  const [hasCart, hasCatalog] = ["cart", "catalog"].map((name) => me.capabilities.includes(name));
  useLoaded(async () => hasCart && (cart.value = await api.json<Cart>("/v1/cart")), []);
  const items = cart.value ? itemsIn(cart.value) : 0;
  return (
    <div class="flex min-h-dvh flex-col">
      <header class="border-b">
        <div class="bg-base-content text-base-100 text-xs">
          <div class="mx-auto flex max-w-7xl items-center justify-between gap-4 px-4 py-2 sm:px-8">
            <p>
              {me.dev?.demo
                ? t(
                    "Demo shop. The demo driver answers, not Claude.",
                    "Демо-магазин. Отвечает демо-режим, а не Claude.",
                  )
                : t(`Demo shop. ${me.dev?.model} answers.`, `Демо-магазин. Отвечает ${me.dev?.model}.`)}
            </p>
            <a
              href="/console"
              class="flex flex-none items-center gap-1 font-semibold outline-current hover:underline"
            >
              {t("Merchant console", "Консоль продавца")} <ArrowRight size={14} />
            </a>
          </div>
        </div>
        <div class="mx-auto max-w-7xl px-4 pt-4 sm:px-8">
          <div class="flex flex-wrap items-center gap-x-1 gap-y-3">
            <a
              href="/"
              class="flex min-w-0 flex-1 items-center gap-2.5 font-semibold tracking-tight sm:text-lg"
            >
              <img src="/icon.svg" alt="" class="size-8" />
              <span class="truncate">{me.shop_name}</span>
            </a>
            <form
              role="search"
              hidden={!hasCatalog}
              action="/"
              class="order-last w-full md:order-none md:me-3 md:w-80"
            >
              <label class="input bg-base-200 w-full rounded-full border-transparent">
                <Search size={16} class="text-muted" />
                <input
                  type="search"
                  name="q"
                  maxLength={200}
                  class="placeholder:text-muted placeholder:opacity-100"
                  aria-label={t("Search the shop", "Поиск по магазину")}
                  placeholder={t("Search the shop", "Поиск по магазину")}
                  defaultValue={parameters.get("q") ?? ""}
                />
              </label>
            </form>
            <button
              hidden={!demoSignIn}
              class="btn btn-ghost px-2.5 font-medium"
              onClick={() => signIn(!!me.actor.guest)}
            >
              <UserRound size={18} class="max-sm:hidden" />
              {me.actor.guest ? t("Sign in", "Войти") : t("Sign out", "Выйти")}
            </button>
            <button
              hidden={!hasCart}
              class="btn btn-ghost px-2.5"
              aria-label={`${t("Shopping cart", "Корзина магазина")}: ${items}`}
              onClick={() => widget.showCart()}
            >
              <ShoppingBag size={18} />
              {items}
            </button>
          </div>
          {hasCatalog ? <Departments /> : <div class="h-4" />}
        </div>
      </header>
      <main class="mx-auto w-full max-w-7xl flex-1 px-4 py-6 sm:px-8 sm:py-8">{children}</main>
      <footer class="bg-base-200 text-muted mt-8 px-4 pt-8 pb-20 text-center text-sm">
        {t("A demo of Shophand. Nothing is sold here.", "Демонстрация Shophand. Здесь ничего не продаётся.")}
      </footer>
    </div>
  );
}
