import { Grid, Report, type Table } from "../../console/report";
import { defineCard } from "../../core/cards";
import { More } from "../../core/parts";

defineCard<Table & { period?: string; more_rows: number; note?: string }>("table", {
  View: ({ card }) => (
    <Report {...card}>
      <Grid {...card} />
      <More count={card.more_rows} />
    </Report>
  ),
});
