// @vitest-environment jsdom
import { expect, test } from "vitest";

import { timeline } from "./lanes";
import { layout } from "./layout";
import { ownerColours } from "./tasks";

const at = (minute) => (minute === null ? null : new Date(minute * 60_000).toISOString());
const task = (owner, start, end) => ({
  owner,
  startedAt: at(start),
  completedAt: at(end),
  status: end === null ? "in_progress" : "completed",
});

test("tasks that overlap share a lane but not a row, and one with no times has no bar", () => {
  const { lanes } = timeline(
    [task("a", 0, 5), task("a", 2, null), task("a", 5, 10), task(null, null, 10), task("b", null, null)],
    10 * 60_000,
  );
  const bars = lanes.map(({ owner, bars }) => [
    owner,
    bars.map(({ left, width, row }) => [left, width, row]),
  ]);
  expect(bars).toEqual([
    [
      "a",
      [
        [0, 0.5, 0],
        [0.2, 0.8, 1],
        [0.5, 0.5, 0],
      ],
    ],
    [null, [[1, 0, 0]]],
  ]);
});

test("a night between two tasks takes next to no room", () => {
  const { stretches } = timeline([task("a", 0, 10), task("a", 900, 910)], 0);
  expect(stretches.map(({ width }) => width.toFixed(2))).toEqual(["0.47", "0.47"]);
});

test("a graph with cycles and odd names is laid out with no two nodes in one place", () => {
  const { nodes, paths } = layout([
    ["a", "b"],
    ["b", "constructor"],
    ["constructor", "a"],
    ["d", "d"],
  ]);
  expect(new Set([...nodes.values()].map(({ x, y }) => `${x},${y}`)).size).toBe(4);
  expect(paths.join()).not.toContain("NaN");
});

test("owners keep their team's colour, and the rest get one each", () => {
  const members = [..."abcde"].map((name) => ({ name, color: name === "c" ? "purple" : null }));
  const colours = ownerColours(members);
  expect([colours.get("c"), new Set(colours.values()).size]).toEqual(["var(--violet)", 5]);
});
