// What the demo's pages share: the catalog's types, the cart's size and the widget.
import { signal } from "@preact/signals";
import type { Cart } from "../core/cart";
import type { Page } from "../core/chat";
import { demoSignIn, demoToken } from "../core/demo";
import type { Money } from "../core/locale";
import type { Availability } from "../core/parts";
import { browserStore } from "../core/storage";

export interface Variant {
  id: string;
  options: Record<string, string>;
  price: Money;
  compare_at?: Money;
  availability: Availability;
}

export interface Product {
  id: string;
  title: string;
  description: string;
  brand?: string;
  category?: string;
  attributes: Record<string, string>;
  image?: string;
  legal?: string;
  rating?: number;
  review_count: number;
  variants: Variant[];
}

export interface Found {
  products: Product[];
  total?: number;
  partial: boolean;
  categories: string[];
}

interface WidgetElement extends HTMLElement {
  getToken: typeof token;
  open(): void;
  ask(text: string, page?: Page): void;
  showCart(): void;
  refresh(): void;
}

export const parameters = new URLSearchParams(location.search);
export const cart = signal<Cart | undefined>(undefined);
export const widget = document.createElement("shophand-chat") as WidgetElement;

export const token = () =>
  demoSignIn && browserStore.get("demo-shopper") ? demoToken("shopper") : undefined;

export function signIn(wanted: boolean) {
  browserStore.set("demo-shopper", wanted || undefined);
  location.reload();
}

/** The variant that a tile stands for: the cheapest that can be bought, else the cheapest. */
export function cheapest({ variants }: Product) {
  const byPrice = variants.toSorted((a, b) => Number(a.price.amount) - Number(b.price.amount));
  const variant = byPrice.find(({ availability }) => availability !== "out_of_stock") ?? byPrice[0];
  return { ...variant, varies: variant.price.amount !== byPrice.at(-1)!.price.amount };
}
