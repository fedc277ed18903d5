import { DURATION_STEPS, type Spend, type SubtaskEntry } from "../api/bindings";

const DAY_MS = 86_400_000;
// A system with no locale reports "C" or "c", which `Intl` refuses.
const locale = /^[a-z]{2,3}(-[a-z0-9]+)*$/i.test(navigator.language) ? undefined : "en";
const wholeNumbers = new Intl.NumberFormat(locale);
const shortNumbers = new Intl.NumberFormat(locale, { notation: "compact", maximumFractionDigits: 1 });
const clockTimes = new Intl.DateTimeFormat(locale, { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
const days = new Intl.DateTimeFormat(locale, { day: "numeric", month: "short" });
const dates = new Intl.DateTimeFormat(locale, { dateStyle: "medium" });
const fullTimes = new Intl.DateTimeFormat(locale, {
  dateStyle: "medium",
  timeStyle: "medium",
  hourCycle: "h23",
});

export function number(count: number): string {
  return wholeNumbers.format(count);
}

export function shortNumber(count: number): string {
  return shortNumbers.format(count);
}

export function counted(count: number, noun: string): string {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function cost(usd: number): string {
  return usd > 0 && usd < 0.005 ? "<$0.01" : `$${usd.toFixed(2)}`;
}

export function duration(seconds: number): string {
  let left = Math.max(0, Math.floor(seconds));
  const parts: string[] = [];
  for (const [size, sign] of DURATION_STEPS.find(([from]) => left >= from)?.[1] ?? []) {
    if (left >= size || parts.length === 0) parts.push(`${Math.floor(left / size)}${sign}`);
    left %= size;
  }
  return parts.join(" ");
}

export function size(bytes: number): string {
  const units = ["kB", "MB", "GB", "TB"];
  const power = Math.min(units.length, Math.max(1, Math.floor(Math.log10(bytes * 1.0005) / 3)));
  const amount = bytes / 1000 ** power;
  return `${amount < 10 && power > 1 ? amount.toFixed(1) : Math.max(1, Math.round(amount))} ${units[power - 1]}`;
}

/** As in "a, b or c". */
export function oneOf(names: string[]): string {
  return new Intl.ListFormat("en-GB", { type: "disjunction" }).format(names);
}

/** To the second at first, so that it is seen to tick. */
export function elapsed(seconds: number): string {
  const whole = Math.max(0, Math.floor(seconds));
  return whole < 60 || whole >= 3600
    ? duration(whole)
    : `${Math.floor(whole / 60)}m ${String(whole % 60).padStart(2, "0")}s`;
}

export function clockTime(iso: string): string {
  return clockTimes.format(new Date(iso));
}

/** With its year, unless that is this one. */
export function calendarDay(iso: string, now: number): string {
  const date = new Date(iso);
  return (date.getFullYear() === new Date(now).getFullYear() ? days : dates).format(date);
}

export function fullTime(iso: string | null): string {
  return iso === null ? "unknown" : fullTimes.format(new Date(iso));
}

/** The start of a local day, or of one before it. */
export function midnight(moment: Date | number, daysBefore = 0): Date {
  return new Date(new Date(moment).setHours(-24 * daysBefore, 0, 0, 0));
}

function day(iso: string, now: number): string {
  const daysAgo = Math.round((midnight(now).getTime() - midnight(new Date(iso)).getTime()) / DAY_MS);
  return ["today", "yesterday"][daysAgo] ?? calendarDay(iso, now);
}

export function dayAndTime(iso: string, now: number): string {
  return `${day(iso, now)} ${clockTime(iso)}`;
}

/** The time alone if it is on the same day as `before`. */
export function timeAfter(iso: string, before: string | null | undefined, now: number): string {
  return before && day(before, now) === day(iso, now) ? clockTime(iso) : dayAndTime(iso, now);
}

export function period(start: string | null, end: string | null, now: number): string {
  if (start === null) return "";
  const until = timeAfter(end ?? start, start, now);
  return dayAndTime(start, now) + (until === clockTime(start) ? "" : ` – ${until}`);
}

export function ago(iso: string, now: number): string {
  const minutes = Math.floor((now - Date.parse(iso)) / 60_000);
  if (Math.abs(minutes) <= 1) return "just now";
  if (minutes > 0 && minutes < 60) return `${minutes}m ago`;
  return minutes > 0 && minutes < 24 * 60 ? `${Math.floor(minutes / 60)}h ago` : day(iso, now);
}

export function messageRange({ messageRangeStart: start, messageRangeEnd: end }: SubtaskEntry): string {
  if (start === null) return "not in the API history";
  if (end === null) return "no messages";
  return start === end ? `message ${start}` : `messages ${start}–${end}`;
}

/** Joins the parts that are known with dots. */
export function dotted(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}

/** A tilde marks an estimate, and a plus that some requests have no price. Empty if nothing was spent. */
export function spent({ spentUsd, estimatedUsd, unpricedRequests }: Spend): string {
  if (spentUsd === null) return unpricedRequests > 0 ? "unpriced" : "";
  return `${estimatedUsd === null ? "" : "~"}${cost(spentUsd)}${unpricedRequests > 0 ? "+" : ""}`;
}

export const ESTIMATE_NOTE = "It is what the API would have cost. A subscription is not billed by it.";

/** What the signs of `spent` mean. */
export function spentInWords({ spentUsd, estimatedUsd, unpricedRequests }: Spend): string {
  const logged = (spentUsd ?? 0) - (estimatedUsd ?? 0);
  return [
    logged > 1e-9 && `${cost(logged)} as the agent logged it.`,
    estimatedUsd !== null && `${cost(estimatedUsd)} estimated from tokens. ${ESTIMATE_NOTE}`,
    unpricedRequests > 0 && `No price is known for ${counted(unpricedRequests, "request")}.`,
  ]
    .filter(Boolean)
    .join("\n");
}

/** As in 2026-03-01, where the person is. */
export function isoDay(day: Date): string {
  return new Date(day.getTime() - day.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}
