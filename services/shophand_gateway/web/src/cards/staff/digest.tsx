import { type Metrics, periodOf, Report, Stats } from "../../console/report";
import { defineCard } from "../../core/cards";
import { useHost } from "../../core/host";
import { More } from "../../core/parts";

interface Section {
  title: string;
  items: { text: string; detail?: string; urgent: boolean }[];
  more_items: number;
  note?: string;
  ask?: string;
}

function SectionView({ title, items, more_items, note, ask }: Section) {
  const { say } = useHost();
  return (
    <div class="space-y-2 border-t pt-3">
      <p class="font-semibold">{title}</p>
      {items.map(({ text, detail, urgent }) => (
        <div class="flex items-start justify-between gap-2">
          <p>
            {text} <span class="text-muted block text-xs">{detail}</span>
          </p>
          {urgent && <span class="badge badge-soft badge-error badge-sm flex-none">Urgent</span>}
        </div>
      ))}
      <More count={more_items} />
      {note && <p class="text-muted">{note}</p>}
      {ask && (
        <button
          class="text-primary min-h-6 cursor-pointer text-start text-xs font-medium hover:underline"
          onClick={() => say(ask)}
        >
          {ask}
        </button>
      )}
    </div>
  );
}

defineCard<{ title: string; sales: Metrics[]; sections: Section[]; note?: string }>("digest", {
  View: ({ card }) => (
    <Report {...card}>
      {card.sales.map((sales) => (
        <div class="space-y-2">
          <p class="font-semibold">
            {sales.title} <span class="text-muted text-xs font-normal">{periodOf(sales)}</span>
          </p>
          <Stats stats={sales.stats} />
          {sales.note && <p class="text-muted text-xs">{sales.note}</p>}
        </div>
      ))}
      <div class="grid gap-x-8 gap-y-4 sm:grid-cols-2">
        {card.sections.map((section) => (
          <SectionView {...section} />
        ))}
      </div>
    </Report>
  ),
});
