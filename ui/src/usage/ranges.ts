import { isoDay, midnight } from "../lib/format";

export const RANGES: [string, string][] = [
  ["today", "Today"],
  ["yesterday", "Yesterday"],
  ["week", "This week"],
  ["last week", "Last week"],
  ["month", "This month"],
  ["30", "Last 30 days"],
  ["365", "Last 365 days"],
  ["all", "All time"],
  ["days", "Other days"],
];

export interface Days {
  since?: string;
  until?: string;
}

/** The first and last day of a range. Weeks begin on Monday. `given` has those of "days". */
export function daysOf(range: string, given: Days, now: number): Days {
  const [weekday, date] = [(new Date(now).getDay() + 6) % 7, new Date(now).getDate()];
  const daysBack: Record<string, [number, number] | undefined> = {
    today: [0, 0],
    yesterday: [1, 1],
    week: [weekday, 0],
    "last week": [weekday + 7, weekday + 1],
    month: [date - 1, 0],
    30: [29, 0],
    365: [364, 0],
  };
  const [since, until] = daysBack[range]?.map((days) => isoDay(midnight(now, days))) ?? [];
  return range === "days" ? { since: given.since, until: given.until } : { since, until };
}
