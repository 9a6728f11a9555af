import { ChartColumn, Download } from "lucide-preact";
import { useState } from "preact/hooks";
import { CardView } from "../../core/cards";
import { useAction, useLoaded } from "../../core/hooks";
import { day, moment, money, number, spelt } from "../../core/locale";
import { Problem } from "../../core/parts";
import { useDesk } from "../desk";
import { Empty, TitleBar } from "../layout";
import { definePage } from "../pages";
import { Grid, Report, Stats } from "../report";

/** See docs/analytics.md. Costs are decimal strings, and null is "nothing to measure". */
type Figures = Record<string, number | string | null>;
type Whose = { role: string; release: string };

interface Analytics {
  since: string;
  until: string;
  total: Figures;
  releases: (Figures & Whose)[];
  days: (Figures & { day: string })[];
  refusals: (Whose & { kind: string; gate: string; count: number })[];
  skills: (Whose & { skill: string; loads: number; percent: number; belongs_in_prompt: boolean })[];
  approvals: {
    at: string;
    change: string;
    kind: string;
    status: string;
    asked_by: string;
    approved_by: string[];
    closed_by: string;
    impact: string | null;
    currency: string;
  }[];
  searches: { query: string; filters: string; count: number; last_at: string }[] | null;
  cut_short: string[];
}

const PERIODS = [7, 30, 90];
const FIRST_ROWS = 12;

const seconds = (ms: number) => `${number(ms / 1000, { maximumSignificantDigits: 2 })} s`;
const percent = (share: number) => `${number(share)}%`;
const dollars = (sum: number) =>
  number(sum, { style: "currency", currency: "USD", maximumFractionDigits: sum < 1 ? 4 : 2 });

const FIGURES: Record<string, [label: string, write: (value: number) => string]> = {
  conversations: ["Conversations", number],
  turns: ["Turns", number],
  failed_turns: ["Failed turns", number],
  cart_adds: ["Cart adds", number],
  checkouts: ["Checkout hand-offs", number],
  empty_searches: ["Empty searches", number],
  first_ms_p50: ["First output, median", seconds],
  turn_ms_p50: ["Turn, median", seconds],
  turn_ms_p95: ["Turn, 95th percentile", seconds],
  rounds_per_turn: ["Rounds per turn", number],
  cache_hit_percent: ["Cache hit rate", percent],
  cost: ["Model cost", dollars],
  cost_per_conversation: ["Cost per conversation", dollars],
};
const HEADLINE = [
  "conversations",
  "cart_adds",
  "checkouts",
  "turn_ms_p50",
  "cache_hit_percent",
  "cost_per_conversation",
];
const CHARTS = [
  { title: "Use", unit: "count", names: ["conversations", "cart_adds", "checkouts"] },
  { title: "Latency, in milliseconds", unit: "count", names: ["first_ms_p50", "turn_ms_p50", "turn_ms_p95"] },
  { title: "Cost per conversation", unit: "money", names: ["cost_per_conversation"] },
  { title: "Cache hit rate", unit: "percent", names: ["cache_hit_percent"] },
];

const text = (figures: Figures, name: string) =>
  figures[name] === null ? "–" : FIGURES[name][1](Number(figures[name]));
const whose = ({ role, release }: Whose) =>
  role ? `${spelt(role)} ${release || "(no release)"}` : "Background";

function Trend({ days, title, unit, names }: Pick<Analytics, "days"> & (typeof CHARTS)[number]) {
  const series = names.map((name) => ({
    name: FIGURES[name][0],
    values: days.map((figures) => figures[name]),
    texts: days.map((figures) => text(figures, name)),
  }));
  const labels = days.map((figures) => day(figures.day));
  const card = { kind: "chart", style: "line", currency: "USD", title, unit, labels, series };
  return <CardView card={card} />;
}

function Export({ table, of }: { table: string; of: Analytics }) {
  const { api } = useDesk();
  const { busy, error, run } = useAction();
  const save = async () => {
    const file = await api.file(
      `/v1/reports/${table}.csv?days=${of.days.length}&until=${of.until}&limit=5000`,
    );
    const href = URL.createObjectURL(file);
    Object.assign(document.createElement("a"), {
      href,
      download: `${table}-${of.since}-${of.until}.csv`,
    }).click();
    URL.revokeObjectURL(href);
  };
  return (
    <>
      <button type="button" class="btn btn-sm" disabled={busy} onClick={() => run(save)}>
        <Download size={14} /> Export {table}
      </button>
      {error && <Problem>{error}</Problem>}
    </>
  );
}

/** A heading that starts with # is over figures. */
function Sheet(props: {
  of: Analytics;
  table: string;
  title: string;
  headings: string[];
  rows: string[][];
  note?: string;
  whole?: boolean;
}) {
  const { of, table, title, headings, rows } = props;
  const [whole, setWhole] = useState(props.whole);
  const columns = headings.map((heading) => ({
    label: heading.replace(/^#/, ""),
    numeric: heading[0] === "#",
  }));
  const note = of.cut_short.includes(table)
    ? "Only the latest records are here. An export reads up to 5,000."
    : props.note;
  if (!rows.length)
    return (
      <Report title={title}>
        <p class="text-muted">None in these days.</p>
      </Report>
    );
  return (
    <Report title={title} note={note}>
      <Grid title={title} columns={columns} rows={whole ? rows : rows.slice(0, FIRST_ROWS)} />
      <div class="flex flex-wrap gap-2">
        {!whole && rows.length > FIRST_ROWS && (
          <button type="button" class="btn btn-sm" onClick={() => setWhole(true)}>
            Show all {number(rows.length)}
          </button>
        )}
        <Export table={table} of={of} />
      </div>
    </Report>
  );
}

function Sheets({ of }: { of: Analytics }) {
  return (
    <>
      <Sheet
        of={of}
        table="releases"
        title="Releases"
        whole
        headings={["Figure", ...of.releases.map((release) => `#${whose(release)}`)]}
        rows={
          of.releases.length
            ? Object.entries(FIGURES).map(([name, [label]]) => [
                label,
                ...of.releases.map((it) => text(it, name)),
              ])
            : []
        }
      />
      <Sheet
        of={of}
        table="skills"
        title="Skills"
        note="A skill that a third or more of a release's conversations need belongs in the system prompt."
        headings={["Skill", "Release", "#Loads", "#Conversations", "Advice"]}
        rows={of.skills.map((it) => [
          it.skill,
          whose(it),
          number(it.loads),
          percent(it.percent),
          it.belongs_in_prompt ? "Move to the system prompt" : "",
        ])}
      />
      <Sheet
        of={of}
        table="refusals"
        title="Refusals by gate"
        headings={["Gate", "Where", "Release", "#Count"]}
        rows={of.refusals.map((it) => [it.gate, spelt(it.kind), whose(it), number(it.count)])}
      />
      {of.searches && (
        <Sheet
          of={of}
          table="searches"
          title="Searches that found nothing"
          headings={["Query", "Filters", "Last seen", "#Count"]}
          rows={of.searches.map((it) => [it.query, it.filters, moment(it.last_at), number(it.count)])}
        />
      )}
      <Sheet
        of={of}
        table="approvals"
        title="Who approved what"
        headings={["Change", "Time", "Status", "Asked by", "Approved by", "Closed by", "#Impact"]}
        rows={of.approvals.map((it) => [
          `${spelt(it.kind)} ${it.change}`,
          moment(it.at),
          spelt(it.status),
          it.asked_by,
          it.approved_by.join(", "),
          it.closed_by,
          it.impact === null ? "" : money({ amount: it.impact, currency: it.currency }),
        ])}
      />
    </>
  );
}

function Overview({ of }: { of: Analytics }) {
  if (!of.total.turns && !of.approvals.length)
    return <Empty Icon={ChartColumn}>Nothing happened in these days.</Empty>;
  const stats = HEADLINE.map((name) => ({
    label: FIGURES[name][0],
    text: text(of.total, name),
    tone: "neutral" as const,
  }));
  return (
    <>
      <Report title="In all" period={`${day(of.since)} to ${day(of.until)}, UTC`}>
        <Stats stats={stats} />
        <Export table="days" of={of} />
      </Report>
      <div class="grid grid-cols-1 items-start gap-4 lg:grid-cols-2">
        {CHARTS.map((chart) => (
          <Trend days={of.days} {...chart} />
        ))}
      </div>
      <Sheets of={of} />
    </>
  );
}

function View() {
  const { api } = useDesk();
  const [days, setDays] = useState(PERIODS[0]);
  const { value, error } = useLoaded(() => api.json<Analytics>(`/v1/reports?days=${days}`), [days]);
  return (
    <>
      <TitleBar title="Reports">
        {PERIODS.map((period) => (
          <button
            type="button"
            class={`btn btn-sm ${period === days ? "btn-primary" : "btn-ghost"}`}
            aria-pressed={period === days}
            onClick={() => setDays(period)}
          >
            {period} days
          </button>
        ))}
      </TitleBar>
      <div class="relative min-h-0 flex-1 space-y-4 overflow-y-auto p-4 md:p-6">
        {error && <Problem>{error}</Problem>}
        {value && <Overview of={value} />}
      </div>
    </>
  );
}

definePage({ path: "reports", title: "Reports", Icon: ChartColumn, order: 60, permission: "reports", View });
