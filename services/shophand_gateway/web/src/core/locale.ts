import { signal } from "@preact/signals";

/** A BCP 47 tag. Words are in Russian or English; numbers and dates follow the whole tag. */
export const locale = signal("en");

/** Sets the locale, keeping the browser's region where the language is the same: `en` becomes `en-GB`. */
export function setLocale(wanted?: string | null) {
  const own = navigator.language;
  const tag = !wanted || own.startsWith(`${wanted}-`) ? own : wanted.replaceAll("_", "-");
  try {
    locale.value = new Intl.Locale(tag).baseName;
  } catch {
    locale.value = "en";
  }
}

export const language = () => (/^ru\b/.test(locale.value) ? "ru" : "en");

export const t = (english: string, russian: string) => (language() === "ru" ? russian : english);

export interface Money {
  amount: string;
  currency: string;
}

const formats = new Map<string, unknown>();

/** Making a formatter takes far longer than using one, and a page may show thousands of amounts. */
function formatter<Options, Format>(
  Kind: new (locale: string, options: Options) => Format,
  options: Options,
) {
  const key = JSON.stringify([Kind.name, locale.value, options]);
  if (!formats.has(key)) formats.set(key, new Kind(locale.value, options));
  return formats.get(key) as Format;
}

/** Exact: the amount is formatted as a string, with the decimals that the server gave it. */
export function money({ amount, currency }: Money, signDisplay: "auto" | "exceptZero" = "auto") {
  const decimals = amount.split(".")[1]?.length ?? 0;
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  const format = formatter(Intl.NumberFormat, { style: "currency", currency, signDisplay, ...digits });
  return format.format(amount as `${number}`);
}

export const number = (value: number, options?: Intl.NumberFormatOptions) =>
  formatter(Intl.NumberFormat, options).format(value);

/** A calendar date, which is the same in every time zone. */
export const day = (date: string) =>
  formatter(Intl.DateTimeFormat, { dateStyle: "medium", timeZone: "UTC" }).format(new Date(date));

export const moment = (time: string) =>
  formatter(Intl.DateTimeFormat, { dateStyle: "medium", timeStyle: "short" }).format(new Date(time));

/** `shoe_size` as "Shoe size". */
export const spelt = (name: string) =>
  name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
