import { defineCard } from "../../core/cards";
import { day, locale, moment, type Money, money, t } from "../../core/locale";
import { Problem } from "../../core/parts";
import { type Button, Press } from "../../core/Press";

interface Trip {
  title: string;
  place: string;
  detail: string;
  starts: string;
  ends: string;
  travellers: number;
  total: Money;
  terms: string;
  status: string;
  expires_at?: string;
  number?: string;
  reason?: string;
  button?: Button;
}

interface Itinerary {
  title?: string;
  days: { day: string; entries: { what: string; time?: string; text: string; trip?: Trip }[] }[];
  totals: Money[];
  warnings: string[];
  button?: Button;
}

/** As a clock there shows it, wherever the reader is. */
const local = (time: string) =>
  new Date(`${time.slice(0, 16)}Z`).toLocaleString(locale.value, {
    day: "numeric",
    month: "short",
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
    timeZone: "UTC",
  });

function Status({ status, expires_at, number }: Trip) {
  const words = {
    quoted: expires_at && `${t("Quote valid until", "Цена действует до")} ${moment(expires_at)}`,
    booked: `${t("Booking", "Бронь")} ${number}`,
    expired: t("Quote expired", "Расчёт устарел"),
    repriced: t("The price has changed", "Цена изменилась"),
    sold_out: t("Sold out", "Мест нет"),
    cancelled: t("Cancelled", "Отменено"),
  }[status];
  const tone = status === "quoted" || status === "booked" ? "text-success" : "text-error";
  return words ? <p class={`text-xs font-medium ${tone}`}>{words}</p> : null;
}

const TripView = ({ trip }: { trip: Trip }) => (
  <div class="space-y-1">
    <p class="font-semibold">{trip.title}</p>
    <p class="text-muted text-xs">
      {trip.place} · {local(trip.starts)} – {local(trip.ends)}
      <br />
      {trip.detail}
    </p>
    {trip.reason && <p>{trip.reason}</p>}
    <p class="text-xs">{trip.terms}</p>
    <Status {...trip} />
    <div class="flex flex-wrap items-center justify-between gap-2">
      <p>
        <span class="font-semibold">{money(trip.total)}</span>{" "}
        <span class="text-muted text-xs">
          {t("in all, for", "всего, гостей:")} {trip.travellers}
        </span>
      </p>
      <Press button={trip.button} about={trip.title} />
    </div>
  </div>
);

defineCard<{ trips: Trip[] }>("trips", {
  spoken: ({ trips }) => trips.map((it) => `${it.title}, ${money(it.total)}.`).join(" "),
  View: ({ card }) => (
    <ol class="space-y-2.5">
      {card.trips.map((trip) => (
        <li class="panel p-4 text-sm wrap-anywhere">
          <TripView trip={trip} />
        </li>
      ))}
    </ol>
  ),
});

const titleOf = (card: Itinerary) => card.title ?? t("Your trip", "Ваша поездка");
const totalOf = (card: Itinerary) => card.totals.map((total) => money(total)).join(" + ");

defineCard<Itinerary>("itinerary", {
  spoken: (card) => `${titleOf(card)}, ${totalOf(card)}`,
  View: ({ card }) => (
    <div class="panel space-y-3 p-4 text-sm wrap-anywhere">
      <p class="font-semibold">{titleOf(card)}</p>
      {card.days.map((it) => (
        <div class="space-y-3 border-t pt-3">
          <p class="text-primary font-medium">{day(it.day)}</p>
          {it.entries.map(({ what, time, text, trip }) => (
            <div class="flex gap-3">
              <span class="text-muted w-10 flex-none">{time ?? t("Idea", "Идея")}</span>
              <div class="min-w-0 flex-1">
                {what === "check_out" && `${t("Check out", "Выезд")}: `}
                {trip ? <TripView trip={trip} /> : text}
              </div>
            </div>
          ))}
        </div>
      ))}
      {card.warnings.map((warning) => (
        <Problem warning>{warning}</Problem>
      ))}
      <div class="flex flex-wrap items-center justify-between gap-2 border-t pt-3">
        <p class="font-semibold">
          {t("Total", "Итого")} {totalOf(card)}
        </p>
        <Press button={card.button} />
      </div>
    </div>
  ),
});
