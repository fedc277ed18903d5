// @vitest-environment jsdom
import { expect, test } from "vitest";

import { labels, timeline as layOut } from "./lanes";
import { layout } from "./layout";
import { runsOf } from "./runs";
import { ownerColours } from "./tasks";

const at = (minute) => (minute === null ? null : new Date(minute * 60_000).toISOString());
const timeline = (tasks, until) => layOut(runsOf(tasks, [], until));
const task = (owner, start, end) => ({
  id: `${owner} ${start}`,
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

test("a restarted task keeps both runs, and a dropped one its start", () => {
  const [again, dropped] = [task("a", 8, 9), { ...task("b", null, null), status: "pending" }];
  const event = ({ id }, kind, minute) => ({ id, kind, timestamp: at(minute) });
  const events = [
    event(again, "started", 1),
    event(dropped, "started", 2),
    event(again, "completed", 3),
    event(dropped, "reopened", 4),
    event(again, "started", 8),
    event(again, "completed", 9),
  ];
  const runs = runsOf([again, dropped], events, 0).map(({ task, start, end, kind }) => [
    task.owner,
    start / 60_000,
    end / 60_000,
    kind,
  ]);
  expect(runs).toEqual([
    ["a", 1, 3, "completed"],
    ["b", 2, 4, "dropped"],
    ["a", 8, 9, "completed"],
  ]);
});

test("a task that was left in progress for days does not squeeze the others", () => {
  const { lanes } = timeline([task("a", 0, null), task("b", 1, 6), task("b", 6, 11)], 5000 * 60_000);
  expect(lanes[1].bars.map(({ width }) => width > 0.4)).toEqual([true, true]);
  expect(timeline([task("a", 0, 120), task("a", 120, 300)], 0).stretches).toHaveLength(1);
});

test("labels never overlap or leave the track, however many days there are", () => {
  for (const days of [1, 2, 3, 5, 12, 40]) {
    const { stretches } = timeline(
      Array.from({ length: days }, (_, day) => task("a", day * 1440, day * 1440 + 1 + ((day * 7) % 12))),
      0,
    );
    for (const pixels of [200, 500, 1100]) {
      const edges = labels(stretches, pixels, () => "yesterday 10:00").flatMap(({ left, width }) => [
        left,
        left + width,
      ]);
      expect(edges.length).toBeGreaterThan(0);
      expect([0, ...edges, pixels]).toEqual([0, ...edges, pixels].toSorted((a, b) => a - b));
    }
  }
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
