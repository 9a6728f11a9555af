import type { ComponentChildren, FunctionComponent } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { type Money, money, spelt } from "./locale";
import type { Card } from "./turns";

interface Kind<C> {
  View: FunctionComponent<{ card: C }>;
  /** Of the cards in a conversation that give the same answer, only the last is shown. */
  identity?(card: C): string;
  /** It is shown only while its turn is the last. */
  passing?: boolean;
  /** What a screen reader says when it arrives. The default is its title. */
  spoken?(card: C): string;
}

const kinds = new Map<string, Kind<any>>();

/** Call it from a file under `cards/`. */
export function defineCard<C>(kind: string, definition: Kind<C>) {
  kinds.set(kind, definition);
}

export const kindOf = (card: Card) => kinds.get(card.kind);

/** A card that is not what its kind expects must not take the whole conversation down. */
export function spoken(card: Card & { title?: string }) {
  try {
    return kindOf(card)?.spoken?.(card) ?? card.title ?? "";
  } catch {
    return "";
  }
}

const FOR_MACHINES = ["kind", "ref", "id", "digest", "image", "url", "tool", "input"];

function readable(value: unknown): ComponentChildren {
  if (Array.isArray(value)) return value.map((item) => <div class="not-first:mt-1">{readable(item)}</div>);
  if (!value || typeof value !== "object") return String(value ?? "–");
  if ("amount" in value && "currency" in value) return money(value as Money);
  return Object.entries(value)
    .filter(([name]) => !FOR_MACHINES.includes(name))
    .map(([name, inner]) => (
      <div class="flex flex-wrap gap-x-2">
        <span class="text-muted">{spelt(name)}</span>
        <div class={Array.isArray(inner) ? "w-full border-s-2 ps-3" : "min-w-0"}>{readable(inner)}</div>
      </div>
    ));
}

/** A kind that we do not know, or a card that its own view cannot draw, is shown as its fields. */
export function CardView({ card }: { card: Card }) {
  const [failed] = useErrorBoundary();
  const View = kindOf(card)?.View;
  if (View && !failed) return <View card={card} />;
  const { title, ...fields } = card as Card & { title?: unknown };
  return (
    <div class="panel space-y-1 p-4 text-sm wrap-anywhere">
      <p class="font-semibold">{title ? readable(title) : spelt(card.kind)}</p>
      {readable(fields)}
    </div>
  );
}
