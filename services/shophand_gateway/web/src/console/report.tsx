// What the cards of a staff conversation share.
import type { ComponentChildren } from "preact";
import { Wide } from "../core/parts";

export function Report(props: {
  title: string;
  period?: string;
  note?: string;
  children: ComponentChildren;
}) {
  return (
    <div class="panel space-y-4 p-4 text-sm wrap-anywhere sm:p-5">
      <div>
        <p class="text-base font-semibold">{props.title}</p>
        {props.period && <p class="text-muted text-xs">{props.period}</p>}
      </div>
      {props.children}
      {props.note && <p class="text-muted text-xs">{props.note}</p>}
    </div>
  );
}

export interface Metrics {
  title: string;
  period: string;
  baseline_period?: string;
  stats: {
    label: string;
    text: string;
    baseline?: string;
    change?: string;
    tone: "good" | "bad" | "neutral";
  }[];
  note?: string;
}

export const periodOf = ({ period, baseline_period }: Metrics) =>
  baseline_period ? `${period}, against ${baseline_period}` : period;

export function Stats({ stats }: Pick<Metrics, "stats">) {
  return (
    <dl class="grid grid-cols-[repeat(auto-fit,minmax(128px,1fr))] gap-2">
      {stats.map(({ label, text, baseline, change, tone }) => (
        <div class="rounded-field bg-base-200 px-3.5 py-3">
          <dt class="text-muted text-xs">{label}</dt>
          <dd class="text-xl font-semibold tracking-tight">{text}</dd>
          <dd class="text-muted text-xs">
            <span class={`font-semibold ${{ good: "text-success", bad: "text-error", neutral: "" }[tone]}`}>
              {change}
            </span>
            {baseline && ` from ${baseline}`}
          </dd>
        </div>
      ))}
    </dl>
  );
}

export interface Table {
  title: string;
  columns: { label: string; numeric?: boolean }[];
  rows: string[][];
}

export function Grid({ title, columns, rows }: Table) {
  const look = (at: number) =>
    columns[at]?.numeric ? "text-end whitespace-nowrap tabular-nums" : at ? "" : "min-w-44";
  return (
    <Wide label={title}>
      <table class="table-sm table wrap-normal">
        <thead class="text-muted text-xs">
          <tr>
            {columns.map(({ label }, at) => (
              <th class={look(at)}>{label}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr class="text-sm">
              {row.map((cell, at) => (
                <td class={look(at)}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Wide>
  );
}
