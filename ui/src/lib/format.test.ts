// @vitest-environment jsdom
import { expect, test } from "vitest";

import { ago, cost, duration, size } from "./format";

test.each([
  [12, "12s"],
  [59.7, "59s"],
  [3590, "59m"],
  [3610, "1h"],
  [5400, "1h 30m"],
  [100_000, "27h"],
  [180_000, "2d"],
  [900_000, "10d"],
])("%d seconds is %s", (seconds, text) => expect(duration(seconds)).toBe(text));

test("a size has the unit that suits it", () => {
  expect([0, 40_400, 999_900, 2_340_000, 3e10].map(size)).toEqual([
    "1 kB",
    "40 kB",
    "1.0 MB",
    "2.3 MB",
    "30 GB",
  ]);
});

test("a tiny cost is not shown as free", () => {
  expect([0, 0.001, 1.239].map(cost)).toEqual(["$0.00", "<$0.01", "$1.24"]);
});

test("times are relative for a day, and then dates", () => {
  const now = new Date(2026, 2, 12, 15).getTime();
  const minutesAgo = (minutes) => ago(new Date(now - minutes * 60_000).toISOString(), now);
  expect([0, 5, 190, 26 * 60].map(minutesAgo)).toEqual(["just now", "5m ago", "3h ago", "yesterday"]);
  expect(minutesAgo(400 * 24 * 60)).toContain("2025");
});
