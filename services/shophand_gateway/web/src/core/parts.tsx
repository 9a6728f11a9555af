// Small pieces that cards and pages share.
import { CircleAlert, Package, Star } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { useHost } from "./host";
import { imageLink } from "./links";
import { type Money, money, number, t } from "./locale";

export type Availability = "in_stock" | "backorder" | "out_of_stock" | "unknown";

export function Picture({ src, class: size }: { src?: string | null; class: string }) {
  const [broken, setBroken] = useState<string>();
  const link = imageLink(src, useHost().api.url);
  return (
    <div class={`bg-base-200 text-muted grid flex-none place-items-center overflow-hidden ${size}`}>
      {link && link !== broken ? (
        <img
          src={link}
          alt=""
          loading="lazy"
          referrerpolicy="no-referrer"
          class="size-full min-h-0 object-cover"
          onError={() => setBroken(link)}
        />
      ) : (
        <Package class="size-1/3 opacity-50" strokeWidth={1.25} />
      )}
    </div>
  );
}

export function Price({ price, was, from }: { price: Money; was?: Money | null; from?: boolean }) {
  return (
    <span class="flex flex-wrap items-baseline gap-x-1.5">
      {from && <span class="text-muted text-[0.85em]">{t("from", "от")}</span>}
      <span class={`font-semibold ${was ? "text-error" : ""}`}>{money(price)}</span>
      {was && (
        <s class="text-muted text-[0.85em]">
          <span class="sr-only">{t("was ", "было ")}</span>
          {money(was)}
        </s>
      )}
    </span>
  );
}

/** Nothing is said of stock that the shop does not know. */
export function Stock({ of }: { of: Availability }) {
  if (of === "unknown") return null;
  const [tone, words] = {
    in_stock: ["text-success", t("In stock", "В наличии")],
    backorder: ["text-warning", t("On backorder", "Под заказ")],
    out_of_stock: ["text-error", t("Sold out", "Нет в наличии")],
  }[of];
  return <span class={`text-xs font-medium ${tone}`}>{words}</span>;
}

export function Rating({ stars, count }: { stars?: number | null; count?: number }) {
  if (!stars) return null;
  const shown = number(stars, { minimumFractionDigits: 1, maximumFractionDigits: 1 });
  return (
    <span class="text-muted inline-flex flex-none items-center gap-1 text-xs">
      <Star size={12} class="fill-current text-[#d9930d]" />
      {shown}
      <span class="sr-only">{t("out of 5", "из 5")}</span>
      {!!count && <span>({number(count)})</span>}
    </span>
  );
}

export function Problem({ children, warning }: { children?: ComponentChildren; warning?: boolean }) {
  if (!children) return null;
  return (
    <p
      role={warning ? undefined : "alert"}
      class={`rounded-field flex gap-2 px-3 py-2 text-sm wrap-anywhere ${warning ? "bg-warning/10 text-warning" : "bg-error/10 text-error"}`}
    >
      <CircleAlert size={16} class="mt-0.5" />
      {children}
    </p>
  );
}

export const More = ({ count }: { count?: number }) =>
  count ? <p class="text-muted text-xs">{t(`and ${number(count)} more`, `и ещё ${number(count)}`)}</p> : null;

/** Something wider than the screen, which the keyboard can scroll too. */
export const Wide = ({ label, children }: { label: string; children: ComponentChildren }) => (
  <div role="group" aria-label={label} tabIndex={0} class="relative overflow-x-auto">
    {children}
  </div>
);

export function DemoNotice() {
  if (!useHost().me.dev?.demo) return null;
  return (
    <p class="bg-warning/10 text-warning px-4 py-1.5 text-center text-xs">
      {t(
        "The demo driver is answering by keywords, not Claude.",
        "Демо-режим: отвечают правила, а не Claude.",
      )}
    </p>
  );
}
