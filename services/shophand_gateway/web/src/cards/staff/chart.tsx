import {
  BarController,
  BarElement,
  CategoryScale,
  Chart,
  Filler,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  Tooltip,
} from "chart.js";
import { useEffect, useRef } from "preact/hooks";
import { Grid, Report } from "../../console/report";
import { defineCard } from "../../core/cards";
import { number } from "../../core/locale";

Chart.register(BarController, BarElement, LineController, LineElement, PointElement);
Chart.register(CategoryScale, LinearScale, Filler, Legend, Tooltip);
Chart.defaults.font.family = "Inter, system-ui, sans-serif";

interface ChartCard {
  title: string;
  period: string;
  style: "line" | "bar";
  unit: "money" | "count" | "percent" | "ratio";
  currency?: string;
  labels: string[];
  series: { name: string; values: (string | null)[]; texts: string[]; baseline: boolean }[];
  note?: string;
}

const COLOURS = ["#1d7a58", "#c9771a", "#2f6fb0", "#8a4fa8", "#b8443c"];
const FAINT = "#a9b3ae";

function tick(value: number, { unit, currency }: ChartCard) {
  const priced = unit === "money" && currency ? ({ style: "currency", currency } as const) : {};
  const short = number(value, { notation: "compact", maximumSignificantDigits: 3, ...priced });
  return short + { money: "", count: "", percent: "%", ratio: "×" }[unit];
}

function draw(canvas: HTMLCanvasElement, card: ChartCard) {
  const bars = card.style === "bar";
  const labels = {
    grid: { display: false },
    ticks: { maxRotation: 0, autoSkip: !bars, autoSkipPadding: 24 },
  };
  const values = {
    beginAtZero: true,
    border: { display: false },
    grid: { color: "#ebedec" },
    ticks: {
      maxTicksLimit: 6,
      precision: card.unit === "count" ? 0 : undefined,
      callback: (value: string | number) => tick(Number(value), card),
    },
  };
  const datasets = card.series.map(({ name, values, baseline }, at) => {
    const colour = baseline ? FAINT : COLOURS[at % COLOURS.length];
    return {
      label: name,
      data: values.map((value) => (value === null ? null : Number(value))),
      borderColor: colour,
      backgroundColor: bars ? colour : `${colour}1a`,
      borderWidth: bars ? 0 : 2,
      borderDash: baseline ? [4, 4] : [],
      borderRadius: 4,
      fill: !at && !baseline,
      cubicInterpolationMode: "monotone" as const,
      // A value between two gaps has no line to show it.
      pointRadius: values.map((_, n) => (values[n - 1] == null && values[n + 1] == null ? 3 : 0)),
    };
  });
  return new Chart(canvas, {
    type: card.style,
    data: { labels: card.labels, datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      indexAxis: bars ? "y" : "x",
      interaction: { mode: "index", intersect: false, axis: bars ? "y" : "x" },
      scales: bars ? { y: labels, x: values } : { x: labels, y: values },
      plugins: {
        legend: {
          display: datasets.length > 1,
          align: "end",
          labels: { boxWidth: 14, boxHeight: bars ? 8 : 0 },
        },
        tooltip: {
          callbacks: {
            label: ({ datasetIndex, dataIndex }) => {
              const { name, texts } = card.series[datasetIndex];
              return `${name}: ${texts[dataIndex]}`;
            },
          },
        },
      },
    },
  });
}

function View({ card }: { card: ChartCard }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    const chart = draw(canvas.current!, card);
    return () => chart.destroy();
  }, [card]);
  const { title, style, labels, series } = card;
  const height = style === "bar" ? 60 + labels.length * (16 + 14 * series.length) : 240;
  const columns = [
    { label: style === "bar" ? "Segment" : "Time" },
    ...series.map(({ name }) => ({ label: name, numeric: true })),
  ];
  return (
    <Report {...card}>
      <div class="relative" style={{ height: `${height}px` }}>
        <canvas ref={canvas} role="img" aria-label={`${title}, as a ${style} chart. The figures follow.`} />
      </div>
      <details>
        <summary class="text-muted cursor-pointer py-1 text-xs">Show the figures</summary>
        <Grid
          title={title}
          columns={columns}
          rows={labels.map((label, at) => [label, ...series.map(({ texts }) => texts[at])])}
        />
      </details>
    </Report>
  );
}

defineCard("chart", { View });
