import { type Metrics, periodOf, Report, Stats } from "../../console/report";
import { defineCard } from "../../core/cards";

defineCard<Metrics>("metrics", {
  spoken: ({ stats }) => stats.map(({ label, text }) => `${label}: ${text}.`).join(" "),
  View: ({ card }) => (
    <Report {...card} period={periodOf(card)}>
      <Stats stats={card.stats} />
    </Report>
  ),
});
