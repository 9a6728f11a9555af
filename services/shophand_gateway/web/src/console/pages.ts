import { signal } from "@preact/signals";
import type { LucideIcon } from "lucide-preact";
import type { FunctionComponent } from "preact";
import { type Me, may } from "../core/session";

export interface ConsolePage {
  /** Its address is `#/PATH`, or `#/PATH/ITEM`. */
  path: string;
  title: string;
  Icon: LucideIcon;
  /** Its place in the menu, lowest first. */
  order: number;
  /** Hides it from staff who lack this. The gateway does the refusing. */
  permission?: string;
  View: FunctionComponent<{ item?: string }>;
  /** Drawn beside its name in the menu. */
  Badge?: FunctionComponent;
}

const pages: ConsolePage[] = [];

/** Call it from a file under `pages/`. */
export function definePage(page: ConsolePage) {
  pages.push(page);
}

export const pagesFor = ({ actor }: Me) =>
  pages.filter(({ permission }) => !permission || may(actor, permission)).sort((a, b) => a.order - b.order);

// An item goes into a request's path, so it may hold only what our ids do.
const read = () => location.hash.match(/^#\/([\w-]+)(?:\/([\w:-][\w.:-]*))?$/)?.slice(1) ?? [];

/** The page's path and its item. */
export const route = signal(read());
addEventListener("hashchange", () => (route.value = read()));
