import { ShieldCheck } from "lucide-preact";
import { Lines, StatusBadge } from "../../core/change-parts";
import type { Change, Line } from "../../core/changes";
import { useLoaded } from "../../core/hooks";
import { moment, money, number, spelt } from "../../core/locale";
import { Problem } from "../../core/parts";
import { useDesk } from "../desk";
import { Figures, Section } from "../layout";
import { Decisions } from "./Decisions";

interface Kinds {
  window_seconds: number;
  kinds: Record<string, { can_undo: boolean; limits: Record<string, string | null> }>;
}

const WAITING = ["pending", "approved", "scheduled"];

function limitText(name: string, value: string | null, window: string) {
  const most = value === null ? "the default" : number(Number(value));
  const known: Record<string, string> = {
    price_move_percent: `A price moves at most ${most}% in ${window}`,
    price_floor: Number(value)
      ? `Nothing sells under ${most} or its own floor`
      : "Nothing sells under its floor",
    min_margin_percent: Number(value) ? `The margin stays at ${most}% or more` : "Nothing sells below cost",
    stacked_discount_percent: `Discounts add up to at most ${most}%`,
    restock_units: `Stock moves at most ${most} units in ${window}`,
    campaign_budget: `A campaign’s budget is at most ${most}`,
    refunds_per_customer: `One customer gets at most ${most} back in ${window}`,
    max_lines: `A change has at most ${most} lines`,
  };
  return known[name] ?? `${spelt(name)}: ${most}`;
}

/** How far a price moves, and the facts that the limits judge it by. */
function lineFacts({ before, after, facts = {} }: Line) {
  const [was, now] = [before, after].map((value) => (value instanceof Object ? Number(value.amount) : 0));
  const percent = { style: "percent", signDisplay: "exceptZero", maximumFractionDigits: 1 } as const;
  return [
    was && now && number(now / was - 1, percent),
    facts.lowest && Number(facts.lowest.amount) < now && `${money(facts.lowest)} with promotions`,
    facts.cost && `cost ${money(facts.cost)}`,
    facts.floor && `floor ${money(facts.floor)}`,
    facts.units && `${number(facts.units)} units`,
  ].map((fact) => (fact ? ` · ${fact}` : ""));
}

function timeline(change: Change): [string, string][] {
  const { asker, approvals, status, closed_by, apply_at } = change;
  const steps: [string, string][] = [[`Asked for by ${asker.id} (${asker.role})`, change.created_at]];
  for (const { by, at } of approvals)
    steps.push([`${by.role === "staff" ? "Approved" : "Confirmed"} by ${by.id}`, at]);
  if (!WAITING.includes(status)) {
    return [...steps, [spelt(status) + (closed_by ? `, by ${closed_by.id}` : ""), change.updated_at]];
  }
  return [...steps, apply_at ? ["To be applied", apply_at] : ["Expires", change.expires_at]];
}

function approvalText({ needs, approvals, status }: Change) {
  if (needs.automatic) return "By policy";
  const given = new Set(approvals.filter(({ by }) => by.role === "staff").map(({ by }) => by.id)).size;
  const unconfirmed =
    needs.confirmation && status === "pending" && approvals.every(({ by }) => by.role === "staff");
  if (!needs.approvers) return "The shopper’s";
  return `${given} of ${needs.approvers}${unconfirmed ? ", and the shopper’s" : ""}`;
}

export function ChangeDetail({ id }: { id: string }) {
  const { api, changes } = useDesk();
  // The feed carries brief copies, and a decision must be taken on every line.
  const { value: change, error } = useLoaded(async () => {
    const whole = await api.json<Change>(`/v1/changes/${id}`);
    changes.learn({ ...whole, lines: whole.lines.slice(0, 10) });
    return whole;
  }, [id, changes.known.value.get(id)?.revision]);
  const currency = change?.impact?.currency ?? "";
  const { value: rules } = useLoaded(
    () => api.json<Kinds>(`/v1/change-kinds?currency=${currency}`),
    [currency],
  );
  if (!change) return <Problem>{error}</Problem>;
  const kind = rules?.kinds[change.kind];
  const hours = (rules?.window_seconds ?? 0) / 3600;
  const span =
    hours % 24
      ? number(hours, { style: "unit", unit: "hour", unitDisplay: "long" })
      : number(hours / 24, { style: "unit", unit: "day", unitDisplay: "long" });
  return (
    <article class="mx-auto w-full max-w-3xl space-y-6 wrap-anywhere">
      <div class="space-y-2">
        <p role="status" class="text-muted flex items-center gap-2 text-sm">
          <StatusBadge status={change.status} /> {spelt(change.kind)}
        </p>
        <h2 class="text-2xl font-semibold tracking-tight">{change.title}</h2>
        {change.reason && <p class="text-muted">{change.reason}</p>}
        {change.note && <p class="text-muted text-sm">{change.note}</p>}
        {change.undoes && (
          <a class="text-primary block text-sm underline" href={`#/approvals/${change.undoes}`}>
            It undoes an earlier change
          </a>
        )}
      </div>
      <Problem warning>{change.problem?.message}</Problem>
      {WAITING.includes(change.status) &&
        change.conflicts.map((other) => (
          <Problem warning>
            <a class="underline" href={`#/approvals/${other}`}>
              Another unfinished change touched the same field when this one was staged.
            </a>
          </Problem>
        ))}
      <Figures
        figures={[
          ["Money impact", change.impact ? money(change.impact, "exceptZero") : "Not known"],
          ["Lines", number(change.line_count)],
          ["Approvals", approvalText(change)],
        ]}
      />
      <Section title="Before and after">
        <Lines lines={change.lines} aside={lineFacts} />
        {change.results.slice(change.problem ? 1 : 0).map(({ label, field, message }) => (
          <Problem warning>{`${label} (${field}): ${message}`}</Problem>
        ))}
      </Section>
      <Decisions change={change} canUndo={!!kind?.can_undo} />
      <div class="grid gap-6 border-t pt-6 sm:grid-cols-2">
        <Section title="Limits, checked again when it is applied">
          <ul class="text-muted space-y-1.5 text-sm">
            {Object.entries(kind?.limits ?? {}).map(([name, value]) => (
              <li class="flex gap-2">
                <ShieldCheck size={16} class="text-primary mt-0.5" /> {limitText(name, value, span)}
              </li>
            ))}
          </ul>
        </Section>
        <Section title="History">
          <ol class="space-y-2 border-s-2 ps-3 text-sm">
            {timeline(change).map(([what, when]) => (
              <li>
                {what} <span class="text-muted block text-xs">{moment(when)}</span>
              </li>
            ))}
          </ol>
        </Section>
      </div>
    </article>
  );
}
